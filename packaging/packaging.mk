# Manual pages, installation and the Debian package. docs/install.md describes the targets and their variables.
PREFIX ?= /usr/local
DESTDIR ?=
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/etc,$(PREFIX)/etc)
SYSTEM_UNITS ?= $(PREFIX)/lib/systemd/system
USER_UNITS ?= $(PREFIX)/share/systemd/user
SYSUSERS ?= $(PREFIX)/lib/sysusers.d
DEB_MAINTAINER ?= The hone authors

MANUAL_PAGES := $(patsubst packaging/%.in,$(BUILD)/%,$(wildcard packaging/man/*.in))
all: $(MANUAL_PAGES)

$(BUILD)/man/%: packaging/man/%.in packaging/manual.sh $(BUILD)/hone $(BUILD)/honed client/hone.h service/hone.conf
	@mkdir -p $(@D)
	sh packaging/manual.sh $< $(BUILD) > $@

shell_word = '$(subst ','\'',$(1))'
variables = $(foreach name,$(1),$(name)=$(call shell_word,$($(name))))
INSTALLER = $(call variables,BUILD DESTDIR PREFIX LIBDIR SYSCONFDIR SYSTEM_UNITS USER_UNITS SYSUSERS) \
	sh packaging/install.sh

.PHONY: install install-user-service install-system-service uninstall deb
install: all
	@$(INSTALLER) programs library manual user_units system_units

install-user-service: PREFIX = $(HOME)/.local
install-user-service: USER_UNITS = $(or $(XDG_CONFIG_HOME),$(HOME)/.config)/systemd/user
install-user-service: all
	@$(INSTALLER) programs user_units

install-system-service: SYSCONFDIR = /etc
install-system-service: SYSTEM_UNITS = /etc/systemd/system
install-system-service: SYSUSERS = /etc/sysusers.d
install-system-service: all
	@$(INSTALLER) programs system_units

uninstall:
	@$(INSTALLER) nothing

deb: all
	@$(call variables,BUILD DEB_MAINTAINER) sh packaging/deb.sh
