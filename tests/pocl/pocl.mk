# `make test-pocl` is `make check` on conda-forge's PoCL in place of the system's. It takes ONLY, and needs micromamba.
POCL_VERSION ?= 7.1
POCL_PREFIX ?= $(abspath $(BUILD))/pocl-$(POCL_VERSION)

$(POCL_PREFIX)/etc/OpenCL/vendors/pocl.icd:
	micromamba create -q -y -p $(POCL_PREFIX) --override-channels -c conda-forge pocl-cpu=$(POCL_VERSION)

.PHONY: test-pocl
test-pocl: export OCL_ICD_VENDORS = $(POCL_PREFIX)/etc/OpenCL/vendors
test-pocl: $(POCL_PREFIX)/etc/OpenCL/vendors/pocl.icd all
	@$(BUILD)/hone doctor | grep 'PoCL $(POCL_VERSION)'
	@$(MAKE) --no-print-directory check TEST_KERNEL_CACHE=$(POCL_PREFIX)/kernel-cache
