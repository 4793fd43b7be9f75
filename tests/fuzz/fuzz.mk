# `make fuzz` gives each target FUZZ_SECONDS under libFuzzer, and `make fuzz ONLY=t1` those whose name contains "t1".
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_TARGETS := $(notdir $(wildcard tests/fuzz/seeds/*))
FUZZ_CHOSEN := $(sort $(foreach name,$(FUZZ_TARGETS),$(foreach part,$(or $(ONLY),$(name)),$(if $(findstring $(part),$(name)),$(name)))))
FUZZ_OBJECTS := $(filter-out %/libfuzzer.o,$(call objects,tests/fuzz))
FUZZ_WRAPPED := fopen open stat posix_spawnp hone_worker_start
FUZZ_SANDBOX := $(FUZZ_WRAPPED:%=-Wl,--wrap=%)
FUZZ_VARIANT = BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='-O1 -gline-tables-only' \
	SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link'

$(BUILD)/tests/everything.a: $(FUZZ_OBJECTS)
$(BUILD)/tests/unit/test_fuzz: private TEST_LIBS += $(FUZZ_SANDBOX)

.PHONY: fuzz fuzzers $(FUZZ_TARGETS:%=fuzz/%)
fuzzers:
	$(if $(FUZZ_CHOSEN),,$(error no target's name contains '$(ONLY)'; they are $(FUZZ_TARGETS)))
	@$(MAKE) -s $(IN_PARALLEL) $(FUZZ_VARIANT) $(FUZZ_CHOSEN:%=$(BUILD)/fuzz/fuzz-%)

fuzz: fuzzers
	@$(MAKE) -s --keep-going $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) $(FUZZ_CHOSEN:%=fuzz/%)

$(FUZZ_TARGETS:%=fuzz/%): fuzz/%:
	@sh tests/fuzz/run.sh $(BUILD)/fuzz $* $(FUZZ_SECONDS)

$(BUILD)/fuzzed.a: $(FUZZ_OBJECTS) \
		$(call without_main,$(TOOLS) $(CLIENT) $(DAEMON) $(BACKENDS) $(STORE) $(OPS) $(BASE))
	rm -f $@ && $(AR) qcsT $@ $^

$(FUZZ_TARGETS:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/libfuzzer.o $(BUILD)/fuzzed.a
	$(LINK) -fsanitize=fuzzer -Wl,--undefined=fuzz_$*,--defsym=fuzz_chosen=fuzz_$* $(FUZZ_SANDBOX) $(TEST_LIBS)
