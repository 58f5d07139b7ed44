// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/selection.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define CGROUP_FOLDER "/sys/fs/cgroup"

static bool admits(const struct number_list *list, uint32_t number)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == number)
			return true;
	return !list->count;
}

/* The wanted one may be given by its usual folder, and with or without a slash at either end. */
static bool is_in_cgroup(const char *path, const char *wanted)
{
	size_t length = strlen(CGROUP_FOLDER);

	if (!strncmp(wanted, CGROUP_FOLDER, length) && (!wanted[length] || wanted[length] == '/'))
		wanted += length;
	wanted += strspn(wanted, "/");
	for (length = strlen(wanted); length && wanted[length - 1] == '/';)
		length--;
	return *path++ == '/' && !strncmp(path, wanted, length) &&
	       (!length || !path[length] || path[length] == '/');
}

static bool admits_thread(const struct selection *selection, const struct thread *thread)
{
	return admits(&selection->pids, thread->pid) && admits(&selection->tids, thread->tid) &&
	       (!selection->comm || task_name_matches(thread->comm, selection->comm)) &&
	       (!selection->cgroup || is_in_cgroup(thread->cgroup, selection->cgroup)) &&
	       (!selection->host || !strcmp(thread->host, selection->host)) &&
	       (!selection->cmdline || strstr(thread->cmdline, selection->cmdline));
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
	for (size_t i = 0; i < store->thread_ids.count; i++)
		selector->threads[i] = admits_thread(selection, &store->threads[i]);
}

void selector_deinit(struct selector *selector)
{
	free(selector->cpus);
	free(selector->threads);
}
