// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "d/tags.h"

void compile_abort(struct compiler *compiler, struct error *error)
{
	compiler->error = error;
	longjmp(compiler->failed, 1);
}

static const char *format_text(struct compiler *compiler, const char *format, va_list args)
{
	char *text = xvasprintf(format, args);
	const char *copy = arena_text(compiler->arena, text, strlen(text));

	free(text);
	return copy;
}

const char *compile_text(struct compiler *compiler, const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = format_text(compiler, format, args);
	va_end(args);
	return text;
}

void compile_fail(struct compiler *compiler, struct location at, const char *format, ...)
{
	const char *why;
	va_list args;

	va_start(args, format);
	why = format_text(compiler, format, args);
	va_end(args);
	compile_abort(compiler, source_error(at, tags_mark_error(compiler, why)));
}

void compile_unsupported(struct compiler *compiler, struct location at, const char *construct)
{
	compile_fail(compiler, at, "profctl does not support %s", construct);
}

void compile_limit_nesting(struct compiler *compiler, struct location at, unsigned int depth)
{
	if (depth > MAX_NESTING)
		compile_fail(compiler, at, "expression is nested more than %d deep", MAX_NESTING);
}
