# `make bench-fidelity` sets the simulator's times beside published ones.
MEASUREMENTS ?= tests/data/ascend_measurements.csv

.PHONY: bench-fidelity
bench-fidelity: $(BUILD)/bench-fidelity
	$< $(MEASUREMENTS)

$(BUILD)/bench-fidelity: $(addprefix $(BUILD)/obj/tools/bench/,fidelity.o published.o) $(BUILD)/sim.a $(OPS) $(BASE)
	$(LINK) $(BASE_LIBS)
