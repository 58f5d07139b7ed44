// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/tuple.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "run/evaluate.h"

static uint64_t *push_words(struct runner *runner, size_t count)
{
	size_t start = runner->word_count;

	runner->word_count += count;
	if (runner->word_count > runner->word_capacity)
		runner->words = xgrow(runner->words, &runner->word_capacity, runner->word_count,
				      sizeof(*runner->words));
	return runner->words + start;
}

static uint64_t *push_counted(struct runner *runner, size_t count)
{
	uint64_t *words = push_words(runner, 1 + count);

	words[0] = count;
	return words + 1;
}

static void push_string(struct runner *runner, const char *string)
{
	size_t length = strlen(string), last = length / sizeof(uint64_t);
	uint64_t *words = push_counted(runner, last + 1);

	words[last] = 0;
	memcpy(words, string, length + 1);
}

static void push_stack(struct runner *runner, uint32_t most_frames)
{
	const struct stack *stack = &runner->event->sample.kernel_stack;
	size_t depth = MIN(stack->depth, most_frames);
	uint64_t *keys = push_counted(runner, depth);
	struct kernel_symbols *symbols = runner->symbols;
	const uint64_t *frames = stack->frames;

	for (size_t i = 0; i < depth; i++)
		keys[i] = kernel_symbols_key(symbols, frames[i]);
}

static void push_value(struct runner *runner, enum type_kind kind, union value value)
{
	switch (kind) {
	case TYPE_INTEGER:
		*push_words(runner, 1) = value.integer;
		break;
	case TYPE_STRING:
		push_string(runner, value.string);
		break;
	case TYPE_STACK:
		push_stack(runner, value.frames);
		break;
	case TYPE_VOID:
		break;
	}
}

size_t tuple_push(struct runner *runner, struct node *const *nodes, size_t count)
{
	size_t start = runner->word_count;

	for (size_t i = 0; i < count; i++)
		push_value(runner, nodes[i]->type.kind, evaluate(runner, nodes[i]));
	return start;
}

struct item tuple_next(const uint64_t **cursor, struct type type)
{
	size_t length = type.kind == TYPE_INTEGER ? 1 : *(*cursor)++;
	struct item item = { .type = type, .words = *cursor, .length = length };

	*cursor += length;
	return item;
}

static int compare_words(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

/* Two modules may have had the same address in turn; then their keys decide. */
static int compare_frames(struct kernel_symbols *symbols, uint64_t left, uint64_t right)
{
	uint64_t left_address = kernel_symbols_name(symbols, left).address;
	uint64_t right_address = kernel_symbols_name(symbols, right).address;

	return memcmp(&left_address, &right_address, sizeof(uint64_t)) ?:
									 compare_words(left, right);
}

static int compare_stacks(struct kernel_symbols *symbols, struct item left, struct item right)
{
	for (size_t i = 0; i < left.length && i < right.length; i++)
		if (left.words[i] != right.words[i])
			return compare_frames(symbols, left.words[i], right.words[i]);
	return compare_words(left.length, right.length);
}

int item_compare(struct kernel_symbols *symbols, struct item left, struct item right)
{
	switch (left.type.kind) {
	case TYPE_INTEGER:
		return compare_words(*left.words, *right.words);
	case TYPE_STRING:
		return strcmp((const char *)left.words, (const char *)right.words);
	case TYPE_STACK:
		return compare_stacks(symbols, left, right);
	case TYPE_VOID:
		break;
	}
	return 0;
}
