// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/threads.h"

#include <stdlib.h>
#include <sys/param.h>

/* Tasks whose tid is 0 get ids above every tid. */
#define IDLE_ID (1ULL << 62)
#define FOREIGN_ID (1ULL << 63)

#define LEAST_CENSUS_ARRIVALS 256

enum thread_word {
	START_TIME,
	FOUND_GONE, /* when a census did, or 0 */
	KEPT,
	VALUE_WORDS,
};

void threads_init(struct threads *threads)
{
	*threads = (struct threads){ .census_arrivals = LEAST_CENSUS_ARRIVALS };
	table_init(&threads->by_id, VALUE_WORDS);
}

void threads_deinit(struct threads *threads)
{
	table_deinit(&threads->by_id);
}

uint64_t thread_id(const struct event *event)
{
	if (event->sample.foreign)
		return FOREIGN_ID | event->sample.task.start_time;
	return event->sample.tid ?: IDLE_ID | event->cpu;
}

/* BEGIN, END and the samples of our own thread need not agree on when it started. */
uint64_t thread_start(const struct threads *threads, const struct event *event)
{
	return event->sample.tid == threads->own_tid ? 0 : event->sample.task.start_time;
}

void threads_add(struct threads *threads, const uint64_t thread[THREAD_WORDS])
{
	struct table_key key = table_key(thread, 1);
	uint64_t *value = table_find(&threads->by_id, &key);

	if (value && value[START_TIME] == thread[1])
		return;
	value = value ?: table_add(&threads->by_id, &key);
	value[START_TIME] = thread[1];
	value[FOUND_GONE] = 0;
	threads->arrivals++;
}

/* Returns how many it leaves at the front. */
static size_t find_gone(const struct threads *threads, struct table_row **rows)
{
	size_t count = 0;

	for (size_t i = 0; i < threads->by_id.row_count; i++) {
		uint64_t id = rows[i]->words[0];

		if (id < IDLE_ID && !table_row_value(rows[i])[FOUND_GONE] &&
		    !threads->watch.exists(threads->watch.context, id))
			rows[count++] = rows[i];
	}
	return count;
}

void threads_census(struct threads *threads)
{
	struct table_row **rows;
	size_t count;

	threads->arrivals = 0;
	if (!threads->watch.exists || threads->gone_time)
		return;
	rows = table_rows(&threads->by_id);
	count = find_gone(threads, rows);
	if (count)
		threads->gone_time = threads->watch.now(threads->watch.context) ?: 1;
	for (size_t i = 0; i < count; i++)
		rows[i]->words[1 + FOUND_GONE] = threads->gone_time;
	free(rows);
}

bool threads_keep(struct threads *threads, const uint64_t thread[THREAD_WORDS], uint64_t now)
{
	struct table_key key = table_key(thread, 1);
	uint64_t *value = table_find(&threads->by_id, &key);

	if (!value || value[START_TIME] != thread[1] ||
	    (value[FOUND_GONE] && now > value[FOUND_GONE]))
		return false;
	value[KEPT] = true;
	return true;
}

static bool take_mark(struct table_row *row, void *context)
{
	bool kept = table_row_value(row)[KEPT];

	(void)context;
	row->words[1 + KEPT] = false;
	return kept;
}

void threads_prune(struct threads *threads)
{
	table_retain(&threads->by_id, take_mark, NULL);
	threads->census_arrivals = MAX(threads->by_id.row_count, LEAST_CENSUS_ARRIVALS);
}
