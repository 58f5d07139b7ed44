/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Resolving names, working out types and folding constants, shared by the check_*.c files. */
#ifndef PROFCTL_LANG_CHECKER_H
#define PROFCTL_LANG_CHECKER_H

#include "lang/builtin.h"
#include "lang/compiler.h"

struct checker {
	struct compiler *compiler;
	struct clause *clause;
	uint64_t string_bytes;
};

/* Checks a node and all below it. It may change the node into another kind. */
void check_node(struct checker *checker, struct node *node);

/* The same, for a node that must have a value. The user names what needs it. */
void check_value(struct checker *checker, struct node *node, const char *user);
void check_integer(struct checker *checker, struct node *node, const char *user);

/* Makes a checked integer one of the given type, with a cast only if its bits can change. */
void convert_operand(struct checker *checker, struct node **operand, struct type type);

/* check_operator.c */
void check_cast(struct checker *checker, struct node *node);
void check_sizeof(struct checker *checker, struct node *node);
void check_not(struct checker *checker, struct node *node);
void check_binary(struct checker *checker, struct node *node);
void check_logical(struct checker *checker, struct node *node);
void check_conditional(struct checker *checker, struct node *node);
void check_sequence(struct checker *checker, struct node *node);

/* check_call.c */
void check_call(struct checker *checker, struct node *call);
void check_aggregating_call(struct checker *checker, struct node *call);

/* Gives the node room for a string of its own making. */
void reserve_string(struct checker *checker, struct node *node);

/* check_aggregation.c */
void check_aggregate(struct checker *checker, struct node *assignment);
void check_whole_aggregation(struct checker *checker, struct node *node, const char *user);
void recheck_aggregation(struct checker *checker, struct node *node);

/* check_print.c */
void check_printf(struct checker *checker, struct node *call);
void check_printa(struct checker *checker, struct node *call);
void recheck_printa(struct checker *checker, struct node *call);

#endif
