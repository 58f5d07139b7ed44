/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A static probe's arguments, which its note gives as operands in assembly language. */
#ifndef PROFCTL_PROVIDERS_OPERAND_H
#define PROFCTL_PROVIDERS_OPERAND_H

#include "base/arena.h"
#include "providers/linkage.h"
#include "providers/points.h"

struct operand_site {
	struct linkage *linkage;
	struct arena *arena; /* for the reasons */
	uint64_t address;
};

/* Returns how many there are, up to DTP_MAX_FETCHES. */
size_t operands_parse(const struct operand_site *site, const char *text,
		      struct point_argument arguments[DTP_MAX_FETCHES]);

#endif
