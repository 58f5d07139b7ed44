// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sysctl.h>

int handler(const struct ctl_table *table, int write, void *buffer, size_t *length, loff_t *at);

_Static_assert(__builtin_types_compatible_p(typeof(handler), proc_handler), "");
