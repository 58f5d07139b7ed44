/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The files behind a profile's modules. A path is only a hint: the build-id decides. */
#ifndef PROFCTL_PROFILE_BINARIES_H
#define PROFCTL_PROFILE_BINARIES_H

#include "base/error.h"
#include "binary/debuginfod.h"
#include "binary/source_map.h"
#include "profile/profile.h"

struct binaries;

struct binary {
	struct object *code, *debug; /* either may be NULL; they may be the same */
	int code_fd;
	char *code_path;
	struct source_map *sources; /* or NULL */
	char *why_no_code, *why_no_sources; /* lines for the user, where those are missing */
};

struct binaries *binaries_create(struct fetch_reporter reporter);
void binaries_destroy(struct binaries *binaries);

/* Offers a file, or every file below a folder. */
must_check struct error *binaries_offer(struct binaries *binaries, const char *path);

/* Searches only once for each build. */
const struct binary *binaries_find(struct binaries *binaries, const struct profile *profile,
				   uint32_t module);

/* The same, and the first time that it has no sources, the reporter hears why. */
const struct binary *binaries_find_sources(struct binaries *binaries, const struct profile *profile,
					   uint32_t index);

/* Both look in the symbol tables, and give 0 for what is not there. */
uint64_t binary_function_size(const struct binary *binary, uint64_t address);

/* What to take from the module's addresses to get the linker's: the kernel moves at each boot. */
uint64_t binary_bias(const struct binary *binary, const struct profile *profile, uint32_t module);

#endif
