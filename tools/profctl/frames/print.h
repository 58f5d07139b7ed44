/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the things in a store are shown as. */
#ifndef PROFCTL_FRAMES_PRINT_H
#define PROFCTL_FRAMES_PRINT_H

#include <stdio.h>

#include "frames/store.h"

/* These are any bytes, and never empty. The caller frees the function's. */
const char *module_display_name(const struct code_module *module);
char *function_display_name(const struct code_function *function);
/* The same with a script's file, for the formats that do not show modules. */
char *function_label(const struct store *store, const struct code_function *function);
/* The same, but never shortened: for tools that merge profiles, and shorten names themselves. */
char *function_whole_label(const struct store *store, const struct code_function *function);
const char *thread_display_name(const struct thread *thread);
const char *process_display_name(const struct thread *thread); /* or else the thread's own */

/*
 * A frame in DTrace's form, module`name+0xoffset or file`name:line, or as much of that as is known.
 * escape is text_print() or one like it.
 */
void frame_print(FILE *out, const struct store *store, uint32_t frame,
		 void (*escape)(FILE *, const char *, size_t));

bool module_is_c_library(const struct code_module *module);

/*
 * The position of the frame that a stack's own time is charged to. That is the leaf; but a wait is
 * charged to the program's code that asked for it, past the kernel, the C library and what was
 * inlined.
 */
uint32_t stack_charged_position(const struct store *store, const struct stack *stack);

/*
 * A stack's frames, the leaf first, with marks for a wait and where it is not whole. A zeroed one
 * is empty.
 */
struct shown_stack {
	uint32_t *frames;
	size_t depth, capacity;
};

/* There is then at least one frame. The caller frees the frames when it has done with it. */
void stack_show(struct shown_stack *shown, const struct store *store, uint32_t stack);

#endif
