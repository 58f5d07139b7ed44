// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/builtin_subroutine.h"

#include "d/checker.h"
#include "d/format.h"
#include "d/user_probes.h"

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

static void check_copyinstr(struct checker *checker, struct node *call)
{
	if (user_probes_argument(call->operands[0]) < 0)
		compile_fail(
			checker->compiler, call->operands[0]->at,
			"copyinstr() takes only arg0 to arg9 themselves, since the string is copied when the probe fires; keep the string in a variable, not its address");
	call->has_effects = true;
}

static bool prints_symbols(const struct node *call)
{
	for (size_t i = 0; i < call->operand_count; i++)
		if (type_is_code(call->operands[i]->type))
			return true;
	for (size_t i = 0; i < call->format->count; i++)
		if (call->format->pieces[i].letter == 'a' || call->format->pieces[i].letter == 'A')
			return true;
	return false;
}

static void check_system(struct checker *checker, struct node *call)
{
	if (!checker->compiler->program->options.destructive)
		compile_fail(checker->compiler, call->at,
			     "system() is a destructive action: allow it with -w");
	check_printf(checker, call);
	if (prints_symbols(call))
		compile_fail(
			checker->compiler, call->at,
			"system() cannot take a symbol or a stack: a shell would run what follows its backtick");
}

#define VALUE(id, least, letters) \
	SUBJECT_SUBROUTINE, FUNCTION_##id, ROLE_VALUE, .required = (least), .parameters = (letters)
#define ACTION(id, letters) \
	SUBJECT_SUBROUTINE, FUNCTION_##id, ROLE_ACTION, .required = 1, .parameters = (letters)

const struct function subroutines[] = {
	{ "basename", VALUE(BASENAME, 1, "s"), .result = STRING_TYPE },
	{ "cleanpath", VALUE(CLEANPATH, 1, "s"), .result = STRING_TYPE },
	{ "copyinstr", VALUE(COPYINSTR, 1, "ii"), .result = STRING_TYPE, .captures = CAPTURE_STRING,
	  .check = check_copyinstr },
	{ "dirname", VALUE(DIRNAME, 1, "s"), .result = STRING_TYPE },
	{ "exit", ACTION(EXIT, "i") },
	{ "htonl", VALUE(NETWORK_ORDER, 1, "i"), .result = UNSIGNED_TYPE(4) },
	{ "htonll", VALUE(NETWORK_ORDER, 1, "i"), .result = UNSIGNED_TYPE(8) },
	{ "htons", VALUE(NETWORK_ORDER, 1, "i"), .result = UNSIGNED_TYPE(2) },
	{ "index", VALUE(INDEX, 2, "ssi"), .result = SIGNED_TYPE(4) },
	{ "lltostr", VALUE(LLTOSTR, 1, "ii"), .result = STRING_TYPE, .check = check_base },
	{ "ntohl", VALUE(NETWORK_ORDER, 1, "i"), .result = UNSIGNED_TYPE(4) },
	{ "ntohll", VALUE(NETWORK_ORDER, 1, "i"), .result = UNSIGNED_TYPE(8) },
	{ "ntohs", VALUE(NETWORK_ORDER, 1, "i"), .result = UNSIGNED_TYPE(2) },
	{ "rand", VALUE(RAND, 0, ""), .result = SIGNED_TYPE(4) },
	{ "rindex", VALUE(RINDEX, 2, "ssi"), .result = SIGNED_TYPE(4) },
	{ "strchr", VALUE(STRCHR, 2, "si"), .result = STRING_TYPE },
	{ "strjoin", VALUE(STRJOIN, 2, "ss"), .result = STRING_TYPE },
	{ "strlen", VALUE(STRLEN, 1, "s"), .result = UNSIGNED_TYPE(8) },
	{ "strrchr", VALUE(STRRCHR, 2, "si"), .result = STRING_TYPE },
	{ "strstr", VALUE(STRSTR, 2, "ss"), .result = STRING_TYPE },
	{ "strtok", VALUE(STRTOK, 2, "xs"), .result = STRING_TYPE, .check = check_strtok },
	{ "strtoll", VALUE(STRTOLL, 1, "si"), .result = SIGNED_TYPE(8), .check = check_base },
	{ "substr", VALUE(SUBSTR, 2, "sii"), .result = STRING_TYPE },
	{ "system", ACTION(SYSTEM, "fv*"), .check = check_system },
	{ "tolower", VALUE(TOLOWER, 1, "s"), .result = STRING_TYPE },
	{ "toupper", VALUE(TOUPPER, 1, "s"), .result = STRING_TYPE },
	{ NULL },
};
