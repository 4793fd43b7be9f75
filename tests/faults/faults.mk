# honed's own objects, with vfs.c between SQLite and the disk. It finds its worker beside itself.
$(BUILD)/tests/faults/honed: $(BUILD)/obj/tests/faults/vfs.o $(DAEMON) $(STORE) $(OPS) $(BASE)
	@mkdir -p $(@D)
	ln -sf ../../hone-worker $(@D)
	$(LINK) -Wl,--wrap=statvfs,--wrap=sqlite3_libversion_number $(call library,libuv sqlite3 libsystemd) $(BASE_LIBS)

STORE_FAULT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/test_store_faults*.c))
$(STORE_FAULT_TESTS): | $(BUILD)/tests/faults/honed

# The seeded tests of the store at length. SEED=N repeats a run.
.PHONY: torture torture-store
torture: torture-store
torture-store: $(BUILD)/tests/e2e/test_store_faults_seeded all
	@$(TEST_ENVIRONMENT) HONE_FAULT_ROUNDS=300 HONE_FAULT_SEED=$(or $(SEED),1) $< 2>&1
