// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/flow.h"

#include <string.h>
#include <sys/param.h>

#define COLUMN_WIDTH 41
#define MAX_THREADS 65536

/* Entries whose returns are not traced would otherwise push the text out of sight. */
#define MAX_SHOWN_DEPTH 128

struct open_calls {
	uint64_t depth;
	const char *functions[MAX_SHOWN_DEPTH]; /* the outermost first */
};

void flow_init(struct flow *flow)
{
	table_init(&flow->depths, sizeof(struct open_calls) / sizeof(uint64_t));
}

void flow_deinit(struct flow *flow)
{
	table_deinit(&flow->depths);
}

void flow_print_header(FILE *out)
{
	fprintf(out, "%3s %-*s\n", "CPU", COLUMN_WIDTH, "FUNCTION");
}

/* A return also ends the calls inside it, which an exception or longjmp() has left. */
static uint64_t depth_after_return(const struct open_calls *calls, const char *function)
{
	for (uint64_t depth = calls->depth; depth && depth <= MAX_SHOWN_DEPTH; depth--)
		if (!strcmp(calls->functions[depth - 1], function))
			return depth - 1;
	return calls->depth - 1;
}

/* Returns the depth to print at: the outer of the one before the step and the one after. */
static uint64_t move(struct flow *flow, uint64_t tid, int step, const char *function)
{
	struct table_key key = table_key(&tid, 1);
	struct open_calls *calls = (struct open_calls *)table_find(&flow->depths, &key);

	if (!calls && step > 0 && flow->depths.row_count < MAX_THREADS)
		calls = (struct open_calls *)table_add(&flow->depths, &key);
	if (!calls)
		return 0;
	if (step > 0 && calls->depth < MAX_SHOWN_DEPTH)
		calls->functions[calls->depth] = function;
	calls->depth = step < 0 ? depth_after_return(calls, function) : calls->depth + step;
	if (calls->depth)
		return calls->depth - (step > 0);
	table_remove(&flow->depths, &key);
	return 0;
}

void flow_print(struct flow *flow, FILE *out, const struct probe *probe, const struct event *event)
{
	int step =
		flow->has_moved ? 0 : (probe->kind == PROBE_ENTRY) - (probe->kind == PROBE_RETURN);
	uint64_t depth = move(flow, event->sample.tid, step, probe->function);
	int used;

	flow->has_moved = true;
	fprintf(out, "%3u ", event->cpu);
	used = fprintf(out, "%*s", 2 * (int)MIN(depth, MAX_SHOWN_DEPTH), "");
	if (step)
		used += fprintf(out, " %s %s", step > 0 ? "->" : "<-", probe->function);
	else
		used += fprintf(out, " | %s:%s", probe->function, probe->name);
	fprintf(out, "%*s ", MAX(COLUMN_WIDTH - used, 0), "");
}
