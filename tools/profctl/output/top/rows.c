// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/top/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* The functions that have been drilled into, the callee first. */
struct chain {
	const struct top_label *steps;
	size_t length;
	const uint32_t *place_rows;
	struct top_row *rows;
	const struct profile_stack **last_seen; /* by row, so that recursion counts once */
};

void top_label_init(struct top_label *label, const struct top_label *original)
{
	*label = (struct top_label){ original->grouping, xstrdup(original->name),
				     xstrdup(original->owner) };
}

void top_label_deinit(struct top_label *label)
{
	free(label->name);
	free(label->owner);
	*label = (struct top_label){};
}

bool top_label_equal(const struct top_label *a, const struct top_label *b)
{
	return a->grouping == b->grouping && !strcmp(a->name, b->name) &&
	       !strcmp(a->owner, b->owner);
}

/* A process's total is named "COMMAND (PID)". */
static struct top_label label_of(const struct total *total, enum top_grouping grouping)
{
	char *name = text_escaped(total->name);
	char *pid = grouping == TOP_PROCESSES ? strrchr(name, '(') : NULL;

	if (!pid || pid == name)
		return (struct top_label){ grouping, name, text_escaped(total->module) };
	pid[-1] = '\0';
	return (struct top_label){ grouping, name, xasprintf("%lu", strtoul(pid + 1, NULL, 10)) };
}

static void copy_totals(struct top_rows *rows, const struct totals *totals,
			enum top_grouping grouping)
{
	*rows = (struct top_rows){ xcalloc(totals->count + 1, sizeof(*rows->items)),
				   totals->count };
	for (size_t i = 0; i < totals->count; i++) {
		const struct total *total = &totals->rows[i];

		rows->items[i] = (struct top_row){ label_of(total, grouping), total->kind,
						   total->self, total->total };
	}
}

static bool chain_starts_at(const struct chain *chain, const uint32_t *places)
{
	for (size_t i = 0; i < chain->length; i++)
		if (!top_label_equal(&chain->rows[chain->place_rows[places[i]]].label,
				     &chain->steps[i]))
			return false;
	return true;
}

static void count_stack(struct chain *chain, const struct profile_stack *stack, struct tally tally)
{
	for (size_t frame = 0; frame + chain->length < profile_depth(stack); frame++) {
		uint32_t caller = chain->place_rows[stack->places[frame + chain->length]];

		if (chain->last_seen[caller] == stack ||
		    !chain_starts_at(chain, stack->places + frame))
			continue;
		chain->last_seen[caller] = stack;
		tally_add(&chain->rows[caller].total, tally);
		if (!frame)
			tally_add(&chain->rows[caller].self, tally);
	}
}

static void count_callers(struct chain *chain, size_t row_count, const struct profile *profile)
{
	struct tally *tallies = tally_stacks(profile);

	chain->last_seen = xcalloc(row_count + 1, sizeof(const struct profile_stack *));
	for (size_t i = 0; i < row_count; i++)
		chain->rows[i].self = chain->rows[i].total = (struct tally){};
	for (size_t i = 0; i < profile->stack_count; i++)
		count_stack(chain, &profile->stacks[i], tallies[i]);
	free(chain->last_seen);
	free(tallies);
}

/* Shares all but the samples with the whole. The caller frees those. */
static struct profile part_of(const struct profile *whole, const struct top_label *process)
{
	uint32_t pid = process ? strtoul(process->owner, NULL, 10) : 0;
	struct profile part = *whole;

	part.samples = xcalloc(whole->sample_count + 1, sizeof(*part.samples));
	part.sample_count = 0;
	for (size_t i = 0; i < whole->sample_count; i++)
		if (!process || whole->threads[whole->samples[i].thread].pid == pid)
			part.samples[part.sample_count++] = whole->samples[i];
	return part;
}

static void drop_unwanted(struct top_rows *rows, const struct top_label *module)
{
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		struct top_row *row = &rows->items[i];

		if (row->total.samples && (!module || !strcmp(row->label.owner, module->name)))
			rows->items[kept++] = *row;
		else
			top_label_deinit(&row->label);
	}
	rows->count = kept;
}

static const struct top_label *first_step(const struct top_trail *trail, enum top_grouping grouping)
{
	return trail->count && trail->steps->grouping == grouping ? trail->steps : NULL;
}

void top_rows_init(struct top_rows *rows, const struct profile *profile, enum top_grouping grouping,
		   const struct top_trail *trail)
{
	static void (*const count[])(struct totals *, const struct profile *) = {
		[TOP_FUNCTIONS] = totals_init_functions,
		[TOP_MODULES] = totals_init_modules,
		[TOP_PROCESSES] = totals_init_processes,
	};
	struct profile part = part_of(profile, first_step(trail, TOP_PROCESSES));
	size_t skipped = trail->count && !first_step(trail, TOP_FUNCTIONS);
	size_t length = trail->count - skipped;
	struct totals totals;

	count[grouping](&totals, &part);
	copy_totals(rows, &totals, grouping);
	if (length)
		count_callers(&(struct chain){ trail->steps + skipped, length, totals.place_rows,
					       rows->items, NULL },
			      rows->count, &part);
	drop_unwanted(rows, length ? NULL : first_step(trail, TOP_MODULES));
	totals_deinit(&totals);
	free(part.samples);
}

void top_rows_deinit(struct top_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		top_label_deinit(&rows->items[i].label);
	free(rows->items);
}
