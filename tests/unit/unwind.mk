# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The programs that the unwinder's tests step through. Included by tests/build.mk.

STEPPED := $(BUILD)/tests/unit/unwind
STEPPED_C := $(addprefix $(STEPPED)/,plain lld static debug-frame frame-pointers no-cfi \
	no-cfi-frame-pointers)
STEPPED_GO := $(addprefix $(STEPPED)/,go go-stripped)

$(STEPPED)/lld: VARIANT := -fuse-ld=lld
$(STEPPED)/static: VARIANT := -static
$(STEPPED)/debug-frame: VARIANT := -no-pie -g -gz -fno-asynchronous-unwind-tables
$(STEPPED)/frame-pointers: VARIANT := -fno-omit-frame-pointer
$(STEPPED)/no-cfi: VARIANT := -fno-asynchronous-unwind-tables
$(STEPPED)/no-cfi-frame-pointers: VARIANT := -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
$(STEPPED)/go-stripped: VARIANT := -ldflags='-s -w'

$(STEPPED_C): tests/unit/unwind/stepped.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) -O2 -fomit-frame-pointer -pthread -Wl,-z,lazy $(VARIANT) -o $@ $<

$(STEPPED_GO): tests/unit/unwind/stepped.go
	@mkdir -p $(@D)
	$(call show,GO)GOCACHE='$(abspath $(BUILD))/go-cache' go build $(VARIANT) -o $@ $<

$(BUILD)/tests/unit/test_unwind_stepping: | $(STEPPED_C) $(STEPPED_GO)
$(BUILD)/tests/unit/test_unwind_files: | $(STEPPED_C) $(STEPPED_GO)
$(BUILD)/tests/unit/test_cfi_rows: | $(STEPPED_C) $(STEPPED_GO)
