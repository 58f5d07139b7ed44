// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtimes/ruby/names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "binary/cfi/arch.h"
#include "runtimes/ruby/build.h"

/* In the flags that start each object. */
#define TYPE_MASK 0x1f
#define STRING_IS_APART (1 << 13)
#define ARRAY_IS_EMBEDDED (1 << 13)
#define SHAPE_SHIFT 32

enum {
	TYPE_CLASS = 2,
	TYPE_MODULE = 3,
	TYPE_STRING = 5,
	TYPE_ARRAY = 7,
	TYPE_SYMBOL = 0x14
};

/* An operator's ID is its serial number. Any other has its scope in the low bits. */
#define MAX_OPERATOR_ID 1023
#define ID_SCOPE_BITS 4
#define IDS_PER_PAGE 512
#define STATIC_SYMBOL(id) ((id) << 8 | 0x0c)

#define MAX_CLASS_VARIABLES 64

/* 0 for an immediate value, and for what cannot be read. */
static uint64_t flags_of(struct runtime_sample *sample, uint64_t object)
{
	return object > UINT8_MAX && !(object % WORD) ? sample_read_pointer(sample, object) : 0;
}

static uint64_t field_of(uint64_t flags, uint32_t mask)
{
	return (flags & mask) >> __builtin_ctz(mask);
}

char *ruby_string(struct runtime_sample *sample, uint64_t string)
{
	const struct ruby_offsets *at = &((const struct ruby *)sample->build)->at;
	uint64_t flags = flags_of(sample, string), text = string + at->embedded_text, length;

	if ((flags & TYPE_MASK) != TYPE_STRING)
		return NULL;
	if (flags & STRING_IS_APART)
		text = sample_read_pointer(sample, string + at->string_pointer);
	if (!(flags & STRING_IS_APART) && at->string_length_mask)
		length = field_of(flags, at->string_length_mask);
	else
		length = sample_read_pointer(sample, string + at->string_length);
	return length ? script_read_text(sample, text, length, NULL) : NULL;
}

/* 0 if there is none. */
static uint64_t array_item(struct runtime_sample *sample, uint64_t array, uint64_t index)
{
	const struct ruby_offsets *at = &((const struct ruby *)sample->build)->at;
	uint64_t flags = flags_of(sample, array), items = array + ARRAY_ITEMS;
	uint64_t length = field_of(flags, at->array_length_mask);

	if ((flags & TYPE_MASK) != TYPE_ARRAY)
		return 0;
	if (!(flags & ARRAY_IS_EMBEDDED)) {
		length = sample_read_pointer(sample, array + ARRAY_ITEMS);
		items = sample_read_pointer(sample, array + ARRAY_POINTER);
	}
	return index < length ? sample_read_pointer(sample, items + index * WORD) : 0;
}

/* RubyGems hides a file from warnings by calling it <internal:PATH>. */
char *ruby_path(struct runtime_sample *sample, uint64_t path)
{
	char *text = ruby_string(sample, array_item(sample, path, 0) ?: path), *real;

	if (!text || fnmatch("<internal:/*>", text, 0))
		return text;
	real = strchr(text, '/');
	real[strlen(real) - 1] = '\0';
	return memmove(text, real, strlen(real) + 1);
}

/* A page has a string and a symbol for each serial number. */
char *ruby_id_name(struct runtime_sample *sample, uint64_t id)
{
	const struct ruby *ruby = sample->build;
	uint64_t serial = id > MAX_OPERATOR_ID ? id >> ID_SCOPE_BITS : id;
	uint64_t pages, page, symbol, slot = serial % IDS_PER_PAGE * 2;

	if (!ruby->symbols)
		return NULL;
	pages = sample_read_pointer(sample, sample->process->bias + ruby->symbols + SYMBOL_PAGES);
	page = array_item(sample, pages, serial / IDS_PER_PAGE);
	symbol = array_item(sample, page, slot + 1);
	if (symbol != STATIC_SYMBOL(id) && (flags_of(sample, symbol) & TYPE_MASK) != TYPE_SYMBOL)
		return NULL;
	return ruby_string(sample, array_item(sample, page, slot));
}

/* Before 3.3, a class's name and a singleton's object are among its instance variables. */
enum hidden_variable {
	CLASS_PATH,
	ATTACHED,
	HIDDEN_VARIABLES
};

/* The process's state is the IDs of those, as they become known. */
static bool is_variable(struct runtime_sample *sample, uint64_t id, enum hidden_variable variable)
{
	static const char *const names[] = { "__classpath__", "__attached__" };
	uint64_t *ids = sample->process->state;
	char *name;

	if (!ids)
		ids = sample->process->state =
			script_alloc(sample, HIDDEN_VARIABLES * sizeof(*ids));
	if (ids[variable])
		return id == ids[variable];
	name = ruby_id_name(sample, id);
	if (name && !strcmp(name, names[variable]))
		ids[variable] = id;
	free(name);
	return ids[variable];
}

/* 3.1 keeps them in an st_table. */
static uint64_t variable_in_table(struct runtime_sample *sample, uint64_t class,
				  enum hidden_variable variable)
{
	const struct ruby_offsets *at = &((const struct ruby *)sample->build)->at;
	uint64_t extension = sample_read_pointer(sample, class + at->extension);
	uint64_t table = sample_read_pointer(sample, extension + at->variables);
	uint64_t entries = sample_read_pointer(sample, table + at->table_entries);
	uint64_t count = sample_read_pointer(sample, table + at->table_end);
	struct {
		uint64_t hash, key, value;
	} entry;

	for (uint64_t i = 0; i < count && i < MAX_CLASS_VARIABLES; i++) {
		if (!sample_read(sample, entries + i * sizeof(entry), &entry, sizeof(entry)))
			break;
		if (entry.hash != UINT64_MAX && is_variable(sample, entry.key, variable))
			return entry.value;
	}
	return 0;
}

/* 3.2 keeps them in an array. Each shape adds one name to its parent's. */
static uint64_t variable_by_shape(struct runtime_sample *sample, uint64_t class,
				  enum hidden_variable variable)
{
	const struct ruby *ruby = sample->build;
	const struct ruby_offsets *at = &ruby->at;
	uint64_t vm = sample_read_pointer(sample, sample->process->bias + ruby->vm);
	uint64_t shapes = sample_read_pointer(sample, vm + at->shapes);
	uint64_t values = sample_read_pointer(sample, class + at->variables);
	uint32_t id = flags_of(sample, class) >> SHAPE_SHIFT, count;

	for (int i = 0; i < MAX_CLASS_VARIABLES; i++) {
		uint64_t shape = shapes + (uint64_t)id * at->shape_bytes;

		if (!sample_read(sample, shape + at->shape_count, &count, sizeof(count)) || !count)
			break;
		if (is_variable(sample, sample_read_pointer(sample, shape + at->shape_name),
				variable))
			return sample_read_pointer(sample, values + (uint64_t)(count - 1) * WORD);
		if (!sample_read(sample, shape + at->shape_parent, &id, sizeof(id)))
			break;
	}
	return 0;
}

static uint64_t class_variable(struct runtime_sample *sample, uint64_t class,
			       enum hidden_variable variable)
{
	const struct ruby_offsets *at = &((const struct ruby *)sample->build)->at;
	uint64_t type = flags_of(sample, class) & TYPE_MASK;

	if (type != TYPE_CLASS && type != TYPE_MODULE)
		return 0;
	if (at->table_entries)
		return variable_in_table(sample, class, variable);
	if (at->shapes)
		return variable_by_shape(sample, class, variable);
	return sample_read_pointer(sample,
				   class + (variable == ATTACHED ? at->attached : at->class_path));
}

char *ruby_method_name(struct runtime_sample *sample, uint64_t owner, const char *name)
{
	const struct ruby_offsets *at = &((const struct ruby *)sample->build)->at;
	bool is_singleton = (flags_of(sample, owner) & (TYPE_MASK | at->singleton_flag)) ==
			    (TYPE_CLASS | at->singleton_flag);
	uint64_t class = is_singleton ? class_variable(sample, owner, ATTACHED) : owner;
	char *path = ruby_string(sample, class_variable(sample, class, CLASS_PATH));
	/* One that is within an anonymous module has an address in its name. */
	char *whole = path && *path != '#' ?
			      xasprintf("%s%c%s", path, is_singleton ? '.' : '#', name) :
			      xstrdup(name);

	free(path);
	return whole;
}
