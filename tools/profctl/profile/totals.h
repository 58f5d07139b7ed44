/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A profile's samples added up: by stack, and in rows such as one for each function. */
#ifndef PROFCTL_PROFILE_TOTALS_H
#define PROFCTL_PROFILE_TOTALS_H

#include "base/table.h"
#include "profile/profile.h"

struct tally {
	uint64_t samples;
	uint64_t weight; /* the sum of their intervals, which is what shares are made of */
};

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
}

static inline struct tally tally_of(const struct profile_sample *sample)
{
	return (struct tally){ UINT64_C(1) << sample->doublings, sample->interval_ns };
}

static inline double tally_percent(struct tally part, struct tally whole)
{
	return whole.weight ? 100.0 * part.weight / whole.weight : 0;
}

/* One for each of the profile's stacks. The caller frees them. */
struct tally *tally_stacks(const struct profile *profile);

/* Both are any bytes, and never empty. The caller frees the function's. */
const char *module_display_name(const struct profile_module *module);
char *function_display_name(const struct profile_function *function);

/* What has the same module and name has the same row, wherever it was loaded. */
struct total {
	char *module; /* empty in rows that are not of code */
	char *name;
	enum code_kind kind;
	struct tally self, total; /* total counts a sample once, however deep the recursion */
};

enum total_order {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
};

struct totals {
	struct tally all;
	struct total *rows; /* some may have no samples */
	size_t count, capacity;
	uint32_t *place_rows; /* the row of each of the profile's places, where rows are of code */
	struct names positions;
};

/* With no rows. */
void totals_init(struct totals *totals);
void totals_deinit(struct totals *totals);

/* Returns the row's position, and adds the row if it is new. */
uint32_t totals_row(struct totals *totals, const char *module, const char *name,
		    enum code_kind kind);

/* Counts every sample into the rows that place_rows names. One with no frames is "[no stack]". */
void totals_count_stacks(struct totals *totals, const struct profile *profile);

/* Each is totals_init(), and then all the counting. */
void totals_init_functions(struct totals *totals, const struct profile *profile);
void totals_init_modules(struct totals *totals, const struct profile *profile);
void totals_init_processes(struct totals *totals, const struct profile *profile);
void totals_init_threads(struct totals *totals, const struct profile *profile);
void totals_init_cpus(struct totals *totals, const struct profile *profile);

/* The rows that have samples, the hottest first. The caller frees the array. */
const struct total **totals_sorted(const struct totals *totals, enum total_order order,
				   size_t *count);

#endif
