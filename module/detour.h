/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Undoes, in a record, the detours that uprobes make a task take. A return probe replaces a return
 * address with that of a trampoline, and a probed instruction is stepped at another address.
 *
 * The kernel lists the replaced addresses, but frees entries before it unlinks them. So its list is
 * read only while the task cannot be changing it, into a note that serves at all times. Threads
 * share the notes: one that has lost its own keeps the trampoline, where its stack then ends.
 */
#ifndef DTP_DETOUR_H
#define DTP_DETOUR_H

#include <linux/dtrace_profile.h>
#include <linux/ptrace.h>

#define DTP_CAPTURES_MENDED (DTP_CAPTURE_USER_STACK | DTP_CAPTURE_USER_BYTES)

#ifdef CONFIG_UPROBES

static inline bool dtp_detour_is_possible(void)
{
	return current->utask;
}

void dtp_detour_init(void);

/* For a task that was interrupted in user mode, or is in a site's handler other than a return's. */
void dtp_detour_note(struct pt_regs *regs);

/* The same, just before the kernel replaces the return address of this call too. */
void dtp_detour_note_call(struct pt_regs *regs);

/* Probe context. Mends the current task's sections, from first up to end. */
void dtp_detour_mend(void *first, void *end, struct pt_regs *regs);

#else
#define dtp_detour_is_possible() false
#define dtp_detour_init() ((void)0)
#define dtp_detour_note(regs) ((void)0)
#define dtp_detour_mend(first, end, regs) ((void)0)
#endif

#endif
