// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/bpf.h"

#include <errno.h>
#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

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

static void add_program(struct bpf_functions *functions, int fd)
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
	for (uint32_t i = 0; i < MIN(info.nr_jited_ksyms, MAX_FUNCTIONS); i++) {
		if (!starts[i] || !lengths[i])
			continue;
		functions->items = xgrow(functions->items, &functions->capacity,
					 functions->count + 1, sizeof(*functions->items));
		functions->items[functions->count++] = (struct bpf_function){
			.start = starts[i],
			.end = starts[i] + lengths[i],
			.load_time = info.load_time,
			.program = info.id,
		};
	}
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

static int compare_starts(const void *left, const void *right)
{
	const struct bpf_function *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void bpf_functions_read(struct bpf_functions *functions)
{
	functions->count = 0;
	for (uint32_t id = 0; next_program(&id);) {
		union bpf_attr attr;
		int fd;

		functions->newest_program = id;
		cleared(&attr)->prog_id = id;
		fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);
		if (fd < 0)
			continue;
		add_program(functions, fd);
		close(fd);
	}
	if (functions->count)
		qsort(functions->items, functions->count, sizeof(*functions->items),
		      compare_starts);
}

void bpf_functions_deinit(struct bpf_functions *functions)
{
	free(functions->items);
}

const struct bpf_function *bpf_functions_find(const struct bpf_functions *functions, uint64_t start)
{
	if (!functions->count)
		return NULL;
	return bsearch(&(struct bpf_function){ .start = start }, functions->items, functions->count,
		       sizeof(*functions->items), compare_starts);
}

bool bpf_is_loaded(uint32_t program)
{
	uint32_t id = program - 1;

	return next_program(&id) && id == program;
}

bool bpf_has_none_after(uint32_t program)
{
	return !next_program(&program) && errno == ENOENT;
}
