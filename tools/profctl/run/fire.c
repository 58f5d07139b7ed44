// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/fire.h"

#include <errno.h>
#include <string.h>

#include "run/evaluate.h"
#include "run/print.h"

#define PROBE_COLUMN_WIDTH 32

void note_write_error(struct runner *runner)
{
	if (!runner->write_errno && ferror(runner->out))
		runner->write_errno = errno ?: EIO;
}

static void print_columns(struct runner *runner, const struct probe *probe)
{
	int room = PROBE_COLUMN_WIDTH - 1 - (int)strlen(probe->name);

	if (!runner->header_printed)
		fprintf(runner->out, "%3s %6s %*s\n", "CPU", "ID", PROBE_COLUMN_WIDTH,
			"FUNCTION:NAME");
	runner->header_printed = true;
	fprintf(runner->out, "%3u %6u %*s:%s ", runner->event->cpu, probe->id, room > 0 ? room : 0,
		probe->function, probe->name);
}

static void print_record(struct runner *runner, const struct probe *probe)
{
	bool quiet = runner->program->options.quiet;

	if (!quiet)
		print_columns(runner, probe);
	shell_write_record(&runner->builtins.shell, &runner->record, runner->out,
			   &runner->notifier);
	buffer_clear(&runner->record);
	if (!quiet)
		fputc('\n', runner->out);
	note_write_error(runner);
}

/* Action 0 is the predicate. There is no DIF here: the offset is into the program's text. */
static void report_fault(struct runner *runner, const struct probe *probe,
			 const struct enabling *enabling, size_t action)
{
	char place[sizeof("action #18446744073709551615")] = "predicate";

	if (action)
		snprintf(place, sizeof(place), "action #%zu", action);
	notice(&runner->notifier,
	       "error on enabled probe ID %u (ID %u: %s:%s:%s:%s): %s in %s at DIF offset %zu",
	       enabling->id, probe->id, probe->provider, probe->module, probe->function,
	       probe->name, runner->fault.what, place, runner->fault.node->at.offset);
	runner->fault.what = NULL;
	shell_discard(&runner->builtins.shell);
	buffer_clear(&runner->record);
}

static void trace(struct runner *runner, struct node *const *statement)
{
	size_t start = tuple_push(runner, statement, 1);
	const uint64_t *words = runner->words + start;

	print_item(runner, runner->record.stream, tuple_next(&words, (*statement)->type));
	tuple_pop(runner, start);
}

static void run_statement(struct runner *runner, struct node *const *statement)
{
	if (type_is_code((*statement)->type))
		trace(runner, statement);
	else
		evaluate(runner, *statement);
}

static void run_clause(struct runner *runner, const struct probe *probe,
		       const struct enabling *enabling)
{
	const struct clause *clause = enabling->clause;
	size_t done = 0;
	bool passes;

	runner->probe = probe;
	runner->enabling = enabling;
	passes = !clause->predicate || evaluate(runner, clause->predicate).integer;
	while (passes && !runner->fault.what && done < clause->statement_count)
		run_statement(runner, &clause->statements[done++]);
	if (runner->fault.what)
		report_fault(runner, probe, enabling, done);
	else if (passes && clause->records)
		print_record(runner, probe);
}

/* exit() lets its own clause finish. After that, only END's clauses run. */
void fire(struct runner *runner, const struct probe *probe, const struct event *event)
{
	runner->event = event;
	runner->user_stack_counted = false;
	builtins_start_firing(&runner->builtins);
	for (size_t i = 0; i < probe->enabling_count; i++)
		if (!runner->exited || probe->kind == PROBE_END)
			run_clause(runner, probe, &probe->enablings[i]);
}
