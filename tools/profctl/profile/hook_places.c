// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/hook_places.h"

static bool is_known(const struct profile *profile, uint32_t link)
{
	uint32_t function = profile->places[link - 1].function;

	return profile->modules[profile->functions[function].module].kind != CODE_UNKNOWN;
}

static void share(const struct profile *profile, struct table *known, const struct profile_hit *hit,
		  size_t argument, uint32_t *link)
{
	const uint64_t words[] = { profile->threads[hit->thread].pid, argument,
				   profile->arguments[hit->first_argument + argument] };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	uint64_t *kept = table_find(known, &key);

	if (is_known(profile, *link))
		*(kept ?: table_add(known, &key)) = *link;
	else if (kept)
		*link = *kept;
}

/* The second pass is for those that came before any that was known. */
void hook_places_share(struct profile *profile)
{
	struct table known;

	table_init(&known, 1);
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < profile->hit_count; i++) {
			struct profile_hit *hit = &profile->hits[i];

			if (!hit->callee || !hit->call_site || hit->argument_count != 2)
				continue;
			share(profile, &known, hit, 0, &hit->callee);
			share(profile, &known, hit, 1, &hit->call_site);
		}
	}
	table_deinit(&known);
}
