// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/builder_hits.h"

#include <sys/param.h>

#include "profile/calls.h"

#define ENTRY_ARGUMENTS 6
#define HOOK_ARGUMENTS 2
#define RETURN_ARGUMENTS 2

void builder_add_probe(struct profile *profile, struct user_probe *probe)
{
	static const enum probe_role roles[] = { [PROBE_STATIC] = ROLE_STATIC,
						 [PROBE_ENTRY] = ROLE_ENTRY,
						 [PROBE_RETURN] = ROLE_RETURN };
	const struct profile_probe kept = { probe->provider, probe->module, probe->function,
					    probe->name,     probe->pid,    roles[probe->kind] };

	if (!probe->owner)
		probe->owner = (void *)((uintptr_t)profile_add_probe(profile, &kept) + 1);
}

static uint8_t count_arguments(const struct profile_probe *probe, const struct hit *hit)
{
	if (probe->role == ROLE_STATIC)
		return MIN(hit->argument_count, DTP_MAX_FETCHES);
	if (probe->role == ROLE_RETURN)
		return RETURN_ARGUMENTS;
	return probe_is_hook(probe) ? HOOK_ARGUMENTS : ENTRY_ARGUMENTS;
}

static void add_hit(struct builder *builder, struct profile *profile, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct profile_hit hit = { .time = event->time,
				   .thread = builder_thread(builder, sample),
				   .probe = (uintptr_t)sample->hit->probe->owner - 1,
				   .cpu = event->cpu };
	const struct profile_probe *probe = &profile->probes[hit.probe];
	uint64_t values[DTP_MAX_FETCHES] = { 0 };

	hit.argument_count = count_arguments(probe, sample->hit);
	for (size_t i = 0; i < hit.argument_count; i++) {
		/* A return's value, arg1, comes first: older recordings have nothing else. */
		const struct hit_argument *from =
			&sample->hit->arguments[probe->role == ROLE_RETURN ? !i : i];

		if (from->faulted || from->unsupported)
			hit.unread |= 1 << i;
		else
			values[i] = from->value;
	}
	if (probe_is_hook(probe)) {
		hit.callee = 1 + builder_user_place(builder, sample, values[0]);
		hit.call_site = 1 + builder_user_place(builder, sample, values[1] - 1);
	}
	profile_add_hit(profile, hit, values);
}

void builder_add_hit_event(struct builder *builder, struct profile *profile,
			   const struct event *event)
{
	if (event->type == EVENT_SAMPLE)
		add_hit(builder, profile, event);
	else if (event->type == EVENT_LOSS && (event->loss.dropped || event->loss.missed))
		profile_add_hit_loss(profile, &(struct profile_hit_loss){ event->time, event->cpu,
									  event->loss.dropped,
									  event->loss.missed });
}
