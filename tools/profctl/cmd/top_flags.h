/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command line of profctl top. */
#ifndef PROFCTL_CMD_TOP_FLAGS_H
#define PROFCTL_CMD_TOP_FLAGS_H

#include "cmd/record_flags.h"

struct top_flags {
	struct record_flags shared; /* those that mean the same in record */
	bool plain;
	uint64_t window_ns;
	uint64_t count; /* 0 for no end */
};

/* Any error is one of usage. Call top_flags_deinit() either way. */
must_check struct error *top_flags_init(struct top_flags *flags, int argc, char **argv);
void top_flags_deinit(struct top_flags *flags);

void top_flags_print_help(FILE *out);

#endif
