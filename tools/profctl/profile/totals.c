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
	const struct code_function *function = frame_function(store, id);
	char *name, *line;

	if (grouping == BY_MODULE)
		return totals_row(totals, "", module_display_name(module), module->kind);
	name = function_display_name(function);
	if (grouping == BY_FUNCTION) {
		uint32_t row = named_row(totals, module_display_name(module), name, module->kind);

		totals->rows[row].full_name = function->short_name ? function->name : NULL;
		return row;
	}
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

struct thread_namer {
	struct store *store;
	struct table namesakes; /* by process: the merit and the id of the thread that names it */
	bool has_hosts;
};

static uint64_t *find_namesake(struct thread_namer *namer, uint32_t id)
{
	const struct thread *thread = &namer->store->threads[id];
	const uint64_t words[] = { thread->pid,
				   (uintptr_t)store_add_text(namer->store, thread->host) };
	struct table_key key = table_key(words, ARRAY_SIZE(words));

	return table_find(&namer->namesakes, &key) ?: table_add(&namer->namesakes, &key);
}

/*
 * A process goes by the latest name that it is known to have had, in the selected time if possible.
 * Failing that, it goes by the first of its threads.
 */
static void choose_namesake(struct thread_namer *namer, const struct profile *profile, uint32_t id)
{
	const struct thread *thread = &profile->store->threads[id];
	bool knows_name = *thread->process_name || thread->tid == thread->pid;
	uint64_t merit = knows_name ? 2 + !!profile->by_thread[id].samples : 1;
	uint64_t *best = find_namesake(namer, id);

	if (merit > best[0] || (merit == best[0] && knows_name)) {
		best[0] = merit;
		best[1] = id;
	}
}

/* Tasks without a pid, idle or foreign, have only their names to tell them apart. */
static char *name_task(struct thread_namer *namer, uint32_t id, bool by_process)
{
	const struct thread *threads = namer->store->threads, *thread = &threads[id];
	const char *host = namer->has_hosts ? thread->host : "", *on = *host ? " on " : "";

	if (!by_process)
		return xasprintf("%s (%u/%u)%s%s", thread->comm, thread->pid, thread->tid, on,
				 host);
	if (thread->pid)
		thread = &threads[find_namesake(namer, id)[1]];
	return xasprintf("%s (%u)%s%s", *thread->process_name ? thread->process_name : thread->comm,
			 thread->pid, on, host);
}

static char *name_group(struct thread_namer *namer, uint32_t id, enum grouping grouping)
{
	const struct thread *thread = &namer->store->threads[id];

	switch (grouping) {
	case BY_COMM:
		return xstrdup(thread_display_name(thread));
	case BY_CGROUP:
		return xstrdup(*thread->cgroup ? thread->cgroup : "[unknown]");
	case BY_HOST:
		return xstrdup(*thread->host ? thread->host : "[unknown]");
	case BY_CMDLINE:
		if (*thread->cmdline)
			return xstrdup(thread->cmdline);
		return xasprintf(*thread->comm == '[' ? "%s" : "[%s]",
				 process_display_name(thread));
	default:
		return name_task(namer, id, grouping == BY_PROCESS);
	}
}

static bool has_several_hosts(const struct store *store)
{
	const char *seen = "";

	for (size_t i = 0; i < store->thread_ids.count; i++) {
		const char *host = store->threads[i].host;

		if (*host && *seen && strcmp(host, seen) != 0)
			return true;
		seen = *host ? host : seen;
	}
	return false;
}

static void count_threads(struct totals *totals, const struct profile *profile,
			  enum grouping grouping)
{
	struct thread_namer namer = { profile->store,
				      .has_hosts = has_several_hosts(profile->store) };

	table_init(&namer.namesakes, 2);
	for (size_t i = 0; grouping == BY_PROCESS && i < profile->thread_count; i++)
		choose_namesake(&namer, profile, i);
	for (size_t i = 0; i < profile->thread_count; i++)
		if (profile->by_thread[i].samples)
			count_whole(totals, name_group(&namer, i, grouping), profile->by_thread[i]);
	table_deinit(&namer.namesakes);
}

static void count_modes(struct totals *totals, const struct profile *profile)
{
	static const char *const names[MODES] = { "user", "kernel", "waiting", LOST_NAME };

	for (size_t mode = 0; mode < MODES; mode++)
		count_whole(totals, xstrdup(names[mode]), profile->by_mode[mode]);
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
	char *label = function_label(store, frame_function(store, frame)), *name;
	char *function = *frame_function(store, frame)->name ?
				 xstrdup(label) :
				 xasprintf("%s`%s", frame_module(store, frame)->name, label);

	if (!stack->waker)
		name = xasprintf("%s in %s, not yet woken", wait_names[stack->wait], function);
	else if (!waker->tid)
		name = xasprintf("%s in %s, for %s", wait_names[stack->wait], function,
				 waker->comm);
	else
		name = xasprintf("%s in %s, for %s (%u/%u)", wait_names[stack->wait], function,
				 waker->comm, waker->pid, waker->tid);
	free(label);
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
	else if (grouping == BY_MODE)
		count_modes(totals, profile);
	else if (grouping == BY_FUNCTION || grouping == BY_MODULE || grouping == BY_LINE)
		count_stacks(totals, profile, grouping);
	else
		count_threads(totals, profile, grouping);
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
	FIT_CUT_PART,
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

static enum fit fit_row_as(const struct total *row, const char *text, const char *query)
{
	char *module = text_escaped(row->module), *name = text_escaped(text);
	size_t length = strlen(module);
	bool has_module = !strncmp(query, module, length) && query[length] == '`';
	enum fit fit = length ? fit_name(name, has_module ? query + length + 1 : query) : FIT_NONE;

	if (!fit && strchr(query, '`') && !strcmp(strchr(query, '`') + 1, name))
		fit = FIT_SIMILAR;
	free(name);
	free(module);
	return fit;
}

/* What was cut from a name counts only if nothing fits by what is shown. */
static enum fit best_fit(const struct total *row, const char *query)
{
	enum fit fit = fit_row_as(row, row->name, query);
	enum fit whole = row->full_name ? fit_row_as(row, row->full_name, query) : FIT_NONE;

	if (whole > FIT_SIMILAR && whole < FIT_EXACT)
		whole = FIT_CUT_PART;
	return MAX(fit, whole);
}

/* Moves the best to the front, in their order. */
static enum fit keep_best(const struct total **rows, size_t *count, const char *query)
{
	enum fit best = FIT_NONE;
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++) {
		enum fit fit = best_fit(rows[i], query);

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
