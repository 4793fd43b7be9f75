# `make bench-lookup` times libhone's repeated lookup beside a prepared SQLite point query, in a store of its own.
LOOKUP_SHAPES ?= 1000

.PHONY: bench-lookup
bench-lookup: all $(BUILD)/bench-lookup
	rm -rf $(BUILD)/bench-lookup-home
	$(BUILD)/bench-lookup $(BUILD)/bench-lookup-home $(LOOKUP_SHAPES)

# Through the shared library, as most programs call it.
$(BUILD)/bench-lookup: $(BUILD)/obj/tools/bench/lookup.o $(BUILD)/obj/core/stats.o $(BUILD)/libhone.so
	$(LINK) -Wl,-rpath,'$$ORIGIN' $(call library,sqlite3) -lm
