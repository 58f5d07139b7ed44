// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/fire.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "d/run/aggregate.h"
#include "d/run/evaluate.h"
#include "d/run/print.h"

#define PROBE_COLUMN_WIDTH 32

void note_write_error(struct runner *runner)
{
	if (!runner->write_errno && ferror(runner->out))
		runner->write_errno = errno ?: EIO;
}

static void print_header(struct runner *runner)
{
	if (runner->program->options.flowindent)
		flow_print_header(runner->out);
	else
		fprintf(runner->out, "%3s %6s %*s\n", "CPU", "ID", PROBE_COLUMN_WIDTH,
			"FUNCTION:NAME");
}

static void print_columns(struct runner *runner, const struct probe *probe)
{
	int room = PROBE_COLUMN_WIDTH - 1 - (int)strlen(probe->name);

	if (!runner->header_printed)
		print_header(runner);
	runner->header_printed = true;
	if (runner->program->options.flowindent) {
		flow_print(&runner->flow, runner->out, probe, runner->event);
		return;
	}
	fprintf(runner->out, "%3u %6u %*s:%s ", runner->event->cpu, probe->id, room > 0 ? room : 0,
		probe->function, probe->name);
}

static __attribute__((noinline)) void print_record(struct runner *runner, const struct probe *probe)
{
	bool quiet = agenda_options(runner)->quiet;

	if (!quiet)
		print_columns(runner, probe);
	agenda_run(runner);
	if (!quiet)
		fputc('\n', runner->out);
	note_write_error(runner);
}

/* Action 0 is the predicate. There is no DIF here: the offset is into the program's text. */
static __attribute__((cold)) void report_fault(struct runner *runner, const struct probe *probe,
					       const struct enabling *enabling, size_t action)
{
	char place[sizeof("action #18446744073709551615")] = "predicate";

	runner->mishaps++;
	if (action)
		snprintf(place, sizeof(place), "action #%zu", action);
	notice(&runner->notifier,
	       "error on enabled probe ID %u (ID %u: %s:%s:%s:%s): %s in %s at DIF offset %zu",
	       enabling->id, probe->id, probe->provider, probe->module, probe->function,
	       probe->name, runner->fault.what, place, runner->fault.node->at.offset);
	agenda_discard(runner);
}

static __attribute__((noinline)) void trace(struct runner *runner, struct node *const *statement)
{
	size_t start = tuple_push(runner, statement, 1);
	const uint64_t *words = runner->words + start;

	print_item(runner, runner->record.stream, tuple_next(&words, (*statement)->type));
	tuple_pop(runner, start);
}

static void run_statement(struct runner *runner, struct node *const *statement);

static __attribute__((noinline)) void run_if(struct runner *runner, const struct node *node)
{
	const struct node *block =
		node->operands[evaluate(runner, node->operands[0]).integer ? 1 : 2];

	runner->records |= block->records;
	for (size_t i = 0; i < block->operand_count && !runner->fault.what; i++)
		run_statement(runner, &block->operands[i]);
}

static inline void run_statement(struct runner *runner, struct node *const *statement)
{
	if ((*statement)->kind == NODE_AGGREGATE)
		aggregate_update(runner, *statement);
	else if ((*statement)->kind == NODE_IF)
		run_if(runner, *statement);
	else if (type_is_code((*statement)->type))
		trace(runner, statement);
	else
		evaluate(runner, *statement);
}

/* The numbers are DTrace's, in which 0 is an unknown fault. */
static uint64_t fault_type(const char *what)
{
	static const char *const types[] = {
		[1] = "index out of bounds",
		[3] = "illegal operation",
		[4] = "divide-by-zero",
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i] && strcmp(types[i], what) == 0)
			return i;
	return strncmp(what, FAULT_ADDRESS, strlen(FAULT_ADDRESS)) == 0;
}

static void run_clause(struct runner *runner, const struct probe *probe,
		       const struct enabling *enabling);

/* Action 0 is the predicate, which ERROR knows as -1. */
static __attribute__((cold)) void fire_error(struct runner *runner, size_t action)
{
	const struct probe *error = runner->program->error;
	struct fault fault = runner->fault;

	runner->fault.what = NULL;
	if (runner->probe == error)
		return;
	runner->error_args[1] = runner->enabling->id;
	runner->error_args[2] = action ?: UINT64_MAX;
	runner->error_args[3] = fault.node->at.offset;
	runner->error_args[4] = fault_type(fault.what);
	runner->error_args[5] = fault.address;
	for (size_t i = 0; i < error->enabling_count; i++)
		run_clause(runner, error, &error->enablings[i]);
}

static void run_clause(struct runner *runner, const struct probe *probe,
		       const struct enabling *enabling)
{
	const struct clause *clause = enabling->clause;
	size_t done = 0;
	bool passes;

	runner->probe = probe;
	runner->enabling = enabling;
	runner->records = clause->records;
	passes = !clause->predicate || evaluate(runner, clause->predicate).integer;
	while (passes && !runner->fault.what && done < clause->statement_count)
		run_statement(runner, &clause->statements[done++]);
	if (runner->fault.what) {
		report_fault(runner, probe, enabling, done);
		fire_error(runner, done);
	} else if (passes && runner->records) {
		print_record(runner, probe);
	}
}

/* exit() lets its own clause finish. After that, only END's clauses run. */
void fire(struct runner *runner, const struct probe *probe, const struct event *event)
{
	runner->event = event;
	runner->user_stack_counted = false;
	runner->flow.has_moved = false;
	builtins_start_firing(&runner->builtins);
	storage_reset_clause_locals(runner);
	for (size_t i = 0; i < probe->enabling_count; i++)
		if (!runner->exited || probe->kind == PROBE_END)
			run_clause(runner, probe, &probe->enablings[i]);
}
