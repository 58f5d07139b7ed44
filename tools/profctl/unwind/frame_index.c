// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/frame_index.h"

#include <dwarf.h>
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

/* Only the encodings that linkers write are read. */
static size_t count_entries(const struct span *index)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct index_header header;

	if (index->size < sizeof(header) || memcmp(index->bytes, usual, sizeof(usual)) != 0)
		return 0;
	memcpy(&header, index->bytes, sizeof(header));
	return MIN(header.count, (index->size - sizeof(header)) / sizeof(struct index_entry));
}

static uint64_t start_at(const struct span *index, size_t position)
{
	struct index_entry entry;

	memcpy(&entry, index->bytes + sizeof(struct index_header) + position * sizeof(entry),
	       sizeof(entry));
	return index->address + entry.start;
}

uint64_t frame_index_find(const struct span *index, uint64_t address)
{
	size_t low = 0, high = count_entries(index);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_at(index, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? start_at(index, low - 1) : 0;
}
