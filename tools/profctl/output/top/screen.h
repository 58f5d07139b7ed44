/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The terminal of profctl top. It is given back however the process ends or stops. */
#ifndef PROFCTL_OUTPUT_TOP_SCREEN_H
#define PROFCTL_OUTPUT_TOP_SCREEN_H

#include "output/top/view.h"

/*
 * Returns a descriptor that is readable, as standard input is, when there is input to take. Returns
 * -1 and changes nothing if there is no terminal that can show a screen. Call before any thread.
 */
int top_terminal_open(void);

/* Does nothing if it is not open. */
void top_terminal_close(void);

/* Takes the keys and signals that have come, without waiting. */
void top_terminal_take_input(struct top_view *view);

/* Unless NO_COLOR is set. */
void top_screen_start_colors(void);

/* The notice, if not NULL, takes the last line. */
void top_screen_draw(struct top_view *view, const char *notice);

#endif
