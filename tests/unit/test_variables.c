// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The built-in variables on made-up samples, from a made-up machine. */
#include "compile.h"
#include "made_up.h"

#include <sched.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "d/run/runner.h"

static void refuse_notice(void *context, const char *message)
{
	(void)context;
	fail_msg("%s", message);
}

static void check_printed(const char *expected, const char *arguments, const struct sample *samples,
			  size_t count)
{
	char *text = xasprintf("profile-97 { printf(%s); printf(\"|\"); }", arguments);
	struct program *program = compile(text, "quiet");
	struct runner *runner;
	struct buffer out;

	buffer_init(&out);
	runner = runner_create(program, made_up_create(), out.stream,
			       (struct notifier){ refuse_notice });
	for (size_t i = 0; i < count; i++)
		made_up_feed(runner_sink(runner), samples[i]);
	runner_destroy(runner);
	source_destroy(&made_up.source);
	program_destroy(program);
	free(text);
	text = buffer_finish(&out);
	assert_string_equal(text, expected);
	free(text);
}

#define assert_printed(expected, arguments, ...) \
	check_printed(expected, arguments, (struct sample[]){ __VA_ARGS__ }, \
		      ARRAY_SIZE(((struct sample[]){ __VA_ARGS__ })))

static struct probe_request request_of(const char *text, const char *setting)
{
	struct program *program = compile(text, setting);
	struct probe_request request = program->requests[0];

	program_destroy(program);
	return request;
}

static bool loads_kernel_names(const char *text)
{
	struct program *program = compile(text, NULL);
	bool loads = program->names_kernel_code;

	program_destroy(program);
	return loads;
}

static void times_are_the_samples(void **state)
{
	(void)state;
	assert_printed("5 1005 9 3|",
		       "\"%d %d %d %d\", timestamp, walltimestamp, vtimestamp, `ncpus_online",
		       { .event = { .time = 5, .cpu_time_ns = 9 } });
}

static void callers_are_second_frames(void **state)
{
	const uint64_t frames[] = { 10, 20, 30 };

	(void)state;
	assert_printed(
		"20 3 0 1|0 0 20 2|", "\"%d %d %d %d\", caller, stackdepth, ucaller, ustackdepth",
		{ .kernel = { frames, 3 }, .user = { frames, 1 } }, { .user = { frames, 2 } });
}

static void only_the_idle_loop_has_priority_minus_one(void **state)
{
	(void)state;
	assert_printed("1 -1 255|0 19 120|0 139 0|0 140 0|",
		       "\"%d %d %d\", idle, curthread->t_pri, curthread->td_priority",
		       { .event.context = DTP_CONTEXT_IDLE, .thread.priority = 20 },
		       { .event.context = DTP_CONTEXT_INTERRUPT, .thread.priority = 20 },
		       { .thread.priority = -100 }, { .thread.priority = -101 });
}

static void kernel_threads_and_idle_tasks_are_sys(void **state)
{
	(void)state;
	assert_printed("SYS|TS|SYS|RT|", "\"%s\", curlwpsinfo->pr_clname", { .thread.tid = 0 },
		       { .thread.foreign = true }, { .thread = { .pid = 3, .tid = 3, .ppid = 2 } },
		       { .thread = { .pid = 4, .tid = 4, .ppid = 2, .policy = SCHED_RR } });
}

static void threads_without_a_tid_still_differ(void **state)
{
	(void)state;
	assert_printed("4000000000000000|4000000000000001|8000000000400000|8000000000800005|",
		       "\"%x\", curthread", { .event.cpu = 0 }, { .event.cpu = 1 },
		       { .thread = { .foreign = true, .start_time = 1 } },
		       { .thread = { .tid = 5, .start_time = 2 } });
}

static void what_has_gone_has_a_stand_in(void **state)
{
	(void)state;
	assert_printed("/a\\x0ab sh -c \\x1b|[cgroup 8] name|",
		       "\"%s %s\", cgroup, curpsinfo->pr_psargs",
		       { .thread = { .pid = 1, .cgroup_id = 7, .cgroup = "/a\nb" } },
		       { .thread = { .pid = 4, .comm = "name", .cgroup_id = 8 } });
}

static void escaping_keeps_to_any_size(void **state)
{
	static const char whole[] = "ab\\x01\\xffc";

	(void)state;
	for (size_t size = 1; size <= sizeof(whole); size++) {
		char *out = xcalloc(size, 1);

		text_escape_into(out, size, "ab\001\377c");
		assert_int_equal(strlen(out), size - 1);
		assert_memory_equal(out, whole, size - 1);
		free(out);
	}
}

static void callers_take_two_frames_and_no_names(void **state)
{
	const char *text = "profile-97 { @[caller, ucaller] = count(); }";
	struct probe_request request = request_of(text, NULL);

	(void)state;
	assert_int_equal(request.kernel_frames, 2);
	assert_int_equal(request.user_frames, 2);
	assert_false(request.user_names || request.task_details || loads_kernel_names(text));
}

static void every_probe_captures_what_error_needs(void **state)
{
	const char *text = "tick-1 {} ERROR { trace(uid); stack(3); }";
	struct probe_request request = request_of(text, NULL);

	(void)state;
	assert_int_equal(request.kernel_frames, 3);
	assert_true(request.task_details && loads_kernel_names(text));
}

static void end_needs_names_for_symbols_but_not_for_its_empty_stack(void **state)
{
	(void)state;
	assert_true(loads_kernel_names("END { func(1); }"));
	assert_false(loads_kernel_names("END { stack(); }"));
}

static void nofilter_keeps_every_sample(void **state)
{
	(void)state;
	assert_int_not_equal(request_of("profile-97 /arg1/ {}", NULL).filter.contexts, 0);
	assert_int_equal(request_of("profile-97 /arg1/ {}", "nofilter").filter.contexts, 0);
}

static void execname_is_escaped_at_any_place(void **state)
{
	(void)state;
	assert_printed(" ~|\\x1f|a\\x7f|12345678\\xff|12345678901234\\x01|", "\"%s\", execname",
		       { .thread.comm = " ~" }, { .thread.comm = "\x1f" },
		       { .thread.comm = "a\x7f" }, { .thread.comm = "12345678\xff" },
		       { .thread.comm = "12345678901234\x01" });
}

static void execname_makes_the_same_key_as_any_equal_string(void **state)
{
	(void)state;
	assert_printed("1|2|3|4|", "\"%d\", (n[execname] = pid, n[strjoin(execname, \"\")])",
		       { .thread = { .pid = 1 } }, { .thread = { .pid = 2, .comm = "1234567" } },
		       { .thread = { .pid = 3, .comm = "12345678" } },
		       { .thread = { .pid = 4, .comm = "123456789012345" } });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_are_the_samples),
		cmocka_unit_test(callers_are_second_frames),
		cmocka_unit_test(only_the_idle_loop_has_priority_minus_one),
		cmocka_unit_test(kernel_threads_and_idle_tasks_are_sys),
		cmocka_unit_test(threads_without_a_tid_still_differ),
		cmocka_unit_test(what_has_gone_has_a_stand_in),
		cmocka_unit_test(escaping_keeps_to_any_size),
		cmocka_unit_test(callers_take_two_frames_and_no_names),
		cmocka_unit_test(every_probe_captures_what_error_needs),
		cmocka_unit_test(end_needs_names_for_symbols_but_not_for_its_empty_stack),
		cmocka_unit_test(nofilter_keeps_every_sample),
		cmocka_unit_test(execname_is_escaped_at_any_place),
		cmocka_unit_test(execname_makes_the_same_key_as_any_equal_string),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
