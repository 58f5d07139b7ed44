# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The fuzz targets. Included by the top Makefile.
#
# Each is linked three ways, into a folder of that name: 'libfuzzer' searches, 'replay' only takes
# the files that it is given, and 'coverage' does that and counts the lines that they reach.

FUZZ := $(BUILD)/tests/fuzz
ALL_FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_TARGETS ?= $(ALL_FUZZ_TARGETS)
FUZZ_SECONDS ?= 600

FUZZ_FLAGS := $(PROFCTL_FLAGS) -Wall
FUZZ_LIBS := $(PROFCTL_LIBS) -Wl,--wrap=posix_spawn,--wrap=posix_spawnp
fuzz_library = $(filter-out %/main.o,$(PROFCTL_SOURCES:%.c=$(BUILD)/$(1)/%.o))

$(BUILD)/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(call show,CC)clang $(FUZZ_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(BUILD)/coverage/%.o: %.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(FUZZ_FLAGS) --coverage -MMD -MP -c -o $@ $<

$(BUILD)/fuzz/libprofctl.a: $(call fuzz_library,fuzz)
$(BUILD)/coverage/libprofctl.a: $(call fuzz_library,coverage)
$(BUILD)/fuzz/libprofctl.a $(BUILD)/coverage/libprofctl.a:
	$(call show,AR)rm -f $@ && $(AR) rcs $@ $^

fuzz_parts = $(BUILD)/$(1)/tests/fuzz/fuzz_%.o \
	$(foreach part,fuzz session code $(2),$(BUILD)/$(1)/tests/fuzz/$(part).o) \
	$(BUILD)/$(1)/tests/feed/records.o $(BUILD)/$(1)/libprofctl.a

$(FUZZ)/libfuzzer/recording: $(BUILD)/fuzz/tests/fuzz/recording_mutator.o

$(ALL_FUZZ_TARGETS:%=$(FUZZ)/libfuzzer/%): $(FUZZ)/libfuzzer/%: $(call fuzz_parts,fuzz)
	@mkdir -p $(@D)
	$(call show,LD)clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(FUZZ_LIBS)

$(ALL_FUZZ_TARGETS:%=$(FUZZ)/replay/%): $(FUZZ)/replay/%: $(call fuzz_parts,sanitized,replay)
	@mkdir -p $(@D)
	$(call show,LD)$(CC) $(SANITIZE) -o $@ $^ $(FUZZ_LIBS)

$(ALL_FUZZ_TARGETS:%=$(FUZZ)/coverage/%): $(FUZZ)/coverage/%: $(call fuzz_parts,coverage,replay)
	@mkdir -p $(@D)
	$(call show,LD)$(CC) --coverage -o $@ $^ $(FUZZ_LIBS)

FUZZ_FIXTURES := $(addprefix $(FUZZ)/fixtures/operands-,x86_64-static x86_64-pie x86_64-shared \
	aarch64-shared) $(MAKE_RECORDING) $(STEPPED_C) $(STEPPED_GO) $(FUZZ)/fixtures/proc

$(FUZZ)/fixtures/proc: $(wildcard tests/feed/proc/*)
	@rm -rf $@ && mkdir -p $@ && cp $^ $@

# The name gives the machine and the kind of file.
$(FUZZ)/fixtures/operands-%: tests/fuzz/operands.S
	@mkdir -p $(@D)
	$(call show,CC)clang --target=$(firstword $(subst -, ,$*))-linux-gnu \
		-$(lastword $(subst -, ,$*)) -fuse-ld=lld -nostdlib -o $@ $<

.PHONY: fuzz fuzz-programs fuzz-replays
fuzz-programs: $(FUZZ_FIXTURES) $(foreach kind,libfuzzer coverage,$(FUZZ_TARGETS:%=$(FUZZ)/$(kind)/%))
fuzz-replays: $(FUZZ_FIXTURES) $(ALL_FUZZ_TARGETS:%=$(FUZZ)/replay/%)
test-programs: fuzz-replays

fuzz:
	@tools/packaging/need demo
	@tools/packaging/need clang libclang-rt-dev llvm lld golang-go perl zstd
	+@$(MAKE) --no-print-directory -j$$(nproc) fuzz-programs
	@tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

-include $(wildcard $(foreach kind,fuzz coverage,$(PROFCTL_SOURCES:%.c=$(BUILD)/$(kind)/%.d)) \
	$(foreach kind,fuzz coverage sanitized,$(BUILD)/$(kind)/tests/fuzz/*.d))
