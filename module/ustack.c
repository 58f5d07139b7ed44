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

static bool read_frame(struct frame *frame, unsigned long address)
{
	const unsigned long __user *words = (const unsigned long __user *)address;

	return IS_ALIGNED(address, sizeof(*words)) && access_ok(words, sizeof(*frame)) &&
	       !__get_user(frame->next, words) && !__get_user(frame->return_address, words + 1);
}

/*
 * Frames must climb, which ends a cycle. A signal stack, or Go's system stack, leads to another
 * that may lie lower, so once the chain may drop below all that it has seen, and then stay there.
 * Returns the flags that say how the chain ended.
 */
static u16 follow_frames(u64 *out, u32 *depth, u32 limit, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs), floor = sp, ceiling = ULONG_MAX;
	struct frame frame = { .next = frame_pointer(regs) };

	while (frame.next) {
		unsigned long address = frame.next;

		if (unlikely(address < sp) && floor > sp && ceiling > sp) {
			floor = 0;
			ceiling = sp;
		}
		if (address < floor || address >= ceiling || !read_frame(&frame, address))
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
