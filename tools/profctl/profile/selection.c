// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/selection.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool admits(const struct number_list *list, uint32_t number)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == number)
			return true;
	return !list->count;
}

void selector_init(struct selector *selector, const struct selection *selection,
		   const struct store *store, uint64_t start_time)
{
	const struct number_list *cpus = &selection->cpus;

	*selector = (struct selector){ start_time, selection->from_ns, selection->to_ns,
				       xcalloc(UNKNOWN_CPU + 1, sizeof(bool)),
				       xcalloc(store->thread_ids.count, sizeof(bool)) };
	memset(selector->cpus, !cpus->count, UNKNOWN_CPU + 1);
	for (size_t i = 0; i < cpus->count; i++)
		if (cpus->items[i] <= UNKNOWN_CPU)
			selector->cpus[cpus->items[i]] = true;
	/* The kernel cuts a task's name to 15 bytes, so a longer one is cut here too. */
	for (size_t i = 0; i < store->thread_ids.count; i++)
		selector->threads[i] =
			admits(&selection->pids, store->threads[i].pid) &&
			(!selection->comm ||
			 !strncmp(store->threads[i].comm, selection->comm, TASK_NAME_BYTES - 1));
}

void selector_deinit(struct selector *selector)
{
	free(selector->cpus);
	free(selector->threads);
}
