// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The typing rules of operators, which are C's, and the folding of constants. */
#include "d/checker.h"

static bool is_constant(const struct node *node)
{
	return node->kind == NODE_INTEGER;
}

/* Unlike what is computed or stored, a built-in's value always fits its own type. */
static bool surely_fits(const struct node *node, struct type type)
{
	return type.size == sizeof(uint64_t) ||
	       (node->kind == NODE_VARIABLE && type_equals(node->type, type));
}

void narrow_key(struct checker *checker, struct node **key, struct type type)
{
	struct node *node = *key;

	if (is_constant(node)) {
		node_become_integer(node, type, type_wrap(type, node->integer));
	} else if (!surely_fits(node, type)) {
		*key = node_create(checker->compiler, NODE_CAST, node->at);
		(*key)->type = type;
		(*key)->has_effects = node->has_effects;
		node_add_operand(checker->compiler, *key, node);
	}
}

void refuse_pointer(struct checker *checker, const struct node *node, struct type type)
{
	if (type.is_pointer)
		compile_unsupported(checker->compiler, node->at, "pointer arithmetic");
}

/* Beside a string, NULL is a string too. */
static void match_null(struct node *left, struct node *right)
{
	if (left->type.kind == TYPE_STRING)
		null_to_string(right);
	if (right->type.kind == TYPE_STRING)
		null_to_string(left);
}

void check_not(struct checker *checker, struct node *node)
{
	check_integer(checker, node->operands[0], node->text);
	node->type = type_int();
	if (is_constant(node->operands[0]))
		node_become_integer(node, node->type, !node->operands[0]->integer);
}

static void check_comparands(struct checker *checker, struct node *node)
{
	struct node *left = node->operands[0], *right = node->operands[1];

	check_value(checker, left, node->text);
	check_value(checker, right, node->text);
	match_null(left, right);
	if (left->type.kind == TYPE_STRING && right->type.kind == TYPE_STRING)
		node->kind = NODE_COMPARE_STRINGS;
	else if (left->type.kind != TYPE_INTEGER || right->type.kind != TYPE_INTEGER)
		compile_fail(checker->compiler, node->at, "'%s' cannot compare %s with %s",
			     node->text, type_name(left->type), type_name(right->type));
}

struct type operand_type_of(const struct node *node)
{
	struct type left = node->operands[0]->type, right = node->operands[1]->type;

	return operator_shifts(node->op) ? type_promoted(left) : type_common(left, right);
}

static void fold_binary(struct checker *checker, struct node *node)
{
	const struct node *left = node->operands[0], *right = node->operands[1];

	node->has_effects = operator_divides(node->op) && (!is_constant(right) || !right->integer);
	if (!is_constant(left) || !is_constant(right))
		return;
	if (node->has_effects)
		compile_fail(checker->compiler, node->at, "expression contains division by zero");
	node_become_integer(node, node->type,
			    operator_apply(node->op, node->operand_type.is_signed, left->integer,
					   right->integer));
}

void check_binary(struct checker *checker, struct node *node)
{
	if (operator_compares(node->op)) {
		check_comparands(checker, node);
	} else {
		check_integer(checker, node->operands[0], node->text);
		check_integer(checker, node->operands[1], node->text);
		refuse_pointer(checker, node, node->operands[0]->type);
		refuse_pointer(checker, node, node->operands[1]->type);
	}
	node->type = type_int();
	if (node->kind == NODE_COMPARE_STRINGS)
		return;
	node->operand_type = operand_type_of(node);
	if (!operator_compares(node->op) && node->op != OP_LOGICAL_XOR)
		node->type = node->operand_type;
	fold_binary(checker, node);
}

void check_logical(struct checker *checker, struct node *node)
{
	struct node *left = node->operands[0], *right = node->operands[1];

	check_integer(checker, left, node->text);
	check_integer(checker, right, node->text);
	node->type = type_int();
	if (is_constant(left) && is_constant(right))
		node_become_integer(node, node->type,
				    node->kind == NODE_AND ? left->integer && right->integer :
							     left->integer || right->integer);
}

static void check_branches(struct checker *checker, struct node *node)
{
	struct node *yes = node->operands[1], *no = node->operands[2];

	check_node(checker, yes);
	check_node(checker, no);
	match_null(yes, no);
	if (!type_matches(yes->type, no->type))
		compile_fail(checker->compiler, node->at, "'?:' cannot choose between %s and %s",
			     type_name(yes->type), type_name(no->type));
	node->type = yes->type.kind == TYPE_INTEGER ? type_common(yes->type, no->type) : yes->type;
}

/* The condition must be constant. */
static const struct node *chosen_branch(const struct node *node)
{
	return node->operands[node->operands[0]->integer ? 1 : 2];
}

static void check_choice(struct checker *checker, struct node *node)
{
	const struct node *chosen;

	check_branches(checker, node);
	if (!is_constant(node->operands[0]))
		return;
	chosen = chosen_branch(node);
	if (is_constant(chosen))
		node_become_integer(node, node->type, chosen->integer);
	else if (chosen->kind == NODE_STRING)
		*node = *chosen;
}

/* "OPTION ? action : 1;" is how scripts from before D had if leave a statement out. */
void check_conditional(struct checker *checker, struct node *node)
{
	bool is_statement = node == checker->statement;

	check_integer(checker, node->operands[0], "?:");
	if (is_statement && is_constant(node->operands[0])) {
		*node = *chosen_branch(node);
		check_statement(checker, node);
	} else {
		check_choice(checker, node);
	}
}

void check_sequence(struct checker *checker, struct node *node)
{
	check_node(checker, node->operands[0]);
	check_node(checker, node->operands[1]);
	node->type = node->operands[1]->type;
}
