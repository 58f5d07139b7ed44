// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "space/layout.h"

#include <stdlib.h>

#include "base/memory.h"

struct user_layout *user_layout_create(struct files *files, struct process *process,
				       const struct dtp_layout *header,
				       const struct dtp_mapping *mappings,
				       const struct file_source *source)
{
	const struct file_request request = { source, process, header->space };
	uint32_t count = header->mapping_count;
	struct user_layout *layout = xcalloc(1, sizeof(*layout) + count * sizeof(struct region));

	layout->id = header->id;
	layout->space = header->space;
	layout->process = process;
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
	    object_link_address(file->object, region->offset, code->end - code->start, &address)) {
		region->kind = PLACE_LINKED;
		code->bias = code->start - address;
		code->table = file->table;
	} else {
		region->kind = PLACE_OFFSET;
		code->bias = code->start - region->offset;
	}
}

static void resolve(struct region *region, const struct process *process)
{
	if (region->file)
		file_use(region->file, process);
	if (region->file && region->file->state != FILE_GENERATED) {
		resolve_in_file(region);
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

static const struct code_region *find(void *context, uint64_t address)
{
	struct user_layout *layout = context;
	struct region *region = layout->last_found;

	if (region && address >= region->code.start && address < region->code.end)
		return &region->code;
	region = search(layout, address);
	if (!region)
		return NULL;
	if (region->kind == PLACE_UNKNOWN)
		resolve(region, layout->process);
	layout->last_found = region;
	return &region->code;
}

struct code_finder user_layout_finder(struct user_layout *layout)
{
	return (struct code_finder){ find, layout };
}

static uint64_t key_in_file(struct region *region, struct keys *keys, const struct frame *frame)
{
	uint64_t address = frame->address - region->code.bias;

	if (region->key & KEY_PACKED && region->key_high == address >> 32)
		return key_moved(region->key, address, frame->is_return);
	region->key_high = address >> 32;
	region->key = keys_pack(keys, &(struct place){ .kind = region->kind,
						       .file = region->file,
						       .address = address,
						       .is_return = frame->is_return });
	return region->key;
}

static uint64_t key_in_process(struct process *process, struct keys *keys,
			       const struct frame *frame)
{
	const struct place place = {
		.kind = PLACE_GENERATED,
		.process = process,
		.line = process_find_line(process, frame->address - frame->is_return),
		.address = frame->address,
		.is_return = frame->is_return,
	};

	return keys_pack(keys, &place);
}

uint64_t user_layout_key(struct user_layout *layout, struct keys *keys, const struct frame *frame)
{
	struct region *region = (struct region *)frame->region;

	if (!region)
		return keys_pack(keys, &(struct place){ .address = frame->address });
	if (region->kind == PLACE_GENERATED)
		return key_in_process(layout->process, keys, frame);
	return key_in_file(region, keys, frame);
}
