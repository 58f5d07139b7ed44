/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The DWARF of an object that tells of lines and inlined calls, with what dwz moved out of it. */
#ifndef PROFCTL_BINARY_DEBUG_INFO_H
#define PROFCTL_BINARY_DEBUG_INFO_H

#include <elfutils/libdw.h>

#include "binary/object.h"

struct debug_info {
	Dwarf *dwarf; /* NULL if there is none, or it is too large or damaged */
	struct object *shared; /* the file that .gnu_debugaltlink names, or NULL */
	Dwarf *shared_dwarf;
};

void debug_info_init(struct debug_info *info, const struct object *object);
void debug_info_deinit(struct debug_info *info);

#endif
