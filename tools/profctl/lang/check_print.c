// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Formats, against the arguments of printf() and the keys that printa() prints. */
#include "lang/checker.h"

#include "lang/format.h"

static void check_kind(struct checker *checker, struct location at, char letter,
		       enum type_kind wanted, struct type given)
{
	if (given.kind != wanted && !(wanted == TYPE_STACK && given.kind == TYPE_USER_STACK))
		compile_fail(checker->compiler, at, "%%%c needs %s, not %s", letter,
			     type_name((struct type){ .kind = wanted }), type_name(given));
}

static void take_argument(struct checker *checker, const struct node *call, size_t *next,
			  char letter, enum type_kind wanted)
{
	const struct node *argument;

	if (*next == call->operand_count)
		compile_fail(checker->compiler, call->at, "%s() has no argument for %%%c",
			     call->text, letter);
	argument = call->operands[(*next)++];
	check_kind(checker, argument->at, letter, wanted, argument->type);
}

static void take_arguments(struct checker *checker, const struct node *call, size_t *next,
			   const struct format_piece *piece)
{
	if (piece->of_value)
		compile_fail(checker->compiler, call->operands[0]->at, "%%@ is only for printa()");
	if (piece->width == FIELD_FROM_ARGUMENT)
		take_argument(checker, call, next, '*', TYPE_INTEGER);
	if (piece->precision == FIELD_FROM_ARGUMENT)
		take_argument(checker, call, next, '*', TYPE_INTEGER);
	take_argument(checker, call, next, piece->letter, piece->takes);
}

void check_printf(struct checker *checker, struct node *call)
{
	size_t next = 1;

	call->format = format_parse(checker->compiler, call->operands[0]);
	for (size_t i = 0; i < call->format->count; i++)
		if (call->format->pieces[i].letter)
			take_arguments(checker, call, &next, &call->format->pieces[i]);
	if (next < call->operand_count)
		compile_fail(checker->compiler, call->operands[next]->at,
			     "the format has no conversion for this argument");
}

void check_printa(struct checker *checker, struct node *call)
{
	bool has_format = call->operands[0]->kind == NODE_STRING && call->operand_count > 1;
	size_t first = has_format ? 1 : 0;

	call->format = has_format ? format_parse(checker->compiler, call->operands[0]) : NULL;
	for (size_t i = first; i < call->operand_count; i++)
		check_whole_aggregation(checker, call->operands[i], call->text);
	if (call->operand_count > first + 1)
		compile_unsupported(checker->compiler, call->operands[first + 1]->at,
				    "printa() of several aggregations");
}

static void take_key(struct checker *checker, const struct node *call, size_t *next,
		     const struct format_piece *piece)
{
	const struct aggregation *aggregation = call->operands[1]->aggregation;
	struct location at = call->operands[0]->at;

	if (piece->width == FIELD_FROM_ARGUMENT || piece->precision == FIELD_FROM_ARGUMENT)
		compile_fail(checker->compiler, at, "%%* is only for printf()");
	if (!piece->of_value && *next == aggregation->key_count)
		compile_fail(checker->compiler, at, "%s has no key for %%%c; its value takes %%@d",
			     aggregation->name, piece->letter);
	check_kind(checker, at, piece->letter, piece->takes,
		   piece->of_value ? type_int() : aggregation->key_types[(*next)++]);
}

void recheck_printa(struct checker *checker, struct node *call)
{
	size_t next = 0;

	for (size_t i = 0; call->format && i < call->format->count; i++)
		if (call->format->pieces[i].letter)
			take_key(checker, call, &next, &call->format->pieces[i]);
}
