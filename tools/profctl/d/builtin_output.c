// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/builtin_output.h"

#include <sys/param.h>

#include "d/checker.h"
#include "d/unsupported.h"
#include "unwind/unwind.h"

static void check_frames(struct checker *checker, struct node *call, uint64_t by_default,
			 uint64_t most)
{
	call->frames = by_default;
	if (!call->operand_count)
		return;
	if ((int64_t)call->operands[0]->integer < 1)
		compile_fail(checker->compiler, call->operands[0]->at,
			     "%s() takes at least 1 frame", call->text);
	call->frames = MIN(call->operands[0]->integer, most);
	if (call->operand_count > 1 && (int64_t)call->operands[1]->integer < 0)
		compile_fail(checker->compiler, call->operands[1]->at,
			     "%s() cannot take a negative size for its strings", call->text);
}

static void check_stack(struct checker *checker, struct node *call)
{
	check_frames(checker, call, checker->compiler->program->options.stackframes,
		     DTP_MAX_FRAMES);
}

static void check_ustack(struct checker *checker, struct node *call)
{
	check_frames(checker, call, checker->compiler->program->options.ustackframes,
		     MAX_USER_FRAMES);
}

static void check_jstack(struct checker *checker, struct node *call)
{
	check_frames(checker, call, checker->compiler->program->options.jstackframes,
		     MAX_USER_FRAMES);
}

/* BEGIN and END ask for no captures, but they can name an address too. */
static void check_symbol(struct checker *checker, struct node *call)
{
	(void)call;
	checker->compiler->program->names_kernel_code = true;
}

/* Leaves the whole setting, NAME or NAME=VALUE, as the text of the first argument. */
static void check_setopt(struct checker *checker, struct node *call)
{
	struct compiler *compiler = checker->compiler;
	struct options trial = options_default();
	struct node *name = call->operands[0];
	struct error *error;
	const char *why;

	if (!has_word("aggrate aggsortkey aggsortkeypos aggsortpos aggsortrev quiet rawbytes "
		      "statusrate switchrate",
		      name->text))
		compile_fail(compiler, name->at, "setopt() cannot change '%s'; use -x", name->text);
	if (call->operand_count > 1)
		name->text = compile_text(compiler, "%s=%s", name->text, call->operands[1]->text);
	error = options_set(&trial, name->text);
	if (!error)
		return;
	why = compile_text(compiler, "%s", error->message);
	error_destroy(error);
	compile_fail(compiler, name->at, "failed to set option '%s': %s", name->text, why);
}

#define SYMBOL(grain) \
	SUBJECT_OUTPUT, FUNCTION_SYMBOL, ROLE_VALUE, CAPTURE_KERNEL_NAMES, SYMBOL_TYPE(grain), \
		.required = 1, .parameters = "i", .check = check_symbol
#define STACK(capture, kind) SUBJECT_OUTPUT, FUNCTION_STACK, ROLE_VALUE, capture, .result = { kind }
#define USER_SYMBOL(grain) \
	SUBJECT_OUTPUT, FUNCTION_SYMBOL, ROLE_VALUE, CAPTURE_USER_NAMES, USER_SYMBOL_TYPE(grain), \
		.required = 1, .parameters = "i"

const struct function output_functions[] = {
	{ "func", SYMBOL(GRAIN_FUNCTION) },
	{ "jstack", STACK(CAPTURE_USER_STACK, TYPE_USER_STACK), .parameters = "cc",
	  .check = check_jstack },
	{ "mod", SYMBOL(GRAIN_MODULE) },
	{ "print", SUBJECT_OUTPUT, FUNCTION_PRINT, ROLE_ACTION, .required = 1, .parameters = "v" },
	{ "printf", SUBJECT_OUTPUT, FUNCTION_PRINTF, ROLE_ACTION, .required = 1,
	  .parameters = "fv*", .check = check_printf },
	{ "setopt", SUBJECT_OUTPUT, FUNCTION_SETOPT, ROLE_ACTION, .required = 1, .parameters = "ff",
	  .check = check_setopt },
	{ "stack", STACK(CAPTURE_KERNEL_STACK, TYPE_STACK), .parameters = "c",
	  .check = check_stack },
	{ "sym", SYMBOL(GRAIN_FUNCTION) },
	{ "trace", SUBJECT_OUTPUT, FUNCTION_TRACE, ROLE_ACTION, .required = 1, .parameters = "v" },
	{ "uaddr", USER_SYMBOL(GRAIN_ADDRESS) },
	{ "ufunc", USER_SYMBOL(GRAIN_FUNCTION) },
	{ "umod", USER_SYMBOL(GRAIN_MODULE) },
	{ "ustack", STACK(CAPTURE_USER_STACK, TYPE_USER_STACK), .parameters = "cc",
	  .check = check_ustack },
	{ "usym", USER_SYMBOL(GRAIN_FUNCTION) },
	{ NULL },
};
