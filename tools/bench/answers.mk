# `make bench-borrowed GEMM_SHAPES=file.csv` tunes the file's odd rows on the simulator and asks for its even ones.
# BORROWED_OPTIONS takes the script's own, such as --trials 200.
BORROWED_OPTIONS ?=

.PHONY: bench-borrowed
bench-borrowed: all
	$(if $(GEMM_SHAPES),,$(error name a file of shapes, as in: make bench-borrowed GEMM_SHAPES=deepbench_training.csv))
	python3 -B tools/bench/answers_borrowed.py $(BUILD)/hone $(GEMM_SHAPES) $(BORROWED_OPTIONS)
