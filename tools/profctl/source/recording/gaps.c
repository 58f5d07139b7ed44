// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/gaps.h"

#include <sys/param.h>

size_t gaps_count(const struct profile *profile, const size_t counts[LIST_COUNT])
{
	const size_t present[LIST_COUNT] = { profile->module_count, profile->function_count,
					     profile->place_count,  profile->stack_count,
					     profile->thread_count, profile->probe_count };
	size_t missing = 0;

	for (size_t i = 0; i < LIST_COUNT; i++)
		missing += counts[i] - MIN(counts[i], present[i]);
	return missing;
}

#define FILL(profile, name, count, item) \
	while ((profile)->name##_count < (count)) \
	PROFILE_APPEND(profile, name, item)

/* To add a [lost] module or function now would take a number, so stand-ins refer to the first. */
bool gaps_fill(struct profile *profile, const size_t counts[LIST_COUNT])
{
	const struct profile_module module = { .name = LOST_NAME, .path = "" };
	const struct profile_function function = { .name = LOST_NAME, .start = LOST_ADDRESS };
	const struct profile_place place = { .address = LOST_ADDRESS };
	const struct profile_stack stack = { .loss = STACKS_DAMAGED };
	const struct profile_thread thread = profile_unknown_thread();
	const struct profile_probe probe = { LOST_NAME, LOST_NAME, LOST_NAME, .name = LOST_NAME };

	if ((counts[LIST_FUNCTIONS] && !counts[LIST_MODULES]) ||
	    (counts[LIST_PLACES] && !counts[LIST_FUNCTIONS]))
		return false;
	FILL(profile, module, counts[LIST_MODULES], module);
	FILL(profile, function, counts[LIST_FUNCTIONS], function);
	FILL(profile, place, counts[LIST_PLACES], place);
	FILL(profile, stack, counts[LIST_STACKS], stack);
	FILL(profile, thread, counts[LIST_THREADS], thread);
	FILL(profile, probe, counts[LIST_PROBES], probe);
	return true;
}

void gaps_mark(struct profile *profile)
{
	uint32_t place = profile_lost_place(profile),
		 stack = profile_lost_stack(profile, STACKS_DROPPED);
	struct profile_stack damaged = profile->stacks[stack];

	damaged.loss = STACKS_DAMAGED;
	for (size_t i = 0; i < profile->place_count; i++)
		if (profile->places[i].address == LOST_ADDRESS ||
		    profile->functions[profile->places[i].function].start == LOST_ADDRESS)
			profile->places[i] = profile->places[place];
	for (size_t i = 0; i < profile->stack_count; i++)
		if (profile->stacks[i].loss == STACKS_DAMAGED)
			profile->stacks[i] = damaged;
}
