// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A Method's names and lines. */
#include <stdlib.h>
#include <sys/param.h>

#include "binary/cfi/arch.h"
#include "runtimes/hotspot/jvm.h"

#define HAS_LINES 1
#define MAX_LINE_BYTES (1 << 18)
#define LONG_LINE_ENTRY 0xff

/* What tells a method from an earlier one at its address. All are words, to be a key. */
struct identity {
	uint64_t const_method, pool, size, flags, source_index;
	uint64_t name, name_hash, class_name, class_hash;
};

struct known_method {
	const struct method *method;
	uint64_t checked_round, seen_round;
	bool is_believed; /* in the round of the check */
};

static uint64_t pool_symbol(struct jvm *jvm, uint64_t pool, uint64_t index)
{
	return sample_read_pointer(jvm->sample, pool + jvm->vm.at.pool_bytes + index * WORD);
}

/* Each new symbol gets a random one. The low half is a count of references. */
static uint64_t symbol_hash(struct jvm *jvm, uint64_t symbol)
{
	return vm_number(jvm->sample, symbol + jvm->vm.at.symbol_hash, 4) >> 16;
}

static bool read_identity(struct jvm *jvm, uint64_t address, struct identity *id)
{
	struct runtime_sample *sample = jvm->sample;
	const struct vm_offsets *at = &jvm->vm.at;
	struct vm_object object = {};

	id->const_method = sample_read_pointer(sample, address + at->const_method);
	if (!sample_read(sample, id->const_method, &object,
			 MIN(at->const_method_bytes, sizeof(object))))
		return false;
	id->pool = vm_field(&object, at->pool, WORD);
	id->size = vm_field(&object, at->bytecode_size, 2);
	id->flags = vm_field(&object, at->method_flags, 1);
	id->name = pool_symbol(jvm, id->pool, vm_field(&object, at->name_index, 2));
	if (!sample_read(sample, id->pool, &object, MIN(at->pool_bytes, sizeof(object))))
		return false;
	id->source_index = vm_field(&object, at->source_index, 2);
	id->class_name = sample_read_pointer(sample, vm_field(&object, at->pool_class, WORD) +
							     at->class_name);
	id->name_hash = symbol_hash(jvm, id->name);
	id->class_hash = symbol_hash(jvm, id->class_name);
	return id->name && id->class_name;
}

/* For the caller to free. NULL unless it can be a name: a symbol has no zero byte. */
static char *read_symbol(struct jvm *jvm, uint64_t symbol)
{
	size_t length = vm_number(jvm->sample, symbol + jvm->vm.at.symbol_length, 2);
	char *text = script_read_text(jvm->sample, symbol + jvm->vm.at.symbol_text, length, NULL);

	if (text && length && strlen(text) == length)
		return text;
	free(text);
	return NULL;
}

static uint32_t unpack_signed(const struct vm *vm, struct reader *reader)
{
	uint32_t number = vm_unpack(vm, reader);

	return number >> 1 ^ -(number & 1);
}

static int compare_lines(const void *left, const void *right)
{
	const struct script_line *a = left, *b = right;

	return (a->position > b->position) - (a->position < b->position);
}

struct lines {
	ARRAY(struct script_line, line);
};

/* Each entry has the steps from the last in bytecode and in line, mostly in one byte. */
static bool parse_lines(const struct vm *vm, struct reader reader, struct lines *lines)
{
	struct script_line line = {};

	lines->line_count = 0;
	for (uint8_t byte; (byte = read_unsigned(&reader, 1));) {
		line.position += byte == LONG_LINE_ENTRY ? unpack_signed(vm, &reader) : byte >> 3U;
		line.line += byte == LONG_LINE_ENTRY ? unpack_signed(vm, &reader) : byte & 7U;
		ARRAY_APPEND(lines, line, line);
	}
	return !reader.has_failed;
}

/* The table follows the bytecodes, and only its last byte says how long it is. */
static bool read_lines(struct jvm *jvm, uint64_t address, struct lines *lines)
{
	bool is_read = true, is_whole = false;

	for (size_t size = 64; is_read && !is_whole && size <= MAX_LINE_BYTES; size *= 4) {
		uint8_t *bytes = xcalloc(size, 1);

		is_read = sample_read(jvm->sample, address, bytes, size);
		is_whole = is_read && parse_lines(&jvm->vm, reader_of(bytes, size), lines);
		free(bytes);
	}
	if (lines->line_count)
		qsort(lines->lines, lines->line_count, sizeof(*lines->lines), compare_lines);
	return is_whole;
}

/* A class file names only its source's last part, so the package stands for the folders. */
static char *source_path(const char *class_name, const char *source)
{
	const char *slash = strrchr(class_name, '/');

	if (!source)
		return xstrdup("");
	return xasprintf("%.*s%s", slash ? (int)(slash + 1 - class_name) : 0, class_name, source);
}

/* The name of a hidden class, such as a lambda's, ends in an address that differs in each run. */
static char *full_name(const char *class_name, const char *name)
{
	const char *end = strstr(class_name, "+0x") ?: strchr(class_name, '\0');
	char *full = xasprintf("%.*s.%s", (int)(end - class_name), class_name, name);

	for (char *slash = full; (slash = strchr(slash, '/'));)
		*slash = '.';
	return full;
}

static struct script_function *add_function(struct jvm *jvm, const struct identity *id,
					    const struct table_key *key, uint32_t first_line)
{
	char *name = read_symbol(jvm, id->name), *class_name = read_symbol(jvm, id->class_name);
	char *source = id->source_index ?
			       read_symbol(jvm, pool_symbol(jvm, id->pool, id->source_index)) :
			       NULL;
	struct script_function *function = NULL;

	if (name && class_name && (source || !id->source_index)) {
		char *full = full_name(class_name, name), *path = source_path(class_name, source);

		function = script_add(jvm->sample, key, full, path, first_line);
		free(full);
		free(path);
	}
	free(name);
	free(class_name);
	free(source);
	return function;
}

static const struct method *add_method(struct jvm *jvm, const struct identity *id,
				       const struct table_key *key)
{
	struct method method = { NULL, id->const_method + jvm->vm.at.const_method_bytes, id->size };
	struct lines lines = {};

	if (!(id->flags & HAS_LINES) || read_lines(jvm, method.bytecodes + method.size, &lines))
		method.function =
			add_function(jvm, id, key, lines.line_count ? lines.lines->line : 0);
	for (size_t i = 0; method.function && i < lines.line_count; i++)
		script_add_line(jvm->sample, method.function, lines.lines[i].position,
				lines.lines[i].line);
	free(lines.lines);
	if (!method.function)
		return NULL;
	method.function->details = script_alloc(jvm->sample, sizeof(method));
	return memcpy(method.function->details, &method, sizeof(method));
}

static const struct method *read_method(struct jvm *jvm, uint64_t address)
{
	const struct script_function *function;
	struct table_key key;
	struct identity id;

	if (!read_identity(jvm, address, &id))
		return NULL;
	key = table_key((const uint64_t *)&id, sizeof(id) / sizeof(uint64_t));
	function = script_find(jvm->sample, &key);
	return function ? function->details : add_method(jvm, &id, &key);
}

static void check_method(struct jvm *jvm, uint64_t address, struct known_method *known)
{
	const struct method *now = read_method(jvm, address);
	bool is_recent = known->method && jvm_is_recent(jvm, known->seen_round);

	known->checked_round = jvm->sample->round;
	known->is_believed = now ? now == known->method || !is_recent : is_recent;
	if (!now)
		return;
	known->method = now;
	known->seen_round = jvm->sample->round;
}

const struct method *method_at(struct jvm *jvm, uint64_t address)
{
	uint64_t *slot = jvm_reach(jvm, &jvm->methods, &address, 1);
	struct known_method *known = (struct known_method *)*slot;

	if (!known)
		known = script_alloc(jvm->sample, sizeof(*known));
	if (!*slot || known->checked_round != jvm->sample->round)
		check_method(jvm, address, known);
	*slot = (uintptr_t)known;
	return known->is_believed ? known->method : NULL;
}
