// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "capture/kernel_stack.h"

#include <asm/irq_regs.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "compat/arch.h"
#include "compat/kernel.h"

#define MEASURE_ATTEMPTS 5

int dtp_aframes;
int dtp_measured_aframes __ro_after_init;

/* frames[first] to frames[end - 1] are wanted. */
struct walk {
	unsigned long *frames;
	u32 first, end;
	bool incomplete;
};

/*
 * Starts the walk at the timer callback, the outermost of the module's frames, so that inlining
 * cannot change what aframes means.
 */
static void walk_from_callback(struct walk *walk, u32 capacity)
{
	walk->end = stack_trace_save(walk->frames, capacity, 0);
	while (walk->first + 1 < walk->end &&
	       within_module(walk->frames[walk->first + 1], THIS_MODULE))
		walk->first++;
}

static bool seek_pc(struct walk *walk, struct pt_regs *regs)
{
	while (walk->first < walk->end && walk->frames[walk->first] != instruction_pointer(regs))
		walk->first++;
	return walk->first < walk->end;
}

#ifdef DTP_ARCH_UNWINDS_FROM_REGS
static void unwind(struct walk *walk, u32 wanted, struct task_struct *task, struct pt_regs *regs)
{
	struct unwind_state state;

	for (unwind_start(&state, task, regs, NULL); !unwind_done(&state) && walk->end < wanted;
	     unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		walk->frames[walk->end++] = address;
		if (dtp_arch_is_last_frame(&state))
			break;
	}
	walk->incomplete = unwind_error(&state);
}

static void walk_from_pc(struct walk *walk, u32 wanted, struct pt_regs *regs)
{
	walk->frames[walk->end++] = instruction_pointer(regs);
	unwind(walk, wanted, current, regs);
}

static void walk_from_switch(struct walk *walk, u32 wanted, struct task_struct *task)
{
	unwind(walk, wanted, task, NULL);
}
#else
static void walk_from_pc(struct walk *walk, u32 wanted, struct pt_regs *regs)
{
	walk_from_callback(walk, wanted + DTP_MAX_AFRAMES - 1);
	if (seek_pc(walk, regs))
		return;
	walk->frames[0] = instruction_pointer(regs);
	*walk = (struct walk){ .frames = walk->frames, .end = 1, .incomplete = true };
}

/* Not every kernel exports a way to walk another task, so this follows arm64's frame records. */
static void walk_from_switch(struct walk *walk, u32 wanted, struct task_struct *task)
{
	unsigned long floor = (unsigned long)task_stack_page(task), top = floor + THREAD_SIZE;
	unsigned long fp = thread_saved_fp(task);

	while (fp >= floor && fp <= top - 16 && IS_ALIGNED(fp, 8) && walk->end < wanted) {
		unsigned long address = READ_ONCE_NOCHECK(((unsigned long *)fp)[1]);

		/* Pointer authentication keeps its signature where the address has ones. */
		if (address)
			walk->frames[walk->end++] = address | GENMASK_ULL(63, vabits_actual);
		floor = fp + 16;
		fp = READ_ONCE_NOCHECK(*(unsigned long *)fp);
	}
}
#endif

static u32 finish(struct dtp_stack *stack, const struct walk *walk, u32 frames)
{
	u32 depth;

	if (walk->first >= walk->end)
		return 0;
	depth = min(walk->end - walk->first, frames);
	if (walk->first)
		memmove(walk->frames, walk->frames + walk->first, depth * sizeof(u64));

	stack->section = (struct dtp_section){ .size = sizeof(*stack) + depth * sizeof(u64),
					       .type = DTP_SECTION_KERNEL_STACK };
	if (walk->end - walk->first > frames)
		stack->section.flags = DTP_SECTION_TRUNCATED;
	else if (walk->incomplete)
		stack->section.flags = DTP_SECTION_INCOMPLETE;
	return stack->section.size;
}

u32 dtp_kernel_stack_capture(struct dtp_stack *stack, u32 frames, u32 aframes,
			     struct task_struct *task, struct pt_regs *regs)
{
	struct walk walk = { .frames = (unsigned long *)stack->frames };

	if (unlikely(task != current)) {
		walk_from_switch(&walk, frames + 1, task);
	} else if (unlikely(!regs || aframes < dtp_measured_aframes)) {
		walk_from_callback(&walk, frames + DTP_SCRATCH_FRAMES);
		walk.first += regs ? aframes : 0;
	} else if (!user_mode(regs)) {
		u32 extra = aframes - dtp_measured_aframes;

		/* One frame more than will be kept shows whether the stack goes on. */
		walk_from_pc(&walk, extra + frames + 1, regs);
		walk.first += extra;
	}
	return finish(stack, &walk, frames);
}

static struct hrtimer measure_timer __initdata;
static unsigned long measure_frames[DTP_MAX_AFRAMES] __initdata;
static int measure_result __initdata;

static enum hrtimer_restart __init measure_fire(struct hrtimer *timer)
{
	struct walk walk = { .frames = measure_frames };
	struct pt_regs *regs = get_irq_regs();
	u32 callback;

	walk_from_callback(&walk, ARRAY_SIZE(measure_frames));
	callback = walk.first;
	WRITE_ONCE(measure_result, regs && seek_pc(&walk, regs) ? walk.first - callback : 0);
	return HRTIMER_NORESTART;
}

/* Spins, so that the timer interrupts kernel code and its PC shows in the walk. */
static int __init measure_once(void)
{
	measure_result = -1;
	preempt_disable();
	hrtimer_start(&measure_timer, 100 * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(measure_result) < 0)
		cpu_relax();
	preempt_enable();
	hrtimer_cancel(&measure_timer);
	return measure_result;
}

void __init dtp_kernel_stack_measure(void)
{
	int attempt;

	hrtimer_setup(&measure_timer, measure_fire, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	for (attempt = 0; attempt < MEASURE_ATTEMPTS && !dtp_measured_aframes; attempt++)
		dtp_measured_aframes = measure_once();
	if (!dtp_measured_aframes)
		pr_notice(
			"this kernel cannot unwind through an interrupt; aframes counts from the PC\n");
	dtp_aframes = dtp_measured_aframes;
}
