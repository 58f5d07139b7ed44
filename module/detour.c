// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "detour.h"

#include <linux/mm.h>

#include "compat/arch.h"
#include "compat/uprobes.h"
#include "ucopy.h"

#define NOTES 64

struct call {
	unsigned long slot; /* sp at its entry, where a call that pushes has its return address */
	unsigned long return_address;
};

struct note {
	raw_spinlock_t lock;
	pid_t tid; /* this and start_time say whose it is */
	u64 start_time;
	unsigned int count;
	struct call calls[MAX_URETPROBE_DEPTH]; /* the latest first */
};

static struct note notes[NOTES];

void __init dtp_detour_init(void)
{
	unsigned int i;

	for (i = 0; i < NOTES; i++)
		raw_spin_lock_init(&notes[i].lock);
}

static struct note *current_note(void)
{
	return &notes[current->pid % NOTES];
}

static bool is_ours(const struct note *note)
{
	return READ_ONCE(note->tid) == current->pid &&
	       READ_ONCE(note->start_time) == current->start_time;
}

/*
 * The kernel lists a call only after every handler at its entry has run. Until then it is known
 * from our own handler, which may have come before another of ours.
 */
static void take_note(unsigned long sp, unsigned long return_address)
{
	const struct return_instance *instance = current->utask->return_instances;
	struct note *note = current_note();
	unsigned int count = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&note->lock, flags);
	if (return_address)
		note->calls[count++] = (struct call){ sp, return_address };
	else if (is_ours(note) && note->count && note->calls[0].slot == sp)
		count = !instance || instance->stack != sp;
	for (; instance && count < ARRAY_SIZE(note->calls); instance = instance->next)
		note->calls[count++] = (struct call){ instance->stack, instance->orig_ret_vaddr };
	note->count = count;
	WRITE_ONCE(note->tid, current->pid);
	WRITE_ONCE(note->start_time, current->start_time);
	raw_spin_unlock_irqrestore(&note->lock, flags);
}

void dtp_detour_note(struct pt_regs *regs)
{
	if (current->utask->depth || is_ours(current_note()))
		take_note(user_stack_pointer(regs), 0);
}

/* After a tail call the slot has been replaced already, and the kernel's list has the original. */
void dtp_detour_note_call(struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs);
	unsigned long word = dtp_arch_dwarf_reg(regs, DTP_ARCH_LINK_REG);

	if (!DTP_ARCH_CALLS_PUSH || !get_user(word, (unsigned long __user *)sp))
		take_note(sp, dtp_arch_may_be_trampoline(word) ? 0 : word);
}

/* A function that is called by link register saves that somewhere below its sp at entry. */
static const struct call *call_at(const struct note *note, unsigned long slot)
{
	const struct call *call, *nearest = NULL;

	for (call = note->calls; call < note->calls + note->count; call++) {
		if (DTP_ARCH_CALLS_PUSH && call->slot == slot)
			return call;
		if (!DTP_ARCH_CALLS_PUSH && call->slot > slot &&
		    (!nearest || call->slot < nearest->slot))
			nearest = call;
	}
	return nearest;
}

/* Looking for the trampoline tells a live slot from one that longjmp() left. */
static unsigned long original(const struct note *note, unsigned long slot, unsigned long word)
{
	const struct call *call = dtp_arch_may_be_trampoline(word) ? call_at(note, slot) : NULL;

	return call ? call->return_address : word;
}

/* Once a function has returned to the trampoline, the PC is at its breakpoint or just after. */
static unsigned long mended_pc(const struct note *note, struct pt_regs *regs)
{
	unsigned long pc = instruction_pointer(regs),
		      stepped = READ_ONCE(current->utask->xol_vaddr);
	unsigned long slot = user_stack_pointer(regs) - sizeof(long), word;

	if (stepped && pc - stepped <= UPROBE_XOL_SLOT_BYTES)
		return READ_ONCE(current->utask->vaddr) + pc - stepped;
	if (!DTP_ARCH_CALLS_PUSH)
		return original(note, slot, pc);
	if (offset_in_page(pc) > UPROBE_SWBP_INSN_SIZE ||
	    dtp_ucopy_bytes(&word, slot, sizeof(word)) < sizeof(word) || word != (pc & PAGE_MASK))
		return pc;
	return original(note, slot, word) == word ? pc : original(note, slot, word);
}

/* The walk did not keep the slots, so the frame pointers are followed once more. */
static void mend_frames(const struct note *note, struct dtp_stack *stack, struct pt_regs *regs)
{
	u32 i, depth = (stack->section.size - sizeof(*stack)) / sizeof(u64);
	unsigned long frame = frame_pointer(regs);

	stack->frames[0] = mended_pc(note, regs);
	for (i = 1; note->count && i < depth; i++) {
		stack->frames[i] = original(note, frame + sizeof(long), stack->frames[i]);
		if (dtp_ucopy_bytes(&frame, frame, sizeof(frame)) < sizeof(frame))
			return;
	}
}

static void mend_regs(const struct note *note, struct dtp_user_regs *out, struct pt_regs *regs)
{
	u64 *link = &out->regs[DTP_ARCH_LINK_REG];

	out->pc = mended_pc(note, regs);
	if (!DTP_ARCH_CALLS_PUSH)
		*link = original(note, user_stack_pointer(regs) - sizeof(long), *link);
}

static void mend_every_word(const struct note *note, struct dtp_user_bytes *piece)
{
	unsigned long i, count = (piece->section.size - sizeof(*piece)) / sizeof(u64);
	u64 *words = (u64 *)piece->bytes;

	for (i = 0; note->count && i < count; i++)
		words[i] = original(note, piece->address + i * sizeof(u64), words[i]);
}

static void mend_slots(const struct note *note, struct dtp_user_bytes *piece)
{
	unsigned long size = piece->section.size - sizeof(*piece);
	unsigned int i;

	for (i = 0; i < note->count; i++) {
		unsigned long at = note->calls[i].slot - piece->address;
		u64 *word = (u64 *)(piece->bytes + at);

		if (at < size && IS_ALIGNED(at, sizeof(*word)) && dtp_arch_may_be_trampoline(*word))
			*word = note->calls[i].return_address;
	}
}

static void mend_section(const struct note *note, void *section, struct pt_regs *regs)
{
	switch (((struct dtp_section *)section)->type) {
	case DTP_SECTION_USER_STACK:
		mend_frames(note, section, regs);
		break;
	case DTP_SECTION_USER_REGS:
		mend_regs(note, section, regs);
		break;
	case DTP_SECTION_USER_BYTES:
		if (DTP_ARCH_CALLS_PUSH)
			mend_slots(note, section);
		else
			mend_every_word(note, section);
		break;
	}
}

void dtp_detour_mend(void *first, void *end, struct pt_regs *regs)
{
	static const struct note none;
	struct note *note = current_note();

	raw_spin_lock(&note->lock);
	for (; first < end; first += ((struct dtp_section *)first)->size)
		mend_section(is_ours(note) ? note : &none, first, regs);
	raw_spin_unlock(&note->lock);
}
