/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sorted table of .eh_frame_hdr, which says where functions start. libdw keeps it to itself. */
#ifndef PROFCTL_BINARY_CFI_FRAME_INDEX_H
#define PROFCTL_BINARY_CFI_FRAME_INDEX_H

#include "binary/sections.h"

/* How many entries can be read. Only the encodings that linkers write are. */
size_t frame_index_count(const struct span *index);

/* Whether it may have entries in other encodings. */
bool frame_index_is_odd(const struct span *index);

/* For an index with entries: the address of .eh_frame, and that of an entry's FDE. */
uint64_t frame_index_section(const struct span *index);
uint64_t frame_index_description(const struct span *index, size_t position);

/* The last start at or before the address, or 0. */
uint64_t frame_index_find(const struct span *index, uint64_t address);

/* Of the code that an FDE covers. The size is 0 if it cannot be told. */
uint64_t frame_index_start(const struct span *index, size_t position);
uint64_t frame_index_size(const struct span *index, size_t position, const struct span *eh_frame);

#endif
