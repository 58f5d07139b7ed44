/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A task's user stack, in two forms: return addresses found by frame pointers, or a copy
 * of the registers and the stack's bytes for the reader to unwind. User memory is never trusted,
 * and never paged in.
 */
#ifndef DTP_CAPTURE_USER_STACK_H
#define DTP_CAPTURE_USER_STACK_H

#include <linux/dtrace_profile.h>

#include "compat/arch.h"

#define DTP_USER_REGS_SIZE (sizeof(struct dtp_user_regs) + DTP_ARCH_REGS * sizeof(u64))

/* The first and last frame records on a second stack that the frame pointers lead to; or zeros. */
struct dtp_other_stack {
	unsigned long first, last;
	/* To the first stack, as a callback's do. Its callers then lie above the last record. */
	bool leads_back;
};

/* The task's user registers, or NULL if it has no user side just now. */
struct pt_regs *dtp_user_regs(struct task_struct *task);

/*
 * Each of these writes sections and returns their size. A copy of the stack may pass its limit by
 * up to extra bytes, but only if that gets the whole stack.
 */
u32 dtp_user_stack_walk(struct dtp_stack *stack, u32 frames, struct task_struct *task,
			struct pt_regs *regs, struct dtp_other_stack *other);
u32 dtp_user_regs_copy(struct dtp_user_regs *out, struct task_struct *task, struct pt_regs *regs);
u32 dtp_user_stack_copy(void *out, u32 limit, u32 extra, struct task_struct *task,
			struct pt_regs *regs, const struct dtp_other_stack *other);

#endif
