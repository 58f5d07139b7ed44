// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/bpf.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FUNCTIONS 256 /* the verifier's limit for one program */

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* The kernel wants the rest of the union zeroed, which an initializer does not promise. */
static union bpf_attr *cleared(union bpf_attr *attr)
{
	return memset(attr, 0, sizeof(*attr));
}

static void add_program(struct symtab *symtab, int fd)
{
	uint64_t starts[MAX_FUNCTIONS] = {};
	uint32_t lengths[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.jited_func_lens = (uintptr_t)lengths,
	};
	union bpf_attr attr;

	cleared(&attr)->info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &attr))
		return;
	for (uint32_t i = 0; i < MIN(info.nr_jited_ksyms, MAX_FUNCTIONS); i++)
		if (starts[i] && lengths[i])
			symtab_add(symtab, starts[i] + lengths[i], NULL, BINDING_LOCAL);
}

static bool next_program(uint32_t *id)
{
	union bpf_attr attr;

	cleared(&attr)->start_id = *id;
	if (bpf(BPF_PROG_GET_NEXT_ID, &attr))
		return false;
	*id = attr.next_id;
	return true;
}

void bpf_add_function_ends(struct symtab *symtab)
{
	for (uint32_t id = 0; next_program(&id);) {
		union bpf_attr attr;
		int fd;

		cleared(&attr)->prog_id = id;
		fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);
		if (fd < 0)
			continue;
		add_program(symtab, fd);
		close(fd);
	}
	symtab_sort(symtab);
}
