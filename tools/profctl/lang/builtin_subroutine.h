/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The functions on strings and numbers, and the actions that control the run. */
#ifndef PROFCTL_LANG_BUILTIN_SUBROUTINE_H
#define PROFCTL_LANG_BUILTIN_SUBROUTINE_H

enum subroutine_id {
	FUNCTION_EXIT,
};

#endif
