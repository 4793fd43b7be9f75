# Installs the programs and systemd's units, and starts nothing. docs/service.md has the steps that follow.
PREFIX ?= /usr/local
DESTDIR ?=

# $(call install_units,user or system,folder)
define install_units
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(addprefix $(BUILD)/,hone honed hone-worker)
	install -D -m 644 -t "$(DESTDIR)$(2)" service/$(1)/hone.socket service/$(1)/hone.service
	sed -i 's|/usr/local/bin/honed|"$(PREFIX)/bin/honed"|' "$(DESTDIR)$(2)/hone.service"
endef

.PHONY: install-user-service install-system-service
install-user-service: PREFIX = $(HOME)/.local
install-user-service: all
	$(call install_units,user,$(or $(XDG_CONFIG_HOME),$(HOME)/.config)/systemd/user)

install-system-service: all
	$(call install_units,system,/etc/systemd/system)
	install -D -m 644 service/system/sysusers.conf "$(DESTDIR)/etc/sysusers.d/hone.conf"
	test -e "$(DESTDIR)/etc/hone/hone.conf" || install -D -m 644 service/hone.conf "$(DESTDIR)/etc/hone/hone.conf"
