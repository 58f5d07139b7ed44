/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tree of an expression. The parser builds it, and the checker resolves and types it. */
#ifndef PROFCTL_D_NODE_H
#define PROFCTL_D_NODE_H

#include "base/arena.h"
#include "d/operator.h"
#include "d/source.h"
#include "d/type.h"

/* Every pass recurses, so this bounds the stack that they need. */
#define MAX_NESTING 1000

enum node_kind {
	NODE_INTEGER,
	NODE_STRING,
	NODE_VARIABLE,
	NODE_AGGREGATION, /* its operands are the keys */
	NODE_CALL,
	NODE_CAST,
	NODE_NOT,
	NODE_BINARY,
	NODE_AND,
	NODE_OR,
	NODE_CONDITIONAL,
	NODE_SEQUENCE, /* the comma operator */
	NODE_INDEX, /* once checked, only a character of a string */
	NODE_IF, /* a condition and two blocks */
	NODE_BLOCK,
	/* The checker replaces these. */
	NODE_SIZEOF,
	NODE_ASSIGN, /* any of the assignment operators, ++ and -- among them */
	/* Only the checker makes these. */
	NODE_LOAD, /* one of the program's own variables; its operands are the keys */
	NODE_STORE, /* a NODE_LOAD, and its new value */
	NODE_UPDATE, /* a NODE_LOAD, and the right operand of op */
	NODE_BOUNDED, /* an index, which faults unless it is below the node's integer */
	NODE_THREAD_ID, /* these two are the last keys of a thread-local variable */
	NODE_THREAD_START,
	NODE_COMPARE_STRINGS,
	NODE_AGGREGATE, /* an aggregation, and the call that updates it */
};

/* What a node needs, beyond what every sample has. */
enum capture {
	CAPTURE_KERNEL_STACK = 1 << 0, /* as deep as the node's frames say */
	CAPTURE_USER_STACK = 1 << 1, /* likewise */
	CAPTURE_KERNEL_NAMES = 1 << 2,
	CAPTURE_USER_NAMES = 1 << 3,
	CAPTURE_TASK = 1 << 4,
	CAPTURE_STRING = 1 << 5, /* that its first operand, an argument, points to */
};

struct node {
	enum node_kind kind;
	enum operator_id op;
	struct type type;
	struct type operand_type; /* whose sign op works with */
	struct node **operands;
	size_t operand_count;
	union {
		uint64_t integer;
		const struct format *format; /* of a call that prints; may be NULL */
	};
	union {
		const struct variable *variable;
		const struct function *function;
		struct aggregation *aggregation;
		const struct definition *definition;
	};
	const char *text; /* a name, a string, or how an operator is spelled */
	char *scratch; /* strsize bytes for its value, if it makes a string */
	unsigned int captures; /* enum capture */
	uint64_t frames;
	struct location at;
	unsigned int height;
	bool is_postfix; /* an update that gives the old value */
	bool keeps_value; /* a cast that only gives an inline its type */
	bool records; /* a block that makes its clause record a line */
	bool has_effects; /* running it may fault, or do more than give a value */
};

struct compiler;

struct node *node_create(struct compiler *compiler, enum node_kind kind, struct location at);
void node_add_operand(struct compiler *compiler, struct node *node, struct node *operand);

struct node *node_create_integer(struct compiler *compiler, struct location at, int value);

/* Turns the node, in place, into a constant. */
void node_become_integer(struct node *node, struct type type, uint64_t value);

/* Visits the operands, then the node. Does nothing for NULL. */
void node_visit(struct node *node, void (*visit)(struct node *, void *), void *context);

#endif
