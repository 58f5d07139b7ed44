/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* tick-N: a single timer that moves to the next online CPU at every firing. */
#ifndef DTP_TICK_H
#define DTP_TICK_H

#include "probe.h"

extern const struct dtp_source dtp_tick_source;

#endif
