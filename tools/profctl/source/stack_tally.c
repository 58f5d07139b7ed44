// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/stack_tally.h"

#include <inttypes.h>

#include "base/buffer.h"

void stack_tally_add(struct stack_tally *tally, const struct stack *stack, bool has_layout)
{
	if (!stack->depth)
		return;
	tally->stacks++;
	tally->truncated += stack->truncated;
	tally->incomplete += stack->incomplete;
	tally->unnamed += !has_layout;
}

static void print_count(FILE *out, const char **separator, uint64_t count, const char *what)
{
	if (!count)
		return;
	fprintf(out, "%s%" PRIu64 " %s", *separator, count, what);
	*separator = ", ";
}

char *stack_tally_message(const struct stack_tally *tally)
{
	const char *separator = ": ";
	struct buffer line;

	if (!tally->truncated && !tally->incomplete && !tally->unnamed)
		return NULL;
	buffer_init(&line);
	fprintf(line.stream, "%" PRIu64 " user stack%s", tally->stacks,
		tally->stacks == 1 ? "" : "s");
	print_count(line.stream, &separator, tally->truncated, "truncated");
	print_count(line.stream, &separator, tally->incomplete, "incomplete");
	print_count(line.stream, &separator, tally->unnamed, "unnamed (mappings lost)");
	return buffer_finish(&line);
}
