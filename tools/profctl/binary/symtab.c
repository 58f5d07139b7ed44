// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/symtab.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_NAMES_BYTES (1U << 30)

/* The linker's marks, and second names that say less than the first or mislead. */
static const char *const poor_names[] = {
	"_text",    "_[se]*text", "__*_start", "__*_begin",   "__*_end",	"__start_*",
	"__stop_*", "__end_*",	  "__ia32_*",  "init_module", "cleanup_module",
};

void symtab_deinit(struct symtab *symtab)
{
	free(symtab->entries);
	free(symtab->names);
	*symtab = (struct symtab){};
}

static uint32_t store_name(struct symtab *symtab, const char *name)
{
	size_t at = symtab->names_length ?: 1, size = strlen(name) + 1;

	if (at + size > MAX_NAMES_BYTES)
		return 0;
	symtab->names = xgrow(symtab->names, &symtab->names_capacity, at + size, 1);
	memcpy(symtab->names + at, name, size);
	symtab->names_length = at + size;
	return at;
}

void symtab_add(struct symtab *symtab, uint64_t address, const char *name, enum binding binding)
{
	symtab->entries = xgrow(symtab->entries, &symtab->capacity, symtab->count + 1,
				sizeof(*symtab->entries));
	symtab->entries[symtab->count++] = (struct symtab_entry){
		.address = address,
		.name = name ? store_name(symtab, name) : 0,
		.binding = binding,
	};
}

static bool is_poor(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(poor_names); i++)
		if (!fnmatch(poor_names[i], name, 0))
			return true;
	return false;
}

static bool is_better(const struct symtab *symtab, const struct symtab_entry *entry,
		      const struct symtab_entry *rival)
{
	const char *name = symtab_name(symtab, entry), *rival_name = symtab_name(symtab, rival);

	if (!name || !rival_name)
		return name;
	if (is_poor(name) != is_poor(rival_name))
		return is_poor(rival_name);
	if (entry->binding != rival->binding)
		return entry->binding < rival->binding;
	if (strspn(name, "_") != strspn(rival_name, "_"))
		return strspn(name, "_") < strspn(rival_name, "_");
	return strcmp(name, rival_name) < 0;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static bool is_sorted(const struct symtab *symtab)
{
	for (size_t i = 1; i < symtab->count; i++)
		if (symtab->entries[i].address < symtab->entries[i - 1].address)
			return false;
	return true;
}

void symtab_sort(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries;
	size_t kept = 0;

	if (!is_sorted(symtab))
		qsort(entries, symtab->count, sizeof(*entries), compare_addresses);
	for (size_t i = 0; i < symtab->count; i++) {
		if (!kept || entries[i].address != entries[kept - 1].address)
			entries[kept++] = entries[i];
		else if (is_better(symtab, &entries[i], &entries[kept - 1]))
			entries[kept - 1] = entries[i];
	}
	symtab->count = kept;
}

void symtab_copy(struct symtab *symtab, const struct symtab *source, uint64_t start, uint64_t end)
{
	for (size_t i = 0; i < source->count; i++) {
		const struct symtab_entry *entry = &source->entries[i];

		if (entry->address >= start && entry->address < end)
			symtab_add(symtab, entry->address, symtab_name(source, entry),
				   entry->binding);
	}
}

const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address)
{
	size_t low = 0, high = symtab->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symtab->entries[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &symtab->entries[low - 1] : NULL;
}
