// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/procfs.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* strtoull() would take a third of the time that loading the names does. */
static char *take_hex(char *text, uint64_t *number)
{
	uint64_t value = 0;

	for (;; text++) {
		unsigned int digit = *text - '0', letter = *text - 'a';

		if (digit > 9 && letter > 5)
			break;
		value = value << 4 | (digit <= 9 ? digit : letter + 10);
	}
	*number = value;
	return text;
}

/* "ADDRESS TYPE NAME", and then "\t[OWNER]" for what is not the kernel itself. */
bool procfs_parse_kallsyms(char *text, struct kallsyms_line *line)
{
	char *next = take_hex(text, &line->address), *end;

	if (next == text || next - text > 16 || next[0] != ' ' || !next[1] || next[2] != ' ')
		return false;
	line->type = next[1];
	line->name = next + 3;
	line->owner = NULL;
	end = next + 3 + strcspn(next + 3, "\t\n");
	if (*end == '\t') {
		char *bracket = strrchr(end, ']');

		if (end[1] != '[' || !bracket)
			return false;
		*bracket = '\0';
		line->owner = end + 2;
	}
	*end = '\0';
	return *line->name;
}

bool procfs_parse_modules(char *text, struct modules_line *line)
{
	enum {
		NAME,
		BYTES,
		USE_COUNT,
		USERS,
		STATE,
		ADDRESS,
		FIELDS
	};
	char *fields[FIELDS];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		fields[i] = strsep(&text, " \n");
		if (!fields[i] || !*fields[i])
			return false;
	}
	*line = (struct modules_line){
		.name = fields[NAME],
		.address = strtoull(fields[ADDRESS], NULL, 16),
		.bytes = strtoull(fields[BYTES], NULL, 10),
		.loading = !strcmp(fields[STATE], "Loading"),
		.unloading = !strcmp(fields[STATE], "Unloading"),
	};
	return true;
}
