/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* tick-N: a single timer that moves to the next online CPU at every firing. */
#ifndef DTP_PROVIDERS_TICK_H
#define DTP_PROVIDERS_TICK_H

#include "providers/probe.h"

extern const struct dtp_provider dtp_tick_provider;

#endif
