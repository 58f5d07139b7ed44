/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sorted table of .eh_frame_hdr, which says where functions start. libdw keeps it to itself. */
#ifndef PROFCTL_UNWIND_FRAME_INDEX_H
#define PROFCTL_UNWIND_FRAME_INDEX_H

#include "object/span.h"

/* The last start at or before the address, or 0. */
uint64_t frame_index_find(const struct span *index, uint64_t address);

#endif
