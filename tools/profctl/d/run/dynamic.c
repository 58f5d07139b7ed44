// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/dynamic.h"

#include "base/units.h"

#define LEAST_SWEPT_BYTES (1 << 20)
#define BYTES_PER_ARRIVAL 4096

struct sweep {
	struct runner *runner;
	const struct definition *variable;
};

static struct table *rows_of(struct runner *runner, const struct definition *variable)
{
	return &runner->storage.stores[variable->index].rows;
}

static const uint64_t *thread_of(const struct table_key *key)
{
	return key->words + key->length - THREAD_WORDS;
}

/* Exited threads may hold the space. To ask costs a system call for each, so it is done seldom. */
static void drop(struct runner *runner)
{
	struct storage *storage = &runner->storage;

	runner->losses.dynamic_drops++;
	runner->losses.any_unreported = true;
	if (runner->now < storage->next_shortage_time)
		return;
	storage->next_shortage_time = runner->now + NS_PER_SECOND;
	storage->threads.arrivals = storage->threads.census_arrivals;
}

static bool take_bytes(struct runner *runner, uint64_t bytes)
{
	if (runner->storage.live_bytes + bytes > runner->program->options.dynvarsize) {
		drop(runner);
		return false;
	}
	runner->storage.live_bytes += bytes;
	return true;
}

uint64_t *dynamic_prepare(struct runner *runner, const struct definition *variable,
			  const struct table_key *key, uint64_t *value, bool is_zero)
{
	struct storage *storage = &runner->storage;
	uint64_t bytes = table_row_bytes(rows_of(runner, variable), key);

	if (is_zero == (!value || !*value))
		return value;
	if (is_zero) {
		storage->live_bytes -= bytes;
		storage->freed_bytes += bytes;
		return value;
	}
	if (!take_bytes(runner, bytes))
		return NULL;
	if (variable->kind == DEFINED_THREAD_LOCAL)
		threads_add(&storage->threads, thread_of(key));
	if (value)
		storage->freed_bytes -= bytes;
	return value ?: table_add(rows_of(runner, variable), key);
}

static bool is_needed(struct table_row *row, void *context)
{
	const struct sweep *sweep = context;
	struct runner *runner = sweep->runner;
	const struct table_key key = table_row_key(row);

	if (!*table_row_value(row))
		return false;
	if (sweep->variable->kind == DEFINED_THREAD_LOCAL &&
	    !threads_keep(&runner->storage.threads, thread_of(&key), runner->now))
		return false;
	runner->storage.live_bytes += table_row_bytes(rows_of(runner, sweep->variable), &key);
	return true;
}

static __attribute__((noinline)) void sweep(struct runner *runner)
{
	const struct program *program = runner->program;

	runner->storage.live_bytes = runner->storage.freed_bytes = 0;
	for (size_t i = 0; i < program->variable_count; i++)
		if (definition_is_dynamic(program->variables[i]))
			table_retain(&runner->storage.stores[i].rows, is_needed,
				     &(struct sweep){ runner, program->variables[i] });
	threads_prune(&runner->storage.threads);
	/* A census sweeps everything, so the more there is, the rarer it must be. */
	runner->storage.threads.census_arrivals += runner->storage.live_bytes / BYTES_PER_ARRIVAL;
}

void dynamic_tidy(struct runner *runner)
{
	struct storage *storage = &runner->storage;
	struct threads *threads = &storage->threads;

	if (threads->gone_time && runner->now > threads->gone_time) {
		sweep(runner);
		threads->gone_time = 0;
	} else if (threads->arrivals >= threads->census_arrivals) {
		sweep(runner);
		threads_census(threads);
	} else if (storage->freed_bytes > LEAST_SWEPT_BYTES + storage->live_bytes / 2) {
		sweep(runner);
	}
}
