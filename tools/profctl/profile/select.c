// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/select.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

static bool admits(const struct number_list *list, uint32_t number)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == number)
			return true;
	return !list->count;
}

static bool *mark_cpus(const struct number_list *cpus)
{
	bool *marks = xcalloc(UINT16_MAX + 1, sizeof(*marks));

	memset(marks, !cpus->count, UINT16_MAX + 1);
	for (size_t i = 0; i < cpus->count; i++)
		if (cpus->items[i] <= UINT16_MAX)
			marks[cpus->items[i]] = true;
	return marks;
}

/* The kernel cuts a task's name to 15 bytes, so a longer one is cut here too. */
static bool *mark_threads(const struct profile *profile, const struct selection *selection)
{
	bool *marks = xcalloc(profile->thread_count + 1, sizeof(*marks));

	for (size_t i = 0; i < profile->thread_count; i++) {
		const struct profile_thread *thread = &profile->threads[i];

		marks[i] = admits(&selection->pids, thread->pid) &&
			   (!selection->comm ||
			    !strncmp(thread->comm, selection->comm, sizeof(thread->comm) - 1));
	}
	return marks;
}

static bool is_in_time(const struct profile *profile, const struct selection *selection,
		       uint64_t time)
{
	uint64_t since = time - MIN(time, profile->header.start_time);

	return since >= selection->from_ns && (!selection->to_ns || since < selection->to_ns);
}

static void select_losses(struct profile *profile, const struct selection *selection,
			  const bool *cpus)
{
	size_t kept = 0;

	for (size_t i = 0; i < profile->loss_count; i++) {
		const struct profile_loss *loss = &profile->losses[i];

		if (cpus[MIN(loss->cpu, UINT16_MAX)] && is_in_time(profile, selection, loss->time))
			profile->losses[kept++] = *loss;
	}
	profile->loss_count = kept;
}

/* Formats state the duration. */
static void narrow_times(struct profile *profile, const struct selection *selection)
{
	uint64_t start = profile->header.start_time;
	uint64_t length = profile->end_time - MIN(profile->end_time, start);

	if (selection->to_ns && selection->to_ns < length)
		profile->end_time = start + selection->to_ns;
	profile->header.start_time += MIN(selection->from_ns, length);
}

void select_samples(struct profile *profile, const struct selection *selection)
{
	bool *cpus = mark_cpus(&selection->cpus), *threads = mark_threads(profile, selection);
	size_t kept = 0;

	for (size_t i = 0; i < profile->sample_count; i++) {
		const struct profile_sample *sample = &profile->samples[i];

		if (cpus[sample->cpu] && threads[sample->thread] &&
		    is_in_time(profile, selection, sample->time))
			profile->samples[kept++] = *sample;
	}
	profile->sample_count = kept;
	select_losses(profile, selection, cpus);
	narrow_times(profile, selection);
	free(threads);
	free(cpus);
}

static bool *mark_stacks(const struct profile *profile, const char *module, const char *name)
{
	bool *marks = xcalloc(profile->stack_count + 1, sizeof(*marks));
	struct totals functions;
	uint32_t row;

	totals_init_functions(&functions, profile);
	row = totals_row(&functions, module, name, CODE_UNKNOWN);
	for (size_t i = 0; i < profile->stack_count; i++)
		for (size_t at = 0; !marks[i] && at < profile_depth(&profile->stacks[i]); at++)
			marks[i] = functions.place_rows[profile->stacks[i].places[at]] == row;
	totals_deinit(&functions);
	return marks;
}

void select_function(struct profile *profile, const char *module, const char *name)
{
	bool *stacks = mark_stacks(profile, module, name);
	size_t kept = 0;

	for (size_t i = 0; i < profile->sample_count; i++)
		if (stacks[profile->samples[i].stack])
			profile->samples[kept++] = profile->samples[i];
	profile->sample_count = kept;
	free(stacks);
}
