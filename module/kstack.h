/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Kernel stacks. The artificial frames run from the timer callback up to the interrupted PC,
 * and aframes is how many frames to drop from a walk that starts at that callback.
 */
#ifndef DTP_KSTACK_H
#define DTP_KSTACK_H

#include <linux/dtrace_profile.h>
#include <linux/ptrace.h>

#define DTP_MAX_AFRAMES 64

/* A walk through the interrupt needs room for the frames that it will drop. */
#define DTP_KSTACK_SCRATCH_FRAMES (2 * DTP_MAX_AFRAMES)

extern int dtp_aframes; /* the sysctl */
extern int dtp_measured_aframes;

void dtp_kstack_measure(void);

static inline u32 dtp_kstack_max_size(u32 frames)
{
	return sizeof(struct dtp_stack) + (frames + DTP_KSTACK_SCRATCH_FRAMES) * sizeof(u64);
}

/* regs is NULL if nothing was interrupted. Returns the section's size: 0 for no frames. */
u32 dtp_kstack_capture(struct dtp_stack *stack, u32 frames, u32 aframes, struct pt_regs *regs);

#endif
