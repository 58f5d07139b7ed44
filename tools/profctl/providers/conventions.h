/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where a function finds its integer arguments, and leaves its result. */
#ifndef PROFCTL_PROVIDERS_CONVENTIONS_H
#define PROFCTL_PROVIDERS_CONVENTIONS_H

#include <gelf.h>

#include "providers/points.h"

#define ENTRY_ARGUMENTS 10
#define RETURN_ARGUMENTS 2

enum convention {
	CONVENTION_C,
	CONVENTION_GO,
	CONVENTION_GO_STACK, /* Go's older one, which its assembly code keeps */
	CONVENTION_UNKNOWN,
	CONVENTION_RESHAPED, /* a copy whose parameters the compiler has changed, by its source name
			      */
	CONVENTION_COUNT
};

struct call_arguments {
	struct point_argument on_entry[ENTRY_ARGUMENTS], on_return[RETURN_ARGUMENTS];
};

void call_arguments_init(struct call_arguments *arguments, const GElf_Ehdr *header,
			 enum convention convention);

#endif
