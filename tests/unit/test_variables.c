// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The built-in variables on made-up samples, from a made-up machine. */
#include "compile.h"

#include <sched.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "d/run/runner.h"

static const struct system_facts *made_up_system(void *context, uint64_t time)
{
	static const struct system_facts facts = { .wall_offset_ns = 1000, .online_cpus = 3 };

	(void)context;
	(void)time;
	return &facts;
}

static const struct task_facts *made_up_task(void *context, const struct sample *sample)
{
	static const struct task_facts tasks[] = {
		[1] = { .arguments = "sh -c \033" },
		[3] = { .is_kernel_thread = true },
		[4] = {},
	};

	(void)context;
	return &tasks[sample->pid];
}

static const char *made_up_cgroup(void *context, uint64_t id)
{
	(void)context;
	return id == 7 ? "/a\nb" : NULL;
}

static void refuse_notice(void *context, const char *message)
{
	(void)context;
	fail_msg("%s", message);
}

static void feed(struct runner *runner, const struct event *events, size_t count)
{
	struct sink sink = runner_sink(runner);

	runner_use_facts(runner, (struct facts){ made_up_system, made_up_task, made_up_cgroup });
	for (size_t i = 0; i < count; i++)
		sink.event(sink.context, &events[i]);
}

static void check_printed(const char *expected, const char *arguments, const struct event *events,
			  size_t count)
{
	char *text = xasprintf("profile-97 { printf(%s); printf(\"|\"); }", arguments);
	struct program *program = compile(text, "quiet");
	struct runner *runner;
	struct buffer out;

	buffer_init(&out);
	runner = runner_create(program, (struct namers){}, out.stream,
			       (struct notifier){ refuse_notice });
	feed(runner, events, count);
	runner_destroy(runner);
	program_destroy(program);
	free(text);
	text = buffer_finish(&out);
	assert_string_equal(text, expected);
	free(text);
}

#define assert_printed(expected, arguments, ...) \
	check_printed(expected, arguments, (struct event[]){ __VA_ARGS__ }, \
		      ARRAY_SIZE(((struct event[]){ __VA_ARGS__ })))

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
		       { .time = 5, .sample.task.cpu_time_ns = 9 });
}

static void callers_are_second_frames(void **state)
{
	const uint64_t frames[] = { 10, 20, 30 };

	(void)state;
	assert_printed("20 3 0 1|0 0 20 2|",
		       "\"%d %d %d %d\", caller, stackdepth, ucaller, ustackdepth",
		       { .sample = { .kernel_stack = { frames, 3 }, .user_stack = { frames, 1 } } },
		       { .sample.user_stack = { frames, 2 } });
}

static void only_the_idle_loop_has_priority_minus_one(void **state)
{
	(void)state;
	assert_printed("1 -1 255|0 19 120|0 139 0|0 140 0|",
		       "\"%d %d %d\", idle, curthread->t_pri, curthread->td_priority",
		       { .sample = { .context = DTP_CONTEXT_IDLE, .task.priority = 20 } },
		       { .sample = { .context = DTP_CONTEXT_INTERRUPT, .task.priority = 20 } },
		       { .sample.task.priority = -100 }, { .sample.task.priority = -101 });
}

static void kernel_threads_and_idle_tasks_are_sys(void **state)
{
	(void)state;
	assert_printed(
		"SYS|TS|SYS|RT|", "\"%s\", curlwpsinfo->pr_clname", { .sample.tid = 0 },
		{ .sample.foreign = true }, { .sample = { .pid = 3, .tid = 3, .task.ppid = 2 } },
		{ .sample = { .pid = 4, .tid = 4, .task = { .ppid = 2, .policy = SCHED_RR } } });
}

static void threads_without_a_tid_still_differ(void **state)
{
	(void)state;
	assert_printed("4000000000000000|4000000000000001|8000000000400000|8000000000800005|",
		       "\"%x\", curthread", { .cpu = 0 }, { .cpu = 1 },
		       { .sample = { .foreign = true, .task.start_time = 1 } },
		       { .sample = { .tid = 5, .task.start_time = 2 } });
}

static void what_has_gone_has_a_stand_in(void **state)
{
	(void)state;
	assert_printed("/a\\x0ab sh -c \\x1b|[cgroup 8] name|",
		       "\"%s %s\", cgroup, curpsinfo->pr_psargs",
		       { .sample = { .pid = 1, .task.cgroup_id = 7 } },
		       { .sample = { .pid = 4, .comm = "name", .task.cgroup_id = 8 } });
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
		       { .sample.comm = " ~" }, { .sample.comm = "\x1f" },
		       { .sample.comm = "a\x7f" }, { .sample.comm = "12345678\xff" },
		       { .sample.comm = "12345678901234\x01" });
}

static void execname_makes_the_same_key_as_any_equal_string(void **state)
{
	(void)state;
	assert_printed("1|2|3|4|", "\"%d\", (n[execname] = pid, n[strjoin(execname, \"\")])",
		       { .sample = { .pid = 1 } }, { .sample = { .pid = 2, .comm = "1234567" } },
		       { .sample = { .pid = 3, .comm = "12345678" } },
		       { .sample = { .pid = 4, .comm = "123456789012345" } });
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
