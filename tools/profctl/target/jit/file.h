/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The files in which JIT compilers name their code: the perf map /tmp/perf-PID.map, and the jitdump
 * jit-PID.dump, where PID is the one that the process itself sees. They are other users' files.
 */
#ifndef PROFCTL_TARGET_JIT_FILE_H
#define PROFCTL_TARGET_JIT_FILE_H

#include "base/error.h"
#include "target/clocks.h"
#include "target/jit/code.h"

#define PERF_MAP_PATH "/tmp/perf-%u.map"
#define JITDUMP_NAME "jit-%u.dump"

/* The process that a file must belong to. */
struct jit_owner {
	uint32_t uid;
	uint64_t start_time; /* on the clock of events; 0 if unknown */
	int64_t wall_offset; /* from that clock to the wall clock, while it ran */
};

/*
 * For a path that anyone could have planted, as in /tmp, under root_fd or OWN_ROOT. Refuses a
 * link, what is not a regular file, and a file that is neither root's nor the owner's. Sets *fd to
 * -1, with no error, if the file is missing or older than the process: that is a namesake's.
 */
must_check struct error *jit_file_open(int root_fd, const char *path, const struct jit_owner *owner,
				       int *fd);

/*
 * To name frames after the run: reads a whole file of either kind, to be asked with
 * jit_code_find() and freed with jit_code_destroy(). The descriptor stays the caller's. It does not
 * look at who owns the file, so that the user can offer a copy. A file whose times show that it
 * is an earlier process's gives an error. A later process with the same pid can be told only in a
 * jitdump, whose records are then all too late to name anything.
 *
 * A perf map's lines have no times, so an address that it gives to several functions has a name
 * only after the file's mtime.
 */
must_check struct error *jit_file_load(int fd, const struct jit_owner *owner,
				       struct jit_code **code);

/* A file that is followed while its process runs. */
struct jit_file;

struct jit_file *jit_file_create(enum jit_format format, uint64_t start_time);
void jit_file_destroy(struct jit_file *file); /* takes NULL */

/*
 * Takes in what was added since the last call, with one system call if that is nothing. A file that
 * was rewritten or replaced is read afresh. Returns false if it has been deleted or replaced, so
 * that the path is worth opening again.
 */
bool jit_file_update(struct jit_file *file, int fd, const struct clocks *clocks);

const struct jit_code *jit_file_code(const struct jit_file *file);

#endif
