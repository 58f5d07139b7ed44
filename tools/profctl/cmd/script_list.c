// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_list.h"

#include <err.h>
#include <stdlib.h>

#include "base/text.h"

#define NAME_COLUMNS " %10s %17s %33s %s\n"

static void list_probe(const struct probe *probe, FILE *out)
{
	fprintf(out, "%5u" NAME_COLUMNS, probe->id, probe->provider, probe->module, probe->function,
		probe->name);
}

static void list_match(const struct match *match, FILE *out)
{
	char *failure;

	if (match->probe) {
		list_probe(match->probe, out);
		return;
	}
	failure = text_escaped(match->failure);
	fflush(out);
	warnx("failed to match %s", failure);
	free(failure);
}

void script_list(const struct program *program, FILE *out)
{
	fprintf(out, "%5s" NAME_COLUMNS, "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	for (size_t i = 0; !program->source_count && i < program->probe_count; i++)
		list_probe(program->probes[i], out);
	for (size_t i = 0; i < program->match_count; i++)
		list_match(&program->matches[i], out);
}
