// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/losses.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"

/* Timers are often a little late, above all in virtual machines. */
#define PERIODS_PER_TOLERATED_MISS 100

static const struct {
	const char *tag, *noun, *cause;
} wordings[LOSS_KINDS] = {
	[LOSS_DROP] = { "[DTRACEDROP_PRINCIPAL] ", "drop", "" },
	[LOSS_AGGREGATION] = { "[DTRACEDROP_AGGREGATION] ", "aggregation drop", "" },
	[LOSS_THROTTLED] = { "", "throttled period", ": sampling took over a quarter of its time" },
	[LOSS_STACK] = { "", "stack drop", "" },
	[LOSS_TICK_STACK] = { "", "tick stack drop", "" },
};

void losses_deinit(struct losses *losses)
{
	free(losses->unreported);
}

static void make_room(struct losses *losses, size_t cpu)
{
	size_t before = losses->cpu_count, size = sizeof(*losses->unreported);

	losses->unreported = xgrow(losses->unreported, &losses->cpu_count, cpu + 1, size);
	memset(losses->unreported + before, 0, (losses->cpu_count - before) * size);
}

void losses_add(struct losses *losses, enum loss_kind kind, uint32_t cpu, uint64_t count)
{
	if (!count)
		return;
	make_room(losses, cpu);
	losses->unreported[cpu][kind] += count;
	losses->any_unreported = true;
}

void losses_add_event(struct losses *losses, const struct event *event)
{
	losses_add(losses, LOSS_DROP, event->cpu, event->loss.dropped);
	losses_add(losses, LOSS_THROTTLED, event->cpu, event->loss.throttled);
	losses->missed += event->loss.missed;
	losses->periods += event->loss.periods;
}

void losses_add_stacks(struct losses *losses, const struct event *event, bool is_tick)
{
	enum loss_kind kind =
		event->sample.stack_loss == STACKS_THROTTLED ? LOSS_THROTTLED : LOSS_STACK;

	losses_add(losses, is_tick ? LOSS_TICK_STACK : kind, event->cpu, 1);
}

void losses_add_of_hits(struct losses *losses, const struct event *event)
{
	losses_add(losses, LOSS_DROP, event->cpu, event->loss.dropped);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void report_all(struct losses *losses, const struct notifier *notifier)
{
	for (size_t cpu = 0; cpu < losses->cpu_count; cpu++) {
		for (int kind = 0; kind < LOSS_KINDS; kind++) {
			uint64_t count = losses->unreported[cpu][kind];

			if (count)
				notice(notifier, "%s%" PRIu64 " %s%s on CPU %zu%s",
				       losses->shows_tags ? wordings[kind].tag : "", count,
				       wordings[kind].noun, plural(count), cpu,
				       wordings[kind].cause);
			losses->unreported[cpu][kind] = 0;
		}
	}
	if (losses->dynamic_drops)
		notice(notifier, "%s%" PRIu64 " dynamic variable drop%s",
		       losses->shows_tags ? "[DTRACEDROP_DYNAMIC] " : "", losses->dynamic_drops,
		       plural(losses->dynamic_drops));
	losses->dynamic_drops = 0;
	losses->any_unreported = false;
}

void losses_report(struct losses *losses, const struct notifier *notifier, uint64_t now)
{
	if (!losses->any_unreported || now < losses->next_report_time)
		return;
	report_all(losses, notifier);
	losses->next_report_time = now + NS_PER_SECOND;
}

void losses_report_last(struct losses *losses, const struct notifier *notifier)
{
	char *flaws = stack_tally_message(&losses->user_stacks);

	report_all(losses, notifier);
	if (flaws)
		notice(notifier, "%s", flaws);
	free(flaws);
	if (losses->periods && losses->missed > losses->periods / PERIODS_PER_TOLERATED_MISS)
		notice(notifier,
		       "timers were late for %" PRIu64 "%% of the periods (%" PRIu64 " of %" PRIu64
		       "), as in a virtual machine or with interrupts off; what ran then is undercounted",
		       losses->missed * 100 / losses->periods, losses->missed, losses->periods);
}
