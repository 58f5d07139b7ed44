// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_replay.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "cmd/script_run.h"
#include "d/builtins.h"
#include "d/run/runner.h"
#include "profile/replay.h"

/* Rates that differ by less than one part in this many are one rate, spelled two ways. */
#define RATE_TOLERANCE 2000

struct inspection {
	const struct profile_header *header;
	const struct probe_request *probe;
	struct error *error;
};

static bool needs_a_task(const struct node *node)
{
	if (node->captures & (CAPTURE_KERNEL_STACK | CAPTURE_USER_STACK | CAPTURE_TASK))
		return true;
	if (node->kind != NODE_VARIABLE)
		return false;
	switch (node->variable->id) {
	case VARIABLE_ARG0:
	case VARIABLE_ARG1:
	case VARIABLE_EXECNAME:
	case VARIABLE_IDLE:
	case VARIABLE_PID:
	case VARIABLE_TID:
		return true;
	default:
		return false;
	}
}

static bool is_variable(const struct node *node, enum variable_id id)
{
	return node->kind == NODE_VARIABLE && node->variable->id == id;
}

static bool wants_idle_samples(const struct probe_request *probe)
{
	return !probe->filter.contexts || probe->filter.contexts & 1U << DTP_CONTEXT_IDLE;
}

static const char *why_unrecorded(const struct inspection *inspection, const struct node *node)
{
	if (inspection->probe->kind == DTP_TICK && needs_a_task(node))
		return "a tick in a recording has only its time, and no task or stack";
	if (is_variable(node, VARIABLE_ARGUMENTS))
		return "command lines are not recorded";
	if (is_variable(node, VARIABLE_IDLE) && !inspection->header->has_idle &&
	    wants_idle_samples(inspection->probe))
		return "the idle loop was not recorded; record with --idle";
	return NULL;
}

static void inspect(struct node *node, void *context)
{
	struct inspection *inspection = context;
	const char *why = inspection->error ? NULL : why_unrecorded(inspection, node);

	if (why)
		inspection->error = source_error(node->at, why);
}

static struct error *check_rate(const struct probe_request *probe, uint64_t recorded)
{
	uint64_t hz = (NS_PER_SECOND + recorded / 2) / recorded;
	bool is_whole = hz && NS_PER_SECOND / hz == recorded;

	if (probe->kind != DTP_PROFILE ||
	    (uint64_t)llabs((int64_t)(probe->interval_ns - recorded)) <= recorded / RATE_TOLERANCE)
		return NULL;
	return error_create("%s was not recorded: this recording has profile-%" PRIu64 "%s",
			    probe->name, is_whole ? hz : recorded, is_whole ? "" : "ns");
}

static struct error *check_recorded(const struct program *program,
				    const struct profile_header *header)
{
	struct inspection inspection = { .header = header };

	for (size_t i = 0; !inspection.error && i < program->request_count; i++) {
		const struct probe *probe = program->requested[i];

		inspection.probe = &program->requests[i];
		inspection.error = check_rate(inspection.probe, header->interval_ns);
		for (size_t j = 0; j < probe->enabling_count; j++)
			clause_visit(probe->enablings[j].clause, inspect, &inspection);
	}
	return inspection.error;
}

static struct error *play(struct runner *runner, struct replay *replay, uint64_t start_time)
{
	struct event event = { .time = start_time, .sample.comm = "profctl" };
	struct sink sink = runner_sink(runner);

	runner_use_facts(runner, replay_facts(replay));
	if (runner_begin(runner, &event))
		event.time = replay_run(replay, &sink);
	return runner_end(runner, &event, false);
}

struct error *script_replay(const struct program *program, const struct profile *profile, FILE *out,
			    int *status)
{
	struct error *error = check_recorded(program, &profile->header);
	struct place_keys keys;
	struct runner *runner;
	struct replay *replay;

	if (error)
		return error;
	script_announce(program);
	place_keys_init(&keys, profile);
	replay = replay_create(profile, program->requests, program->request_count);
	runner = runner_create(program, (struct namers){ .recorded = &keys }, out, stderr_notifier);
	error = play(runner, replay, profile->header.start_time);
	*status = runner_status(runner) ?: profile->has_gap;
	runner_destroy(runner);
	replay_destroy(replay);
	place_keys_deinit(&keys);
	return error;
}
