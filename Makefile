# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
BUILD ?= build

# V=1 shows whole commands.
show = $(if $(V),,@printf '  %-4s %s\n' $(1) $@;)

.PHONY: all tools
all: module tools
tools: $(BUILD)/profctl

include tools/profctl/build.mk
include tests/build.mk
