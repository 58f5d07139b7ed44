/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The Common Trace Format 1.8: a folder with the metadata and a stream for each CPU. A sample names
 * its leaf and numbers its stack; an event just before the first such sample names every frame.
 */
#ifndef PROFCTL_OUTPUT_FORMATS_CTF_H
#define PROFCTL_OUTPUT_FORMATS_CTF_H

#include "base/error.h"
#include "profile/profile.h"

/* The folder must be missing, empty, or hold nothing but an earlier trace of ours. */
must_check struct error *ctf_check(const char *path);
must_check struct error *ctf_write(const struct profile *profile, const char *path);

#endif
