# False alarms, switches and caught slowdowns over 30 nights of a noisy, drifting simulated chip.
REGRESSIONS_OPTIONS ?=
# The time to write the report and to open it in Chromium, with this many shapes and with fewer.
REPORT_SHAPES ?= 1000

.PHONY: bench-regressions bench-report bench-merge
bench-regressions: all
	python3 -B tools/bench/regressions.py $(BUILD)/hone $(REGRESSIONS_OPTIONS)

bench-report: all
	python3 -B tools/bench/report.py $(BUILD)/hone $(REPORT_SHAPES)

bench-merge: all
	python3 -B tools/bench/merge.py $(BUILD)/hone
