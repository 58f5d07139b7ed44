// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/tuple.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "d/run/evaluate.h"

static inline uint64_t *push_words(struct runner *runner, size_t count)
{
	size_t start = runner->word_count;

	runner->word_count += count;
	if (__builtin_expect(runner->word_count > runner->word_capacity, 0))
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

/* It is padded already. */
static void push_comm(struct runner *runner, const char comm[16])
{
	bool is_long = comm[sizeof(uint64_t) - 1];
	uint64_t *words = push_counted(runner, 1 + is_long);

	memcpy(words, comm, sizeof(*words));
	if (is_long)
		memcpy(words + 1, comm + sizeof(*words), sizeof(*words));
}

static void push_stack(struct runner *runner, uint32_t most_frames)
{
	const struct sample *sample = &runner->event->sample;
	bool is_lost = sample->stack_loss && sample->arg0;
	size_t depth = is_lost ? 1 : MIN(sample->kernel_stack.depth, most_frames);
	uint64_t *keys = push_counted(runner, depth);

	if (is_lost)
		*keys = LOST_ADDRESS;
	else if (sample->kernel_keys)
		memcpy(keys, sample->kernel_keys, depth * sizeof(*keys));
	else if (depth)
		kernel_symbols_keys(runner->namers.kernel, sample->kernel_stack.frames, depth,
				    keys);
}

/* Fewer frames than DTrace's own default are a request for the top, which is then all there. */
static const struct stack *cut_user_stack(const struct stack *stack, uint32_t most_frames,
					  struct stack *cut)
{
	bool wants_top = most_frames < 20;

	if (stack->depth < most_frames || (stack->depth == most_frames && !wants_top))
		return stack;
	*cut = (struct stack){ stack->frames, most_frames, .truncated = !wants_top };
	return cut;
}

static void push_user_stack(struct runner *runner, uint32_t most_frames)
{
	const struct sample *sample = &runner->event->sample;
	struct stack cut;
	const struct stack *stack = cut_user_stack(&sample->user_stack, most_frames, &cut);
	bool marked = stack->truncated || stack->incomplete || sample->stack_loss;
	size_t depth = stack->depth;
	uint64_t *words = push_counted(runner, 1 + depth + marked);

	if (!runner->user_stack_counted)
		stack_tally_add(&runner->losses.user_stacks, stack,
				namers_know_process(&runner->namers, sample));
	runner->user_stack_counted = true;
	words[0] = sample->pid;
	if (sample->stack_loss)
		words[1 + depth] = LOST_ADDRESS;
	else if (marked)
		words[1 + depth] = stack->truncated ? USER_KEY_TRUNCATED : USER_KEY_INCOMPLETE;
	if (depth)
		memcpy(words + 1, sample->user_keys, depth * sizeof(*words));
}

uint64_t symbol_reduce(const struct namers *namers, struct type type, uint64_t key)
{
	bool is_user = type.kind != TYPE_SYMBOL;

	if (type.grain == GRAIN_FUNCTION)
		return namers_function(namers, is_user, key);
	if (type.grain == GRAIN_MODULE)
		return namers_module(namers, is_user, key);
	return key;
}

/* It is a return address, and after a call that never returns that is in the next function. */
static bool is_caller(const struct stack *stack, uint64_t address)
{
	return stack->depth > 1 && address == stack->frames[1] && address != stack->frames[0];
}

static void push_symbol(struct runner *runner, struct type type, uint64_t address)
{
	const struct sample *sample = &runner->event->sample;
	bool step_back = type.grain != GRAIN_ADDRESS && is_caller(&sample->kernel_stack, address);
	uint64_t key = step_back && sample->kernel_keys ?
			       sample->kernel_keys[1] :
			       namers_kernel_key(&runner->namers, address - step_back);

	*push_counted(runner, 1) = symbol_reduce(&runner->namers, type, key);
}

static void push_user_symbol(struct runner *runner, struct type type, uint64_t address)
{
	const struct sample *sample = &runner->event->sample;
	uint64_t key = sample->user_keys && is_caller(&sample->user_stack, address) ?
			       sample->user_keys[1] :
			       namers_user_key(&runner->namers, sample, address);
	uint64_t *words = push_counted(runner, 2);

	words[0] = sample->pid;
	/* The layout went with the stacks. */
	if (sample->stack_loss && address)
		words[1] = LOST_ADDRESS;
	else
		words[1] = symbol_reduce(&runner->namers, type, key);
}

static void push_value(struct runner *runner, struct type type, union value value)
{
	switch (type.kind) {
	case TYPE_INTEGER:
		*push_words(runner, 1) = value.integer;
		break;
	case TYPE_STRING:
		if (value.string == runner->event->sample.comm)
			push_comm(runner, value.string);
		else
			push_string(runner, value.string);
		break;
	case TYPE_STACK:
		push_stack(runner, value.frames);
		break;
	case TYPE_USER_STACK:
		push_user_stack(runner, value.frames);
		break;
	case TYPE_SYMBOL:
		push_symbol(runner, type, value.integer);
		break;
	case TYPE_USER_SYMBOL:
		push_user_symbol(runner, type, value.integer);
		break;
	case TYPE_VOID:
		break;
	}
}

/* Spares the commonest keys the way through evaluate(). */
static union value evaluate_item(struct runner *runner, const struct node *node)
{
	bool is_stack = node->type.kind == TYPE_STACK || node->type.kind == TYPE_USER_STACK;

	if (node->kind == NODE_CALL && is_stack)
		return (union value){ .frames = node->frames };
	return node->kind == NODE_VARIABLE ? read_variable(runner, node) : evaluate(runner, node);
}

size_t tuple_push(struct runner *runner, struct node *const *nodes, size_t count)
{
	size_t start = runner->word_count;

	for (size_t i = 0; i < count; i++)
		push_value(runner, nodes[i]->type, evaluate_item(runner, nodes[i]));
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

static size_t pid_words(struct type type)
{
	return type.kind == TYPE_USER_STACK || type.kind == TYPE_USER_SYMBOL;
}

size_t item_key_count(struct item item)
{
	return item.length - pid_words(item.type);
}

uint64_t item_key(struct item item, size_t index)
{
	return item.words[pid_words(item.type) + index];
}

static bool is_mark(uint64_t key)
{
	return key == USER_KEY_TRUNCATED || key == USER_KEY_INCOMPLETE || key == LOST_ADDRESS;
}

struct symbol item_symbol(const struct namers *namers, struct item item, size_t index)
{
	uint64_t key = item_key(item, index);

	if (key == LOST_ADDRESS)
		return (struct symbol){ .name = LOST_NAME };
	if (pid_words(item.type) && is_mark(key))
		return (struct symbol){ .name = key == USER_KEY_TRUNCATED ? "[truncated]" :
									    "[incomplete]" };
	return namers_name(namers, pid_words(item.type), key);
}

/* What DTrace would have recorded: the pid, or an address. */
static uint64_t raw_word(const struct namers *namers, struct item item, size_t index)
{
	uint64_t word = item.words[index];

	if (!pid_words(item.type))
		return namers_address(namers, false, word);
	if (index < pid_words(item.type))
		return word;
	return is_mark(word) ? 0 : namers_address(namers, true, word);
}

/* Two modules may have the same address; then their keys decide. */
static int compare_code(const struct namers *namers, struct item left, struct item right)
{
	uint64_t left_raw, right_raw;
	size_t i = 0;

	while (i < left.length && i < right.length && left.words[i] == right.words[i])
		i++;
	if (i == left.length || i == right.length)
		return compare_words(left.length, right.length);
	left_raw = raw_word(namers, left, i);
	right_raw = raw_word(namers, right, i);
	if (left_raw == right_raw)
		return compare_words(left.words[i], right.words[i]);
	return memcmp(&left_raw, &right_raw, sizeof(left_raw));
}

int item_compare(const struct namers *namers, struct item left, struct item right)
{
	if (type_is_code(left.type))
		return compare_code(namers, left, right);
	if (left.type.kind == TYPE_STRING)
		return strcmp((const char *)left.words, (const char *)right.words);
	return compare_words(*left.words, *right.words);
}
