// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Compiles on every kernel, which tells a broken toolchain from a missing feature. */
#include <linux/types.h>

u64 probe;
