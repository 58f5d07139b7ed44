// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Steps through real programs, noting each call and return, and unwinds at every instruction. */
#include <sys/param.h>

#include "unwind_tracee.h"

#define MAX_INSTRUCTION 15
#define COPY_BYTES (96 << 10)
#define SHORT_COPY_BYTES 384
#define BREAKPOINT 0xcc

struct call {
	uint64_t address, sp; /* where it comes back to */
	bool is_return;
};

struct thread {
	pid_t tid;
	uint64_t pc, regs[ARCH_REG_COUNT];
	struct call calls[MAX_DEPTH];
	size_t depth;
	uint64_t other_sp; /* on the stack that a signal, or Go, has left */
};

struct run {
	struct tracee tracee;
	bool stops_at_breakpoint, lacks_cfi, switches_stacks;
	size_t steps, signals, threads, spliced, marked;
};

/* The frames last until the next call. */
static const struct unwound_stack *unwind_thread(struct run *run, const struct thread *thread,
						 size_t limit)
{
	static uint8_t bytes[2][COPY_BYTES];
	static struct unwound_stack frames;
	uint64_t chain[MAX_DEPTH], sps[] = { thread->regs[ARCH_SP], thread->other_sp };
	struct stack_piece pieces[2];
	struct thread_state state = { thread->pc, thread->regs, ARCH_REG_COUNT,
				      run->tracee.is_32bit, pieces };

	for (size_t i = 0; i < 2 && sps[i]; i++)
		pieces[state.piece_count++] =
			tracee_copy(&run->tracee, sps[i] - ARCH_RED_ZONE, bytes[i], limit);
	state.pieces_truncated = limit < COPY_BYTES;
	if (state.pieces_truncated)
		state.chain = tracee_chain(&run->tracee, &state, chain);
	frames.limit = MAX_DEPTH;
	unwind(&state, &(struct code_finder){ tracee_find, &run->tracee }, &frames);
	return &frames;
}

static uint64_t link_address(struct run *run, uint64_t address)
{
	return address - tracee_find(&run->tracee, address)->bias;
}

static bool is_right_so_far(const struct thread *thread, const struct unwound_stack *frames)
{
	if (frames->depth > thread->depth + 1 ||
	    (frames->end == STACK_WHOLE && frames->depth <= thread->depth))
		return false;
	for (size_t i = 1; i < frames->depth; i++)
		if (frames->frames[i].address != thread->calls[thread->depth - i].address ||
		    frames->frames[i].is_return != thread->calls[thread->depth - i].is_return)
			return false;
	return true;
}

/* A marked stack may lack callers, but has no others. */
static bool has_only_real_frames(const struct thread *thread, const struct unwound_stack *frames)
{
	size_t matched = 1;

	for (size_t i = thread->depth; i-- && matched < frames->depth;)
		matched += frames->frames[matched].address == thread->calls[i].address;
	return matched == frames->depth;
}

static void expect(struct run *run, const struct thread *thread, const struct unwound_stack *frames,
		   bool is_right)
{
	if (is_right)
		return;
	for (size_t i = 0; i < frames->depth; i++)
		print_message("%#lx\n", link_address(run, frames->frames[i].address));
	fail_msg("%u frames of %zu, with end %d", frames->depth, thread->depth + 1, frames->end);
}

static void check(struct run *run, const struct thread *thread)
{
	const struct unwound_stack *frames = unwind_thread(run, thread, COPY_BYTES);

	if (run->lacks_cfi) {
		expect(run, thread, frames,
		       frames->end == STACK_WHOLE ? is_right_so_far(thread, frames) :
						    has_only_real_frames(thread, frames));
		run->marked += frames->end != STACK_WHOLE;
		run->steps++;
		return;
	}
	expect(run, thread, frames, frames->end == STACK_WHOLE && is_right_so_far(thread, frames));
	frames = unwind_thread(run, thread, SHORT_COPY_BYTES);
	expect(run, thread, frames,
	       frames->end != STACK_INCOMPLETE && is_right_so_far(thread, frames));
	run->spliced += frames->depth > 12;
	run->steps++;
}

static void note_call(struct thread *thread, uint64_t address, uint64_t sp, bool is_return)
{
	assert_true(thread->depth < MAX_DEPTH);
	thread->calls[thread->depth++] = (struct call){ address, sp, is_return };
}

static void note_step(struct run *run, struct thread *thread, bool took_signal)
{
	uint64_t old_pc = thread->pc, old_sp = thread->regs[ARCH_SP], sp, top;
	const struct call *last = thread->depth ? &thread->calls[thread->depth - 1] : NULL;
	const uint64_t word = tracee_word_size(&run->tracee);

	thread->pc = thread_regs(thread->tid, thread->regs);
	sp = thread->regs[ARCH_SP];
	top = tracee_word(&run->tracee, sp);
	if (took_signal) {
		note_call(thread, old_pc, old_sp, false);
		note_call(thread, top, sp + word, false);
		thread->other_sp = old_sp;
		run->signals++;
	} else if (sp == old_sp - word && top > old_pc && top <= old_pc + MAX_INSTRUCTION &&
		   top != thread->pc /* which is how i386 code finds its own address */) {
		note_call(thread, top, old_sp, true);
	} else if (last && last->address == thread->pc && (last->sp == sp || !last->sp)) {
		thread->depth--;
	}
	if (run->switches_stacks && MAX(sp, old_sp) - MIN(sp, old_sp) > COPY_BYTES)
		thread->other_sp = old_sp;
}

static void step_thread(struct run *run, struct thread *thread);

static void step_new_thread(struct run *run, pid_t tid)
{
	struct thread thread = { .tid = tid };

	thread_wait(thread.tid);
	thread.pc = thread_regs(thread.tid, thread.regs);
	step_thread(run, &thread);
	run->threads++;
}

static void step_thread(struct run *run, struct thread *thread)
{
	unsigned long child = 0;
	size_t clone_depth = 0;

	for (long signal = 0;;) {
		int status;

		check(run, thread);
		if (run->stops_at_breakpoint &&
		    (uint8_t)tracee_word(&run->tracee, thread->pc) == BREAKPOINT)
			return;
		ptrace(PTRACE_SINGLESTEP, thread->tid, NULL, signal);
		status = thread_wait(thread->tid);
		if (!WIFSTOPPED(status))
			return;
		note_step(run, thread, signal);
		signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
		if (status >> 16 == PTRACE_EVENT_CLONE) {
			ptrace(PTRACE_GETEVENTMSG, thread->tid, NULL, &child);
			clone_depth = thread->depth;
		}
		/* musl holds a lock that the new thread needs, until pthread_create() returns. */
		if (child && thread->depth + 2 == clone_depth) {
			step_new_thread(run, child);
			child = 0;
		}
	}
}

/* The calls so far were not seen, so the first stack is taken on trust if it is whole. */
static void run_to_breakpoint(struct run *run, struct thread *thread)
{
	const struct unwound_stack *frames;

	do
		ptrace(PTRACE_CONT, thread->tid, NULL, NULL);
	while (WSTOPSIG(thread_wait(thread->tid)) != SIGTRAP);
	thread->pc = thread_regs(thread->tid, thread->regs);
	read_maps(&run->tracee, 0);
	run->tracee.has_all_code = true;
	frames = unwind_thread(run, thread, COPY_BYTES);
	assert_int_equal(frames->end, STACK_WHOLE);
	assert_in_range(frames->depth, 3, 5);
	for (size_t i = frames->depth - 1; i; i--)
		note_call(thread, frames->frames[i].address, 0, true);
}

/* Go's first new thread is its monitor, which would preempt one so slow. It is left stopped. */
static pid_t hold_first_thread(pid_t pid)
{
	unsigned long tid;

	ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
	do
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	while (thread_wait(pid) >> 16 != PTRACE_EVENT_CLONE);
	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &tid);
	ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL);
	thread_wait(tid);
	return tid;
}

static void step_program(struct run *run, const char *name)
{
	struct thread thread = { 0 };
	pid_t held = 0;

	tracee_start(&run->tracee, stepped_path(name));
	thread.tid = run->tracee.pid;
	thread.pc = thread_regs(thread.tid, thread.regs);
	if (run->switches_stacks)
		held = hold_first_thread(thread.tid);
	if (run->stops_at_breakpoint)
		run_to_breakpoint(run, &thread);
	ptrace(PTRACE_SETOPTIONS, thread.tid, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
	step_thread(run, &thread);
	if (held) {
		kill(thread.tid, SIGKILL);
		thread_wait(held);
	}
	tracee_end(&run->tracee);
}

static void step_c(struct run *run, const char *name)
{
	step_program(run, name);
	assert_true(run->steps > 2000);
	assert_int_equal(run->signals, 2);
	assert_int_equal(run->threads, 1);
}

static void step_main(const char *name, void (*alter)(struct image image))
{
	step_c(&(struct run){ .tracee.alter = alter, .stops_at_breakpoint = true }, name);
}

static void test_from_the_loaders_first_instruction_to_exit(void **state)
{
	(void)state;
	step_c(&(struct run){}, "plain");
}

static void test_a_plt_without_cfi(void **state)
{
	(void)state;
	step_main("lld", NULL);
}

static void test_a_static_program(void **state)
{
	(void)state;
	step_main("static", NULL);
}

static void test_a_compressed_debug_frame(void **state)
{
	(void)state;
	step_main("debug-frame", NULL);
}

static void drop_sections(struct image image)
{
	Elf64_Ehdr *header = (void *)image.bytes;

	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
}

static void test_files_without_section_headers(void **state)
{
	(void)state;
	step_main("plain", drop_sections);
}

static void test_frame_pointers_past_the_copy(void **state)
{
	struct run run = { .stops_at_breakpoint = true };

	(void)state;
	step_c(&run, "frame-pointers");
	assert_true(run.spliced > 20);
}

static void assert_few_marked(const struct run *run, size_t percent)
{
	print_message("# %zu of %zu stacks are marked\n", run->marked, run->steps);
	assert_true(run->marked * 100 <= run->steps * percent);
}

static void step_without_cfi(const char *name, bool is_32bit, size_t percent)
{
	struct run run = { .tracee.is_32bit = is_32bit,
			   .stops_at_breakpoint = true,
			   .lacks_cfi = true };

	step_c(&run, name);
	assert_few_marked(&run, percent);
}

static void test_code_without_cfi_is_right_or_marked(void **state)
{
	(void)state;
	step_without_cfi("no-cfi", false, 1);
	step_without_cfi("no-cfi-frame-pointers", false, 1);
}

static void test_assembly(void **state)
{
	struct run run = { .stops_at_breakpoint = true, .lacks_cfi = true };

	(void)state;
	step_program(&run, "assembly");
	assert_true(run.steps > 5000);
	assert_few_marked(&run, 0);
}

static void test_musl(void **state)
{
	struct run run = { .lacks_cfi = true };

	(void)state;
	step_without_cfi("musl", false, 0);
	step_c(&run, "musl-static");
	assert_few_marked(&run, 1);
}

static void test_32_bit_programs(void **state)
{
	(void)state;
	step_without_cfi("i386", true, 1);
	step_without_cfi("i386-no-cfi", true, 1);
}

static void test_go_and_c_calling_each_other(void **state)
{
	struct run run = { .stops_at_breakpoint = true,
			   .lacks_cfi = true,
			   .switches_stacks = true };

	(void)state;
	step_program(&run, "cgo");
	assert_true(run.steps > 1000);
	assert_few_marked(&run, 0);
}

static void step_go(const char *name, void (*alter)(struct image image))
{
	struct run run = { .tracee.alter = alter, .stops_at_breakpoint = true };

	step_program(&run, name);
	assert_true(run.steps > 80);
}

static void test_stripped_go(void **state)
{
	(void)state;
	step_go("go-stripped", NULL);
}

static void hide_go_table(struct image image)
{
	for (char *name; (name = memmem(image.bytes, image.size, ".gopclntab", 10));)
		*name = '_';
}

static void test_go_by_its_debug_frame(void **state)
{
	(void)state;
	step_go("go", hide_go_table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_from_the_loaders_first_instruction_to_exit),
		cmocka_unit_test(test_a_plt_without_cfi),
		cmocka_unit_test(test_a_static_program),
		cmocka_unit_test(test_a_compressed_debug_frame),
		cmocka_unit_test(test_files_without_section_headers),
		cmocka_unit_test(test_frame_pointers_past_the_copy),
		cmocka_unit_test(test_code_without_cfi_is_right_or_marked),
		cmocka_unit_test(test_assembly),
		cmocka_unit_test(test_musl),
		cmocka_unit_test(test_32_bit_programs),
		cmocka_unit_test(test_go_and_c_calling_each_other),
		cmocka_unit_test(test_stripped_go),
		cmocka_unit_test(test_go_by_its_debug_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
