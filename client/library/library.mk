# libhone, shared and static, with a header and a pkg-config file that work from the build folder.
SONAME := libhone.so.0
OBJCOPY ?= objcopy
LIBRARY_PACKAGES := libcjson libxxhash sqlite3 OpenCL
LIBRARY_LIBS = $(call library,$(LIBRARY_PACKAGES)) -lm

$(BUILD)/libhone-parts.a: $(CLIENT) $(STORE) $(OPS) $(BASE) $(addprefix $(BUILD)/obj/backends/opencl/,discover.o errors.o)
	rm -f $@ && $(AR) qcs $@ $^

# Both libraries are this one object, in which only the functions of hone.h are global.
$(BUILD)/libhone.o: client/hone.h $(LIBRARY) $(BUILD)/libhone-parts.a
	$(CC) -r -nostdlib -o $@ $(filter-out $<,$^)
	$(OBJCOPY) $$(sed -n 's/^[a-z].*[ *]\(hone_[a-z_]*\)(.*/--keep-global-symbol=\1/p' $<) $@

$(BUILD)/libhone.a: $(BUILD)/libhone.o
	rm -f $@ && $(AR) qcs $@ $^

# It stays loaded after dlclose(), because threads that end later call back into it.
$(BUILD)/$(SONAME): $(BUILD)/libhone.o
	$(LINK) -shared -Wl,-soname,$(SONAME),--no-undefined,-z,nodelete $(LIBRARY_LIBS)

$(BUILD)/libhone.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/include/hone.h: client/hone.h
	install -D -m 644 $< $@

$(BUILD)/hone.pc: client/library/hone.pc.in proto/rpc.h client/library/library.mk
	@mkdir -p $(@D)
	sed -e "s|@VERSION@|$$(sed -n 's/.*HONE_VERSION "\(.*\)"/\1/p' proto/rpc.h)|" \
		-e 's|@LIBS@|$(LIBRARY_LIBS)|' $< > $@

lint/examples/libhone/%: INCLUDES += -Iclient

# Its end-to-end tests link it as a program would.
LIBRARY_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/test_libhone*.c) tests/e2e/test_checks.c tests/e2e/test_access.c)
$(LIBRARY_TESTS): $(BUILD)/libhone.a
$(BUILD)/tests/unit/test_libhone_cache: $(LIBRARY) $(BUILD)/libhone-parts.a
