// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "frames/short_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define LONGEST_KEPT 64
#define MOST_LEVELS 3
#define LEAST_TAG_DIGITS 4
#define MOST_TAG_DIGITS 16

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* How many bytes here look like brackets, and are not. */
static size_t literal_length(const char *at)
{
	static const char *const literals[] = { "(anonymous namespace)", "operator()", "->" };

	for (size_t i = 0; i < ARRAY_SIZE(literals); i++)
		if (starts_with(at, literals[i]))
			return strlen(literals[i]);
	if (starts_with(at, "operator"))
		return strlen("operator") + strspn(at + strlen("operator"), "<>=-");
	return 0;
}

/* In Rust's <T as Trait>::f and m::<impl T>::f, the brackets hold a part of the path. */
static bool opens_path(const char *name, const char *at)
{
	return *at == '<' && (at == name || at[-1] == '<' || starts_with(at, "<impl "));
}

/* Puts "..." for what lies in more than so many brackets. */
static char *elide(const char *name, size_t levels)
{
	char *text = xcalloc(4, strlen(name) + 1), *out = text;
	size_t depth = 0;

	for (const char *at = name; *at;) {
		size_t literal = literal_length(at), length = literal ?: 1;
		bool opens = !literal && strchr("<(", *at) && (depth || !opens_path(name, at));

		depth -= !literal && depth && strchr(">)", *at);
		if (depth <= levels)
			out = mempcpy(out, at, length);
		if (opens && depth++ == levels && at[1] != ')' && at[1] != '>')
			out = stpcpy(out, "...");
		at += length;
	}
	return text;
}

/* That of a C++ template ends at the last blank before its name, outside all brackets. */
static const char *skip_return_type(const char *name)
{
	const char *start = name;
	size_t depth = 0;

	for (const char *at = name; *at && *name != '<'; at += literal_length(at) ?: 1) {
		if (!depth && starts_with(at, "operator"))
			return start;
		if (literal_length(at))
			continue;
		if (!depth && *at == '(')
			return at > name && at[-1] == '>' ? start : name;
		if (!depth && *at == ' ')
			start = at + 1;
		depth += !!strchr("<({", *at);
		depth -= depth && strchr(">)}", *at);
	}
	return name;
}

/* As much as fits, or else the least that there is. */
static char *shorten(const char *name)
{
	const char *start = skip_return_type(name);

	for (size_t levels = MOST_LEVELS;; levels--) {
		char *text = elide(start, levels);

		if (!levels || strlen(text) <= LONGEST_KEPT)
			return text;
		free(text);
	}
}

/* FNV-1a, with its well-mixed half first. A name has the same tag in every report. */
static uint64_t hash_of(const char *name)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
	return hash * UINT64_C(0x9e3779b97f4a7c15);
}

struct candidate {
	struct store *store;
	struct code_function *function;
	char *stem, *text; /* the text is NULL once it has given up */
};

struct shortener {
	ARRAY(struct candidate, candidate);
	struct names owners; /* by text: the whole name of the first that was shown so */
	struct names shared; /* the texts that several have wanted */
};

static void claim(struct shortener *shortener, const char *text, const char *name)
{
	const char *owner = names_find(&shortener->owners, text);

	if (!owner)
		names_add(&shortener->owners, text, (void *)name);
	else if (strcmp(owner, name) != 0 && !names_find(&shortener->shared, text))
		names_add(&shortener->shared, text, (void *)name);
}

static bool is_long(const struct store *store, const struct code_function *function)
{
	enum code_kind kind = store->modules[function->module].kind;

	return (kind == CODE_USER || kind == CODE_KERNEL) &&
	       strlen(function->name) > LONGEST_KEPT && strpbrk(function->name, "<(");
}

static void add_candidates(struct shortener *shortener, struct store *store)
{
	for (size_t i = 0; i < store->function_ids.count; i++) {
		struct candidate candidate = { store, .function = &store->functions[i] };

		candidate.function->short_name = NULL;
		if (!is_long(store, candidate.function))
			continue;
		candidate.stem = shorten(candidate.function->name);
		candidate.text = xstrdup(candidate.stem);
		ARRAY_APPEND(shortener, candidate, candidate);
		claim(shortener, candidate.text, candidate.function->name);
	}
}

static void claim_whole_names(struct shortener *shortener, const struct store *store)
{
	for (size_t i = 0; i < store->function_ids.count; i++)
		claim(shortener, store->functions[i].name, store->functions[i].name);
}

/* Those that share a text get a tag of so many digits; with too many, they stay whole. */
static void tag_namesakes(struct shortener *shortener, int digits)
{
	for (size_t i = 0; i < shortener->candidate_count; i++) {
		struct candidate *candidate = &shortener->candidates[i];
		const char *name = candidate->function->name;

		if (!candidate->text || !names_find(&shortener->shared, candidate->text))
			continue;
		free(candidate->text);
		candidate->text = NULL;
		if (digits > MOST_TAG_DIGITS)
			continue;
		candidate->text = xasprintf("%s #%0*" PRIx64, candidate->stem, digits,
					    hash_of(name) >> (64 - 4 * digits));
		claim(shortener, candidate->text, name);
	}
}

void short_names_set(struct store *const *stores, size_t count)
{
	struct shortener shortener = {};

	names_init(&shortener.owners);
	names_init(&shortener.shared);
	for (size_t i = 0; i < count; i++)
		add_candidates(&shortener, stores[i]);
	for (size_t i = 0; shortener.candidate_count && i < count; i++)
		claim_whole_names(&shortener, stores[i]);
	for (int digits = LEAST_TAG_DIGITS; digits <= 2 * MOST_TAG_DIGITS; digits *= 2)
		tag_namesakes(&shortener, digits);
	for (size_t i = 0; i < shortener.candidate_count; i++) {
		struct candidate *candidate = &shortener.candidates[i];

		if (candidate->text)
			candidate->function->short_name =
				store_add_text(candidate->store, candidate->text);
		free(candidate->text);
		free(candidate->stem);
	}
	free(shortener.candidates);
	names_deinit(&shortener.shared);
	names_deinit(&shortener.owners);
}
