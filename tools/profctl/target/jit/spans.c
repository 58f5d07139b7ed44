// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/jit/spans.h"

#include <search.h>
#include <stdlib.h>

#include "base/memory.h"

struct span {
	uint64_t first, last;
	uint32_t number;
};

/* Those in the tree are disjoint, so a search finds one that overlaps its key. */
static int compare(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->first > b->last) - (a->last < b->first);
}

void spans_deinit(struct spans *spans)
{
	tdestroy(spans->root, free);
	*spans = (struct spans){};
}

static struct span *find(const struct spans *spans, uint64_t first, uint64_t last)
{
	struct span **node = tfind(&(struct span){ first, last, 0 }, &spans->root, compare);

	return node ? *node : NULL;
}

static void insert(struct spans *spans, struct span value)
{
	struct span *span = xcalloc(1, sizeof(*span));

	*span = value;
	if (tsearch(span, &spans->root, compare))
		spans->count++;
	else
		free(span);
}

static void drop(struct spans *spans, struct span *span)
{
	tdelete(span, &spans->root, compare);
	spans->count--;
	free(span);
}

void spans_paint(struct spans *spans, uint64_t start, uint64_t end, uint32_t number)
{
	for (struct span *span; (span = find(spans, start, end - 1));) {
		struct span old = *span;

		drop(spans, span);
		if (old.first < start)
			insert(spans, (struct span){ old.first, start - 1, old.number });
		if (old.last >= end)
			insert(spans, (struct span){ end, old.last, old.number });
	}
	insert(spans, (struct span){ start, end - 1, number });
}

void spans_remove(struct spans *spans, uint64_t start, uint64_t end)
{
	for (struct span *span; (span = find(spans, start, end - 1));)
		drop(spans, span);
}

uint32_t spans_find(const struct spans *spans, uint64_t address)
{
	const struct span *span = find(spans, address, address);

	return span ? span->number : 0;
}
