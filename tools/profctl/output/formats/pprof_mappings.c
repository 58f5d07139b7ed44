// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/pprof_mappings.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

void pprof_mappings_init(struct pprof_mappings *mappings)
{
	*mappings = (struct pprof_mappings){ 0 };
	table_init(&mappings->ids, 1);
}

void pprof_mappings_deinit(struct pprof_mappings *mappings)
{
	free(mappings->items);
	table_deinit(&mappings->ids);
}

/* pprof expects a caller's address to be inside the call. */
uint64_t pprof_address(const struct profile_place *place)
{
	return place->address - (place->is_return && place->address);
}

uint64_t pprof_mappings_cover(struct pprof_mappings *mappings, const struct frame *frame)
{
	uint64_t address = pprof_address(frame->place), offset = frame->place->file_offset;
	uint64_t bias = offset ? frame->place->address - offset : 0;
	uint64_t words[] = { frame->function->module, !offset, bias };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	uint64_t *id = table_find(&mappings->ids, &key);
	struct pprof_mapping *mapping;

	if (!id) {
		mappings->items = xgrow(mappings->items, &mappings->capacity, mappings->count + 1,
					sizeof(*mapping));
		mappings->items[mappings->count++] =
			(struct pprof_mapping){ .module = frame->module, .first = UINT64_MAX };
		id = table_add(&mappings->ids, &key);
		*id = mappings->count;
	}
	mapping = &mappings->items[*id - 1];
	mapping->first = MIN(mapping->first, address);
	mapping->last = MAX(mapping->last, address);
	mapping->first_offset = offset ? mapping->first - bias : 0;
	return *id;
}
