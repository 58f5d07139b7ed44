// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which function a user means. Names are compared as they are shown, so that one can be pasted. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "profile/select.h"

#define MAX_CANDIDATES 10

/* Only the functions that fit best count. */
enum fit {
	FIT_NONE,
	FIT_SIMILAR, /* worth a suggestion: "read" must not pick pthread_create */
	FIT_PART,
	FIT_WORDS,
	FIT_UP_TO_ARGUMENTS,
	FIT_EXACT,
};

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static enum fit fit_at(const char *name, const char *at, size_t length)
{
	if ((at > name && is_in_word(at[-1])) || is_in_word(at[length]))
		return strpbrk(name, ":(<") ? FIT_PART : FIT_SIMILAR;
	if (at == name && !at[length])
		return FIT_EXACT;
	return !at[length] || at[length] == '(' ? FIT_UP_TO_ARGUMENTS : FIT_WORDS;
}

static enum fit fit_name(const char *name, const char *query)
{
	const char *at = *query ? strstr(name, query) : NULL;
	enum fit best = strcasestr(name, query) ? FIT_SIMILAR : FIT_NONE;

	for (; at; at = strstr(at + 1, query)) {
		enum fit fit = fit_at(name, at, strlen(query));

		best = fit > best ? fit : best;
	}
	return best;
}

static enum fit fit_row(const struct total *row, const char *query)
{
	char *module = text_escaped(row->module), *name = text_escaped(row->name);
	size_t length = strlen(module);
	bool has_module = !strncmp(query, module, length) && query[length] == '`';
	enum fit fit = length ? fit_name(name, has_module ? query + length + 1 : query) : FIT_NONE;

	if (!fit && strchr(query, '`') && !strcmp(strchr(query, '`') + 1, name))
		fit = FIT_SIMILAR;
	free(name);
	free(module);
	return fit;
}

/* Moves the best to the front, in their order. */
static enum fit keep_best(const struct total **rows, size_t *count, const char *query)
{
	enum fit best = FIT_NONE;
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++) {
		enum fit fit = fit_row(rows[i], query);

		if (fit > best) {
			best = fit;
			kept = 0;
		}
		if (fit == best && *rows[i]->module)
			rows[kept++] = rows[i];
	}
	*count = kept;
	return best;
}

static void list_candidates(FILE *out, const struct total **rows, size_t count)
{
	for (size_t i = 0; i < count && i < MAX_CANDIDATES; i++) {
		fputs("\n  ", out);
		text_print(out, rows[i]->module, strlen(rows[i]->module));
		fputc('`', out);
		text_print(out, rows[i]->name, strlen(rows[i]->name));
	}
	if (count > MAX_CANDIDATES)
		fprintf(out, "\n  and %zu more", count - MAX_CANDIDATES);
}

static struct error *refuse(const char *query, enum fit fit, const struct total **rows,
			    size_t count)
{
	struct buffer message;
	struct error *error;

	buffer_init(&message);
	if (fit > FIT_SIMILAR)
		fprintf(message.stream, "'%s' could be any of these functions:", query);
	else
		fprintf(message.stream, "no samples in a function named '%s'", query);
	if (fit <= FIT_SIMILAR && count)
		fputs(fit ? "; similar names:" : "; the hottest are:", message.stream);
	list_candidates(message.stream, rows, count);
	buffer_length(&message);
	error = error_create("%s", message.bytes);
	buffer_deinit(&message);
	return error;
}

struct error *select_row(const struct totals *functions, const char *query, uint32_t *row)
{
	size_t count;
	const struct total **rows = totals_sorted(functions, ORDER_SELF, &count);
	char *shown = text_escaped(query);
	enum fit fit = keep_best(rows, &count, shown);
	struct error *error = NULL;

	if (fit > FIT_SIMILAR && count == 1)
		*row = rows[0] - functions->rows;
	else
		error = refuse(shown, fit, rows, count);
	free(shown);
	free(rows);
	return error;
}
