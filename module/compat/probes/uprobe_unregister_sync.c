// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/ptrace.h>
#include <linux/uprobes.h>

void *probe = uprobe_unregister_sync;
