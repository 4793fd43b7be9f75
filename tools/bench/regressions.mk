# False alarms, switches and caught slowdowns over 30 nights of a noisy, drifting simulated chip.
REGRESSIONS_OPTIONS ?=

.PHONY: bench-regressions
bench-regressions: all
	python3 -B tools/bench/regressions.py $(BUILD)/hone $(REGRESSIONS_OPTIONS)
