/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Retires the spaces whose processes have gone, and idle ones when memory is short. */
#ifndef DTP_SWEEP_H
#define DTP_SWEEP_H

#include "spaces.h"

void dtp_sweep_init(struct dtp_spaces *spaces);

/* Under survey_lock: from now on the sweep looks at this space. */
void dtp_sweep_add(struct dtp_spaces *spaces, struct dtp_space *space);

/* Retires them all. No ticket is open, and none will be. */
void dtp_sweep_deinit(struct dtp_spaces *spaces);

#endif
