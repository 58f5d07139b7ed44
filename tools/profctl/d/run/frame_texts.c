// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/frame_texts.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "d/run/print.h"

#define MAX_TEXT_BYTES (4 << 20)

static char *text_in(const uint64_t *value)
{
	char *text;

	memcpy(&text, value, sizeof(text));
	return text;
}

void frame_texts_init(struct frame_texts *texts)
{
	texts->bytes = 0;
	table_init(&texts->table, 1);
}

void frame_texts_deinit(struct frame_texts *texts)
{
	struct table_row **rows = table_rows(&texts->table);

	for (size_t i = 0; i < texts->table.row_count; i++)
		free(text_in(table_row_value(rows[i])));
	free(rows);
	table_deinit(&texts->table);
}

const char *frame_text(struct frame_texts *texts, const struct namers *namers, struct item stack,
		       size_t index)
{
	const uint64_t words[] = { stack.type.kind, item_key(stack, index) };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	const uint64_t *value = table_find(&texts->table, &key);
	char *text;

	if (value)
		return text_in(value);
	if (texts->bytes > MAX_TEXT_BYTES)
		return NULL;
	text = symbol_text(item_symbol(namers, stack, index), GRAIN_ADDRESS);
	memcpy(table_add(&texts->table, &key), &text, sizeof(text));
	texts->bytes += table_row_bytes(&texts->table, &key) + strlen(text);
	return text;
}
