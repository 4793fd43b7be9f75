# `make test-install` builds the last commit from a clone, installs it both ways, and uses it without the checkout.
# It needs root and `make deps-packaging`. Its mounts and processes are private, so the machine stays as it was.
.PHONY: test-install
test-install:
	@work=$$(mktemp -d /tmp/hone-install-XXXXXX) && trap 'rmdir $$work' EXIT && \
		timeout --verbose --signal=KILL 1200 unshare --mount --pid --fork --kill-child --mount-proc \
		sh tests/install/test_install.sh $$work
