/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What bpf(2) knows of compiled programs and kallsyms leaves out. It takes CAP_SYS_ADMIN. */
#ifndef PROFCTL_TARGET_KERNEL_BPF_H
#define PROFCTL_TARGET_KERNEL_BPF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bpf_function {
	uint64_t start, end;
	uint64_t load_time; /* on CLOCK_BOOTTIME, which is never behind the clock of events */
	uint32_t program; /* its id. Ids rise, so a later program never has the same one */
};

/* A zeroed one is empty. */
struct bpf_functions {
	struct bpf_function *items; /* by address */
	size_t count, capacity;
	uint32_t newest_program;
};

/* Replaces the last reading. */
void bpf_functions_read(struct bpf_functions *functions);
void bpf_functions_deinit(struct bpf_functions *functions);
const struct bpf_function *bpf_functions_find(const struct bpf_functions *functions,
					      uint64_t start);

/* Each is one system call, and is false if the kernel will not say. */
bool bpf_is_loaded(uint32_t program);
bool bpf_has_none_after(uint32_t program);

#endif
