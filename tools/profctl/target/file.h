/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The files that layouts map. Each is opened while the source still holds it, and read when a
 * frame first lands in it. Once read it needs no descriptor.
 */
#ifndef PROFCTL_TARGET_FILE_H
#define PROFCTL_TARGET_FILE_H

#include "binary/binary.h"
#include "target/offer.h"

enum file_state {
	FILE_MISSING, /* it could not be opened so far */
	FILE_OPEN,
	FILE_ELF,
	FILE_DAMAGED, /* or changed since it was mapped */
	FILE_GENERATED, /* no ELF file: memory that a JIT compiler shares */
};

struct mapped_file {
	struct dtp_file_identity identity;
	struct files *set;
	enum file_state state;
	int fd; /* in FILE_OPEN */
	struct dtp_file_identity contents; /* see offer_take() */
	char *path;
	size_t regions;
	uint64_t tried_space; /* where opening it last failed */
	uint64_t image, image_size; /* a 32-bit vDSO, in the memory of tried_space */
	uint64_t serial; /* no other file or process of the run has it */
	struct binary *binary; /* in FILE_ELF */
	bool is_examined, is_runtime; /* for runtimes/ to set */
};

struct files {
	struct host *host;
	struct tree tree;
	struct mapped_file *vdso;
	struct binaries *binaries;
	/* Sees each ELF file once it has been read, while it is still open. May be NULL. */
	void (*on_read)(void *context, const struct mapped_file *file, uint32_t pid);
	void *context;
};

/* A layout that is being added. */
struct file_request {
	const struct file_source *source;
	const struct process *process;
	uint64_t space;
};

void files_init(struct files *files, struct host *host);
void files_deinit(struct files *files);

/* One hold for each mapping. Returns NULL for anonymous memory. */
struct mapped_file *file_hold(struct files *files, const struct file_request *request,
			      const struct dtp_mapping *mapping, uint32_t index);
void file_release(struct mapped_file *file);

/* The end of its path. */
const char *file_name(const struct mapped_file *file);

/* A frame of this process has landed in it. */
void file_use(struct mapped_file *file, const struct process *process);

#endif
