// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/builtin_subroutine.h"

#include <string.h>

#include "lang/checker.h"
#include "lang/format.h"

/* A base that is out of range is a fault. */
static void check_base(struct checker *checker, struct node *call)
{
	(void)checker;
	call->has_effects |= call->operand_count > 1;
}

static void check_strtok(struct checker *checker, struct node *call)
{
	struct node *text = call->operands[0];

	check_value(checker, text, call->text);
	if (text->type.kind != TYPE_STRING && (text->kind != NODE_INTEGER || text->integer))
		compile_fail(checker->compiler, text->at, "'%s' needs a string or NULL, not %s",
			     call->text, type_name(text->type));
	call->has_effects = true;
}

static void check_system(struct checker *checker, struct node *call)
{
	if (!checker->compiler->program->options.destructive)
		compile_fail(checker->compiler, call->at,
			     "system() is a destructive action: allow it with -w");
	check_printf(checker, call);
	for (size_t i = 0; i < call->format->count; i++) {
		char letter = call->format->pieces[i].letter;

		if (letter && strchr("aAk", letter))
			compile_fail(
				checker->compiler, call->operands[0]->at,
				"system() cannot take %%%c: a shell would run what follows the backtick in a symbol",
				letter);
	}
	for (size_t i = 1; i < call->operand_count; i++)
		if (type_is_code(call->operands[i]->type))
			compile_fail(
				checker->compiler, call->operands[i]->at,
				"system() cannot take a symbol: a shell would run what follows its backtick");
}

#define GIVES(type, id, least, letters) \
	SUBJECT_SUBROUTINE, FUNCTION_##id, ROLE_VALUE, .result = type, .required = (least), \
						       .parameters = (letters)
#define ACTION(id, letters) \
	SUBJECT_SUBROUTINE, FUNCTION_##id, ROLE_ACTION, .required = 1, .parameters = (letters)

const struct function subroutines[] = {
	{ "basename", GIVES(STRING_TYPE, BASENAME, 1, "s") },
	{ "cleanpath", GIVES(STRING_TYPE, CLEANPATH, 1, "s") },
	{ "dirname", GIVES(STRING_TYPE, DIRNAME, 1, "s") },
	{ "exit", ACTION(EXIT, "i") },
	{ "htonl", GIVES(UNSIGNED_TYPE(4), NETWORK_ORDER, 1, "i") },
	{ "htonll", GIVES(UNSIGNED_TYPE(8), NETWORK_ORDER, 1, "i") },
	{ "htons", GIVES(UNSIGNED_TYPE(2), NETWORK_ORDER, 1, "i") },
	{ "index", GIVES(SIGNED_TYPE(4), INDEX, 2, "ssi") },
	{ "lltostr", GIVES(STRING_TYPE, LLTOSTR, 1, "ii"), .check = check_base },
	{ "ntohl", GIVES(UNSIGNED_TYPE(4), NETWORK_ORDER, 1, "i") },
	{ "ntohll", GIVES(UNSIGNED_TYPE(8), NETWORK_ORDER, 1, "i") },
	{ "ntohs", GIVES(UNSIGNED_TYPE(2), NETWORK_ORDER, 1, "i") },
	{ "rand", GIVES(SIGNED_TYPE(4), RAND, 0, "") },
	{ "rindex", GIVES(SIGNED_TYPE(4), RINDEX, 2, "ssi") },
	{ "strchr", GIVES(STRING_TYPE, STRCHR, 2, "si") },
	{ "strjoin", GIVES(STRING_TYPE, STRJOIN, 2, "ss") },
	{ "strlen", GIVES(UNSIGNED_TYPE(8), STRLEN, 1, "s") },
	{ "strrchr", GIVES(STRING_TYPE, STRRCHR, 2, "si") },
	{ "strstr", GIVES(STRING_TYPE, STRSTR, 2, "ss") },
	{ "strtok", GIVES(STRING_TYPE, STRTOK, 2, "xs"), .check = check_strtok },
	{ "strtoll", GIVES(SIGNED_TYPE(8), STRTOLL, 1, "si"), .check = check_base },
	{ "substr", GIVES(STRING_TYPE, SUBSTR, 2, "sii") },
	{ "system", ACTION(SYSTEM, "fv*"), .check = check_system },
	{ "tolower", GIVES(STRING_TYPE, TOLOWER, 1, "s") },
	{ "toupper", GIVES(STRING_TYPE, TOUPPER, 1, "s") },
	{ NULL },
};
