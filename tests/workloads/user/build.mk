# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Programs to profile, built as distributions build theirs unless the name says otherwise.

USER_DIR := tests/workloads/user
USER_CC = $(call show,CC)mkdir -p $(@D) && $(CC) -D_GNU_SOURCE -Wall -O2 -fomit-frame-pointer -o $@ $<
user_programs = $(addprefix $(BUILD)/$(USER_DIR)/,$(1))

PLAIN_PROGRAMS := $(call user_programs,shapes swap_libraries from_memfd overwrite jit secret heavy \
	moved_code rename_and_spin)
$(PLAIN_PROGRAMS): $(BUILD)/%: %.c $(USER_DIR)/workload.h
	$(USER_CC)

variant_flags.fp := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
variant_flags.static := -static
variant_flags.nopie := -no-pie
variant_flags.lld := -fuse-ld=lld
variant_flags.gold := -fuse-ld=gold
variant_flags.debug_frame := -g -fno-asynchronous-unwind-tables
variant_flags.32 := -m32 -fno-omit-frame-pointer
variant_flags.so := -shared -fPIC

SHAPES_VARIANTS := $(call user_programs,$(addprefix shapes.,fp static nopie lld gold debug_frame 32))
$(SHAPES_VARIANTS): $(USER_DIR)/shapes.c $(USER_DIR)/workload.h
	$(USER_CC) $(variant_flags$(suffix $@))

NAMED_PROGRAMS := $(call user_programs,alpha omega alpha.so omega.so alpha.32 alpha.fp omega.fp)
$(NAMED_PROGRAMS): $(USER_DIR)/named.c $(USER_DIR)/workload.h
	$(USER_CC) -DNAME=in_$(basename $(@F)) $(variant_flags$(suffix $@))

$(BUILD)/$(USER_DIR)/threads: $(USER_DIR)/threads.cc
	$(call show,CXX)mkdir -p $(@D) && $(CXX) -Wall -O2 -pthread -o $@ $<

variant_flags.stripped := -ldflags='-s -w'
GO_PROGRAMS := $(call user_programs,goroutines goroutines.stripped)
$(GO_PROGRAMS): $(USER_DIR)/goroutines.go
	$(call show,GO)GOCACHE=$(abspath $(BUILD))/go-cache CGO_ENABLED=0 go build $(variant_flags$(suffix $@)) -o $@ $<

$(BUILD)/$(USER_DIR)/cgo: $(wildcard $(USER_DIR)/cgo/*)
	$(call show,GO)cd $(<D) && GO111MODULE=off GOCACHE=$(abspath $(BUILD))/go-cache go build -o $(abspath $@)

USER_WORKLOADS := $(PLAIN_PROGRAMS) $(SHAPES_VARIANTS) $(NAMED_PROGRAMS) \
	$(GO_PROGRAMS) $(call user_programs,threads cgo)
