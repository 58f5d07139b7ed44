// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/layout.h"

#include <stdlib.h>

#include "base/memory.h"

struct user_layout *user_layout_create(struct files *files, struct keys *keys,
				       struct process *process, const struct dtp_layout *header,
				       const struct dtp_mapping *mappings,
				       const struct file_source *source)
{
	static const struct code_region nowhere;
	const struct file_request request = { source, process, header->space };
	uint32_t count = header->mapping_count;
	struct user_layout *layout = xcalloc(1, sizeof(*layout) + count * sizeof(struct region));

	layout->id = header->id;
	layout->space = header->space;
	layout->process = process;
	layout->keys = keys;
	layout->recent[0] = layout->recent[1] = &nowhere;
	layout->count = count;
	for (uint32_t i = 0; i < count; i++)
		layout->regions[i] = (struct region){
			.code = { .start = mappings[i].start, .end = mappings[i].end },
			.file = file_hold(files, &request, &mappings[i], i),
			.offset = mappings[i].kind == DTP_MAPPING_FILE ? mappings[i].offset : 0,
		};
	return layout;
}

void user_layout_destroy(struct user_layout *layout)
{
	for (uint32_t i = 0; i < layout->count; i++)
		if (layout->regions[i].file)
			file_release(layout->regions[i].file);
	process_release(layout->process);
	free(layout);
}

static void resolve_in_file(struct region *region)
{
	const struct mapped_file *file = region->file;
	struct code_region *code = &region->code;
	uint64_t address;

	if (file->state == FILE_ELF &&
	    binary_link_address(file->binary, region->offset, code->end - code->start, &address)) {
		region->kind = PLACE_LINKED;
		code->bias = code->start - address;
		code->table = binary_frame_table(file->binary);
	} else {
		region->kind = PLACE_OFFSET;
		code->bias = code->start - region->offset;
	}
}

static uint64_t key_in_file(struct keys *keys, const struct region *region, uint64_t address,
			    bool is_return)
{
	const struct place place = {
		.kind = region->kind,
		.file = region->file,
		.address = address - region->code.bias,
		.is_return = is_return,
	};

	return keys_pack(keys, &place);
}

/* Keys rise with addresses, as long as they have one origin. The end can be a return address. */
static uint64_t find_key_bias(struct keys *keys, const struct region *region)
{
	const struct code_region *code = &region->code;
	uint64_t key = key_in_file(keys, region, code->start, false);
	bool is_one_origin = code->end - code->start <= UINT32_MAX - (uint32_t)key;

	return key & KEY_PACKED && is_one_origin ? key - code->start : 0;
}

static __attribute__((noinline)) void resolve(struct user_layout *layout, struct region *region)
{
	if (region->file)
		file_use(region->file, layout->process);
	if (region->file && region->file->state != FILE_GENERATED) {
		resolve_in_file(region);
		region->code.key_bias = find_key_bias(layout->keys, region);
	} else {
		region->kind = PLACE_GENERATED;
		region->code.is_generated = true;
	}
}

static struct region *search(struct user_layout *layout, uint64_t address)
{
	for (uint32_t low = 0, high = layout->count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		struct region *region = &layout->regions[middle];

		if (address < region->code.start)
			high = middle;
		else if (address >= region->code.end)
			low = middle + 1;
		else
			return region;
	}
	return NULL;
}

static __attribute__((noinline)) const struct code_region *find_anew(struct user_layout *layout,
								     uint64_t address)
{
	struct region *region = search(layout, address);

	if (!region)
		return NULL;
	if (region->kind == PLACE_UNKNOWN)
		resolve(layout, region);
	layout->recent[1] = layout->recent[0];
	layout->recent[0] = &region->code;
	return &region->code;
}

static const struct code_region *find(void *context, uint64_t address)
{
	struct user_layout *layout = context;

	if (region_holds(layout->recent[0], address))
		return layout->recent[0];
	if (region_holds(layout->recent[1], address))
		return layout->recent[1];
	return find_anew(layout, address);
}

static uint64_t key_in_process(struct user_layout *layout, uint64_t address, bool is_return)
{
	const struct place place = {
		.kind = PLACE_GENERATED,
		.process = layout->process,
		.line = process_find_line(layout->process, address - is_return),
		.address = address,
		.is_return = is_return,
	};

	return keys_pack(layout->keys, &place);
}

uint64_t user_layout_key(struct user_layout *layout, const struct code_region *code,
			 uint64_t address, bool is_return)
{
	const struct region *region = (const struct region *)code;

	if (code && code->key_bias)
		return address + code->key_bias + (is_return ? KEY_RETURN : 0);
	if (!region)
		return keys_pack(layout->keys, &(struct place){ .address = address });
	if (region->kind == PLACE_GENERATED)
		return key_in_process(layout, address, is_return);
	return key_in_file(layout->keys, region, address, is_return);
}

struct code_finder user_layout_finder(struct user_layout *layout)
{
	return (struct code_finder){ find, layout };
}
