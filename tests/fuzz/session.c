// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "session.h"

#include "d/run/state.h"

static const struct event own_sample = { .time = 1, .sample = { .pid = 9, .tid = 9, .comm = "p" } };

static void check_notice(void *context, const char *message)
{
	(void)context;
	require_printable(message);
}

static const struct system_facts *system_facts(void *context, uint64_t time)
{
	static const struct system_facts facts = { 1700000000000000000, SESSION_CPUS, 250 };

	(void)context;
	(void)time;
	return &facts;
}

static const struct task_facts *task_facts(void *context, const struct sample *sample)
{
	static const struct task_facts program = { .arguments = "sh -c \033[2J\xff" },
				       kernel_thread = { .is_kernel_thread = true };

	(void)context;
	return sample->pid % 2 ? &program : &kernel_thread;
}

static const char *cgroup_path(void *context, uint64_t id)
{
	(void)context;
	return id % 2 ? "/a/../b\n.slice/" : NULL;
}

bool session_begin(struct session *session, const struct program *program)
{
	struct runner *runner;

	drain_init(&session->out);
	session->namers = (struct namers){ .kernel = kernel_symbols_create(fixture_path("proc")),
					   .user = user_names_create(check_notice, NULL) };
	if (program->names_kernel_code)
		require(succeeded(kernel_symbols_load(session->namers.kernel)));
	runner = session->runner = runner_create(program, session->namers, session->out.stream,
						 (struct notifier){ check_notice, NULL });
	/* rand() must repeat. */
	memset(runner->builtins.random_state, 0, sizeof(runner->builtins.random_state));
	runner_use_facts(runner, (struct facts){ system_facts, task_facts, cgroup_path, NULL });
	session->sink = runner_sink(runner);
	return runner_begin(runner, &own_sample);
}

void session_end(struct session *session)
{
	session->sink.pause(session->sink.context);
	require(succeeded(runner_end(session->runner, &own_sample, false)) || session->out.is_full);
	runner_destroy(session->runner);
	user_names_destroy(session->namers.user);
	kernel_symbols_destroy(session->namers.kernel);
	drain_deinit(&session->out);
}

struct program *session_compile(const char *text)
{
	struct source source = { .text = text, .length = strlen(text) };
	struct program_input input = { .sources = &source,
				       .source_count = 1,
				       .options = options_default(),
				       .cpu_count = SESSION_CPUS };
	struct program *program;
	struct error *error = program_create(&program, &input);

	if (error)
		fuzz_fail(__FILE__, __LINE__, error->message);
	return program;
}
