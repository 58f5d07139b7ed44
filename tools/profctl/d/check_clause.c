// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The checking pass: clauses, and which rule applies to each node. */
#include "d/checker.h"

#include <string.h>

static void check_if(struct checker *checker, struct node *node);

static void check_string(struct checker *checker, struct node *node)
{
	uint64_t size = checker->compiler->program->options.strsize;

	node->type.kind = TYPE_STRING;
	if (strnlen(node->text, size) == size)
		node->text = arena_text(checker->compiler->arena, node->text, size - 1);
}

static void check_by_kind(struct checker *checker, struct node *node)
{
	switch (node->kind) {
	case NODE_STRING:
		check_string(checker, node);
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
		check_assignment(checker, node);
		break;
	case NODE_INDEX:
		check_index(checker, node);
		break;
	case NODE_IF:
		check_if(checker, node);
		break;
	case NODE_AGGREGATION:
		compile_fail(checker->compiler, node->at,
			     "the aggregation %s has no value to use here", node->text);
	default:
		break;
	}
}

void check_node(struct checker *checker, struct node *node)
{
	compile_limit_nesting(checker->compiler, node->at, checker->depth++);
	check_by_kind(checker, node);
	checker->depth--;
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

void check_statement(struct checker *checker, struct node *node)
{
	checker->statement = node;
	if (node->kind == NODE_ASSIGN && node->operands[0]->kind == NODE_AGGREGATION)
		check_aggregate(checker, node);
	else
		check_node(checker, node);
	if (type_is_code(node->type))
		checker->clause->records = true;
}

/* Returns whether they record, and leaves the clause's own flag as it was. */
static bool check_statements(struct checker *checker, struct node **statements, size_t count)
{
	struct clause *clause = checker->clause;
	bool outer = clause->records, records;

	clause->records = false;
	for (size_t i = 0; i < count; i++)
		check_statement(checker, statements[i]);
	records = clause->records;
	clause->records = outer;
	return records;
}

static void check_if(struct checker *checker, struct node *node)
{
	check_integer(checker, node->operands[0], "if");
	for (size_t i = 1; i < node->operand_count; i++) {
		struct node *block = node->operands[i];

		block->records = check_statements(checker, block->operands, block->operand_count);
	}
}

void check_body(struct checker *checker)
{
	struct clause *clause = checker->clause;

	if (!checker->body_is_pending)
		return;
	checker->body_is_pending = false;
	checker->body_records =
		check_statements(checker, clause->statements, clause->statement_count);
}

static void check_clause(struct checker *checker, struct clause *clause)
{
	checker->clause = clause;
	checker->body_is_pending = true;
	if (clause->predicate)
		check_predicate(checker, clause->predicate);
	check_body(checker);
	clause->records = checker->body_records || !clause->statement_count;
}

static void recheck_node(struct node *node, void *checker)
{
	if (node->kind == NODE_AGGREGATION)
		recheck_aggregation(checker, node);
	else if (node->kind == NODE_CALL && node->function->recheck)
		node->function->recheck(checker, node);
}

/* One that only sizeof or an unused inline names is in no clause's tree. */
static void reject_unassigned(struct compiler *compiler)
{
	const struct program *program = compiler->program;

	for (size_t i = 0; i < program->aggregation_count; i++)
		if (!program->aggregations[i]->function)
			compile_fail(compiler, (struct location){ program->sources, 0 },
				     "nothing is ever assigned to %s",
				     program->aggregations[i]->name);
}

void check_program(struct compiler *compiler)
{
	const struct program *program = compiler->program;
	struct clause outside = { 0 }; /* for the expressions of declarations */
	struct checker checker = { .compiler = compiler, .clause = &outside };

	check_declarations(&checker);
	for (size_t i = 0; i < program->clause_count; i++)
		check_clause(&checker, program->clauses[i]);
	checker.clause = &outside;
	check_inlines(&checker);
	for (size_t i = 0; i < program->clause_count; i++)
		clause_visit(program->clauses[i], recheck_node, &checker);
	reject_unassigned(compiler);
}
