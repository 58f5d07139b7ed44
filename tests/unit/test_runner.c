// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* D programs on made-up events. */
#include "compile.h"
#include "made_up.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"
#include "d/run/runner.h"

/* The sanitizer's runtime has this, but gcc ships no header for it. */
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
					      void (*)(const volatile void *));

static struct {
	struct program *program;
	struct runner *runner;
	struct sink sink;
	struct buffer out, notices;
} run;

static size_t allocations;

static void keep_notice(void *context, const char *message)
{
	(void)context;
	fprintf(run.notices.stream, "%s\n", message);
}

static void start(const char *text, const char *setting)
{
	buffer_init(&run.out);
	buffer_init(&run.notices);
	run.program = compile(text, setting);
	run.runner = runner_create(run.program, made_up_create(), run.out.stream,
				   (struct notifier){ keep_notice, NULL });
	run.sink = runner_sink(run.runner);
}

static int clean_up(void **state)
{
	(void)state;
	runner_destroy(run.runner);
	source_destroy(&made_up.source);
	program_destroy(run.program);
	buffer_deinit(&run.notices);
	buffer_deinit(&run.out);
	return 0;
}

static bool feed(struct event event)
{
	return made_up_feed(run.sink, (struct sample){ event });
}

static void feed_stack(const uint64_t *frames, uint32_t depth)
{
	made_up_feed(run.sink, (struct sample){ .kernel = { frames, depth, .truncated = true } });
}

static void feed_loss(uint32_t cpu, uint64_t time, struct loss loss)
{
	feed((struct event){ .type = EVENT_LOSS, .cpu = cpu, .time = time, .loss = loss });
	run.sink.pause(run.sink.context);
}

static const char *text_of(struct buffer *buffer)
{
	fflush(buffer->stream);
	return buffer->bytes;
}

static const char *finish(void)
{
	assert_null(runner_end(run.runner, false));
	return text_of(&run.out);
}

static void stacks_print_in_dtraces_layout(void **state)
{
	const uint64_t frames[] = { TEXT + 0x100, TEXT + 0x21f, TEXT + 0x301, 0x1234 };

	(void)state;
	start("profile-97 { @[stack()] = count(); } tick-60s { exit(0); }", NULL);
	feed_stack(frames, 4);
	feed_stack(frames, 4);
	feed_stack(NULL, 0);
	assert_false(feed((struct event){ .request = 1, .cpu = 3 }));
	assert_string_equal(finish(), "CPU     ID                    FUNCTION:NAME\n"
				      "  3     17                        :tick-60s \n"
				      "\n"
				      "\n"
				      "                1\n"
				      "\n"
				      "              vmlinux`leaf\n"
				      "              vmlinux`caller+0x1f\n"
				      "              vmlinux`odd\\x1bname+0x1\n"
				      "              0x1234\n"
				      "                2\n");
}

static void feed_user_stack(uint32_t pid, uint32_t depth, bool truncated, bool incomplete)
{
	static const uint64_t frames[32] = { 0x10, 0x20 };

	made_up_feed(run.sink, (struct sample){ .event.is_unmapped = true,
						.thread.pid = pid,
						.user = { frames, depth, truncated, incomplete } });
}

static void user_stacks_keep_their_process_and_their_mark(void **state)
{
	(void)state;
	start("profile-97 { @[ustack()] = count(); @b[ustack()] = count(); } END { printa(\"\", @b); }",
	      "quiet");
	feed_user_stack(1, 1, false, false);
	feed_user_stack(2, 1, false, false);
	feed_user_stack(3, 1, true, false);
	feed_user_stack(4, 1, false, true);
	assert_string_equal(
		finish(), "\n"
			  "\n              0x10\n                1\n"
			  "\n              0x10\n                1\n"
			  "\n              0x10\n              [truncated]\n                1\n"
			  "\n              0x10\n              [incomplete]\n                1\n");
	assert_string_equal(
		text_of(&run.notices),
		"4 user stacks: 1 truncated, 1 incomplete, 4 unnamed (mappings lost)\n");
}

static void only_a_request_for_the_top_frames_is_cut_with_no_mark(void **state)
{
	(void)state;
	start("profile-97 { printf(\"%k|%k\", ustack(2), ustack(20)); }", "quiet");
	feed_user_stack(1, 21, false, false);
	assert_non_null(strstr(finish(), "0x20\n|"));
	assert_non_null(strstr(text_of(&run.out), "0x0\n              [truncated]\n"));
}

static void a_shallow_stack_merges_and_ties_go_by_raw_bytes(void **state)
{
	(void)state;
	start("profile-97 { @[stack(1)] = count(); }", "stackindent=1");
	for (uint64_t caller = 1; caller <= 2; caller++) {
		feed_stack((uint64_t[]){ TEXT + 0x102, caller }, 2);
		feed_stack((uint64_t[]){ TEXT + 0x201, caller }, 2);
	}
	assert_string_equal(finish(), "\n\n vmlinux`caller+0x1\n                2\n"
				      "\n vmlinux`leaf+0x2\n                2\n");
}

static void kernel_addresses_are_reduced_and_named(void **state)
{
	const uint64_t addresses[] = { TEXT + 0x101, TEXT + 0x1f0, TEXT + 0x204, 0x1234 };

	(void)state;
	start("profile-97 { @f[func(arg0)] = count(); @m[mod(arg0)] = count(); @a[arg0] = count(); }"
	      "END { printa(\"%a=%@d \", @f); printa(\"%s=%@d \", @m); printa(\"%a \", @a); }",
	      "quiet");
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		feed((struct event){ .kernel_pc = addresses[i] });
	assert_string_equal(finish(),
			    "vmlinux`caller=1 0x1234=1 vmlinux`leaf=2 0x1234=1 vmlinux=3 "
			    "0x1234 vmlinux`leaf+0x1 vmlinux`leaf+0xf0 vmlinux`caller+0x4 \n");
}

static void a_stack_or_symbol_standing_alone_is_printed(void **state)
{
	(void)state;
	start("profile-97 { stack(); sym(0xffffffff81000201); printf(\"%-2k\", stack()); }",
	      "quiet");
	feed_stack((uint64_t[]){ TEXT + 0x102 }, 1);
	assert_string_equal(finish(), "\n              vmlinux`leaf+0x2\n"
				      "  vmlinux`caller                                    "
				      "\n  vmlinux`leaf+0x2\n\n");
}

static void variables_come_from_the_sample(void **state)
{
	struct sample sample = {
		{ .cpu = 1, .time = 2, .kernel_pc = 3, .user_pc = 4, .lateness_ns = 5 },
		{ .pid = 6, .tid = 7, .comm = "sh" },
	};

	(void)state;
	start("profile-97, tick-1 { printf(\"%d %d %d %d %d %d %d %s|\","
	      "cpu, timestamp, arg0, arg1, arg2, pid, tid, execname); }",
	      "quiet");
	made_up_feed(run.sink, sample);
	sample.event.request = 1;
	made_up_feed(run.sink, sample);
	assert_string_equal(finish(), "1 2 3 4 5 6 7 sh|1 2 3 4 0 6 7 sh|\n");
}

static void no_stack_of_100000_is_merged_or_lost(void **state)
{
	const char *row;
	size_t rows = 0;

	(void)state;
	start("profile-97 { @[stack()] = count(); } END { printa(\"%@d\", @); }", "quiet");
	for (uint64_t i = 0; i < 200000; i++)
		feed_stack((uint64_t[]){ TEXT + i % 100, TEXT + i % 100000 / 100 }, 2);
	for (row = finish(); *row == '2'; row++)
		rows++;
	assert_int_equal(rows, 100000);
	assert_string_equal(row, "\n");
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

static void a_key_seen_before_allocates_nothing(void **state)
{
	const uint64_t frames[] = { TEXT + 0x100, TEXT + 0x21f };

	(void)state;
	start("profile-97 /execname != \"x\"/ { @[execname, pid, stack()] = count();"
	      "@q[func(arg0)] = quantize(cpu); }",
	      NULL);
	__sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_free);
	feed_stack(frames, 2);
	assert_true(allocations > 0);
	allocations = 0;
	feed_stack(frames, 2);
	assert_int_equal(allocations, 0);
}

static void losses_are_summed_and_told_once_a_second(void **state)
{
	(void)state;
	start("profile-97", "quiet");
	feed_loss(2, 0, (struct loss){ .dropped = 1 });
	feed_loss(2, 1, (struct loss){ .dropped = 2 });
	assert_string_equal(text_of(&run.notices), "1 drop on CPU 2\n");
	feed_loss(2, NS_PER_SECOND, (struct loss){ .dropped = 3 });
	feed((struct event){ .stack = STACKS_DROPPED });
	feed((struct event){ .stack = STACKS_THROTTLED });
	feed_loss(0, NS_PER_SECOND, (struct loss){ .throttled = 3 });
	finish();
	assert_string_equal(
		text_of(&run.notices),
		"1 drop on CPU 2\n5 drops on CPU 2\n"
		"4 throttled periods on CPU 0: sampling took over a quarter of its time\n"
		"1 stack drop on CPU 0\n");
}

static const char *notices_after_missing(uint64_t missed)
{
	start("profile-97", "quiet");
	feed_loss(0, 0, (struct loss){ .missed = missed, .periods = 200 });
	finish();
	return text_of(&run.notices);
}

static void one_percent_of_missed_periods_is_not_told(void **state)
{
	(void)state;
	assert_string_equal(notices_after_missing(2), "");
}

static void more_missed_periods_get_one_line(void **state)
{
	(void)state;
	assert_string_equal(
		notices_after_missing(3),
		"timers were late for 1% of the periods (3 of 200), as in a virtual machine or with interrupts off; what ran then is undercounted\n");
}

/* Each array is used at few of the samples, so most of what the store has can go. */
static char *run_with_forgetting(unsigned int period)
{
	unsigned int seed = 1;
	char *printed;

	start("profile-97 /cpu == 0/ { @s[stack(), ustack(1)] = count(); }"
	      "profile-97 /cpu == 1/ { @f[func(arg0), mod(arg0), usym(arg1)] = count(); }"
	      "profile-97 /cpu == 2/ { printf(\"%d \", ++s[stack(1), ustack(1)]); }"
	      "profile-97 /cpu == 3/ { printf(\"%d \", ++f[sym(arg0), ufunc(arg1)]); }"
	      "profile-97 /cpu == 4/ { printf(\"%d \", ++self->t[ustack()]); }"
	      "profile-97 /timestamp % 700 == 0/ { printa(@s); trunc(@s, 3); }",
	      "quiet");
	for (unsigned int n = 1; n <= 3000; n++) {
		uint32_t cpu = rand_r(&seed) % 8;
		const uint64_t kernel[] = { TEXT + 0x100 + rand_r(&seed) % 3 * 0x90 + cpu,
					    TEXT + 0x300 + n % 2 };
		const uint64_t user[] = { 0x1000 * (cpu + 1) + rand_r(&seed) % 40, 0x10 };

		made_up_feed(run.sink, (struct sample){ { .cpu = cpu,
							  .time = n,
							  .kernel_pc = kernel[0],
							  .user_pc = user[0] },
							{ .pid = 1, .tid = 1 + n % 2 },
							{ kernel, 2 },
							{ user, 2 } });
		if (n % period == 0)
			made_up_forget(run.sink);
	}
	printed = xstrdup(finish());
	assert_string_equal(text_of(&run.notices), "");
	return printed;
}

static void forgetting_changes_nothing_that_is_printed(void **state)
{
	char *expected = run_with_forgetting(UINT32_MAX), *printed;
	size_t stack_ids = made_up.store.stack_ids.count;

	clean_up(state);
	printed = run_with_forgetting(50);
	assert_in_range(made_up.store.stack_ids.count, 1, stack_ids / 2);
	assert_non_null(strstr(expected, "vmlinux`leaf"));
	assert_string_equal(printed, expected);
	free(printed);
	free(expected);
}

static void rows_that_late_names_show_to_be_equal_are_merged(void **state)
{
	(void)state;
	start("profile-97 { @f[ufunc(arg1)] = count(); @s[ustack(1)] = sum(arg1); }"
	      "END { printa(\"%A=%@d\", @f); printa(\"%k=%@d\", @s); }",
	      "quiet");
	for (uint64_t n = 0; n < 4; n++) {
		const uint64_t pc = 0x10 + n % 2;

		made_up_feed(run.sink, (struct sample){ .event.user_pc = pc, .user = { &pc, 1 } });
		made_up.has_late_names = n >= 1;
		if (n == 1)
			made_up_complete_names(&made_up.source, false);
		made_up_forget(run.sink);
	}
	assert_string_equal(finish(), "late=4\n              late+0x10\n=32"
				      "\n              late+0x11\n=34\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(stacks_print_in_dtraces_layout, clean_up),
		cmocka_unit_test_teardown(user_stacks_keep_their_process_and_their_mark, clean_up),
		cmocka_unit_test_teardown(only_a_request_for_the_top_frames_is_cut_with_no_mark,
					  clean_up),
		cmocka_unit_test_teardown(a_shallow_stack_merges_and_ties_go_by_raw_bytes,
					  clean_up),
		cmocka_unit_test_teardown(kernel_addresses_are_reduced_and_named, clean_up),
		cmocka_unit_test_teardown(a_stack_or_symbol_standing_alone_is_printed, clean_up),
		cmocka_unit_test_teardown(variables_come_from_the_sample, clean_up),
		cmocka_unit_test_teardown(no_stack_of_100000_is_merged_or_lost, clean_up),
		cmocka_unit_test_teardown(a_key_seen_before_allocates_nothing, clean_up),
		cmocka_unit_test_teardown(losses_are_summed_and_told_once_a_second, clean_up),
		cmocka_unit_test_teardown(one_percent_of_missed_periods_is_not_told, clean_up),
		cmocka_unit_test_teardown(more_missed_periods_get_one_line, clean_up),
		cmocka_unit_test_teardown(forgetting_changes_nothing_that_is_printed, clean_up),
		cmocka_unit_test_teardown(rows_that_late_names_show_to_be_equal_are_merged,
					  clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
