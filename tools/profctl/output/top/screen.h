/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Paints profctl top, on the terminal that top_terminal_open() took. */
#ifndef PROFCTL_OUTPUT_TOP_SCREEN_H
#define PROFCTL_OUTPUT_TOP_SCREEN_H

#include "output/top/view.h"

/* Unless NO_COLOR is set. */
void top_screen_start_colors(void);

/* The notice, if not NULL, takes the last line. */
void top_screen_draw(struct top_view *view, const char *notice);

#endif
