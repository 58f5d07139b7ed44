/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What is kept of a mapped file: its call-frame information and its names. */
#ifndef PROFCTL_TARGET_CONTENTS_H
#define PROFCTL_TARGET_CONTENTS_H

#include "target/file.h"

/* Takes a file from FILE_OPEN to its last state, and leaves its descriptor to the caller. */
void contents_read(struct mapped_file *file, const struct process *process);

/* From our own process's image. */
void contents_read_vdso(struct mapped_file *file);
void contents_free(struct mapped_file *file);

/* For FILE_ELF: asks debuginfod, once, if the file is stripped. */
void contents_fetch_names(struct mapped_file *file);

const char *contents_module(const struct mapped_file *file);
bool contents_find_function(struct mapped_file *file, uint64_t link_address,
			    struct function_symbol *found);

#endif
