# `make` builds into build/. BUILD and SANITIZE give another variant its own folder.
BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=

PACKAGES := libcjson libuv sqlite3 libxxhash OpenCL openblas zlib libsystemd
library = $(shell pkg-config --libs $(1))
INCLUDES = -I. $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
DEFINES := -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter
ALL_CFLAGS = $(DEFINES) $(INCLUDES) $(WARNINGS) -fPIC -pthread $(CFLAGS) $(SANITIZE)
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -pthread -Wl,--as-needed -o $@ $^
BASE_LIBS = $(call library,libcjson libxxhash zlib) -lcsv -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))
without_main = $(filter-out %/main.o,$(1))

OPERATION_FILES := $(sort $(wildcard ops/*.cl ops/*/*.json ops/*/*.cl))
# The scripts form one module, in this order.
PAGE_FILES := $(addprefix tools/report/page/,index.html style.css dom.js format.js findings.js charts.js \
	overview.js table.js problem.js main.js)
BASE := $(call objects,core proto proto/formats)
# Host references belong to the worker; the rest of the generator goes wherever operations do.
GENERATOR := $(filter-out $(BUILD)/obj/ops/fused/reference%,$(call objects,ops/fused))
OPS := $(call objects,ops) $(GENERATOR) $(BUILD)/obj/embedded.o
STORE := $(call objects,store answers)
BACKENDS := $(filter-out $(GENERATOR),$(call objects,backends backends/* ops/*))
DAEMON := $(call objects,daemon daemon/*)
CLIENT := $(call objects,client)
LIBRARY := $(call objects,client/library)
TOOLS := $(call objects,tools $(filter-out tools/bench,$(wildcard tools/*))) $(BUILD)/obj/report_page.o

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean demo
all: $(addprefix $(BUILD)/,hone honed hone-worker libhone.so libhone.a hone.pc include/hone.h)

# `hone doctor` runs a worker as the daemon does.
$(BUILD)/hone: $(TOOLS) $(CLIENT) $(BUILD)/obj/daemon/worker.o $(BUILD)/sim.a $(STORE) $(OPS) $(BASE)
	$(LINK) $(call library,sqlite3) $(BASE_LIBS)

# An archive, so that `hone` takes the simulator's clock and trace but not its arithmetic, which needs BLAS.
$(BUILD)/sim.a: $(call objects,backends/sim ops/gemm) Makefile
	rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/honed: $(DAEMON) $(STORE) $(OPS) $(BASE)
	$(LINK) $(call library,libuv sqlite3 libsystemd) $(BASE_LIBS)

$(BUILD)/hone-worker: $(BACKENDS) $(OPS) $(BASE)
	$(LINK) $(call library,OpenCL openblas) $(BASE_LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# The fused reference visits every element several times, in loops of any length that choose between values.
$(addprefix $(BUILD)/obj/ops/fused/,calls.o reference_fold.o reference_ranges.o reference_walk.o): ALL_CFLAGS += -ftree-vectorize -fno-trapping-math

$(BUILD)/embedded.c: ops/embed.sh $(OPERATION_FILES)
	@mkdir -p $(@D)
	sh ops/embed.sh $(OPERATION_FILES) > $@

$(BUILD)/report_page.c: tools/report/embed.sh $(PAGE_FILES)
	@mkdir -p $(@D)
	sh tools/report/embed.sh $(PAGE_FILES) > $@

$(BUILD)/obj/embedded.o $(BUILD)/obj/report_page.o: $(BUILD)/obj/%.o: $(BUILD)/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

demo: all
	HONE_HOME=$(abspath $(BUILD))/demo sh examples/demo.sh $(BUILD)/hone

clean:
	rm -rf $(BUILD)

include deps.mk client/library/library.mk packaging/packaging.mk
-include tests/tests.mk $(wildcard tools/*/*.mk tests/*/*.mk)
-include $(wildcard $(BUILD)/obj/*.d $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
