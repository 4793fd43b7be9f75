# `make bench-report` times writing the report and opening it in Chromium, with REPORT_SHAPES shapes and with fewer.
REPORT_SHAPES ?= 1000

.PHONY: bench-report
bench-report: all
	python3 -B tools/bench/report.py $(BUILD)/hone $(REPORT_SHAPES)
