/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How much room text takes on a terminal. */
#ifndef PROFCTL_BASE_COLUMNS_H
#define PROFCTL_BASE_COLUMNS_H

#include <stddef.h>

/* Blanks as wide as the UTF-8 text, with its tabs in their places. The caller frees them. */
char *columns_blanked(const char *text);

/* How many bytes of the UTF-8 text fit in that many columns. Sets *width to what they take. */
size_t columns_fit(const char *text, size_t most, size_t *width);

#endif
