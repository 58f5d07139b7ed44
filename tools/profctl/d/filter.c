// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/filter.h"

#include <string.h>

#include "d/builtin.h"

#define USER_CONTEXT (1U << DTP_CONTEXT_USER)
#define IDLE_CONTEXT (1U << DTP_CONTEXT_IDLE)
#define KERNEL_CONTEXTS \
	(1U << DTP_CONTEXT_KERNEL | 1U << DTP_CONTEXT_INTERRUPT | 1U << DTP_CONTEXT_IDLE)
#define ALL_CONTEXTS (USER_CONTEXT | KERNEL_CONTEXTS)

/* Pids or CPUs. A set that outgrows its array becomes all of them. */
struct id_set {
	bool all;
	uint32_t count;
	uint32_t ids[DTP_MAX_PIDS];
};

/* A bound on some samples: each has one of the contexts, one of the pids and one of the CPUs. */
struct bound {
	uint32_t contexts;
	struct id_set pids, cpus;
};

static const struct bound any_sample = { ALL_CONTEXTS, { .all = true }, { .all = true } };

static bool set_has(const struct id_set *set, uint32_t id)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (set->ids[i] == id)
			return true;
	return set->all;
}

static void set_unite(struct id_set *set, const struct id_set *other)
{
	set->all |= other->all;
	for (uint32_t i = 0; i < other->count; i++) {
		if (set_has(set, other->ids[i]))
			continue;
		if (set->count == DTP_MAX_PIDS)
			set->all = true;
		else
			set->ids[set->count++] = other->ids[i];
	}
}

static void set_intersect(struct id_set *set, const struct id_set *other)
{
	uint32_t kept = 0;

	if (set->all) {
		*set = *other;
		return;
	}
	for (uint32_t i = 0; i < set->count; i++)
		if (set_has(other, set->ids[i]))
			set->ids[kept++] = set->ids[i];
	set->count = kept;
}

static bool set_is_below(const struct id_set *set, uint32_t limit)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (set->ids[i] >= limit)
			return false;
	return true;
}

static void unite(struct bound *bound, const struct bound *other)
{
	bound->contexts |= other->contexts;
	set_unite(&bound->pids, &other->pids);
	set_unite(&bound->cpus, &other->cpus);
}

static void intersect(struct bound *bound, const struct bound *other)
{
	bound->contexts &= other->contexts;
	set_intersect(&bound->pids, &other->pids);
	set_intersect(&bound->cpus, &other->cpus);
}

/* Narrows the bound to samples whose variable is, or is not, equal to the value. */
static void narrow(struct bound *bound, enum variable_id id, bool equal, uint64_t value)
{
	struct id_set only = { .count = 1, .ids = { (uint32_t)value } };
	bool is_argument = id == VARIABLE_ARG0 || id == VARIABLE_ARG1;

	/* Exactly one of arg0 and arg1 is non-zero. */
	if (is_argument && (equal || value == 0)) {
		bool non_zero = !equal || value != 0;

		bound->contexts =
			non_zero == (id == VARIABLE_ARG0) ? KERNEL_CONTEXTS : USER_CONTEXT;
	}
	if (id == VARIABLE_IDLE && value <= 1)
		bound->contexts = equal == value ? IDLE_CONTEXT : ALL_CONTEXTS & ~IDLE_CONTEXT;
	/* Pid 0 is no process: it stands for the idle tasks and for those of other namespaces. */
	if (id == VARIABLE_PID && equal && value != 0 && value <= INT32_MAX)
		bound->pids = only;
	if (id == VARIABLE_CPU && equal && value <= INT32_MAX)
		bound->cpus = only;
}

/* A cast that drops no bits keeps zero, and the small values that narrow() takes, as they are. */
static const struct node *without_casts(const struct node *node)
{
	while (node->kind == NODE_CAST && node->type.size >= node->operands[0]->type.size)
		node = node->operands[0];
	return node;
}

static void narrow_by_comparison(struct bound *bound, const struct node *node, bool truth)
{
	bool reversed = node->operands[0]->kind == NODE_INTEGER;
	const struct node *variable = without_casts(node->operands[reversed]),
			  *constant = node->operands[!reversed];

	if (variable->kind == NODE_VARIABLE && constant->kind == NODE_INTEGER)
		narrow(bound, variable->variable->id, (node->op == OP_EQUAL) == truth,
		       constant->integer);
}

static void find_bound(struct bound *bound, const struct node *node, bool truth);

static void find_logical_bound(struct bound *bound, const struct node *node, bool truth)
{
	bool needs_both = (node->kind == NODE_AND) == truth;
	struct bound right;

	find_bound(bound, node->operands[0], truth);
	find_bound(&right, node->operands[1], truth);
	if (!needs_both)
		unite(bound, &right);
	/* The left side's effects happen whatever the right side would say. */
	else if (!node->operands[0]->has_effects)
		intersect(bound, &right);
}

/* Bounds the samples for which the node either has that truth value or has an effect. */
static void find_bound(struct bound *bound, const struct node *node, bool truth)
{
	*bound = any_sample;
	node = without_casts(node);
	if (node->kind == NODE_NOT)
		find_bound(bound, node->operands[0], !truth);
	else if (node->kind == NODE_AND || node->kind == NODE_OR)
		find_logical_bound(bound, node, truth);
	else if (node->kind == NODE_VARIABLE)
		narrow(bound, node->variable->id, !truth, 0);
	else if (node->kind == NODE_BINARY && (node->op == OP_EQUAL || node->op == OP_NOT_EQUAL))
		narrow_by_comparison(bound, node, truth);
}

/* The module has no way to say "none", so an empty set too comes out as no filter. */
static size_t export_set(const struct id_set *set, const uint32_t **ids, struct arena *arena)
{
	size_t bytes = set->count * sizeof(*set->ids);

	if (set->all || !set->count)
		return 0;
	*ids = memcpy(arena_alloc(arena, bytes), set->ids, bytes);
	return set->count;
}

struct probe_filter filter_derive(const struct probe *probe, uint32_t cpu_count,
				  struct arena *arena)
{
	struct probe_filter filter = { 0 };
	struct bound needed = { 0 }, bound;

	for (size_t i = 0; i < probe->enabling_count; i++) {
		const struct node *predicate = probe->enablings[i].clause->predicate;

		if (!predicate)
			return filter;
		find_bound(&bound, predicate, true);
		unite(&needed, &bound);
	}
	filter.contexts = needed.contexts == ALL_CONTEXTS ? 0 : needed.contexts;
	filter.pid_count = export_set(&needed.pids, &filter.pids, arena);
	if (set_is_below(&needed.cpus, cpu_count))
		filter.cpu_count = export_set(&needed.cpus, &filter.cpus, arena);
	return filter;
}
