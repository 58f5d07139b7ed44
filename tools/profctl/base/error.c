// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct error *error_create(const char *format, ...)
{
	struct error *error = xcalloc(1, sizeof(*error));
	va_list args;

	va_start(args, format);
	error->message = xvasprintf(format, args);
	va_end(args);
	return error;
}

static char *prefixed(const char *message, const char *format, va_list args)
{
	char *context = xvasprintf(format, args);
	char *whole = xasprintf("%s: %s", context, message);

	free(context);
	return whole;
}

struct error *error_from_errno(int code, const char *format, ...)
{
	struct error *error = xcalloc(1, sizeof(*error));
	va_list args;

	va_start(args, format);
	error->message = prefixed(strerror(code), format, args);
	va_end(args);
	error->code = code;
	return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	va_list args;
	char *cause;

	if (!error)
		return NULL;
	cause = error->message;
	va_start(args, format);
	error->message = prefixed(cause, format, args);
	va_end(args);
	free(cause);
	return error;
}

void error_destroy(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error);
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}
