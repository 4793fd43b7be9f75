# `make test-slurm` starts a private Slurm cluster on loopback and runs nights on it. It needs `make deps-slurm`.
.PHONY: test-slurm
test-slurm: $(BUILD)/tests/slurm/test_cluster $(BUILD)/tests/slurm/localhost.so all
	@timeout --verbose --kill-after=10 600 $< $(if $(ONLY),'*$(ONLY)*') 2>&1

$(BUILD)/tests/slurm/test_cluster: $(addprefix $(BUILD)/obj/tests/slurm/,test_cluster.o cluster.o) \
		$(BUILD)/tests/everything.a
	@mkdir -p $(@D)
	$(LINK) $(TEST_LIBS)

$(BUILD)/tests/slurm/localhost.so: tests/slurm/localhost.c
	@mkdir -p $(@D)
	$(CC) $(DEFINES) $(WARNINGS) -shared -fPIC -o $@ $<
