/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The names of timer probes: profile-N and tick-N, with an optional unit. */
#ifndef PROFCTL_PROVIDERS_PROBE_NAME_H
#define PROFCTL_PROVIDERS_PROBE_NAME_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

#include "base/error.h"

/* Whether it starts with "profile-" or "tick-"; the rest may still be wrong. */
bool probe_name_is_timer(const char *name);

/* Errors start with the name. The least interval is a sysctl, so live_create() checks that. */
must_check struct error *probe_name_parse(const char *name, enum dtp_probe_kind *kind,
					  uint64_t *interval_ns);

#endif
