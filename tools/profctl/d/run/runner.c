// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/runner.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "d/run/aggregate.h"
#include "d/run/dynamic.h"
#include "d/run/fire.h"
#include "d/run/print.h"
#include "d/run/repeating.h"

#define FIRST_WORD_CAPACITY 256

struct runner *runner_create(const struct program *program, struct namers namers, FILE *out,
			     struct notifier notifier)
{
	struct runner *runner = xcalloc(1, sizeof(*runner));

	*runner = (struct runner){
		.program = program,
		.namers = namers,
		.notifier = notifier,
		.words = xcalloc(FIRST_WORD_CAPACITY, sizeof(*runner->words)),
		.word_capacity = FIRST_WORD_CAPACITY,
		.aggregates = xcalloc(program->aggregation_count, sizeof(*runner->aggregates)),
		.out = out,
	};
	repeating_init(runner);
	flow_init(&runner->flow);
	buffer_init(&runner->record);
	builtins_init(&runner->builtins, program->options.strsize);
	storage_init(&runner->storage, program);
	for (size_t i = 0; i < program->aggregation_count; i++)
		aggregate_init(&runner->aggregates[i], program->aggregations[i]);
	return runner;
}

void runner_destroy(struct runner *runner)
{
	if (!runner)
		return;
	for (size_t i = 0; i < runner->program->aggregation_count; i++)
		aggregate_deinit(&runner->aggregates[i]);
	builtins_deinit(&runner->builtins);
	agenda_deinit(&runner->agenda);
	repeats_deinit(&runner->repeats);
	flow_deinit(&runner->flow);
	buffer_deinit(&runner->record);
	storage_deinit(&runner->storage, runner->program);
	losses_deinit(&runner->losses);
	free(runner->aggregates);
	free(runner->words);
	free(runner);
}

void runner_use_facts(struct runner *runner, struct facts facts)
{
	runner->builtins.facts = facts;
}

void runner_watch_threads(struct runner *runner, struct thread_watch watch)
{
	runner->storage.threads.watch = watch;
}

static bool wants_more(const struct runner *runner)
{
	return !runner->exited && !runner->write_errno;
}

static __attribute__((noinline)) void take_news(struct runner *runner, const struct event *event)
{
	if (event->type == EVENT_LOSS && runner->program->requests[event->probe].kind == DTP_UPROBE)
		losses_add_of_hits(&runner->losses, event);
	else if (event->type == EVENT_LOSS)
		losses_add_event(&runner->losses, event);
	if (event->type == EVENT_MODULE) {
		kernel_symbols_change(runner->namers.kernel, &event->module);
		repeats_forget(&runner->repeats);
	}
}

static bool take_event(void *context, const struct event *event)
{
	struct runner *runner = context;

	runner->now = event->time;
	if (event->type == EVENT_SAMPLE) {
		const struct hit *hit = event->sample.hit;
		const struct probe *probe =
			hit ? hit->probe->owner : runner->program->requested[event->probe];

		dynamic_tidy(runner);
		runner->is_tick = runner->program->requests[event->probe].kind == DTP_TICK;
		if (event->sample.stack_loss)
			losses_add_stacks(&runner->losses, event, runner->is_tick);
		if (runner->repeats.slot)
			repeating_fire(runner, probe, event);
		else
			fire(runner, probe, event);
	} else {
		take_news(runner, event);
	}
	return wants_more(runner);
}

static void flush(struct runner *runner)
{
	fflush(runner->out);
	note_write_error(runner);
}

static void take_pause(void *context)
{
	struct runner *runner = context;

	flush(runner);
	losses_report(&runner->losses, &runner->notifier, MAX(runner->now, runner->repeats.time));
}

struct sink runner_sink(struct runner *runner)
{
	return (struct sink){ .event = take_event,
			      .pause = take_pause,
			      .context = runner,
			      .repeats = runner->repeats.probes ? &runner->repeats : NULL };
}

bool runner_begin(struct runner *runner, const struct event *event)
{
	runner->storage.threads.own_tid = event->sample.tid;
	fire(runner, runner->program->begin, event);
	flush(runner);
	return wants_more(runner);
}

static void print_remaining(struct runner *runner)
{
	fputc('\n', runner->out);
	print_unprinted(runner);
	flush(runner);
}

struct error *runner_end(struct runner *runner, const struct event *event, bool interrupted)
{
	/* This ends the line on which the terminal echoed ^C. */
	if (interrupted)
		fputc('\n', runner->out);
	if (runner->namers.user)
		user_names_settle(runner->namers.user);
	fire(runner, runner->program->end, event);
	flush(runner);
	losses_report_last(&runner->losses, &runner->notifier);
	print_remaining(runner);
	return runner->write_errno ? error_from_errno(runner->write_errno, "cannot write output") :
				     NULL;
}

int runner_status(const struct runner *runner)
{
	return runner->status;
}
