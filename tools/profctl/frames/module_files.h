/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The files behind the modules of a recording, which may have turned up long after it was made. */
#ifndef PROFCTL_FRAMES_MODULE_FILES_H
#define PROFCTL_FRAMES_MODULE_FILES_H

#include "frames/store.h"

struct module_files {
	struct store *store;
	struct binaries *binaries; /* with BINARIES_KEEP_FILES */
	const char *kernel_release; /* of the machine that recorded */
};

/* Names each frame that has no name, if a debug file now has one for it. Waits for debuginfod. */
void module_files_name_frames(const struct module_files *files);

/*
 * Finds the places of the frames that were recorded without them. If the user has asked for them,
 * it waits for debuginfod, and tells of their own programs that have no debug info.
 */
void module_files_find_places(const struct module_files *files, bool is_asked_for);

/* Held; see binaries_find(). */
struct binary *module_find_binary(const struct module_files *files, uint32_t module);

/*
 * What to take from the module's addresses to get the linker's: the kernel moves at each boot. If
 * that cannot be told, it gives 0 and returns false.
 */
bool module_bias(const struct module_files *files, uint32_t module, struct binary *binary,
		 uint64_t *bias);

/* Lines for the user, for the caller to free. */
char *module_why_no_code(const struct code_module *module, const struct binary *binary);
char *module_why_no_sources(const struct code_module *module, const struct binary *binary);

#endif
