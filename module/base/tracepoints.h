/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Finds a tracepoint by its name, since the kernel exports few of them. */
#ifndef DTP_BASE_TRACEPOINTS_H
#define DTP_BASE_TRACEPOINTS_H

#include <linux/string.h>
#include <linux/tracepoint.h>

struct dtp_tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static inline void dtp_match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct dtp_tracepoint_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* Returns NULL if the kernel has no such tracepoint. */
static inline struct tracepoint *dtp_find_tracepoint(const char *name)
{
	struct dtp_tracepoint_search search = { .name = name };

	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(dtp_match_tracepoint, &search);
	return search.found;
}

#endif
