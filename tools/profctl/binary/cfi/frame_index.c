// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/frame_index.h"

#include <dwarf.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

struct index_header {
	uint8_t version, pointer_encoding, count_encoding, entry_encoding;
	int32_t pointer;
	uint32_t count;
};

struct index_entry {
	int32_t start, description;
};

struct usual_description {
	uint32_t length, cie;
	int32_t start;
	uint32_t size;
};

static bool is_usual(const struct span *index)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };

	return index->size >= sizeof(struct index_header) &&
	       !memcmp(index->bytes, usual, sizeof(usual));
}

static struct index_header header_of(const struct span *index)
{
	struct index_header header;

	memcpy(&header, index->bytes, sizeof(header));
	return header;
}

static struct index_entry entry_at(const struct span *index, size_t position)
{
	struct index_entry entry;

	memcpy(&entry, index->bytes + sizeof(struct index_header) + position * sizeof(entry),
	       sizeof(entry));
	return entry;
}

size_t frame_index_count(const struct span *index)
{
	if (!is_usual(index))
		return 0;
	return MIN(header_of(index).count,
		   (index->size - sizeof(struct index_header)) / sizeof(struct index_entry));
}

/* A linker that cannot sort the FDEs writes a header alone. */
bool frame_index_is_odd(const struct span *index)
{
	size_t at = offsetof(struct index_header, entry_encoding);

	return index->size > at && index->bytes[at] != DW_EH_PE_omit && !is_usual(index);
}

uint64_t frame_index_section(const struct span *index)
{
	return index->address + offsetof(struct index_header, pointer) + header_of(index).pointer;
}

uint64_t frame_index_description(const struct span *index, size_t position)
{
	return index->address + entry_at(index, position).description;
}

uint64_t frame_index_start(const struct span *index, size_t position)
{
	return index->address + entry_at(index, position).start;
}

/* If the FDE's start reads right in the usual encoding, its size is in that encoding too. */
uint64_t frame_index_size(const struct span *index, size_t position, const struct span *eh_frame)
{
	uint64_t address = frame_index_description(index, position),
		 at = address - eh_frame->address;
	struct usual_description description;

	if (at > eh_frame->size || eh_frame->size - at < sizeof(description))
		return 0;
	memcpy(&description, eh_frame->bytes + at, sizeof(description));
	address += offsetof(struct usual_description, start) + description.start;
	return address == frame_index_start(index, position) ? description.size : 0;
}

uint64_t frame_index_find(const struct span *index, uint64_t address)
{
	size_t low = 0, high = frame_index_count(index);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (frame_index_start(index, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? frame_index_start(index, low - 1) : 0;
}
