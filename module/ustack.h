/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The user side of the interrupted task. Its memory is never trusted, and never paged in. */
#ifndef DTP_USTACK_H
#define DTP_USTACK_H

#include <linux/dtrace_profile.h>

#include "compat/arch.h"

/* The task's user registers, or NULL if it has no user side just now. */
struct pt_regs *dtp_ustack_regs(void);

/* Writes a section and returns its size. */
u32 dtp_ustack_walk(struct dtp_stack *stack, u32 frames, struct pt_regs *regs);

#endif
