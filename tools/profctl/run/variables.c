// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/variables.h"

#include <stdlib.h>

#include "base/text.h"
#include "lang/builtin_variable.h"

/* Other people's text is escaped on its way in, so that nothing a script does can undo that. */
static union value outside_text(const struct runner *runner, const struct node *node,
				const char *text)
{
	const char *byte = text;
	char *escaped;

	while (*byte >= ' ' && *byte <= '~')
		byte++;
	if (!*byte)
		return (union value){ .string = text };
	escaped = text_escaped(text);
	snprintf(node->scratch, runner->program->options.strsize, "%s", escaped);
	free(escaped);
	return (union value){ .string = node->scratch };
}

union value read_variable(struct runner *runner, const struct node *node)
{
	const struct event *event = runner->event;

	switch (node->variable->id) {
	case VARIABLE_ARG0:
		return integer(event->sample.arg0);
	case VARIABLE_ARG1:
		return integer(event->sample.arg1);
	case VARIABLE_ARG2:
		return integer(runner->is_tick ? 0 : event->sample.lateness_ns);
	case VARIABLE_CPU:
		return integer(event->cpu);
	case VARIABLE_EXECNAME:
		return outside_text(runner, node, event->sample.comm);
	case VARIABLE_IDLE:
		return integer(event->sample.context == DTP_CONTEXT_IDLE);
	case VARIABLE_PID:
		return integer(event->sample.pid);
	case VARIABLE_TID:
		return integer(event->sample.tid);
	case VARIABLE_TIMESTAMP:
		return integer(event->time);
	}
	__builtin_unreachable();
}
