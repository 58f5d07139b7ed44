// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The suites get their own copy of this code, so that the module need export nothing. */
#include "module/caps.c"
#include "module/pages.c"
#include "module/ring.c"

MODULE_DESCRIPTION("KUnit suites for dtrace_profile");
MODULE_LICENSE("Dual BSD/GPL");
