// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sysctl.h>

void *probe = register_sysctl_sz;
