# `make bench-fidelity` sets the simulator's times beside published ones.
MEASUREMENTS ?= tests/data/ascend_measurements.csv

.PHONY: bench-fidelity
bench-fidelity: $(BUILD)/bench-fidelity
	$< $(MEASUREMENTS)

$(BUILD)/bench-fidelity: $(addprefix $(BUILD)/obj/tools/bench/,fidelity.o published.o) $(OPS) $(BASE) \
		$(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addprefix backends/sim/,chip.c schedule*.c timing*.c)))
	$(LINK) $(BASE_LIBS)
