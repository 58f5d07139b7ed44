/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A static probe's arguments, which its note gives as operands in assembly language. */
#ifndef PROFCTL_PROVIDERS_USDT_OPERAND_H
#define PROFCTL_PROVIDERS_USDT_OPERAND_H

#include "providers/user/index.h"

struct operand_site {
	struct linkage *linkage;
	struct arena *arena; /* for the reasons */
	uint64_t address;
};

/* Returns how many there are, up to DTP_MAX_FETCHES. */
size_t operands_parse(const struct operand_site *site, const char *text,
		      struct argument_spec arguments[DTP_MAX_FETCHES]);

#endif
