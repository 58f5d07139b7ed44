// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/user_probes.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "d/builtin.h"

/* Other people's text is escaped on its way in. */
static const char *escaped(struct arena *arena, const char *text)
{
	char *shown = text_escaped(text);
	const char *copy = arena_text(arena, shown, strlen(shown));

	free(shown);
	return copy;
}

static struct probe *new_probe(struct program *program, const struct user_probe *user)
{
	static const enum probe_kind kinds[] = {
		[POINT_STATIC] = PROBE_STATIC,
		[POINT_ENTRY] = PROBE_ENTRY,
		[POINT_RETURN] = PROBE_RETURN,
	};
	struct arena *arena = &program->arena;
	struct probe *probe = arena_alloc(arena, sizeof(*probe));

	*probe = (struct probe){
		.id = ++program->last_probe_id,
		.kind = kinds[user->kind],
		.provider = escaped(arena, user->provider),
		.module = escaped(arena, user->module),
		.function = escaped(arena, user->function),
		.name = escaped(arena, user->name),
	};
	*arena_append(arena, program->probes, program->probe_count) = probe;
	return probe;
}

static void found(struct interest *interest, struct user_probe *user)
{
	struct subscription *subscription = (struct subscription *)interest;
	struct program *program = subscription->program;
	struct probe *probe = user->owner ?: new_probe(program, user);

	user->owner = probe;
	*arena_append(&program->arena, subscription->found, subscription->found_count) = probe;
	if (subscription->clause)
		program_enable(program, probe, subscription->clause);
}

struct subscription *user_probes_subscribe(struct compiler *compiler, const struct clause *clause,
					   const struct probe_pattern *pattern, struct location at)
{
	const struct program_input *input = compiler->input;
	struct program *program = compiler->program;
	struct subscription *subscription;
	struct error *error;
	const char *cause;

	if (!input->subscribe)
		return NULL;
	subscription = arena_alloc(compiler->arena, sizeof(*subscription));
	*subscription = (struct subscription){
		.interest = { .pattern = *pattern,
			      .follows_loader = program->options.zdefs,
			      .found = found },
		.program = program,
		.clause = clause,
	};
	*arena_append(compiler->arena, compiler->subscriptions, compiler->subscription_count) =
		subscription;
	error = input->subscribe(input->catalog, &subscription->interest);
	if (!error)
		return subscription;
	if (!clause)
		compile_abort(compiler, error);
	cause = compile_text(compiler, "%s", error->message);
	error_destroy(error);
	compile_fail(compiler, at, "%s", cause);
}

int user_probes_argument(const struct node *node)
{
	while (node->kind == NODE_CAST && node->type.size == sizeof(uint64_t))
		node = node->operands[0];
	if (node->kind != NODE_VARIABLE || node->variable->id > VARIABLE_ARG9)
		return -1;
	return (int)(node->variable->id - VARIABLE_ARG0);
}

static uint32_t argument_bit(const struct node *node)
{
	int index = user_probes_argument(node);

	return index < 0 ? 0 : 1U << index;
}

static void add_needs(struct node *node, void *context)
{
	struct hit_needs *needs = context;

	needs->arguments |= argument_bit(node);
	if (node->captures & CAPTURE_STRING)
		needs->strings |= argument_bit(node->operands[0]);
	needs->user_stack |= node->captures & CAPTURE_USER_STACK;
	needs->user_names |= node->captures & (CAPTURE_USER_STACK | CAPTURE_USER_NAMES);
	needs->task_details |= node->captures & CAPTURE_TASK;
}

void user_probes_add_needs(struct hit_needs *needs, const struct clause *clause, uint64_t strsize)
{
	needs->string_bytes = strsize - 1;
	clause_visit(clause, add_needs, needs);
}
