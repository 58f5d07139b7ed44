// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/builtin_subroutine.h"

#include "lang/checker.h"

const struct function subroutines[] = {
	{ "exit", SUBJECT_SUBROUTINE, FUNCTION_EXIT, ROLE_ACTION, .required = 1,
	  .parameters = "i" },
	{ NULL },
};
