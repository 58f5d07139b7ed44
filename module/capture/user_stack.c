// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "capture/user_stack.h"

#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "base/user_memory.h"
#include "compat/kernel.h"
#include "compat/uprobes.h"

/* Large frames leave stack pages untouched. Stepping over each costs a fault, hence a limit. */
#define MAX_ABSENT_PAGES 32

/* A top that is further than this from the stack pointer belongs to some other stack. */
#define MAX_STACK_BYTES SZ_8M

/* The kernel's signal frame is at the top of a signal stack, under the saved vector registers. */
#define MAX_SIGNAL_FRAME_BYTES SZ_16K

/* Frame records that are further apart than this may be on different stacks. */
#define MAX_FRAME_BYTES SZ_16K

/* What is copied of the frame that lies below the first record on another stack. */
#define OTHER_FRAME_BYTES SZ_1K

/* What is copied above the last record, where frames go on that the chain does not reach. */
#define CALLERS_BYTES SZ_32K

/* A frame pointer below this is a small number, and not worth a page fault. */
#define LOWEST_STACK SZ_64K

/* A stack is copied in pieces, each a section, with pages that are not in memory between them. */
struct copy {
	struct dtp_user_bytes *piece; /* the latest */
	void *end; /* of the output so far */
	u32 room, pieces;
	u16 width; /* DTP_SECTION_32BIT or 0 */
};

struct pt_regs *dtp_user_regs(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);

	/* Workers can have an mm and no user code. In exec, the registers predate the mm. */
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER | PF_EXITING) ||
	    task->in_execve || !task->mm)
		return NULL;
	return user_mode(regs) ? regs : NULL;
}

static u16 width_flag(struct pt_regs *regs)
{
	return dtp_arch_is_32bit(regs) ? DTP_SECTION_32BIT : 0;
}

static void note_record(struct dtp_other_stack *other, unsigned long at, unsigned long previous)
{
	if (likely(at - previous <= MAX_FRAME_BYTES)) {
		if (unlikely(other->last == previous))
			other->last = at;
	} else if (!other->first) {
		other->first = at;
		other->last = at;
	}
}

/*
 * Follows the frame pointers, and returns the section flags that say how the chain ended.
 *
 * Each frame must lie above the last, so a cycle ends the walk. There is one exception: a signal
 * stack, or Go's system stack, leads to another stack that may lie lower. So the chain may drop
 * below the stack pointer once, and must then stay below it. If it starts down there, the register
 * may hold anything, so the first record must lead to one just above it.
 */
static __always_inline u16 follow_frames(u64 *out, u32 *depth, u32 limit, struct pt_regs *regs,
					 struct dtp_other_stack *other, const unsigned int word)
{
	unsigned long sp = user_stack_pointer(regs), previous = sp, floor = sp;
	unsigned long ceiling = TASK_SIZE - 2UL * word, count = *depth;
	unsigned long at = frame_pointer(regs), next, return_address;
	u16 flags = DTP_SECTION_INCOMPLETE;

	if (!user_read_access_begin((void __user *)0, TASK_SIZE))
		return flags;
	for (; IS_ALIGNED(at, word) && at < ceiling && at >= LOWEST_STACK;
	     previous = at, at = next) {
		const void __user *from;

		if (unlikely(at < floor)) {
			if (at >= sp || ceiling <= sp)
				break;
			ceiling = sp;
		}
		/* Masked, so that no misprediction follows the task's pointer into the kernel. */
		from = (void __user *)array_index_nospec(at, ceiling);
		floor = at + 2UL * word;
		if (word == sizeof(u32)) {
			unsafe_get_user(next, (const u32 __user *)from, end);
			unsafe_get_user(return_address, (const u32 __user *)from + 1, end);
		} else {
			unsafe_get_user(next, (const u64 __user *)from, end);
			unsafe_get_user(return_address, (const u64 __user *)from + 1, end);
		}
		if (unlikely(count == 1 && at < sp && next - floor > MAX_FRAME_BYTES))
			break;
		if (unlikely(!return_address)) {
			at = next;
			break;
		}
		note_record(other, at, previous);
		if (unlikely(count == limit)) {
			flags = DTP_SECTION_TRUNCATED;
			goto end;
		}
		out[count++] = dtp_arch_return_address(return_address);
	}
	/* One record that leads nowhere is no evidence of a stack. */
	if (!at)
		flags = 0;
	else if (other->first == other->last)
		other->first = 0;
	other->leads_back = ceiling == sp && at - sp < MAX_STACK_BYTES;
end:
	user_read_access_end();
	*depth = count;
	return flags;
}

u32 dtp_user_stack_walk(struct dtp_stack *stack, u32 frames, struct task_struct *task,
			struct pt_regs *regs, struct dtp_other_stack *other)
{
	u16 flags = DTP_SECTION_INCOMPLETE;
	u32 depth = 1;

	stack->frames[0] = dtp_user_pc(task, regs);
	pagefault_disable();
	if (!dtp_arch_is_32bit(regs))
		flags = follow_frames(stack->frames, &depth, frames, regs, other, sizeof(u64));
	else if (IS_ENABLED(CONFIG_X86)) /* 32-bit Arm has no one layout of frame records */
		flags = follow_frames(stack->frames, &depth, frames, regs, other, sizeof(u32));
	pagefault_enable();
	stack->section = (struct dtp_section){ .size = sizeof(*stack) + depth * sizeof(u64),
					       .type = DTP_SECTION_USER_STACK,
					       .flags = flags | width_flag(regs) };
	return stack->section.size;
}

u32 dtp_user_regs_copy(struct dtp_user_regs *out, struct task_struct *task, struct pt_regs *regs)
{
	out->section = (struct dtp_section){ .size = DTP_USER_REGS_SIZE,
					     .type = DTP_SECTION_USER_REGS,
					     .flags = width_flag(regs) };
	out->pc = dtp_user_pc(task, regs);
	dtp_arch_dwarf_regs(out->regs, regs);
	return DTP_USER_REGS_SIZE;
}

static bool is_present(unsigned long address)
{
	u8 byte;

	return dtp_user_copy(&byte, address, 1);
}

static unsigned long copy_piece(struct copy *copy, unsigned long start, unsigned long top)
{
	unsigned long end = start + min_t(unsigned long, top - start, copy->room);
	struct dtp_user_bytes *piece = copy->end;
	unsigned long reached = dtp_user_copy_pages(piece->bytes, start, end);

	piece->section = (struct dtp_section){ .size = sizeof(*piece) + reached - start,
					       .type = DTP_SECTION_USER_BYTES,
					       .flags = copy->width };
	if (reached < top)
		piece->section.flags |=
			reached < end ? DTP_SECTION_INCOMPLETE : DTP_SECTION_TRUNCATED;
	piece->address = start;
	copy->piece = piece;
	copy->end += piece->section.size;
	copy->room -= reached - start;
	copy->pieces++;
	return reached;
}

/* The red zone may reach into a page that the task has never touched. */
static unsigned long stack_bottom(unsigned long sp)
{
	unsigned long start = sp - min_t(unsigned long, sp, DTP_ARCH_RED_ZONE);

	return (start ^ sp) & PAGE_MASK && !is_present(start) ? sp & PAGE_MASK : start;
}

static void copy_stack(struct copy *copy, unsigned long sp, unsigned long top)
{
	unsigned long at = copy_piece(copy, stack_bottom(sp), top);
	unsigned int absent = 0;

	while (copy->piece->section.flags & DTP_SECTION_INCOMPLETE && top - sp <= MAX_STACK_BYTES) {
		at = (at & PAGE_MASK) + PAGE_SIZE;
		if (at >= top || at < sp || ++absent > MAX_ABSENT_PAGES ||
		    copy->pieces == DTP_MAX_USER_PIECES)
			return;
		if (is_present(at))
			at = copy_piece(copy, at, top);
	}
}

/*
 * Guesses where the stack ends, since probe context cannot look at VMAs. The main thread's frames
 * end at start_stack, and C libraries put any other thread's TLS right above its stack. No stack
 * reaches across either address.
 */
static unsigned long stack_top(struct task_struct *task, unsigned long sp)
{
	unsigned long first = task->mm->start_stack, tls = dtp_arch_thread_pointer(task);

	return min(first >= sp ? first : ULONG_MAX, tls >= sp ? tls : ULONG_MAX) & ~7UL;
}

/*
 * Whether everything up to that top is certain to be stack. It is not for the TLS of a main thread,
 * or of a thread that no C library started: a goroutine's or a coroutine's stack can lie below
 * that, with heap in between.
 */
static bool is_sure_top(struct task_struct *task, unsigned long top)
{
	return top == (task->mm->start_stack & ~7UL) ||
	       (!thread_group_leader(task) && task->clear_child_tid);
}

/*
 * Finds the signal frame in a copied signal stack, by the address and size of that stack, which the
 * frame records. Returns the stack pointer saved there, or 0. A false match does no harm, since the
 * result is only an address to copy from.
 */
static unsigned long interrupted_sp(struct task_struct *task, const struct dtp_user_bytes *piece)
{
	long size = piece->section.size - sizeof(*piece);
	long at = size - (long)offsetofend(struct ucontext, uc_mcontext.sp);

	for (; at >= max(size - MAX_SIGNAL_FRAME_BYTES, 0L); at -= 8) {
		const struct ucontext *context = (const void *)piece->bytes + at;

		if ((__force unsigned long)context->uc_stack.ss_sp == task->sas_ss_sp &&
		    context->uc_stack.ss_size == task->sas_ss_size)
			return context->uc_mcontext.sp & ~7UL;
	}
	return 0;
}

/* As on_sig_stack(), which is only for the current task. */
static bool is_on_signal_stack(const struct task_struct *task, unsigned long sp)
{
	return !(task->sas_ss_flags & SS_AUTODISARM) &&
	       sp - task->sas_ss_sp - 1 < task->sas_ss_size;
}

/* Returns the stack pointer that the signal interrupted, if there is room to go on from there. */
static unsigned long copy_signal_stack(struct task_struct *task, struct copy *copy,
				       unsigned long sp)
{
	copy_stack(copy, sp, (task->sas_ss_sp + task->sas_ss_size) & ~7UL);
	if (copy->piece->section.flags || copy->pieces == DTP_MAX_USER_PIECES)
		return 0;
	return interrupted_sp(task, copy->piece);
}

static bool is_threads_stack(struct task_struct *task, unsigned long address)
{
	return stack_top(task, address) - address <= MAX_STACK_BYTES &&
	       is_sure_top(task, stack_top(task, address));
}

/*
 * Where the copy of a second stack ends, or 0 for none. Go calls C on the thread's stack, and C
 * calls back on the goroutine's.
 */
static unsigned long other_top(struct task_struct *task, const struct dtp_other_stack *other,
			       unsigned long sp)
{
	if (!other->first || is_on_signal_stack(task, sp))
		return 0;
	if (!is_threads_stack(task, other->first))
		return (other->last & ~7UL) + (other->leads_back ? CALLERS_BYTES : 2 * sizeof(u64));
	return is_threads_stack(task, sp) ? 0 : stack_top(task, other->first);
}

u32 dtp_user_stack_copy(void *out, u32 limit, u32 extra, struct task_struct *task,
			struct pt_regs *regs, const struct dtp_other_stack *other)
{
	struct copy copy = { .end = out, .room = limit, .width = width_flag(regs) };
	unsigned long sp = user_stack_pointer(regs) & ~7UL, top;
	unsigned long from = (other->first & ~7UL) - OTHER_FRAME_BYTES,
		      to = other_top(task, other, sp);
	u32 kept = to ? min_t(unsigned long, to - from + DTP_ARCH_RED_ZONE, limit / 2) & ~7U : 0;

	copy.room -= kept;
	pagefault_disable();
	if (unlikely(is_on_signal_stack(task, sp)))
		sp = copy_signal_stack(task, &copy, sp);
	top = stack_top(task, sp);
	if (top - sp + DTP_ARCH_RED_ZONE <= copy.room + extra && is_sure_top(task, top))
		copy.room += extra;
	if (sp)
		copy_stack(&copy, sp, top);
	copy.room += kept;
	if (kept && copy.pieces < DTP_MAX_USER_PIECES)
		copy_stack(&copy, from, to);
	pagefault_enable();
	return copy.end - out;
}
