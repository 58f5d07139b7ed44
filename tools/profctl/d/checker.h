/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Resolving names, working out types and folding constants, shared by the check_*.c files. */
#ifndef PROFCTL_D_CHECKER_H
#define PROFCTL_D_CHECKER_H

#include "d/builtin.h"
#include "d/compiler.h"

struct checker {
	struct compiler *compiler;
	struct clause *clause;
	const struct node *statement; /* the one that was last begun */
	bool body_is_pending; /* the clause's statements have yet to be checked */
	bool body_records;
	unsigned int depth;
	uint64_t reserved_bytes, expanded_bytes;
};

/* Checks a node and all below it. It may change the node into another kind. */
void check_node(struct checker *checker, struct node *node);

/* The same, for a node that must have a value. The user names what needs it. */
void check_value(struct checker *checker, struct node *node, const char *user);
void check_integer(struct checker *checker, struct node *node, const char *user);

/* Cuts a checked integer to the type of a key, so that keys which print alike are one. */
void narrow_key(struct checker *checker, struct node **key, struct type type);

/* C's type for an operator's two checked operands. */
struct type operand_type_of(const struct node *node);

void check_statement(struct checker *checker, struct node *node);

/* Checks the clause's statements, unless that has begun already. */
void check_body(struct checker *checker);

/* check_declaration.c */
void check_declarations(struct checker *checker);
bool is_parameter(const struct definition *definition, const char *name, size_t *index);
void add_variable(struct checker *checker, struct definition *variable);

/* check_inline.c: an inline must be right even if nothing uses it. */
void check_inlines(struct checker *checker);

/* Replaces the node, whose operands are the arguments, by a checked copy of the value. */
void expand_inline(struct checker *checker, struct node *node, const struct definition *definition);

/* check_variable.c */
void check_variable(struct checker *checker, struct node *node);
void check_index(struct checker *checker, struct node *node);
enum definition_kind scope_of(const char *name);

/* Fails if the name is of something in DTrace that profctl lacks. */
void refuse_foreign_name(struct checker *checker, const struct node *node);

/* Makes a NODE_LOAD of a name whose operands are its checked keys. */
void bind_variable(struct checker *checker, struct node *node, const struct definition *variable);

/* Turns the NODE_INDEX of a name into that name, with the keys as its operands. */
void absorb_keys(struct node *node);
void check_keys(struct checker *checker, struct node *node);
void check_key_count(struct checker *checker, const struct node *node, size_t wanted);

/* check_assignment.c */
void check_assignment(struct checker *checker, struct node *node);

/* check_conversion.c */
void check_cast(struct checker *checker, struct node *node);
void check_sizeof(struct checker *checker, struct node *node);

/* NULL is the constant 0, and as a string it is the empty one. Other nodes stay as they are. */
void null_to_string(struct node *node);

/* Whether the checked value can be assigned to that type. It may turn NULL into a string. */
bool is_assignable(struct node *value, struct type type);

/* check_operator.c */
void refuse_pointer(struct checker *checker, const struct node *node, struct type type);
void check_not(struct checker *checker, struct node *node);
void check_binary(struct checker *checker, struct node *node);
void check_logical(struct checker *checker, struct node *node);
void check_conditional(struct checker *checker, struct node *node);
void check_sequence(struct checker *checker, struct node *node);

/* check_call.c */
void check_call(struct checker *checker, struct node *call);
void check_aggregating_call(struct checker *checker, struct node *call);

/* Counts memory that running will need against the limit. */
void reserve_bytes(struct checker *checker, struct location at, uint64_t bytes);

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
