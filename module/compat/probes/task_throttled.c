// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/sched.h>

int probe = sizeof(((struct task_struct *)NULL)->throttled);
