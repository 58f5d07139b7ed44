/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The binaries behind a profile's modules, and why one has no code or no lines. */
#ifndef PROFCTL_PROFILE_BINARIES_H
#define PROFCTL_PROFILE_BINARIES_H

#include "binary/binary.h"
#include "profile/profile.h"

/* Held; see binaries_find(). */
struct binary *module_find_binary(struct binaries *binaries, const struct profile *profile,
				  uint32_t index);

/* What to take from the module's addresses to get the linker's: the kernel moves at each boot. */
uint64_t module_bias(struct binary *binary, const struct profile *profile, uint32_t index);

/* Lines for the user, for the caller to free. */
char *module_why_no_code(const struct profile_module *module, const struct binary *binary);
char *module_why_no_sources(const struct profile_module *module, const struct binary *binary);

/* Tells the set's reporter, once. */
void module_report_no_sources(struct binaries *binaries, const struct profile_module *module,
			      const struct binary *binary);

#endif
