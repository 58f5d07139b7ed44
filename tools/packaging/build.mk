# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The source tarball and the Debian packages. Included by the top Makefile.

.PHONY: dist deb
dist:
	@tools/packaging/dist '$(BUILD)'

deb: dist
	@tools/packaging/deb '$(BUILD)/dtrace-profile-$(VERSION).tar.gz' '$(BUILD)'
