// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Assignments. The first one to an undeclared variable gives it its type and its keys. */
#include "d/checker.h"

#include <string.h>

#include "d/library.h"

static const struct type counter_type = SIGNED_TYPE(8);

static struct definition *definition_of(const struct checker *checker, const struct node *target)
{
	return names_find(&checker->compiler->definitions, target->text);
}

static bool is_writable(const struct checker *checker, const struct node *target)
{
	const struct definition *definition;
	int value;

	if (target->kind != NODE_VARIABLE)
		return false;
	definition = definition_of(checker, target);
	if (definition)
		return definition_is_variable(definition);
	return !builtin_is_reserved(target->text) && !library_constant(target->text, &value);
}

static void check_target(struct checker *checker, const struct node *node, struct node *target)
{
	if (target->kind == NODE_AGGREGATION)
		compile_fail(checker->compiler, node->at,
			     "an assignment to %s must be a statement of its own", target->text);
	if (target->kind == NODE_INDEX && target->operands[0]->kind == NODE_VARIABLE)
		absorb_keys(target);
	if (!is_writable(checker, target))
		compile_fail(checker->compiler, node->at, "the %s of '%s' cannot be assigned to%s",
			     strchr(node->text, '=') ? "left side" : "operand", node->text,
			     strcmp(node->text, "=") ? "" : "; '==' compares");
	if (strpbrk(target->text, "`>"))
		refuse_foreign_name(checker, target);
	check_keys(checker, target);
}

static void define(struct checker *checker, const struct node *target, struct type type)
{
	struct compiler *compiler = checker->compiler;
	struct definition *variable = arena_alloc(compiler->arena, sizeof(*variable));

	*variable = (struct definition){ .kind = scope_of(target->text),
					 .name = target->text,
					 .at = target->at,
					 .is_implicit = true,
					 .type = type };
	for (size_t i = 0; i < target->operand_count; i++)
		arena_append(compiler->arena, variable->keys, variable->key_count)->type =
			target->operands[i]->type;
	names_add(&compiler->definitions, variable->name, variable);
	add_variable(checker, variable);
}

static bool mentions(const struct node *node, const char *name)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (mentions(node->operands[i], name))
			return true;
	return node->kind == NODE_VARIABLE && strcmp(node->text, name) == 0;
}

/* x++ and x += 1 start a counter. So does self->x = self->x + 1, though not for a global. */
static bool starts_counter(const struct node *node)
{
	const char *name = node->operands[0]->text;

	return node->kind == NODE_UPDATE ||
	       (scope_of(name) != DEFINED_GLOBAL && mentions(node->operands[1], name));
}

static void check_store(struct checker *checker, const struct node *node)
{
	struct node *target = node->operands[0], *value = node->operands[1];

	if (!is_assignable(value, target->type))
		compile_fail(checker->compiler, node->at, "%s is %s, and cannot be assigned %s",
			     target->text, type_name(target->type), type_name(value->type));
}

static void check_update(struct checker *checker, struct node *node)
{
	for (size_t i = 0; i < node->operand_count; i++) {
		struct type type = node->operands[i]->type;

		if (type.kind != TYPE_INTEGER)
			compile_fail(checker->compiler, node->at, "'%s' needs an integer, not %s",
				     node->text, type_name(type));
		refuse_pointer(checker, node, type);
	}
	node->operand_type = operand_type_of(node);
}

static void check_right_side(struct checker *checker, const struct node *node)
{
	struct node *target = node->operands[0], *value = node->operands[1];

	if (!definition_of(checker, target) && starts_counter(node))
		define(checker, target, counter_type);
	check_value(checker, value, node->text);
	if (type_is_code(value->type))
		compile_fail(checker->compiler, value->at, "a variable cannot hold %s",
			     type_name(value->type));
	if (!definition_of(checker, target))
		define(checker, target, value->type);
}

void check_assignment(struct checker *checker, struct node *node)
{
	struct node *target = node->operands[0];

	node->kind = strcmp(node->text, "=") == 0 ? NODE_STORE : NODE_UPDATE;
	check_target(checker, node, target);
	check_right_side(checker, node);
	bind_variable(checker, target, definition_of(checker, target));
	node->type = target->type;
	node->has_effects = true;
	if (node->kind == NODE_STORE)
		check_store(checker, node);
	else
		check_update(checker, node);
}
