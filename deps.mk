# The only targets that install anything. Each adds the packages that are missing.
BUILD_PACKAGES := gcc g++ libc6-dev pkg-config libuv1-dev libcjson-dev libsqlite3-dev libxxhash-dev libcsv-dev zlib1g-dev \
	libopenblas-dev ocl-icd-opencl-dev opencl-headers pocl-opencl-icd libcmocka-dev libsystemd-dev
PYTHON_TEST_PACKAGES := python3-venv python3-pip python3-setuptools python3-wheel python3-numpy python3-pytest
TEST_PACKAGES := chromium systemd oclgrind groff-base
PACKAGING_PACKAGES := clang dpkg-dev git
SLURM_PACKAGES := slurmctld slurmd slurm-client munge
LINT_PACKAGES := clang-format clang-tidy shellcheck libclblast-dev libdnnl-dev python3-venv
FUZZ_PACKAGES := clang libclang-rt-dev llvm
BENCH_PACKAGES := libclblast-dev clblast-utils libdnnl-dev python3-venv

# Python's tools go into folders of their own.
LINTERS ?= build/linters
PEERS ?= build/peers

define install_missing
	@missing=; for package in $(1); do \
		dpkg-query -W -f '$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' || missing="$$missing $$package"; \
	done; \
	if [ -n "$$missing" ]; then \
		[ "$$(id -u)" = 0 ] && sudo= || sudo=sudo; \
		echo "Installing:$$missing"; \
		$$sudo apt-get update -qq && \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; \
	fi
endef

.PHONY: deps deps-fuzz deps-lint deps-bench deps-slurm deps-packaging
deps:
	$(call install_missing,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(PYTHON_TEST_PACKAGES))
deps-lint: deps
	$(call install_missing,$(LINT_PACKAGES))
	python3 -m venv $(LINTERS) && $(LINTERS)/bin/pip install -q ruff mypy numpy
deps-fuzz: deps
	$(call install_missing,$(FUZZ_PACKAGES))
deps-slurm: deps
	$(call install_missing,$(SLURM_PACKAGES))
deps-packaging: deps
	$(call install_missing,$(PACKAGING_PACKAGES))
deps-bench: deps
	$(call install_missing,$(BENCH_PACKAGES))
	python3 -m venv $(PEERS) && $(PEERS)/bin/pip install -q --upgrade kernel-tuner pyopencl

# `make -j deps test` must not compile before the packages are there.
ifneq ($(filter deps%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
