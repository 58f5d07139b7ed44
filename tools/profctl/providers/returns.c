// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Tail calls leave the stack pointer and the return address as they were, so those two identify a
 * chain of them, whichever thread or coroutine runs it. Its functions all return when the last one
 * does. An exception or longjmp() leaves a chain behind, so each hit must fit the chain's last
 * jump to be taken as its continuation.
 */
#include "providers/returns.h"

#include <stdlib.h>

#include "base/memory.h"

#define MAX_CHAINS (1U << 18)
#define MAX_LINKS (1U << 22)
#define MAX_GAPS 4

/* One jump. Its addresses are the process's. */
struct link {
	const struct watch *watch;
	uint64_t target, callee;
	bool is_of_call; /* its function was called, and not jumped into the middle of */
	bool has_arrived;
};

struct chain {
	uint64_t return_address;
	struct link *links;
	size_t count, capacity;
	/* The links below this one led through unwatched code. Only a landing shows their end. */
	size_t gap;
	size_t gap_count;
};

/* A hit at the start or an exit of a function. */
struct visit {
	const struct watched_function *function;
	uint64_t key[2]; /* the pid and the stack pointer */
	uint64_t return_address;
	uint64_t bias; /* the process's addresses less the linker's */
};

void returns_init(struct returns *returns)
{
	*returns = (struct returns){};
	table_init(&returns->chains, sizeof(struct chain) / sizeof(uint64_t));
}

void returns_deinit(struct returns *returns)
{
	returns_abandon_all(returns);
	table_deinit(&returns->chains);
	free(returns->items);
}

static struct chain *find_chain(const struct returns *returns, const uint64_t words[2])
{
	struct table_key key;

	if (!returns->chains.row_count)
		return NULL;
	key = table_key(words, 2);
	return (struct chain *)table_find(&returns->chains, &key);
}

static struct link *last_link(const struct chain *chain)
{
	return chain && chain->count > chain->gap ? &chain->links[chain->count - 1] : NULL;
}

static struct link *pop_link(struct returns *returns, struct chain *chain)
{
	returns->link_count--;
	return &chain->links[--chain->count];
}

static void remove_if_empty(struct returns *returns, struct chain *chain, const uint64_t words[2])
{
	struct table_key key;

	if (!chain || chain->count)
		return;
	key = table_key(words, 2);
	free(chain->links);
	table_remove(&returns->chains, &key);
}

static bool owes_return(const struct link *link)
{
	return link->is_of_call && link->watch->exit->kind != EXIT_RESTART &&
	       link->watch->function->probe_count;
}

static void count_unseen(struct returns *returns, const struct link *link)
{
	if (owes_return(link) && !returns->unseen++)
		returns->first_unseen = link->watch->function->probes->probe;
}

/* If every callee was watched, the calls never returned, and nothing has been missed. */
static void abandon(struct returns *returns, struct chain *chain)
{
	bool was_away = false;

	while (chain->count) {
		const struct link *link = pop_link(returns, chain);

		was_away |= link->watch->leads_away;
		if (was_away)
			count_unseen(returns, link);
	}
	chain->gap = chain->gap_count = 0;
}

static bool abandon_row(struct table_row *row, void *returns)
{
	struct chain *chain = (struct chain *)(row->words + row->key_length);

	abandon(returns, chain);
	free(chain->links);
	return false;
}

void returns_abandon_all(struct returns *returns)
{
	table_retain(&returns->chains, abandon_row, returns);
}

static void add_return(struct returns *returns, const struct watch *watch, bool is_in_caller)
{
	const struct watched_function *function = watch->function;
	int64_t offset = watch->exit->address - function->routine->start;

	returns->items = xgrow(returns->items, &returns->capacity,
			       returns->count + function->probe_count, sizeof(*returns->items));
	for (size_t i = 0; i < function->probe_count; i++)
		returns->items[returns->count++] =
			(struct function_return){ &function->probes[i], offset, is_in_caller };
}

static void return_down_to(struct returns *returns, struct chain *chain, size_t floor,
			   bool is_in_caller)
{
	while (chain->count > floor) {
		const struct link *link = pop_link(returns, chain);

		if (owes_return(link))
			add_return(returns, link->watch, is_in_caller);
	}
}

/* A handler for an exception can jump to a landing too, but has made other calls by then. */
static void land(struct returns *returns, const struct thread_at *at)
{
	const struct hit_argument *arguments = at->arguments;
	const uint64_t key[] = { at->pid, arguments[WATCH_SP].value - PUSHED_BY_CALL };
	struct chain *chain = find_chain(returns, key);

	if (!chain || chain->return_address != at->pc)
		return;
	if (arguments[WATCH_LAST_RETURN].value == at->pc)
		return_down_to(returns, chain, 0, true);
	returns->link_count -= chain->count;
	chain->count = 0;
	remove_if_empty(returns, chain, key);
}

/* For a hit that is not where the chain's last jump went. */
static void lose_track(struct returns *returns, struct chain *chain, const struct visit *visit)
{
	if (!chain->count || !chain->links)
		return;
	chain->gap_count += chain->gap < chain->count;
	chain->gap = chain->count;
	if (chain->links->watch->function == visit->function ||
	    !chain->links[chain->count - 1].watch->leads_away || chain->gap_count > MAX_GAPS)
		abandon(returns, chain);
}

static struct chain *chain_of(struct returns *returns, const struct visit *visit)
{
	struct chain *chain = find_chain(returns, visit->key);

	if (chain && chain->return_address != visit->return_address)
		abandon(returns, chain);
	return chain;
}

static void arrive(struct returns *returns, const struct visit *visit)
{
	struct chain *chain = chain_of(returns, visit);
	struct link *last = last_link(chain);
	bool is_expected = last && last->target == visit->function->routine->start + visit->bias;

	if (is_expected && last->watch->exit->kind == EXIT_RESTART)
		pop_link(returns, chain);
	else if (is_expected && !last->has_arrived)
		last->has_arrived = true;
	else if (is_expected)
		abandon(returns, chain);
	else if (chain)
		lose_track(returns, chain, visit);
	remove_if_empty(returns, chain, visit->key);
}

static void add_link(struct returns *returns, const struct visit *visit, struct link link)
{
	struct table_key key = table_key(visit->key, 2);
	struct chain *chain;

	if (returns->chains.row_count == MAX_CHAINS || returns->link_count == MAX_LINKS)
		returns_abandon_all(returns);
	chain = (struct chain *)(table_find(&returns->chains, &key) ?:
					 table_add(&returns->chains, &key));
	chain->return_address = visit->return_address;
	chain->links = xgrow(chain->links, &chain->capacity, chain->count + 1, sizeof(link));
	chain->links[chain->count++] = link;
	returns->link_count++;
}

/* The function is still running, so its last jump was not taken. */
static bool fell_through(const struct link *link, const struct visit *visit)
{
	return link && link->watch->function == visit->function && !link->has_arrived &&
	       (link->watch->exit->is_conditional || link->watch->exit->kind == EXIT_RESTART);
}

static void leave(struct returns *returns, const struct visit *visit, struct link link)
{
	struct chain *chain = chain_of(returns, visit);
	const struct link *last;

	if (fell_through(last_link(chain), visit))
		pop_link(returns, chain);
	last = last_link(chain);
	if (chain && (!last || last->callee != visit->function->routine->start + visit->bias))
		lose_track(returns, chain, visit);
	last = last_link(chain);
	link.is_of_call = !last || last->target == last->callee;
	if (link.watch->exit->kind == EXIT_RETURN) {
		if (link.is_of_call)
			add_return(returns, link.watch, false);
		if (chain)
			return_down_to(returns, chain, chain->gap, false);
	} else if (last || owes_return(&link) || link.watch->exit->kind == EXIT_RESTART) {
		add_link(returns, visit, link);
		return;
	}
	remove_if_empty(returns, chain, visit->key);
}

void returns_take(struct returns *returns, const struct watch *watch, const struct thread_at *at)
{
	const struct hit_argument *arguments = at->arguments;
	struct visit visit = { watch->started,
			       { at->pid, arguments[WATCH_SP].value },
			       arguments[WATCH_RETURN_ADDRESS].value,
			       at->pc - watch->point.address };
	struct link link = { .watch = watch };

	returns->count = 0;
	if (watch->is_landing)
		land(returns, at);
	if (watch->started)
		arrive(returns, &visit);
	if (!watch->exit)
		return;
	visit.function = watch->function;
	link.target = watch->exit->target + visit.bias;
	link.callee = watch->exit->callee + visit.bias;
	if (watch->exit->kind == EXIT_INDIRECT)
		link.target = link.callee = arguments[WATCH_DESTINATION].value;
	if (watch->exit->kind != EXIT_INDIRECT ||
	    link.target == visit.function->routine->start + visit.bias ||
	    !routine_holds(visit.function->routine, link.target - visit.bias))
		leave(returns, &visit, link);
}

bool returns_is_restart(const struct returns *returns, const struct thread_at *at)
{
	const uint64_t key[] = { at->pid, at->arguments[ENTRY_SP].value };
	const struct link *last = last_link(find_chain(returns, key));

	return last && last->watch->exit->kind == EXIT_RESTART && last->target == at->pc;
}
