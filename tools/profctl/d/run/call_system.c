// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Anyone can name a task, and the shell may be root's. Quoting cannot make such a name safe,
 * since the format may have quotes of its own, so only text that needs none is let through.
 */
#include "d/run/call_system.h"

#include <string.h>

#include "d/run/call.h"
#include "d/run/print.h"

#define INERT "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:,+@%-"

static bool is_inert(const char *text)
{
	return *text != '-' && !text[strspn(text, INERT)];
}

static bool is_safe(const struct node *argument, struct item item, char letter)
{
	if (argument->kind == NODE_STRING || argument->kind == NODE_INTEGER)
		return true;
	if (item.type.kind == TYPE_STRING)
		return is_inert((const char *)item.words);
	if (letter != 'c' && letter != 'C')
		return true;
	return (char)*item.words && is_inert((char[]){ (char)*item.words, '\0' });
}

static void check_arguments(struct runner *runner, const struct node *call, const uint64_t *words)
{
	struct node *const *next = call->operands + 1;

	for (size_t i = 0; i < call->format->count; i++) {
		const struct format_piece *piece = &call->format->pieces[i];

		if (!piece->letter)
			continue;
		if (piece->width == FIELD_FROM_ARGUMENT)
			tuple_next(&words, (*next++)->type);
		if (piece->precision == FIELD_FROM_ARGUMENT)
			tuple_next(&words, (*next++)->type);
		if (!is_safe(*next, tuple_next(&words, (*next)->type), piece->letter))
			raise_fault(runner, *next, "unsafe character in an argument of system()");
		next++;
	}
}

union value call_system(struct runner *runner, const struct node *call)
{
	struct node *const *arguments = call->operands + 1;
	size_t start = tuple_push(runner, arguments, call->operand_count - 1);
	struct format_arguments values = { .words = runner->words + start, .nodes = arguments };
	struct shell *shell = &runner->builtins.shell;
	char *command;

	if (runner->builtins.read_outside_text)
		check_arguments(runner, call, values.words);
	if (!runner->fault.what) {
		print_formatted(runner, shell->text.stream, call->format, values);
		command = shell_take_command(shell);
		if (!command || !agenda_add_command(runner, command))
			raise_fault(runner, call, "command too long");
	}
	tuple_pop(runner, start);
	return NO_VALUE;
}
