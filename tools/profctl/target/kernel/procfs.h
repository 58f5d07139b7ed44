/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The lines of /proc/kallsyms and /proc/modules. Parsing cuts the line into the strings. */
#ifndef PROFCTL_TARGET_KERNEL_PROCFS_H
#define PROFCTL_TARGET_KERNEL_PROCFS_H

#include <stdbool.h>
#include <stdint.h>

struct kallsyms_line {
	uint64_t address; /* 0 if hidden */
	char type;
	const char *name;
	const char *owner; /* a module, "bpf" or the like; NULL for the kernel itself */
};

struct modules_line {
	const char *name;
	uint64_t address; /* of its text; 0 if hidden */
	uint64_t bytes; /* text and data, which need not be side by side */
	bool loading, unloading;
};

bool procfs_parse_kallsyms(char *text, struct kallsyms_line *line);
bool procfs_parse_modules(char *text, struct modules_line *line);

#endif
