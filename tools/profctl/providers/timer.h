/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What follows the dash in the name of a timer: a rate such as 997, or an interval such as 5ms. */
#ifndef PROFCTL_PROVIDERS_TIMER_H
#define PROFCTL_PROVIDERS_TIMER_H

#include <stdint.h>

#include "base/error.h"

/* The least interval is a sysctl, so the live source checks that. */
must_check struct error *timer_parse_interval(const char *text, uint64_t *interval_ns);

#endif
