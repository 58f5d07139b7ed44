// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* D programs on made-up events. */
#include "compile.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"
#include "d/run/runner.h"

#define TEXT 0xffffffff81000000

/* The sanitizer's runtime has this, but gcc ships no header for it. */
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
					      void (*)(const volatile void *));

static struct {
	struct program *program;
	struct kernel_symbols *symbols;
	struct user_names *user_names;
	struct runner *runner;
	struct sink sink;
	struct buffer out, notices;
} run;

static char proc[] = "/tmp/profctl-proc-XXXXXX";
static size_t allocations;

static void write_file(const char *name, const char *text)
{
	char *path = xasprintf("%s/%s", proc, name);
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
	free(path);
}

static int make_proc(void **state)
{
	(void)state;
	assert_non_null(mkdtemp(proc));
	write_file("modules", "");
	write_file("kallsyms", "ffffffff81000000 T _stext\n"
			       "ffffffff81000100 T leaf\n"
			       "ffffffff81000200 T caller\n"
			       "ffffffff81000300 t odd\033name\n"
			       "ffffffff81000400 T _etext\n");
	return 0;
}

static int remove_proc(void **state)
{
	(void)state;
	return chdir(proc) || unlink("modules") || unlink("kallsyms") || chdir("/") || rmdir(proc);
}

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
	run.symbols = kernel_symbols_create(proc);
	assert_null(kernel_symbols_load(run.symbols));
	run.user_names = user_names_create(keep_notice, NULL);
	run.runner = runner_create(run.program, (struct namers){ run.symbols, run.user_names },
				   run.out.stream, (struct notifier){ keep_notice, NULL });
	run.sink = runner_sink(run.runner);
}

static int clean_up(void **state)
{
	(void)state;
	runner_destroy(run.runner);
	kernel_symbols_destroy(run.symbols);
	user_names_destroy(run.user_names);
	program_destroy(run.program);
	buffer_deinit(&run.notices);
	buffer_deinit(&run.out);
	return 0;
}

static bool feed(struct event event)
{
	return run.sink.event(run.sink.context, &event);
}

static void feed_stack(const uint64_t *frames, uint32_t depth)
{
	feed((struct event){ .sample.kernel_stack = { frames, depth, .truncated = true } });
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
	assert_null(runner_end(run.runner, &(struct event){ 0 }, false));
	return text_of(&run.out);
}

static void a_call_that_ends_its_function_is_named_for_it(void **state)
{
	const uint64_t frames[] = { TEXT + 0x310, TEXT + 0x200 };

	(void)state;
	start("profile-97 { printf(\"%a\", func(caller)); }", "quiet");
	feed_stack(frames, 2);
	assert_string_equal(finish(), "vmlinux`leaf\n");
}

static void stacks_print_in_dtraces_layout(void **state)
{
	const uint64_t frames[] = { TEXT + 0x100, TEXT + 0x21f, TEXT + 0x301, 0x1234 };

	(void)state;
	start("profile-97 { @[stack()] = count(); } tick-60s { exit(0); }", NULL);
	feed_stack(frames, 4);
	feed_stack(frames, 4);
	feed_stack(NULL, 0);
	assert_false(feed((struct event){ .probe = 1, .cpu = 3 }));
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
	static const uint64_t keys[32] = { 0x10, 0x20 };

	feed((struct event){ .sample = { .pid = pid,
					 .user_stack = { keys, depth, truncated, incomplete },
					 .user_keys = keys } });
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
		feed((struct event){ .sample.arg0 = addresses[i] });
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
	struct event event = { .cpu = 1,
			       .time = 2,
			       .sample = { 3, 4, 5, .pid = 6, .tid = 7, .comm = "sh" } };

	(void)state;
	start("profile-97, tick-1 { printf(\"%d %d %d %d %d %d %d %s|\","
	      "cpu, timestamp, arg0, arg1, arg2, pid, tid, execname); }",
	      "quiet");
	feed(event);
	event.probe = 1;
	feed(event);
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
	feed((struct event){ .sample.stack_loss = STACKS_DROPPED });
	feed((struct event){ .sample.stack_loss = STACKS_THROTTLED });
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_call_that_ends_its_function_is_named_for_it, clean_up),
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
	};

	return cmocka_run_group_tests(tests, make_proc, remove_proc);
}
