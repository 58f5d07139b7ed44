/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A profile's samples in rows, such as one for each function. */
#ifndef PROFCTL_PROFILE_TOTALS_H
#define PROFCTL_PROFILE_TOTALS_H

#include "base/table.h"
#include "profile/profile.h"

enum grouping {
	BY_FUNCTION,
	BY_MODULE,
	BY_PROCESS,
	BY_THREAD,
	BY_CPU,
	BY_LINE,
	BY_STATE, /* this and the next are for waits */
	BY_WAKER,
	BY_COMM,
	BY_CGROUP,
	BY_HOST,
	BY_CMDLINE,
	BY_MODE,
};

/* What has the same module and name has the same row, wherever it was loaded. */
struct total {
	char *module; /* empty in rows that are not of code */
	char *name;
	const char *full_name; /* the store's, of a function whose name is shortened; or NULL */
	enum code_kind kind;
	struct tally self, total;
	const struct stack *last_stack; /* so that total counts a recursive stack once */
};

enum total_order {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
};

#define NO_ROW UINT32_MAX

struct totals {
	struct tally all;
	struct total *rows;
	size_t count, capacity;
	uint32_t *frame_rows; /* where rows are of code; NO_ROW for a frame with no samples */
	struct names positions;
};

/* The first has no rows. In the second, a sample with no frames is in the row "[no stack]". */
void totals_init(struct totals *totals);
void totals_init_by(struct totals *totals, const struct profile *profile, enum grouping grouping);
void totals_deinit(struct totals *totals);

/* Returns the row's position, and adds the row if it is new. */
uint32_t totals_row(struct totals *totals, const char *module, const char *name,
		    enum code_kind kind);

/* The rows that have samples, the hottest first. The caller frees the array. */
const struct total **totals_sorted(const struct totals *totals, enum total_order order,
				   size_t *count);

/*
 * Finds the function with samples that a user means by NAME, MODULE`NAME or part of a C++ name.
 * Names are compared as they are shown, so that one can be pasted. The error lists candidates.
 */
must_check struct error *totals_find_function(const struct totals *functions, const char *query,
					      uint32_t *row);

#endif
