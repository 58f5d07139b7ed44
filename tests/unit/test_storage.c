// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A program's own variables, on made-up samples. */
#include "compile.h"
#include "made_up.h"

#include "base/buffer.h"
#include "base/units.h"
#include "d/run/state.h"

#define COUNTER "profile-97 { trace(++self->n); }"

/* The sanitizer's runtime has this, but gcc ships no header for it. */
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
					      void (*)(const volatile void *));

static struct {
	struct program *program;
	struct runner *runner;
	struct buffer out;
	uint64_t time, lag; /* of the stream, and how far it is behind the clock */
} run;

static size_t allocations;

static void ignore_notice(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static void start(const char *text, const char *setting)
{
	memset(&run, 0, sizeof(run));
	buffer_init(&run.out);
	run.program = compile(text, setting);
	run.program->options.quiet = true;
	run.runner = runner_create(run.program, made_up_create(), run.out.stream,
				   (struct notifier){ ignore_notice, NULL });
}

static int clean_up(void **state)
{
	(void)state;
	runner_destroy(run.runner);
	source_destroy(&made_up.source);
	program_destroy(run.program);
	buffer_deinit(&run.out);
	return 0;
}

static void feed(struct sample sample)
{
	sample.event.time = ++run.time;
	made_up.now = run.time + run.lag;
	made_up_feed(runner_sink(run.runner), sample);
}

static void feed_thread(uint32_t tid, uint64_t start_time)
{
	feed((struct sample){ .thread = { .tid = tid, .start_time = start_time } });
}

static void assert_printed(const char *text)
{
	fflush(run.out.stream);
	assert_string_equal(run.out.bytes, text);
}

static size_t row_count(void)
{
	return run.runner->storage.values[0].rows.row_count;
}

static void each_thread_has_its_own(void **state)
{
	(void)state;
	start("profile-97 { trace(++self->n); trace(self->a[\"k\"] += 2); }", NULL);
	assert_true(run.program->requests[0].task_details);
	feed_thread(1, 5);
	feed_thread(2, 5);
	feed_thread(1, 5);
	assert_printed("121224");
}

static void a_reused_tid_starts_afresh(void **state)
{
	(void)state;
	start(COUNTER, NULL);
	feed_thread(1, 5);
	feed_thread(1, 5);
	feed_thread(1, 6);
	assert_printed("121");
	for (int i = 0; i < 10000; i++)
		feed_thread(1, 7 + i);
	assert_in_range(row_count(), 1, 300);
}

static void idle_and_foreign_tasks_are_told_apart(void **state)
{
	(void)state;
	start(COUNTER, NULL);
	for (uint32_t round = 0; round < 2; round++) {
		feed((struct sample){ .event.cpu = 0 });
		feed((struct sample){ .event.cpu = 1 });
		feed((struct sample){ .event.cpu = round,
				      .thread = { .foreign = true, .start_time = 1 } });
		feed((struct sample){ .event.cpu = round,
				      .thread = { .foreign = true, .start_time = 2 } });
	}
	assert_printed("11112222");
}

static void clause_locals_last_for_one_firing(void **state)
{
	(void)state;
	start("profile-97 { this->n++; } profile-97 { trace(++this->n); }", NULL);
	feed_thread(1, 1);
	feed_thread(1, 1);
	assert_printed("22");
}

static void exited_threads_do_not_pile_up(void **state)
{
	(void)state;
	start("profile-97 { self->n++; } profile-97 /arg0/ { trace(self->n); }", NULL);
	feed_thread(1000000, 1);
	for (made_up.least_live_tid = 1; made_up.least_live_tid < 50000; made_up.least_live_tid++)
		feed_thread(made_up.least_live_tid, 1);
	assert_in_range(row_count(), 1, 600);
	assert_in_range(run.runner->storage.threads.by_id.row_count, 1, 600);
	feed((struct sample){ .event.kernel_pc = 1,
			      .thread = { .tid = 1000000, .start_time = 1 } });
	assert_printed("2");
}

static void a_thread_is_kept_until_the_stream_passes_its_exit(void **state)
{
	(void)state;
	start("profile-97 { self->n++; } profile-97 /tid == 1/ { trace(self->n); }", NULL);
	made_up.least_live_tid = UINT32_MAX;
	run.lag = NS_PER_SECOND;
	for (uint32_t tid = 1; tid < 2000; tid++)
		feed_thread(tid, 1);
	feed_thread(1, 1);
	run.time += 2 * NS_PER_SECOND;
	feed_thread(1, 1);
	assert_printed("121");
}

static void a_shortage_frees_exited_threads(void **state)
{
	(void)state;
	start("profile-97 { self->n++; trace(self->n); }", "dynvarlimit=150");
	feed_thread(1, 1);
	feed_thread(2, 1);
	made_up.least_live_tid = 3;
	for (int i = 0; i < 4; i++)
		feed_thread(3, 1);
	assert_printed("110012");
	assert_int_equal(run.runner->losses.dynamic_drops, 2);
}

static void freed_elements_do_not_pile_up(void **state)
{
	(void)state;
	start("profile-97 { a[timestamp] = 1; a[timestamp - 1] = 0; }", "dynvarlimit=1k");
	for (int i = 0; i < 100000; i++)
		feed_thread(1, 1);
	assert_in_range(row_count(), 1, 20000);
	assert_int_equal(run.runner->losses.dynamic_drops, 0);
}

static void count_allocation(const volatile void *memory, size_t size)
{
	(void)memory;
	(void)size;
	allocations++;
}

static void ignore_free(const volatile void *memory)
{
	(void)memory;
}

static void a_known_key_needs_no_allocation(void **state)
{
	(void)state;
	start("profile-97 { self->n = 1; a[tid, \"k\"] = \"v\"; this->s = a[tid, \"k\"];"
	      "self->n = 0; a[tid, \"k\"] = NULL; }",
	      NULL);
	feed_thread(1, 1);
	__sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_free);
	for (int i = 0; i < 1000; i++)
		feed_thread(1, 1);
	assert_int_equal(allocations, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(each_thread_has_its_own, clean_up),
		cmocka_unit_test_teardown(a_reused_tid_starts_afresh, clean_up),
		cmocka_unit_test_teardown(idle_and_foreign_tasks_are_told_apart, clean_up),
		cmocka_unit_test_teardown(clause_locals_last_for_one_firing, clean_up),
		cmocka_unit_test_teardown(exited_threads_do_not_pile_up, clean_up),
		cmocka_unit_test_teardown(a_thread_is_kept_until_the_stream_passes_its_exit,
					  clean_up),
		cmocka_unit_test_teardown(a_shortage_frees_exited_threads, clean_up),
		cmocka_unit_test_teardown(freed_elements_do_not_pile_up, clean_up),
		cmocka_unit_test_teardown(a_known_key_needs_no_allocation, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
