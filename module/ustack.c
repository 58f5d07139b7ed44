// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ustack.h"

#include <linux/sched/task_stack.h>

#include "compat/kernel.h"

struct frame {
	unsigned long next;
	unsigned long return_address;
};

struct pt_regs *dtp_ustack_regs(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	/* Workers can have an mm and no user code. In exec, the registers predate the mm. */
	if (current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER | PF_EXITING) ||
	    current->in_execve || !current->mm)
		return NULL;
	return user_mode(regs) ? regs : NULL;
}

static u16 width_flag(struct pt_regs *regs)
{
	return dtp_arch_is_32bit(regs) ? DTP_SECTION_32BIT : 0;
}

/*
 * The checked copy_from_user variants are not for an interrupt: hardened usercopy can take the
 * vmap lock, and access_ok() warns on some kernels unless page faults are disabled.
 */
static bool copy_in(void *to, unsigned long from, unsigned long bytes)
{
	const void __user *source = (const void __user *)from;

	return access_ok(source, bytes) && !raw_copy_from_user(to, source, bytes);
}

static bool read_frame(struct frame *frame, unsigned long address)
{
	const unsigned long __user *words = (const unsigned long __user *)address;

	return IS_ALIGNED(address, sizeof(*words)) && access_ok(words, sizeof(*frame)) &&
	       !__get_user(frame->next, words) && !__get_user(frame->return_address, words + 1);
}

/* Frames must climb, which ends a cycle. Returns the flags that say how the chain ended. */
static u16 follow_frames(u64 *out, u32 *depth, u32 limit, struct pt_regs *regs)
{
	unsigned long floor = user_stack_pointer(regs);
	struct frame frame = { .next = frame_pointer(regs) };

	while (frame.next) {
		unsigned long address = frame.next;

		if (address < floor || !read_frame(&frame, address))
			return DTP_SECTION_INCOMPLETE;
		if (!frame.return_address)
			return frame.next ? DTP_SECTION_INCOMPLETE : 0;
		if (*depth == limit)
			return DTP_SECTION_TRUNCATED;
		out[(*depth)++] = dtp_arch_return_address(frame.return_address);
		floor = address + sizeof(frame);
	}
	return 0;
}

u32 dtp_ustack_walk(struct dtp_stack *stack, u32 frames, struct pt_regs *regs)
{
	u16 flags = DTP_SECTION_32BIT | DTP_SECTION_INCOMPLETE;
	u32 depth = 1;

	stack->frames[0] = instruction_pointer(regs);
	if (!dtp_arch_is_32bit(regs)) {
		pagefault_disable();
		flags = follow_frames(stack->frames, &depth, frames, regs);
		pagefault_enable();
	}
	stack->section = (struct dtp_section){ .size = sizeof(*stack) + depth * sizeof(u64),
					       .type = DTP_SECTION_USER_STACK,
					       .flags = flags };
	return stack->section.size;
}

u32 dtp_ustack_copy_regs(struct dtp_user_regs *out, struct pt_regs *regs)
{
	out->section = (struct dtp_section){ .size = DTP_USER_REGS_SIZE,
					     .type = DTP_SECTION_USER_REGS,
					     .flags = width_flag(regs) };
	out->pc = instruction_pointer(regs);
	dtp_arch_dwarf_regs(out->regs, regs);
	return DTP_USER_REGS_SIZE;
}

/*
 * VMAs are out of reach here. But the first thread's frames end at start_stack, and C libraries
 * put another thread's TLS right above its stack; no stack reaches across either.
 */
static unsigned long stack_top(unsigned long sp)
{
	unsigned long first = current->mm->start_stack, tls = dtp_arch_thread_pointer();

	return min(first >= sp ? first : ULONG_MAX, tls >= sp ? tls : ULONG_MAX) & ~7UL;
}

/* Page by page, so that it ends at the first one that is not in memory. Returns where it ended. */
static unsigned long copy_pages(u8 *to, unsigned long from, unsigned long end)
{
	while (from < end) {
		unsigned long bytes = min(end - from, PAGE_SIZE - offset_in_page(from));

		if (!copy_in(to, from, bytes))
			break;
		to += bytes;
		from += bytes;
	}
	return from;
}

u32 dtp_ustack_copy_bytes(struct dtp_user_bytes *out, u32 limit, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs) & ~7UL, top = stack_top(sp);
	unsigned long start = sp - min_t(unsigned long, sp, DTP_ARCH_RED_ZONE);
	unsigned long end, reached;
	u16 flags = width_flag(regs);
	u8 byte;

	pagefault_disable();
	/* The red zone may reach into a page that the task has never touched. */
	if ((start ^ sp) & PAGE_MASK && !copy_in(&byte, start, 1))
		start = sp & PAGE_MASK;
	end = start + min_t(unsigned long, top - start, limit);
	reached = copy_pages(out->bytes, start, end);
	pagefault_enable();

	if (reached < top)
		flags |= reached < end ? DTP_SECTION_INCOMPLETE : DTP_SECTION_TRUNCATED;
	out->section = (struct dtp_section){ .size = sizeof(*out) + reached - start,
					     .type = DTP_SECTION_USER_BYTES,
					     .flags = flags };
	out->address = start;
	return out->section.size;
}
