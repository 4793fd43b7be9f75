# `make bench` tunes GEMM in a store of its own and times the winners beside OpenBLAS and CLBlast.
SHAPES ?= examples/deepbench_device.csv
TUNE_TIME ?= 10m

.PHONY: bench
bench: all $(BUILD)/bench-gemm
	rm -rf $(BUILD)/bench-home
	HONE_HOME=$(BUILD)/bench-home $(BUILD)/bench-gemm $(SHAPES) $(TUNE_TIME)

$(BUILD)/bench-gemm: $(addprefix $(BUILD)/obj/tools/bench/,gemm.o contestants.o footprint.o) $(CLIENT) \
		$(call without_main,$(BACKENDS)) $(OPS) $(BASE)
	$(LINK) $(call library,OpenCL openblas clblast) $(BASE_LIBS)

# `make bench-space T1_FILES='a.json b.json'` builds their spaces beside Kernel Tuner.
.PHONY: bench-space
bench-space: $(BUILD)/bench-space
	$(if $(T1_FILES),,$(error name some T1 files, as in: make bench-space T1_FILES='a.json b.json'))
	$(PEERS)/bin/python tools/bench/space.py $< $(T1_FILES)

$(BUILD)/bench-space: $(BUILD)/obj/tools/bench/space.o $(BASE)
	$(LINK) $(BASE_LIBS)

# `make bench-tuning` times whole exhaustive runs beside Kernel Tuner.
ROUNDS ?= 1
.PHONY: bench-tuning
bench-tuning: all
	$(PEERS)/bin/python tools/bench/tuning.py $(BUILD)/hone $(ROUNDS)
