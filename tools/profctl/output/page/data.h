/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A profile as the page's script reads it. data.js describes each member. */
#ifndef PROFCTL_OUTPUT_PAGE_DATA_H
#define PROFCTL_OUTPUT_PAGE_DATA_H

#include <stdio.h>

#include "profile/profile.h"

/* One JSON object, with no "<" in it. */
void page_data_print(FILE *out, const struct profile *profile);

#endif
