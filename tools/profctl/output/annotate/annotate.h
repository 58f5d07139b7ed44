/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A function's samples by basic block and by instruction. */
#ifndef PROFCTL_OUTPUT_ANNOTATE_ANNOTATE_H
#define PROFCTL_OUTPUT_ANNOTATE_ANNOTATE_H

#include <stdio.h>

#include "frames/module_files.h"
#include "profile/totals.h"

struct annotation {
	const struct profile *profile;
	const struct totals *functions;
	uint32_t row;
	const struct module_files *files;
	const char *source_folder; /* or NULL */
	size_t top; /* of the hottest blocks; 0 for all */
};

/*
 * Lists each copy of the function that has samples: several builds or static functions can share
 * a name. Gives the error of the first that could not be listed.
 */
must_check struct error *annotate_print(FILE *out, const struct annotation *annotation);

#endif
