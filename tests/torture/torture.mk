# `make torture SEED=n` runs these tests at full scale, and then the daemon and libhone under ThreadSanitizer.
SEED ?= 1
THREADED := $(BUILD)/threads
THREADED_TESTS := $(addprefix tests/torture/test_,kills crowds rudeness endurance) \
	$(addprefix tests/e2e/test_,libhone_guest libhone_lookups misses queue recall twins)

.PHONY: torture torture-daemon torture-threads
torture: torture-daemon torture-threads

torture-daemon:
	@echo "The campaign, with SEED=$(SEED)"
	@HONE_TORTURE=full SEED=$(SEED) $(MAKE) --no-print-directory check ONLY=torture/ TEST_SECONDS=1200

# The command and the worker come from the ordinary build: a driver's threads are not ours to check.
torture-threads: all
	@echo "Under ThreadSanitizer"
	@mkdir -p $(THREADED) && cp -f $(BUILD)/hone $(BUILD)/hone-worker $(THREADED)
	@SEED=$(SEED) TSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/races.supp \
		$(MAKE) -s $(IN_PARALLEL) run-tests BUILD=$(THREADED) CFLAGS='-O1 -g' SANITIZE=-fsanitize=thread \
		TEST_SOURCES='$(THREADED_TESTS:=.c)' TEST_KERNEL_CACHE=$(TEST_KERNEL_CACHE) TOOLS= BACKENDS= \
		$(addprefix --assume-old=$(THREADED)/,hone hone-worker tests/oclgrind-worker)
