# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The tests of the packages. Included by the top Makefile.

.PHONY: check-packages
check-packages:
	@tools/packaging/need demo
	@tools/packaging/need build-essential debhelper dh-dkms lintian git lsb-release openssl patch
	@tests/packages/run
