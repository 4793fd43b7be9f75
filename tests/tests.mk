# `make test` runs every test program twice: as built, then under ASan and UBSan. `make check` is the first pass alone,
# and `make check ONLY=queue` runs the programs whose path contains "queue"; it may have several words. The Python
# package's tests, `ONLY=python`, and those of the report in a browser, `ONLY=browser`, are in the first pass only.
ONLY ?=
TEST_SECONDS ?= 300
# Both passes share it, so that each kernel is compiled once.
TEST_KERNEL_CACHE ?= $(abspath $(BUILD))/pocl-cache
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer

# Long programs start first, so that a pass does not end with one of them running alone.
LONG_TESTS := $(wildcard $(patsubst %,tests/*/test_%.c,*_properties backend isolation wrong_results nightly noisy_nights))
TEST_SOURCES := $(LONG_TESTS) $(filter-out $(LONG_TESTS),$(wildcard tests/torture/test_*.c tests/e2e/test_*.c tests/unit/test_*.c))
chosen = $(foreach path,$(1),$(if $(strip $(foreach word,$(or $(ONLY),/),$(findstring $(word),$(path)))),run/$(path:.c=)))
TEST_RUNS := $(call chosen,$(TEST_SOURCES))
PYTEST_RUNS := $(if $(SANITIZE),,$(call chosen,tests/python tests/browser))
TEST_DEFINES = -DHONE_BUILD_DIR='"$(abspath $(BUILD))"' -DHONE_SOURCE_DIR='"$(CURDIR)"'
TEST_LIBS = $(call library,cmocka libuv sqlite3 libsystemd OpenCL openblas) $(BASE_LIBS)
# One job more than there are cores, since tests also wait: for deadlines, for a daemon's start and end, for the disk.
IN_PARALLEL = --no-print-directory --keep-going --output-sync=target \
	$(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell expr $$(nproc) + 1))
# OpenBLAS's threads would otherwise spin at each worker's start and after each call, on cores that other tests need.
TEST_ENVIRONMENT = POCL_CACHE_DIR=$(TEST_KERNEL_CACHE) OPENBLAS_THREAD_TIMEOUT=4

.PHONY: test check check-sanitized run-tests $(TEST_RUNS) run/tests/python run/tests/browser
test:
	@$(MAKE) --no-print-directory check
	@$(MAKE) --no-print-directory check-sanitized

check:
	@$(MAKE) -s $(IN_PARALLEL) run-tests

check-sanitized:
	@echo "Again under ASan and UBSan"
	@$(MAKE) -s $(IN_PARALLEL) run-tests BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)' \
		TEST_KERNEL_CACHE=$(TEST_KERNEL_CACHE)

run-tests: $(PYTEST_RUNS) $(TEST_RUNS)
	@echo "All $(words $^) test programs passed"

# Kernels that crash on purpose must die of their signal, and PoCL's LLVM must not meet ASan's alternate stack.
ASAN_SIGNALS := handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0

# gcc 12's leak check crashes if it follows a loaded library's thread-local block that lies at an unlucky address.
$(TEST_RUNS): run/%: $(BUILD)/% all
	@echo "$<"
	@$(TEST_ENVIRONMENT) \
		ASAN_OPTIONS=$(ASAN_SIGNALS):allocator_may_return_null=1:intercept_tls_get_addr=0 \
		LSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/leaks.supp:print_suppressions=0 \
		UBSAN_OPTIONS=print_stacktrace=1 \
		timeout --verbose --kill-after=10 $(TEST_SECONDS) $< 2>&1

# Debian's Python, which sees the packages of `make deps`, so that installing needs no network.
PYTHON ?= /usr/bin/python3
VENV := $(BUILD)/python/venv

# From a copy, since pip builds inside the folder that it is given.
$(VENV)/installed: client/python/pyproject.toml $(wildcard client/python/hone/*)
	rm -rf $(BUILD)/python
	$(PYTHON) -m venv --system-site-packages --without-pip $(VENV)
	mkdir $(BUILD)/python/source && cp -R client/python/pyproject.toml client/python/hone $(BUILD)/python/source
	$(VENV)/bin/python -m pip install -q --no-index --no-build-isolation $(abspath $(BUILD))/python/source
	touch $@

define run_pytest
	@echo $(@:run/%=%)
	@$(TEST_ENVIRONMENT) PATH="$(abspath $(BUILD)):$$PATH" HONE_LIBRARY= PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
		timeout --verbose --signal=INT --kill-after=10 $(TEST_SECONDS) \
		$(1) -B -m pytest -q -p no:cacheprovider $(@:run/%=%) 2>&1
endef

run/tests/python: $(VENV)/installed all
	$(call run_pytest,$(VENV)/bin/python)

run/tests/browser: all
	$(call run_pytest,env PYTHONPATH=tools/bench $(PYTHON))

$(BUILD)/obj/tests/%.o: ALL_CFLAGS += $(TEST_DEFINES)

# An archive, so that a test links only what it uses.
$(BUILD)/tests/everything.a: $(call objects,tests/support) \
		$(call without_main,$(TOOLS) $(CLIENT) $(DAEMON) $(BACKENDS) $(STORE) $(OPS) $(BASE))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/tests/everything.a
	@mkdir -p $(@D)
	$(LINK) $(TEST_LIBS)
