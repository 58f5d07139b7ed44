// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/select.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "profile/calls.h"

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

static void select_hits(struct profile *profile, const struct selection *selection,
			const bool *cpus, const bool *threads)
{
	size_t kept = 0;

	for (size_t i = 0; i < profile->hit_count; i++) {
		const struct profile_hit *hit = &profile->hits[i];

		if (cpus[hit->cpu] && threads[hit->thread] &&
		    is_in_time(profile, selection, hit->time))
			profile->hits[kept++] = *hit;
	}
	profile->hit_count = kept;
}

static void select_hit_losses(struct profile *profile, const struct selection *selection,
			      const bool *cpus)
{
	size_t kept = 0;

	for (size_t i = 0; i < profile->hit_loss_count; i++) {
		const struct profile_hit_loss *loss = &profile->hit_losses[i];

		if (cpus[MIN(loss->cpu, UINT16_MAX)] && is_in_time(profile, selection, loss->time))
			profile->hit_losses[kept++] = *loss;
	}
	profile->hit_loss_count = kept;
}

static bool overlaps(const struct profile *profile, const struct selection *selection,
		     const struct profile_call *call)
{
	uint64_t start = profile->header.start_time;

	return call->exit.time - start >= selection->from_ns &&
	       (!selection->to_ns || call->entry.time - start < selection->to_ns);
}

/* Either end will do: a thread can move, or take another name, during a call. */
static void select_calls(struct profile *profile, const struct selection *selection,
			 const bool *cpus, const bool *threads)
{
	size_t kept = 0;

	for (size_t i = 0; i < profile->call_count; i++) {
		const struct profile_call *call = &profile->calls[i];

		if ((cpus[call->entry.cpu] || cpus[call->exit.cpu]) &&
		    (threads[call->entry.thread] || threads[call->exit.thread]) &&
		    overlaps(profile, selection, call))
			profile->calls[kept++] = *call;
	}
	profile->call_count = kept;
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
	select_hits(profile, selection, cpus, threads);
	select_hit_losses(profile, selection, cpus);
	select_calls(profile, selection, cpus, threads);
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

static bool is_in_function(const struct profile *profile, const struct profile_hit *hit,
			   const char *module, const char *name)
{
	char *own = hit_function(profile, hit);
	bool is_same = !strcmp(own, name) && !strcmp(hit_module(profile, hit), module);

	free(own);
	return is_same;
}

/* Finds a hit among calls that do not overlap. */
static int compare_with_call(const void *key, const void *item)
{
	const struct profile_call *moment = key, *call = item;

	if (moment->pid != call->pid)
		return moment->pid < call->pid ? -1 : 1;
	if (moment->tid != call->tid)
		return moment->tid < call->tid ? -1 : 1;
	return moment->entry.time < call->entry.time ? -1 : moment->entry.time > call->exit.time;
}

static void select_hits_during(struct profile *profile, const struct profile_call *calls,
			       size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < profile->hit_count; i++) {
		const struct profile_thread *thread = &profile->threads[profile->hits[i].thread];
		const struct profile_call moment = { .entry = profile->hits[i],
						     .pid = thread->pid,
						     .tid = thread->tid };

		if (bsearch(&moment, calls, count, sizeof(*calls), compare_with_call))
			profile->hits[kept++] = profile->hits[i];
	}
	profile->hit_count = kept;
}

static void select_inside_calls(struct profile *profile, const char *module, const char *name)
{
	struct profile_call *outermost = xcalloc(profile->call_count + 1, sizeof(*outermost));
	size_t kept = 0, count = 0;

	for (size_t i = 0; i < profile->call_count; i++) {
		const struct profile_call *call = &profile->calls[i];

		if (!count || !call_is_inside(call, &outermost[count - 1])) {
			if (!is_in_function(profile, &call->entry, module, name))
				continue;
			outermost[count++] = *call;
		}
		profile->calls[kept++] = *call;
	}
	profile->call_count = kept;
	select_hits_during(profile, outermost, count);
	free(outermost);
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
	select_inside_calls(profile, module, name);
}
