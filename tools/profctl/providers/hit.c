// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/hit.h"

#include <string.h>
#include <sys/param.h>

static bool is_wanted(const struct site *site, uint32_t index)
{
	return site->needs.arguments >> index & 1;
}

static uint32_t fetch_count(const struct site *site)
{
	uint32_t wanted = site->needs.arguments & ((1U << site->point->argument_count) - 1);

	return wanted ? 32 - __builtin_clz(wanted) : 0;
}

uint32_t hit_plan_fetches(const struct site *site, struct dtp_fetch fetches[DTP_MAX_FETCHES])
{
	uint32_t count = fetch_count(site);

	for (uint32_t i = 0; i < count; i++) {
		const struct point_argument *argument = &site->point->arguments[i];

		fetches[i] = (struct dtp_fetch){};
		if (!is_wanted(site, i) || argument->unsupported)
			continue;
		fetches[i] = argument->fetch;
		if (site->needs.strings >> i & 1)
			fetches[i].string_bytes =
				MIN(site->needs.string_bytes, DTP_MAX_STRING_BYTES);
	}
	return count;
}

static const struct dtp_section *next_of_type(const struct dtp_record *record, const void *at,
					      enum dtp_section_type type)
{
	const void *end = (const void *)record + record->size;

	for (; at < end; at += ((const struct dtp_section *)at)->size)
		if (((const struct dtp_section *)at)->type == type)
			return at;
	return NULL;
}

const struct dtp_hit *hit_find(const struct dtp_record *record)
{
	const struct dtp_section *section =
		next_of_type(record, (const void *)record + record->fixed_size, DTP_SECTION_HIT);

	return section && section->size >= sizeof(struct dtp_hit) ? (const void *)section : NULL;
}

static bool decode_string(struct hit *hit, const struct dtp_string *raw)
{
	const char *bytes = (const char *)raw->bytes;

	if (raw->section.size < sizeof(*raw) || raw->length > raw->section.size - sizeof(*raw) ||
	    raw->fetch >= hit->argument_count)
		return false;
	/* Another thread may have written a NUL since the module measured it. */
	hit->arguments[raw->fetch].string = (struct hit_string){
		.bytes = bytes,
		.length = strnlen(bytes, raw->length),
		.faulted = raw->section.flags & DTP_SECTION_INCOMPLETE,
	};
	return true;
}

bool hit_decode(struct hit *hit, const struct site *site, const struct dtp_hit *raw,
		const struct dtp_record *record)
{
	const struct dtp_section *section = &raw->section;

	hit->probe = site->probe;
	hit->argument_count = fetch_count(site);
	if (section->size < sizeof(*raw) + hit->argument_count * sizeof(uint64_t))
		return false;
	for (uint32_t i = 0; i < hit->argument_count; i++) {
		const struct point_argument *argument = &site->point->arguments[i];
		bool faulted = raw->faults >> i & 1;

		hit->arguments[i] = (struct hit_argument){
			.value = faulted || argument->unsupported ?
					 raw->values[i] :
					 point_argument_value(argument, raw->values[i]),
			.faulted = faulted,
			.unsupported = is_wanted(site, i) ? argument->unsupported : NULL,
		};
	}
	while ((section = next_of_type(record, (const void *)section + section->size,
				       DTP_SECTION_STRING)))
		if (!decode_string(hit, (const struct dtp_string *)section))
			return false;
	return true;
}
