/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The one search for a build's files on this machine: the program, its debug file, and the file
 * that dwz made. A path is only a hint; the id decides, or the CRC in a debug link.
 */
#ifndef PROFCTL_BINARY_SEARCH_H
#define PROFCTL_BINARY_SEARCH_H

#include "base/error.h"
#include "binary/object.h"

/* The files that the user has named with --binaries. A zeroed one is empty. */
struct offered_files {
	struct offered_file *items;
	size_t count, capacity;
};

/* Adds a file, or every file below a folder. */
must_check struct error *offered_files_add(struct offered_files *files, const char *path);
void offered_files_deinit(struct offered_files *files);

/* Sees each file of the build until it returns true, and holds those that it keeps. */
typedef bool search_taker(void *context, struct object *file, const char *path);

struct search {
	const struct offered_files *offered;
	const struct build_id *id;
	const char *path; /* where the program was, or NULL */
	int root_fd; /* the root folder of a process that maps it, or OWN_ROOT */
	const char *kernel_release; /* for the kernel's own code, or NULL */

	/*
	 * The file that the others are to describe, or NULL. Anyone can copy a build-id, so beside
	 * what is offered or lies at the path, only its owner's files and our own are taken.
	 */
	const struct object *subject;

	search_taker *take;
	void *context;

	char *other_build; /* set to where the name was right and the id wrong; to be freed */
};

/* These return whether take() ended the search. */
bool search_program(struct search *search);
bool search_debug_file(struct search *search);

/*
 * For the dwz file that the subject names. Sets *id to its build-id, which is empty if there is
 * none, and ignores the search's own.
 */
bool search_shared_file(struct search *search, struct build_id *id);

#endif
