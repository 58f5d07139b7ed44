// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/totals.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "frames/print.h"

#define MAX_CANDIDATES 10

void totals_init(struct totals *totals)
{
	*totals = (struct totals){};
	names_init(&totals->positions);
}

void totals_deinit(struct totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		free(totals->rows[i].module);
		free(totals->rows[i].name);
	}
	free(totals->rows);
	free(totals->frame_rows);
	names_deinit(&totals->positions);
}

uint32_t totals_row(struct totals *totals, const char *module, const char *name,
		    enum code_kind kind)
{
	char *key = xasprintf("%zu %s%s", strlen(module), module, name);
	uintptr_t number = (uintptr_t)names_find(&totals->positions, key);

	if (!number) {
		number = ++totals->count;
		totals->rows = xgrow(totals->rows, &totals->capacity, number, sizeof(struct total));
		totals->rows[number - 1] = (struct total){ .module = xstrdup(module),
							   .name = xstrdup(name),
							   .kind = kind };
		names_add(&totals->positions, key, (void *)number);
	}
	free(key);
	return number - 1;
}

/* Frees the name. */
static uint32_t named_row(struct totals *totals, const char *module, char *name,
			  enum code_kind kind)
{
	uint32_t row = totals_row(totals, module, name, kind);

	free(name);
	return row;
}

static void count_whole(struct totals *totals, char *name, struct tally tally)
{
	uint32_t row = named_row(totals, "", name, CODE_UNKNOWN);

	tally_add(&totals->rows[row].self, tally);
	tally_add(&totals->rows[row].total, tally);
	tally_add(&totals->all, tally);
}

static uint32_t frame_row(struct totals *totals, const struct store *store, uint32_t id,
			  enum grouping grouping)
{
	const struct code_module *module = frame_module(store, id);
	const struct frame *frame = &store->frames[id];
	char *name, *line;

	if (grouping == BY_MODULE)
		return totals_row(totals, "", module_display_name(module), module->kind);
	name = function_display_name(frame_function(store, id));
	if (grouping == BY_FUNCTION)
		return named_row(totals, module_display_name(module), name, module->kind);
	line = frame->source_file ?
		       xasprintf("%s:%u (%s)", basename(frame->source_file), frame->line, name) :
		       xasprintf("? (%s)", name);
	free(name);
	return named_row(totals, module_display_name(module), line, module->kind);
}

static void count_stack(struct totals *totals, const struct profile *profile, uint32_t id,
			enum grouping grouping)
{
	const struct stack *stack = &profile->store->stacks[id];
	uint32_t charged = stack_charged_position(profile->store, stack);
	struct tally tally = profile->by_stack[id];

	tally_add(&totals->all, tally);
	for (size_t i = 0; i < stack_depth(stack); i++) {
		uint32_t *row = &totals->frame_rows[stack->frames[i]];
		struct total *total;

		if (*row == NO_ROW)
			*row = frame_row(totals, profile->store, stack->frames[i], grouping);
		total = &totals->rows[*row];
		if (i == charged)
			tally_add(&total->self, tally);
		if (total->last_stack != stack)
			tally_add(&total->total, tally);
		total->last_stack = stack;
	}
}

static void count_stacks(struct totals *totals, const struct profile *profile,
			 enum grouping grouping)
{
	size_t frame_count = profile->store->frame_ids.count;

	totals->frame_rows = xreallocarray(NULL, frame_count, sizeof(uint32_t));
	for (size_t i = 0; i < frame_count; i++)
		totals->frame_rows[i] = NO_ROW;
	for (size_t i = 0; i < profile->stack_count; i++) {
		if (!profile->by_stack[i].samples)
			continue;
		if (stack_depth(&profile->store->stacks[i]))
			count_stack(totals, profile, i, grouping);
		else
			count_whole(totals, xstrdup("[no stack]"), profile->by_stack[i]);
	}
}

/*
 * A process goes by the latest name that it is known to have had, in the selected time if possible.
 * Failing that, it goes by the first of its threads.
 */
static void choose_namesake(struct table *namesakes, const struct profile *profile, uint32_t id)
{
	const struct thread *thread = &profile->store->threads[id];
	bool knows_name = *thread->process_name || thread->tid == thread->pid;
	uint64_t pid = thread->pid, merit = knows_name ? 2 + !!profile->by_thread[id].samples : 1;
	struct table_key key = table_key(&pid, 1);
	uint64_t *best = table_find(namesakes, &key) ?: table_add(namesakes, &key);

	if (merit > best[0] || (merit == best[0] && knows_name)) {
		best[0] = merit;
		best[1] = id;
	}
}

/* Tasks without a pid, idle or foreign, have only their names to tell them apart. */
static char *name_process(const struct table *namesakes, const struct store *store, uint32_t id)
{
	uint64_t pid = store->threads[id].pid;
	struct table_key key = table_key(&pid, 1);
	const struct thread *thread = &store->threads[pid ? table_find(namesakes, &key)[1] : id];

	return xasprintf("%s (%u)", *thread->process_name ? thread->process_name : thread->comm,
			 thread->pid);
}

static void count_threads(struct totals *totals, const struct profile *profile, bool by_process)
{
	struct table namesakes;

	table_init(&namesakes, 2);
	for (size_t i = 0; by_process && i < profile->thread_count; i++)
		choose_namesake(&namesakes, profile, i);
	for (size_t i = 0; i < profile->thread_count; i++) {
		const struct thread *thread = &profile->store->threads[i];

		if (!profile->by_thread[i].samples)
			continue;
		count_whole(totals,
			    by_process ?
				    name_process(&namesakes, profile->store, i) :
				    xasprintf("%s (%u/%u)", thread->comm, thread->pid, thread->tid),
			    profile->by_thread[i]);
	}
	table_deinit(&namesakes);
}

static void count_cpus(struct totals *totals, const struct profile *profile)
{
	for (size_t cpu = 0; cpu < profile->cpu_capacity; cpu++)
		if (profile->by_cpu[cpu].samples)
			count_whole(totals,
				    cpu == UNKNOWN_CPU ? xstrdup("[unknown]") :
							 xasprintf("%zu", cpu),
				    profile->by_cpu[cpu]);
}

static char *name_blocking(const struct store *store, const struct stack *stack)
{
	const struct thread *waker = &store->threads[stack->waker];
	uint32_t frame = stack_depth(stack) ? stack->frames[stack_charged_position(store, stack)] :
					      FRAME_NO_STACK;
	char *function = function_label(store, frame_function(store, frame)), *name;

	if (!stack->waker)
		name = xasprintf("%s in %s, not yet woken", wait_names[stack->wait], function);
	else if (!waker->tid)
		name = xasprintf("%s in %s, for %s", wait_names[stack->wait], function,
				 waker->comm);
	else
		name = xasprintf("%s in %s, for %s (%u/%u)", wait_names[stack->wait], function,
				 waker->comm, waker->pid, waker->tid);
	free(function);
	return name;
}

static void count_waits(struct totals *totals, const struct profile *profile, bool by_waker)
{
	for (size_t i = 0; i < profile->stack_count; i++) {
		const struct stack *stack = &profile->store->stacks[i];

		if (profile->by_stack[i].samples && (!by_waker || stack->wait >= WAIT_LOCK))
			count_whole(totals,
				    by_waker ? name_blocking(profile->store, stack) :
					       xstrdup(wait_names[stack->wait]),
				    profile->by_stack[i]);
	}
}

void totals_init_by(struct totals *totals, const struct profile *profile, enum grouping grouping)
{
	totals_init(totals);
	if (grouping == BY_CPU)
		count_cpus(totals, profile);
	else if (grouping == BY_STATE || grouping == BY_WAKER)
		count_waits(totals, profile, grouping == BY_WAKER);
	else if (grouping == BY_PROCESS || grouping == BY_THREAD)
		count_threads(totals, profile, grouping == BY_PROCESS);
	else
		count_stacks(totals, profile, grouping);
}

static int heavier_first(struct tally a, struct tally b)
{
	return (a.weight < b.weight) - (a.weight > b.weight);
}

static int compare(const void *left, const void *right, void *context)
{
	const struct total *a = *(const struct total **)left, *b = *(const struct total **)right;
	int self = heavier_first(a->self, b->self), total = heavier_first(a->total, b->total);
	enum total_order order = *(enum total_order *)context;

	if (order != ORDER_NAME && (self || total))
		return order == ORDER_SELF ? self ?: total : total ?: self;
	return strverscmp(a->name, b->name) ?: strcmp(a->module, b->module);
}

const struct total **totals_sorted(const struct totals *totals, enum total_order order,
				   size_t *count)
{
	const struct total **rows = xcalloc(totals->count + 1, sizeof(*rows));

	*count = 0;
	for (size_t i = 0; i < totals->count; i++)
		if (totals->rows[i].total.samples)
			rows[(*count)++] = &totals->rows[i];
	qsort_r(rows, *count, sizeof(*rows), compare, &order);
	return rows;
}

/* How well a function fits what the user typed. Only those that fit best count. */
enum fit {
	FIT_NONE,
	FIT_SIMILAR, /* worth a suggestion: "read" must not pick pthread_create */
	FIT_PART,
	FIT_WORDS,
	FIT_UP_TO_ARGUMENTS,
	FIT_EXACT,
};

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static enum fit fit_at(const char *name, const char *at, size_t length)
{
	if ((at > name && is_in_word(at[-1])) || is_in_word(at[length]))
		return strpbrk(name, ":(<") ? FIT_PART : FIT_SIMILAR;
	if (at == name && !at[length])
		return FIT_EXACT;
	return !at[length] || at[length] == '(' ? FIT_UP_TO_ARGUMENTS : FIT_WORDS;
}

static enum fit fit_name(const char *name, const char *query)
{
	const char *at = *query ? strstr(name, query) : NULL;
	enum fit best = strcasestr(name, query) ? FIT_SIMILAR : FIT_NONE;

	for (; at; at = strstr(at + 1, query)) {
		enum fit fit = fit_at(name, at, strlen(query));

		best = fit > best ? fit : best;
	}
	return best;
}

static enum fit fit_row(const struct total *row, const char *query)
{
	char *module = text_escaped(row->module), *name = text_escaped(row->name);
	size_t length = strlen(module);
	bool has_module = !strncmp(query, module, length) && query[length] == '`';
	enum fit fit = length ? fit_name(name, has_module ? query + length + 1 : query) : FIT_NONE;

	if (!fit && strchr(query, '`') && !strcmp(strchr(query, '`') + 1, name))
		fit = FIT_SIMILAR;
	free(name);
	free(module);
	return fit;
}

/* Moves the best to the front, in their order. */
static enum fit keep_best(const struct total **rows, size_t *count, const char *query)
{
	enum fit best = FIT_NONE;
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++) {
		enum fit fit = fit_row(rows[i], query);

		if (fit > best) {
			best = fit;
			kept = 0;
		}
		if (fit == best && *rows[i]->module)
			rows[kept++] = rows[i];
	}
	*count = kept;
	return best;
}

static void list_candidates(FILE *out, const struct total **rows, size_t count)
{
	for (size_t i = 0; i < count && i < MAX_CANDIDATES; i++) {
		fputs("\n  ", out);
		text_print(out, rows[i]->module, strlen(rows[i]->module));
		fputc('`', out);
		text_print(out, rows[i]->name, strlen(rows[i]->name));
	}
	if (count > MAX_CANDIDATES)
		fprintf(out, "\n  and %zu more", count - MAX_CANDIDATES);
}

static struct error *refuse(const char *query, enum fit fit, const struct total **rows,
			    size_t count)
{
	struct buffer message;
	struct error *error;

	buffer_init(&message);
	if (fit > FIT_SIMILAR)
		fprintf(message.stream, "'%s' could be any of these functions:", query);
	else
		fprintf(message.stream, "no samples in a function named '%s'", query);
	if (fit <= FIT_SIMILAR && count)
		fputs(fit ? "; similar names:" : "; the hottest are:", message.stream);
	list_candidates(message.stream, rows, count);
	buffer_length(&message);
	error = error_create("%s", message.bytes);
	buffer_deinit(&message);
	return error;
}

struct error *totals_find_function(const struct totals *functions, const char *query, uint32_t *row)
{
	size_t count;
	const struct total **rows = totals_sorted(functions, ORDER_SELF, &count);
	char *shown = text_escaped(query);
	enum fit fit = keep_best(rows, &count, shown);
	struct error *error = NULL;

	if (fit > FIT_SIMILAR && count == 1)
		*row = rows[0] - functions->rows;
	else
		error = refuse(shown, fit, rows, count);
	free(shown);
	free(rows);
	return error;
}
