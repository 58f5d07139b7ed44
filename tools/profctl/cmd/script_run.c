// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_run.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/notice.h"
#include "cmd/record_file.h"
#include "cmd/watch.h"
#include "d/run/runner.h"
#include "source/device/live.h"
#include "source/device/local_facts.h"

#define RESCUE_NAME "profctl.out"

struct tracing {
	const struct program *program;
	struct targets *targets;
	struct watch watch;
	struct live *live; /* NULL if the program has only BEGIN and END, which need no module */
	struct local_facts *facts;
	struct namers namers;
	struct runner *runner;
	struct sink sink;
	FILE *out;
	bool spares_commands;
};

static void announce_source(const struct program *program, const struct source *source)
{
	char *title = source_title(source);
	size_t count = 0;

	for (size_t i = 0; i < program->match_count; i++)
		count += program->matches[i].source == source && program->matches[i].probe;
	warnx("%s matched %zu probe%s", title, count, count == 1 ? "" : "s");
	free(title);
}

void script_announce(const struct program *program)
{
	if (program->options.quiet)
		return;
	for (size_t i = 0; i < program->source_count; i++)
		announce_source(program, &program->sources[i]);
	if (program->options.destructive)
		warnx("allowing destructive actions");
}

static void announce_resize(const struct options *options, const struct live *live)
{
	uint64_t kb = live ? live_ring_bytes(live) / 1024 : UINT64_MAX;

	if (kb >= options->bufsize / 1024 || options->quietresize)
		return;
	warnx("buffer size lowered to %" PRIu64 "%s", kb % 1024 ? kb : kb / 1024,
	      kb % 1024 ? "k" : "m");
}

static struct error *open_device(struct tracing *tracing)
{
	const struct program *program = tracing->program;
	const struct live_options options = {
		.ring_bytes = program->options.bufsize,
		.ring_may_shrink = program->options.bufresize == BUFRESIZE_AUTO,
		.latency_ns = program->options.switchrate,
		.user_names = tracing->namers.user,
		.catalog = tracing->targets->catalog,
	};

	if (!program->request_count)
		return NULL;
	return live_create(&tracing->live, &options, program->requests, program->request_count);
}

static void load_symbols(struct kernel_symbols *symbols)
{
	struct error *advice = kernel_symbols_load(symbols);

	if (advice)
		warnx("%s", advice->message);
	error_destroy(advice);
}

/* BEGIN and END fire in profctl itself. */
static struct event own_sample(const struct tracing *tracing)
{
	struct event event = local_facts_own_sample(tracing->facts);

	if (tracing->live)
		event.time = live_now(tracing->live);
	return event;
}

static bool thread_exists(void *context, uint32_t tid)
{
	(void)context;
	return kill((pid_t)tid, 0) == 0 || errno != ESRCH;
}

static uint64_t stream_time(void *context)
{
	const struct tracing *tracing = context;

	return live_now(tracing->live);
}

static void reap_targets(struct tracing *tracing)
{
	char *ending;

	while ((ending = targets_reap(tracing->targets))) {
		if (!tracing->program->options.quiet)
			warnx("%s", ending);
		free(ending);
	}
}

static struct error *pump(struct tracing *tracing)
{
	struct error *error = NULL;
	bool ended = false;

	while (!error && !ended && !watch_interrupted()) {
		if (tracing->live)
			error = live_pump(tracing->live, &tracing->sink, tracing->watch.fd, &ended);
		else
			error = watch_wait(&tracing->watch);
		reap_targets(tracing);
		ended |= targets_all_ended(tracing->targets);
	}
	return error;
}

static struct error *first_of(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}

static bool has_results(const struct program *program)
{
	return program->aggregation_count || program->end->enabling_count;
}

/* A terminal that has hung up would swallow all that the run has gathered. */
static struct error *leave_dead_terminal(struct tracing *tracing)
{
	struct record_file file = { .fd = -1 };
	struct error *error;

	if (isatty(fileno(tracing->out)) || errno != EIO || !has_results(tracing->program))
		return NULL;
	error = record_file_open(&file, RESCUE_NAME) ?: record_file_take_name(&file, RESCUE_NAME);
	if (file.fd >= 0) {
		dup2(file.fd, fileno(tracing->out));
		warnx("the terminal has gone; the results go to %s", file.path ?: RESCUE_NAME);
	}
	record_file_deinit(&file);
	return error;
}

/* Once sampling has begun, a failure still leaves the user with what was gathered. */
static struct error *end(struct tracing *tracing, struct error *error)
{
	struct event event = own_sample(tracing);

	if (!tracing->spares_commands)
		targets_kill_children(tracing->targets);
	error = first_of(error, leave_dead_terminal(tracing));
	return first_of(error, runner_end(tracing->runner, &event, watch_interrupted()));
}

static struct error *trace(struct tracing *tracing)
{
	struct event event = own_sample(tracing);
	struct error *error;

	if (!runner_begin(tracing->runner, &event))
		return end(tracing, NULL);
	error = tracing->live ? live_start(tracing->live) : NULL;
	error = error ?: targets_release(tracing->targets);
	if (error)
		return error;
	error = pump(tracing);
	if (tracing->live)
		error = first_of(error, live_finish(tracing->live, &tracing->sink));
	tracing->spares_commands = (error || ferror(tracing->out)) && !watch_interrupted();
	return end(tracing, error);
}

/* That tracing has failed is no reason for their work to be lost. */
static void wait_for_commands(struct tracing *tracing, const struct error *failure)
{
	if (targets_have_children(tracing->targets))
		warnx("%s; tracing has stopped, and the command runs on", failure->message);
	while (targets_have_children(tracing->targets) && !watch_interrupted()) {
		error_destroy(watch_wait(&tracing->watch));
		reap_targets(tracing);
	}
}

static struct error *run(struct tracing *tracing, int *status)
{
	const struct program *program = tracing->program;
	struct error *error;

	if (program->names_kernel_code)
		load_symbols(tracing->namers.kernel);
	script_announce(program);
	announce_resize(&program->options, tracing->live);
	tracing->runner = runner_create(program, tracing->namers, tracing->out, stderr_notifier);
	runner_use_facts(tracing->runner, local_facts_interface(tracing->facts));
	runner_watch_threads(tracing->runner,
			     (struct thread_watch){ thread_exists, stream_time, tracing });
	tracing->sink = runner_sink(tracing->runner);
	error = trace(tracing);
	*status = runner_status(tracing->runner);
	runner_destroy(tracing->runner);
	return error;
}

struct error *script_run(const struct program *program, struct targets *targets, FILE *out,
			 int *status)
{
	struct tracing tracing = {
		.program = program,
		.targets = targets,
		.out = out,
		.facts = local_facts_create(),
		.namers = { .kernel = kernel_symbols_create("/proc"),
			    .user = user_names_create(print_notice, NULL) },
	};
	struct error *error = watch_init(&tracing.watch, targets) ?: open_device(&tracing);

	if (!error)
		error = run(&tracing, status);
	live_destroy(tracing.live);
	if (error && tracing.spares_commands)
		wait_for_commands(&tracing, error);
	user_names_destroy(tracing.namers.user);
	kernel_symbols_destroy(tracing.namers.kernel);
	local_facts_destroy(tracing.facts);
	watch_deinit(&tracing.watch);
	return error;
}
