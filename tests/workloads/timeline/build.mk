# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# One program for timelines: plain, instrumented with hooks of its own, and with glibc's.

timeline_flags.hooked := -finstrument-functions -DOWN_HOOKS
timeline_flags.glibc := -finstrument-functions

TIMELINE_WORKLOADS := $(addprefix $(BUILD)/tests/workloads/timeline/calls,.plain .hooked .glibc)
$(TIMELINE_WORKLOADS): tests/workloads/timeline/calls.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -Wall -O0 -pthread $(timeline_flags$(suffix $@)) -o $@ $<
