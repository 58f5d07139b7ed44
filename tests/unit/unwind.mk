# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The programs that the unwinder's tests step through. Included by tests/build.mk.

STEPPED := $(BUILD)/tests/unit/unwind
STEPPED_C := $(addprefix $(STEPPED)/,plain lld static debug-frame frame-pointers no-cfi \
	no-cfi-frame-pointers)
STEPPED_X86 := $(addprefix $(STEPPED)/,i386 i386-no-cfi musl musl-static assembly cgo)
STEPPED_GO := $(addprefix $(STEPPED)/,go go-stripped)

$(STEPPED)/lld: VARIANT := -fuse-ld=lld
$(STEPPED)/static: VARIANT := -static
$(STEPPED)/debug-frame: VARIANT := -no-pie -g -gz -fno-asynchronous-unwind-tables
$(STEPPED)/frame-pointers: VARIANT := -fno-omit-frame-pointer
$(STEPPED)/no-cfi: VARIANT := -fno-asynchronous-unwind-tables
$(STEPPED)/no-cfi-frame-pointers: VARIANT := -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
$(STEPPED)/go-stripped: VARIANT := -ldflags='-s -w'

$(STEPPED)/i386: VARIANT := -m32 -fno-omit-frame-pointer
$(STEPPED)/i386-no-cfi: VARIANT := -m32 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables
$(STEPPED)/musl $(STEPPED)/musl-static: private override CC := musl-gcc
$(STEPPED)/musl-static: VARIANT := -static -fno-asynchronous-unwind-tables

$(STEPPED_C) $(filter-out %/assembly %/cgo,$(STEPPED_X86)): tests/unit/unwind/stepped.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) -O2 -fomit-frame-pointer -pthread -Wl,-z,lazy $(VARIANT) -o $@ $<

$(STEPPED_GO): tests/unit/unwind/stepped.go
	@mkdir -p $(@D)
	$(call show,GO)GOCACHE='$(abspath $(BUILD))/go-cache' go build $(VARIANT) -o $@ $<

$(STEPPED)/assembly: tests/unit/unwind/assembly.S
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -o $@ $< -l:libgmp.so.10

$(STEPPED)/cgo: tests/unit/unwind/cgo/main.go tests/unit/unwind/cgo/callers.c
	@mkdir -p $(@D)
	$(call show,GO)cd $(<D) && GO111MODULE=off GOCACHE='$(abspath $(BUILD))/go-cache' go build -o '$(abspath $@)'

$(BUILD)/tests/unit/test_unwind_stepping: | $(STEPPED_C) $(STEPPED_GO) $(STEPPED_X86)
$(BUILD)/tests/unit/test_unwind_files: | $(STEPPED_C) $(STEPPED_GO)
$(BUILD)/tests/unit/test_cfi_rows: | $(STEPPED_C) $(STEPPED_GO)
