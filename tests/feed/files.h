/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Real files, as the module would describe and offer them. A file that is missing is fatal. */
#ifndef TESTS_FEED_FILES_H
#define TESTS_FEED_FILES_H

#include <link.h>

#include "target/offer.h"

static inline bool fed_is_text(const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

struct dtp_file_identity fed_identity(const char *path);

/* The mapping that a loader would make of that segment, with that bias. */
struct dtp_mapping fed_mapping(const char *path, const ElfW(Phdr) * text, uint64_t bias);

/* With no descriptor unless it opens the file, which takes CAP_SYS_ADMIN of the module's caller. */
void fed_offer(const char *path, bool opens, struct file_offer *offer);

#endif
