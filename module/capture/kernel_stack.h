/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Kernel stacks. A walk that starts in the timer callback first passes the frames of the interrupt
 * itself, which DTrace calls artificial frames. aframes is how many frames to drop from the start
 * of such a walk. Its default is measured at load, so that a stack starts at the interrupted PC.
 */
#ifndef DTP_CAPTURE_KERNEL_STACK_H
#define DTP_CAPTURE_KERNEL_STACK_H

#include <linux/dtrace_profile.h>
#include <linux/ptrace.h>

#define DTP_MAX_AFRAMES 64

/* A walk through the interrupt needs room for the frames that it will drop. */
#define DTP_SCRATCH_FRAMES (2 * DTP_MAX_AFRAMES)

extern int dtp_aframes; /* the sysctl */
extern int dtp_measured_aframes;

void dtp_kernel_stack_measure(void);

static inline u32 dtp_kernel_stack_max_size(u32 frames)
{
	return sizeof(struct dtp_stack) + (frames + DTP_SCRATCH_FRAMES) * sizeof(u64);
}

/* The task and regs are as for dtp_capture(). Returns the section's size: 0 for no frames. */
u32 dtp_kernel_stack_capture(struct dtp_stack *stack, u32 frames, u32 aframes,
			     struct task_struct *task, struct pt_regs *regs);

#endif
