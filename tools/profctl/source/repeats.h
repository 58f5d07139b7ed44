/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Most samples are like an earlier one in all but time and CPU, and many programs only count them.
 * Once a sink has said which counters a sample raised, its repeats raise them without being
 * decoded.
 */
#ifndef PROFCTL_SOURCE_REPEATS_H
#define PROFCTL_SOURCE_REPEATS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

#define MAX_REPEATED_COUNTERS 6

struct repeat_effect {
	size_t count; /* over the most if there were more */
	uint64_t *counters[MAX_REPEATED_COUNTERS];
};

struct repeats {
	struct repeat **slots;
	uint64_t generation;
	uint64_t time; /* of the latest sample that may have been a repeat */
	uint64_t probes; /* a bit for each of the first 64 that is worth trying */

	/* The sample that the sink is being given. */
	struct repeat **slot; /* NULL if it will not be remembered */
	struct repeat_effect effect;
	bool is_whole; /* the sink says that it did nothing else, and that an equal one would not */
};

void repeats_init(struct repeats *repeats, uint64_t probes);
void repeats_deinit(struct repeats *repeats);

/* For the source. Unless the first returns true, it gives the record and then calls the second. */
bool repeats_apply(struct repeats *repeats, const struct dtp_record *record);
void repeats_learn(struct repeats *repeats, const struct dtp_record *record);

/* For the sink, when it adds 1 to a counter. */
static inline void repeats_note(struct repeats *repeats, uint64_t *counter)
{
	if (repeats->slot && repeats->effect.count++ < MAX_REPEATED_COUNTERS)
		repeats->effect.counters[repeats->effect.count - 1] = counter;
}

/* When a counter goes, or addresses change their meaning. */
static inline void repeats_forget(struct repeats *repeats)
{
	repeats->generation++;
}

#endif
