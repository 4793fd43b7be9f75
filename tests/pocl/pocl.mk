# `make test-pocl` is `make check` on conda-forge's PoCL in place of the system's. It takes ONLY, and needs micromamba.
# A name that begins with POCL_ would reach the driver's settings.
TEST_POCL_VERSION ?= 7.1
TEST_POCL ?= $(abspath $(BUILD))/pocl-$(TEST_POCL_VERSION)

$(TEST_POCL)/etc/OpenCL/vendors/pocl.icd:
	micromamba create -q -y -p $(TEST_POCL) --override-channels -c conda-forge pocl-cpu=$(TEST_POCL_VERSION)

.PHONY: test-pocl
test-pocl: export OCL_ICD_VENDORS = $(TEST_POCL)/etc/OpenCL/vendors
test-pocl: $(TEST_POCL)/etc/OpenCL/vendors/pocl.icd all
	@$(BUILD)/hone doctor | grep 'PoCL $(TEST_POCL_VERSION)'
	@$(MAKE) --no-print-directory check TEST_KERNEL_CACHE=$(TEST_POCL)/kernel-cache
