// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void names_init(struct names *names)
{
	table_init(&names->table, 1);
}

void names_deinit(struct names *names)
{
	table_deinit(&names->table);
}

/* The caller frees what this returns, once done with the key. */
static uint64_t *make_key(const char *name, struct table_key *key)
{
	size_t bytes = strlen(name) + 1;
	size_t length = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	uint64_t *words = memcpy(xcalloc(length, sizeof(*words)), name, bytes);

	*key = table_key(words, length);
	return words;
}

void *names_find(const struct names *names, const char *name)
{
	struct table_key key;
	uint64_t *words = make_key(name, &key);
	const uint64_t *value = table_find(&names->table, &key);
	void *item = NULL;

	if (value)
		memcpy(&item, value, sizeof(item));
	free(words);
	return item;
}

void names_add(struct names *names, const char *name, void *item)
{
	struct table_key key;
	uint64_t *words = make_key(name, &key);

	memcpy(table_add(&names->table, &key), &item, sizeof(item));
	free(words);
}
