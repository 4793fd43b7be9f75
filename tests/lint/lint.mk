# `make lint` checks everything; `make lint/core/text.c` checks one file.
tree = $(foreach entry,$(wildcard $(addsuffix /*,$(1))),$(entry) $(call tree,$(entry)))
LINTED = $(filter-out client/python/build/%,\
	$(wildcard *.md) $(call tree,$(filter-out build $(BUILD) shared,$(patsubst %/,%,$(wildcard */)))))
LINT_SOURCES = $(filter %.c,$(LINTED))
LINT_CHECKS := $(addprefix lint-,includes links itself format shell python)

.PHONY: lint $(LINT_CHECKS)
lint:
	@$(MAKE) -s $(IN_PARALLEL) $(LINT_CHECKS) $(addprefix lint/,$(LINT_SOURCES))
	@echo "No findings"

lint-includes:
	@$(PYTHON) -B tests/lint/includes.py docs/architecture.md $(filter-out tests/% examples/%,$(filter %.c %.h,$(LINTED)))

lint-links:
	@$(PYTHON) -B tests/lint/links.py $(filter %.md,$(LINTED))

# Those two must find the faults that are planted for them.
lint-itself:
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(PYTHON) -B -m pytest -q -p no:cacheprovider tests/lint

lint-format:
	clang-format --dry-run -Werror $(filter %.c %.h,$(LINTED))

lint-shell:
	shellcheck .ci/run $(filter %.sh %.bash,$(LINTED))

lint-python:
	$(LINTERS)/bin/ruff check --no-cache --line-length 120 --select E,F,W,I,B,UP --target-version py311 \
		--config 'src = ["client/python", "tools/bench"]' $(filter %.py,$(LINTED))
	$(LINTERS)/bin/mypy --strict --cache-dir=/dev/null $(filter-out tests/%,$(filter %.py,$(LINTED))) \
		tests/lint/includes.py tests/lint/links.py

# Neither compiler may warn: clang-tidy reports what clang would.
lint/%.c: %.c
	$(CC) $(ALL_CFLAGS) $(TEST_DEFINES) -Werror -S -o /dev/null $<
	clang-tidy --quiet $< -- $(DEFINES) $(INCLUDES) $(WARNINGS) $(TEST_DEFINES) -fno-caret-diagnostics
