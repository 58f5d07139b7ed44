/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The functions that print, and those that give stacks and symbols. */
#ifndef PROFCTL_D_BUILTIN_OUTPUT_H
#define PROFCTL_D_BUILTIN_OUTPUT_H

enum output_id {
	FUNCTION_PRINT,
	FUNCTION_PRINTF,
	FUNCTION_SETOPT,
	FUNCTION_STACK,
	FUNCTION_SYMBOL,
	FUNCTION_TRACE,
};

#endif
