// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/user_names.h"

#include <stdlib.h>

#include "base/memory.h"
#include "target/spaces.h"

#define GENERATED_MODULE "[jit]"

struct user_names {
	struct spaces spaces;
};

struct user_names *user_names_create(void (*report)(void *context, const char *message),
				     void *context)
{
	struct user_names *names = xcalloc(1, sizeof(*names));

	spaces_init(&names->spaces, report, context);
	return names;
}

void user_names_destroy(struct user_names *names)
{
	if (!names)
		return;
	spaces_deinit(&names->spaces);
	free(names);
}

struct spaces *user_names_spaces(struct user_names *names)
{
	return &names->spaces;
}

uint64_t user_names_key(struct user_names *names, struct user_layout *layout, uint64_t address)
{
	struct code_finder code;

	if (!layout)
		return keys_pack(&names->spaces.keys, &(struct place){ .address = address });
	code = user_layout_finder(layout);
	return user_layout_key(layout, code.find(layout, address), address, false);
}

/* A line that had not been written at the time of the sample is filled in. */
static bool find_function(struct place *place, struct function_symbol *found)
{
	uint64_t address = place->address - place->is_return;

	if (place->kind == PLACE_LINKED)
		return binary_find_function(place->file->binary, address, found);
	if (!place->process)
		return false;
	place->line = place->line ?: process_find_line(place->process, address);
	if (place->line)
		*found = perf_map_line(place->process->map, place->line);
	return place->line;
}

struct symbol user_names_name(struct user_names *names, uint64_t key)
{
	struct place place = keys_unpack(&names->spaces.keys, key);
	struct symbol symbol = { .address = place.address };
	struct function_symbol function;

	if (place.kind != PLACE_UNKNOWN)
		symbol.module = place.file ? file_name(place.file) : GENERATED_MODULE;
	if (find_function(&place, &function)) {
		symbol.name = function.name;
		symbol.offset = place.address - function.start;
	}
	return symbol;
}

uint64_t user_names_address(const struct user_names *names, uint64_t key)
{
	return keys_unpack(&names->spaces.keys, key).address;
}

uint64_t user_names_function(struct user_names *names, uint64_t key)
{
	struct place place = keys_unpack(&names->spaces.keys, key);
	struct function_symbol function;

	if (!find_function(&place, &function))
		return key;
	place.address = function.start;
	place.is_return = false;
	return keys_pack(&names->spaces.keys, &place);
}

/* All generated code counts as one file, since it has one module name. */
uint64_t user_names_module(struct user_names *names, uint64_t key)
{
	struct place place = keys_unpack(&names->spaces.keys, key);
	const struct place module = { .kind = place.file ? PLACE_OFFSET : PLACE_GENERATED,
				      .file = place.file };

	return place.kind == PLACE_UNKNOWN ? key : keys_pack(&names->spaces.keys, &module);
}

struct code_origin user_names_origin(const struct user_names *names, uint64_t key)
{
	struct place place = keys_unpack(&names->spaces.keys, key);
	uint64_t inside = place.address - place.is_return;
	struct code_origin origin = {
		.path = place.file ? place.file->path : NULL,
		.file_offset = place.kind == PLACE_OFFSET ? place.address : 0,
		.generator = place.process ? place.process->identity.pid : 0,
		.is_generated = place.kind == PLACE_GENERATED,
		.is_return = place.is_return,
	};

	if (place.file && place.kind == PLACE_LINKED) {
		uint64_t offset = binary_file_offset(place.file->binary, inside);

		origin.build_id = binary_id(place.file->binary);
		origin.file_offset = offset ? offset + place.is_return : 0;
		origin.function_start = binary_function_start(place.file->binary, inside);
	}
	return origin;
}

void user_names_settle(struct user_names *names)
{
	binaries_wait(names->spaces.files.binaries);
}
