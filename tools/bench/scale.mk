# CPU time and peak memory of each command with this many shapes or trials, and with a tenth of them.
SCALE_SHAPES ?= 10000
SCALE_TRIALS ?= 1000000

.PHONY: bench-scale
bench-scale: all
	python3 -B tools/bench/scale.py $(BUILD)/hone $(SCALE_SHAPES) $(SCALE_TRIALS)
