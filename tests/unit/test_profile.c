// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A profile's events, a group at a time. */
#include "unit.h"

#include "profile/profile.h"

#define EVENTS 600000 /* over two roomfuls, without those that are left out */

static struct event *sorted;
static size_t given, begun;

static bool group_of(void *context, const struct event *event, struct event_group *group)
{
	(void)context;
	*group = (struct event_group){ event->user_pc % 5 << 61, event->cpu };
	return event->time % 10;
}

static int compare_groups(const struct event *a, const struct event *b)
{
	return (int)(a->user_pc % 5) - (int)(b->user_pc % 5) ?: (int)a->cpu - (int)b->cpu;
}

static int compare_events(const void *first, const void *second)
{
	const struct event *a = first, *b = second;

	return compare_groups(a, b) ?: (int)a->time - (int)b->time;
}

static void begin_group(void *context, struct event_group group, const struct event *last)
{
	size_t count = *(size_t *)context, end = given;
	struct event_group expected;

	group_of(NULL, &sorted[given], &expected);
	assert_memory_equal(&group, &expected, sizeof(group));
	assert_true(!given || compare_groups(&sorted[given - 1], &sorted[given]));
	while (end < count && !compare_groups(&sorted[given], &sorted[end]))
		end++;
	assert_int_equal(last->time, sorted[end - 1].time);
	begun++;
}

static bool take_event(void *context, const struct event *event)
{
	(void)context;
	assert_int_equal(event->time, sorted[given++].time);
	return true;
}

static void groups_come_as_a_sort_would_give_them(void **state)
{
	struct event *events = xcalloc(EVENTS, sizeof(*events));
	const struct run run = { .online_cpus = 4, .interval_ns = 1, .end_time = EVENTS };
	struct profile profile;
	unsigned int seed = 1;
	struct store store;
	size_t count = 0;

	(void)state;
	sorted = xcalloc(EVENTS, sizeof(*sorted));
	for (size_t i = 0; i < EVENTS; i++) {
		events[i] = (struct event){ .time = i, .weight_ns = 1, .periods = 1 };
		events[i].cpu = rand_r(&seed) % 4;
		events[i].user_pc = rand_r(&seed);
		if (i % 10)
			sorted[count++] = events[i];
	}
	qsort(sorted, count, sizeof(*sorted), compare_events);
	store_init(&store);
	profile_init_from_events(&profile, &store, &run, events, EVENTS, &(struct selection){});
	profile_replay_groups(&profile,
			      &(struct group_sink){ group_of, begin_group, take_event, &count });
	assert_int_equal(given, count);
	assert_int_equal(begun, 5 * 4);
	profile_deinit(&profile);
	store_deinit(&store);
	free(sorted);
	free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_come_as_a_sort_would_give_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
