# `make bench-answers GEMM_SHAPES=deepbench_training.csv` runs the three benchmarks below, one at a time.
# ANSWER_DEVICE is the device whose answers fill the stores of the first two; BORROWED_OPTIONS are the third's own.
ANSWER_DEVICE ?= sim:910b2
BORROWED_OPTIONS ?=

.PHONY: bench-answers bench-socket bench-nearest bench-borrowed
bench-answers:
	@$(MAKE) --no-print-directory bench-socket
	@$(MAKE) --no-print-directory bench-nearest
	@$(MAKE) --no-print-directory bench-borrowed

# `best` over the socket beside an echo server; a nearest answer among 10,000 tuned shapes beside one among 1,000.
bench-socket bench-nearest: %: all $(BUILD)/%
	rm -rf $(BUILD)/$@-homes
	$(BUILD)/$@ $(BUILD)/$@-homes $(ANSWER_DEVICE)
	rm -rf $(BUILD)/$@-homes

$(BUILD)/bench-socket: $(addprefix $(BUILD)/obj/tools/bench/,answers_echo.o footprint.o)
$(BUILD)/bench-socket $(BUILD)/bench-nearest: $(BUILD)/bench-%: $(BUILD)/obj/tools/bench/answers_%.o \
		$(addprefix $(BUILD)/obj/,tools/bench/answers_home.o client/launch.o client/remote.o) $(STORE) $(OPS) $(BASE)
	$(LINK) $(call library,libuv sqlite3) $(BASE_LIBS)

# Tunes the file's odd rows on the simulator, and judges the answers for its even ones.
bench-borrowed: all
	$(if $(GEMM_SHAPES),,$(error name a file of shapes, as in: make bench-borrowed GEMM_SHAPES=deepbench_training.csv))
	python3 -B tools/bench/answers_borrowed.py $(BUILD)/hone $(GEMM_SHAPES) $(BORROWED_OPTIONS)
