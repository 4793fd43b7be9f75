# `make bench-budget` tunes SHAPES twice from cold, briefly and at length, and times the winners against each other.
# The two results are kept; delete them to tune again.
SHORT_TIME ?= 3m
LONG_TIME ?= 30m

.PHONY: bench-budget
bench-budget: all $(BUILD)/bench-budget
	$(MAKE) -j1 $(BUILD)/tuned-$(SHORT_TIME).json $(BUILD)/tuned-$(LONG_TIME).json
	$(BUILD)/bench-budget $(BUILD)/tuned-$(SHORT_TIME).json $(BUILD)/tuned-$(LONG_TIME).json

$(BUILD)/tuned-%.json:
	rm -rf $(BUILD)/bench-home
	export HONE_HOME=$(BUILD)/bench-home; trap '$(BUILD)/hone stop' EXIT; \
		$(BUILD)/hone tune gemm --shapes $(SHAPES) --time $* --json > $@

$(BUILD)/bench-budget: $(BUILD)/obj/tools/bench/budget.o $(RACE_OBJECTS)
	$(LINK) $(RACE_LIBS)
