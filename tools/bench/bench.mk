# `make bench` tunes GEMMs and a fused chain in a store of its own, and times the winners beside their peers.
# ROWS chooses among cubes, matrices, vectors, training, gelu, halves, large and chain. TUNE_TIME is shared among them,
# apart from the training shapes in the file TRAINING, which get TRAINING_TIME each. KEEP=1 goes on from the last run's
# store, and with times of 0 only races its winners again.
SHAPES ?= examples/deepbench_device.csv
TUNE_TIME ?= auto
TRAINING_TIME ?= 1m
CLBLAST_RESULTS ?= $(BUILD)/clblast

.PHONY: bench
bench: all $(BUILD)/bench-gemm
	$(if $(KEEP),,rm -rf $(BUILD)/bench-home)
	HONE_HOME=$(BUILD)/bench-home $(BUILD)/bench-gemm --clblast $(CLBLAST_RESULTS) $(if $(DEVICE),--device $(DEVICE)) \
		$(if $(TRAINING),--training $(TRAINING) --training-time $(TRAINING_TIME)) $(SHAPES) $(TUNE_TIME) $(ROWS)

bench_objects = $(patsubst %,$(BUILD)/obj/tools/bench/%.o,$(1))
RACE_OBJECTS := $(call bench_objects,rig ring ring_tensors race cores loops contestants openblas onednn clblast cublas) \
	$(call without_main,$(BACKENDS)) $(OPS) $(BASE)
RACE_LIBS = $(call library,OpenCL openblas) $(BASE_LIBS) -ldl

$(BUILD)/bench-gemm: $(call bench_objects,gemm gemm_rows gemm_table chain tune footprint) $(CLIENT) $(RACE_OBJECTS)
	$(LINK) $(RACE_LIBS)

# These are peers, so they get all that the compiler has. -ffast-math brings in glibc's vector expf().
$(call bench_objects,loops): ALL_CFLAGS += -O3 -march=native -ffast-math -ffp-contract=fast \
	$(if $(filter x86_64,$(shell uname -m)),-mprefer-vector-width=512)

# `make bench-tune-clblast` runs CLBlast's own tuners, once: `make bench` finds their results. On a CPU their defaults
# take hours, so the two for GEMM try a random part of their configs, on smaller matrices; empty options undo that.
CLBLAST_TUNERS ?= xgemm xgemm_direct xgemv
CLBLAST_xgemm ?= -m 512 -n 512 -k 512 -fraction 1200
CLBLAST_xgemm_direct ?= -fraction 400
CLBLAST_xgemv ?=

.PHONY: bench-tune-clblast
bench-tune-clblast:
	$(MAKE) -j1 $(CLBLAST_TUNERS:%=$(CLBLAST_RESULTS)/%.log)

$(CLBLAST_RESULTS)/%.log:
	mkdir -p $(@D) && cd $(@D) && POCL_AFFINITY=1 clblast_tuner_$* $(CLBLAST_$*) > $(@F)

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
