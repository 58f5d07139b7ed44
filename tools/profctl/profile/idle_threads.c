// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/idle_threads.h"

#include <stdlib.h>

/* Even a thread that does nothing takes time to start and to end. */
#define MOST_RUNNING_PERIODS 2
#define MOST_RUNNING_PERCENT 1

struct activity {
	uint64_t periods, running_periods, wakings, has_woken_another;
};

/* A waker is known only by its number, so that is the key. */
static struct activity *activity_of(struct idle_threads *idle, uint32_t id)
{
	uint64_t tid = idle->store->threads[id].tid;
	struct table_key key = table_key(&tid, 1);

	return (void *)(table_find(&idle->by_task, &key) ?: table_add(&idle->by_task, &key));
}

void idle_threads_init(struct idle_threads *idle, const struct store *store)
{
	idle->store = store;
	table_init(&idle->by_task, sizeof(struct activity) / sizeof(uint64_t));
}

bool idle_threads_take(void *context, const struct event *event)
{
	struct idle_threads *idle = context;
	bool is_woken_by_thread, is_timeout;
	const struct stack *stack;
	struct activity *activity;

	if (event->type != EVENT_SAMPLE || event->stack == STACKS_UNSAMPLED)
		return true;
	stack = &idle->store->stacks[event->stack];
	is_woken_by_thread = idle->store->threads[stack->waker].tid;
	is_timeout = !is_woken_by_thread && (stack->wait == WAIT_SLEEP || stack->wait == WAIT_LOCK);
	if (is_woken_by_thread)
		activity_of(idle, stack->waker)->has_woken_another = true;
	activity = activity_of(idle, event->thread);
	activity->periods += event->periods;
	activity->running_periods += stack->wait ? 0 : event->periods;
	activity->wakings += stack->waker && !is_timeout;
	return true;
}

static bool is_idle(const struct activity *activity)
{
	return activity->periods && !activity->has_woken_another && activity->wakings <= 1 &&
	       activity->running_periods <= MOST_RUNNING_PERIODS &&
	       100 * activity->running_periods <= MOST_RUNNING_PERCENT * activity->periods;
}

size_t idle_threads_finish(struct idle_threads *idle, bool *is_selected)
{
	struct table_row **rows = table_rows(&idle->by_task);
	size_t count = 0, sampled = 0;

	for (size_t i = 0; i < idle->by_task.row_count; i++) {
		const struct activity *activity = (void *)table_row_value(rows[i]);

		sampled += !!activity->periods;
		count += is_idle(activity);
	}
	if (count == sampled)
		count = 0;
	for (uint32_t id = 0; count && id < idle->store->thread_ids.count; id++)
		is_selected[id] &= !is_idle(activity_of(idle, id));
	free(rows);
	table_deinit(&idle->by_task);
	return count;
}
