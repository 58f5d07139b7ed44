// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The checking pass: clauses, and which rule applies to each node. */
#include "lang/checker.h"

#include "lang/unsupported.h"

static void check_variable(struct checker *checker, struct node *node)
{
	if (check_builtin_variable(checker, node))
		return;
	unsupported_builtin(checker->compiler, node->at, node->text);
	if (builtin_function(node->text))
		compile_fail(checker->compiler, node->at, "%s is a function: write %s()",
			     node->text, node->text);
	compile_fail(checker->compiler, node->at, "unknown variable '%s'", node->text);
}

static never_returns void reject_assignment(struct checker *checker, const struct node *node)
{
	const struct node *target = node->operands[0];

	if (target->kind == NODE_AGGREGATION)
		compile_fail(checker->compiler, node->at,
			     "an assignment to %s must be a statement of its own", target->text);
	if (target->kind == NODE_VARIABLE && !builtin_variable(target->text))
		compile_unsupported(checker->compiler, target->at, "global variables");
	compile_fail(checker->compiler, node->at, "the left side of '%s' cannot be assigned to",
		     node->text);
}

static void check_by_kind(struct checker *checker, struct node *node)
{
	switch (node->kind) {
	case NODE_STRING:
		node->type.kind = TYPE_STRING;
		break;
	case NODE_VARIABLE:
		check_variable(checker, node);
		break;
	case NODE_CALL:
		check_call(checker, node);
		break;
	case NODE_CAST:
		check_cast(checker, node);
		break;
	case NODE_SIZEOF:
		check_sizeof(checker, node);
		break;
	case NODE_NOT:
		check_not(checker, node);
		break;
	case NODE_BINARY:
		check_binary(checker, node);
		break;
	case NODE_AND:
	case NODE_OR:
		check_logical(checker, node);
		break;
	case NODE_CONDITIONAL:
		check_conditional(checker, node);
		break;
	case NODE_SEQUENCE:
		check_sequence(checker, node);
		break;
	case NODE_ASSIGN:
		reject_assignment(checker, node);
	case NODE_AGGREGATION:
		compile_fail(checker->compiler, node->at,
			     "the aggregation %s has no value to use here", node->text);
	case NODE_INTEGER:
	case NODE_COMPARE_STRINGS:
	case NODE_AGGREGATE:
		break;
	}
}

void check_node(struct checker *checker, struct node *node)
{
	check_by_kind(checker, node);
	for (size_t i = 0; i < node->operand_count; i++)
		node->has_effects |= node->operands[i]->has_effects;
}

void check_value(struct checker *checker, struct node *node, const char *user)
{
	check_node(checker, node);
	if (node->type.kind == TYPE_VOID)
		compile_fail(checker->compiler, node->at, "'%s' needs a value, not an action",
			     user);
}

void check_integer(struct checker *checker, struct node *node, const char *user)
{
	check_node(checker, node);
	if (node->type.kind != TYPE_INTEGER)
		compile_fail(checker->compiler, node->at, "'%s' needs an integer, not %s", user,
			     type_name(node->type));
}

static void check_predicate(struct checker *checker, struct node *node)
{
	check_node(checker, node);
	if (node->type.kind != TYPE_INTEGER)
		compile_fail(checker->compiler, node->at, "a predicate must be an integer, not %s",
			     type_name(node->type));
	if (checker->clause->records)
		compile_fail(checker->compiler, node->at, "a predicate cannot hold an action");
}

static void check_statement(struct checker *checker, struct node *node)
{
	if (node->kind == NODE_ASSIGN && node->operands[0]->kind == NODE_AGGREGATION)
		check_aggregate(checker, node);
	else
		check_node(checker, node);
	if (type_is_code(node->type))
		checker->clause->records = true;
}

static void check_clause(struct checker *checker, struct clause *clause)
{
	checker->clause = clause;
	if (clause->predicate)
		check_predicate(checker, clause->predicate);
	clause->records = !clause->statement_count;
	for (size_t i = 0; i < clause->statement_count; i++)
		check_statement(checker, clause->statements[i]);
}

static void recheck_node(struct node *node, void *checker)
{
	if (node->kind == NODE_AGGREGATION)
		recheck_aggregation(checker, node);
	else if (node->kind == NODE_CALL && node->function->recheck)
		node->function->recheck(checker, node);
}

void check_program(struct compiler *compiler)
{
	const struct program *program = compiler->program;
	struct checker checker = { .compiler = compiler };

	for (size_t i = 0; i < program->clause_count; i++)
		check_clause(&checker, program->clauses[i]);
	for (size_t i = 0; i < program->clause_count; i++)
		clause_visit(program->clauses[i], recheck_node, &checker);
}
