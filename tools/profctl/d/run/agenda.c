// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/agenda.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "d/builtin.h"
#include "d/builtin_aggregation.h"
#include "d/run/aggregate.h"
#include "d/run/print.h"

#define MAX_COMMAND_TOTAL (16 << 20)

void agenda_deinit(struct agenda *agenda)
{
	free(agenda->items);
	free(agenda->options);
}

const struct options *agenda_options(const struct runner *runner)
{
	return runner->agenda.options ?: &runner->program->options;
}

static void add_item(struct runner *runner, struct agenda_item item)
{
	struct agenda *agenda = &runner->agenda;

	item.offset = buffer_length(&runner->record);
	agenda->items = xgrow(agenda->items, &agenda->capacity, agenda->count + 1, sizeof(item));
	agenda->items[agenda->count++] = item;
}

void agenda_add(struct runner *runner, const struct node *call, int64_t argument)
{
	add_item(runner, (struct agenda_item){ .call = call, .argument = argument });
}

bool agenda_add_command(struct runner *runner, char *command)
{
	runner->agenda.command_bytes += strlen(command) + 1;
	add_item(runner, (struct agenda_item){ .command = command });
	return runner->agenda.command_bytes <= MAX_COMMAND_TOTAL;
}

static struct aggregate *operand(struct runner *runner, const struct node *call, size_t index)
{
	return &runner->aggregates[call->operands[index]->aggregation->index];
}

static void run_printa(struct runner *runner, const struct node *call)
{
	struct aggregate *aggregates[MAX_JOINED];
	size_t count = 0;

	for (size_t i = call->format ? 1 : 0; i < call->operand_count; i++)
		aggregates[count++] = operand(runner, call, i);
	if (!call->format)
		fputc('\n', runner->out);
	print_aggregates(runner, aggregates, count, call->format);
}

/* Keeps the largest rows, or for a negative number the smallest, whatever the sorting options. */
static void run_trunc(struct runner *runner, struct aggregate *aggregate, int64_t wanted)
{
	uint64_t kept = wanted < 0 ? -(uint64_t)wanted : (uint64_t)wanted;
	struct join join;

	join_init(&join, runner, &aggregate, 1, (struct sorting){ .reversed = wanted > 0 });
	for (size_t i = kept; i < join.line_count; i++)
		aggregate_remove(runner, aggregate, join.lines[i].row);
	join_deinit(&join);
}

/* The compiler has tried the setting, so it cannot fail. */
static void run_setopt(struct runner *runner, const struct node *call)
{
	struct agenda *agenda = &runner->agenda;

	if (!agenda->options) {
		agenda->options = xcalloc(1, sizeof(*agenda->options));
		*agenda->options = runner->program->options;
	}
	error_destroy(options_set(agenda->options, call->operands[0]->text));
}

static void run_action(struct runner *runner, const struct agenda_item *item)
{
	int id = item->call->function->id;

	if (item->call->function->subject == SUBJECT_OUTPUT)
		run_setopt(runner, item->call);
	else if (id == FUNCTION_PRINTA)
		run_printa(runner, item->call);
	else if (id == FUNCTION_CLEAR)
		aggregate_clear(operand(runner, item->call, 0));
	else if (id == FUNCTION_TRUNC)
		run_trunc(runner, operand(runner, item->call, 0), item->argument);
	else
		operand(runner, item->call, 0)->normal = item->argument;
}

void agenda_run(struct runner *runner)
{
	size_t length = buffer_length(&runner->record), written = 0;

	for (size_t i = 0; i < runner->agenda.count; i++) {
		const struct agenda_item *item = &runner->agenda.items[i];

		fwrite(runner->record.bytes + written, 1, item->offset - written, runner->out);
		written = item->offset;
		if (item->command)
			shell_run(item->command, runner->out, &runner->notifier);
		else
			run_action(runner, item);
	}
	fwrite(runner->record.bytes + written, 1, length - written, runner->out);
	agenda_discard(runner);
}

void agenda_discard(struct runner *runner)
{
	buffer_clear(&runner->record);
	while (runner->agenda.count)
		free(runner->agenda.items[--runner->agenda.count].command);
	runner->agenda.command_bytes = 0;
}
