// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/repeating.h"

#include "d/run/state.h"

static bool only_counts(const struct probe *probe)
{
	for (size_t i = 0; i < probe->enabling_count; i++)
		if (!probe->enablings[i].clause->only_counts)
			return false;
	return true;
}

static bool any_hit_only_counts(const struct program *program)
{
	for (size_t i = 0; i < program->probe_count; i++)
		if (probe_is_users(program->probes[i]) && only_counts(program->probes[i]))
			return true;
	return false;
}

/* No two copies of a stack are likely to be equal. */
static bool is_worth_trying(const struct program *program, size_t index)
{
	if (program->requests[index].kind == DTP_UPROBE)
		return any_hit_only_counts(program);
	return !probe_copied_bytes(&program->requests[index]) &&
	       only_counts(program->requested[index]);
}

void repeating_init(struct runner *runner)
{
	uint64_t probes = 0;

	for (size_t i = 0; i < runner->program->request_count && i < 64; i++)
		probes |= (uint64_t)is_worth_trying(runner->program, i) << i;
	repeats_init(&runner->repeats, probes);
}

static void note_if_raised(struct runner *runner, uint64_t *counter, uint64_t before)
{
	if (*counter != before)
		repeats_note(&runner->repeats, counter);
}

/*
 * The source made this sample's user keys before we were called, so any key of generated code since
 * the last such call may be its own.
 */
void repeating_fire(struct runner *runner, const struct probe *probe, const struct event *event)
{
	struct stack_tally *tally = &runner->losses.user_stacks, before = *tally;
	uint64_t mishaps = runner->mishaps, passing_keys = runner->passing_keys;

	fire(runner, probe, event);
	note_if_raised(runner, &tally->stacks, before.stacks);
	note_if_raised(runner, &tally->truncated, before.truncated);
	note_if_raised(runner, &tally->incomplete, before.incomplete);
	note_if_raised(runner, &tally->unnamed, before.unnamed);
	runner->passing_keys = namers_passing_keys(&runner->namers);
	runner->repeats.is_whole = only_counts(probe) && runner->mishaps == mishaps &&
				   runner->passing_keys == passing_keys;
}
