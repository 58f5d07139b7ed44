# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The test programs. Included by the top Makefile.

TEST_FLAGS := $(PROFCTL_FLAGS) -Wall
programs_in = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))

UNIT_TESTS := $(call programs_in,tests/unit/test_*.c)
ABI_TESTS := $(call programs_in,tests/abi/test_*.c tests/abi/icount_*.c)
WORKLOADS := $(call programs_in,tests/workloads/*.c)

$(BUILD)/sanitized/libprofctl.a: $(filter-out %/main.o,$(SANITIZED_OBJECTS))
	$(call show,AR)rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: %.c $(wildcard tests/unit/*.h) $(BUILD)/sanitized/libprofctl.a
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) $(SANITIZE) -o $@ $(filter-out %.h,$^) $(PROFCTL_LIBS) -lcmocka

include tests/unit/unwind.mk

$(ABI_TESTS): $(BUILD)/%: %.c $(addprefix tests/abi/,client.c client.h guest.c walks.h) include/uapi/linux/dtrace_profile.h
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) -O1 -g -fno-omit-frame-pointer -pthread -o $@ $(filter %.c,$^) -lcmocka

$(WORKLOADS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) -O1 -g -fno-omit-frame-pointer -pthread -o $@ $<

include tests/workloads/user/build.mk
include tests/workloads/timeline/build.mk
include tests/workloads/probed/build.mk

# Optimised, and from few sources: it makes millions of samples, and is quick to build.
MAKE_RECORDING := $(BUILD)/tests/tools/make_recording
$(MAKE_RECORDING): tests/tools/make_recording.c tests/tools/random_profile.h $(filter \
		$(addprefix $(BUILD)/plain/tools/profctl/,base/% frames/store.o \
		$(patsubst %,source/recording/%.o,chunks columns format write)),$(PROFCTL_OBJECTS))
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(TEST_FLAGS) -O2 -g -o $@ $(filter-out %.h,$^) $(PROFCTL_LIBS)

.PHONY: test-programs
test-programs: tools $(BUILD)/sanitized/profctl $(UNIT_TESTS) $(ABI_TESTS) $(WORKLOADS) $(USER_WORKLOADS)
test-programs: $(MAKE_RECORDING) $(TIMELINE_WORKLOADS)

include tests/bench/replay.mk
