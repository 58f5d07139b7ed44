// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtimes/calls.h"

#include "binary/cfi/frame_table.h"

struct native_function native_function_find(struct runtime_file *file, const char *name)
{
	GElf_Sym symbol;

	if (!runtime_file_symbol(file, name, &symbol))
		return (struct native_function){};
	return (struct native_function){ { { symbol.st_value,
					     symbol.st_value + symbol.st_size } } };
}

/* The cold part is described next, and lies apart, ahead of all the other code. */
void native_function_add_cold_part(struct native_function *function, struct runtime_file *file)
{
	struct frame_table *table = frame_table_create(file->elf, NULL);
	struct cfi_function part;

	if (frame_table_function(table, function->parts[0].start, &part) &&
	    part.next_start < part.start && frame_table_function(table, part.next_start, &part)) {
		function->parts[1].start = part.start;
		function->parts[1].end = part.end;
	}
	frame_table_destroy(table);
}

bool native_function_is_at(const struct native_function *function,
			   const struct runtime_sample *sample, uint32_t index)
{
	const struct unwound_frame *frame;
	uint64_t address;

	if (index >= sample->native->depth)
		return false;
	frame = &sample->native->frames[index];
	address = frame->address - frame->is_return - sample->process->bias;
	for (size_t i = 0; i < ARRAY_SIZE(function->parts); i++)
		if (address >= function->parts[i].start && address < function->parts[i].end)
			return true;
	return false;
}

/*
 * The innermost call and its group don't start at one instant, so whole stacks pair from the root.
 */
uint32_t calls_pair(struct runtime_sample *sample, uint32_t groups,
		    bool (*is_call)(const struct runtime_sample *sample, uint32_t index))
{
	uint32_t depth = sample->native->depth, host = 0;
	int64_t spare_calls = 0, passed = 0;

	if (sample->native->end == STACK_WHOLE && sample->script_end == STACK_WHOLE) {
		for (uint32_t i = 0; i < depth; i++)
			spare_calls += is_call(sample, i);
		spare_calls -= groups;
	}
	for (size_t i = 0; i < sample->frame_count; i++) {
		int64_t wanted = sample->frames[i].host + spare_calls;

		for (; host < depth && (passed < wanted || !is_call(sample, host)); host++)
			passed += is_call(sample, host);
		sample->frames[i].host = host;
	}
	return spare_calls < 0 ? -spare_calls : 0;
}
