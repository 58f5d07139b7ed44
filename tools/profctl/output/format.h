/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The formats that other people's viewers read, and the files that they are written to. */
#ifndef PROFCTL_OUTPUT_FORMAT_H
#define PROFCTL_OUTPUT_FORMAT_H

#include <stdio.h>

#include "base/error.h"
#include "profile/profile.h"

#define OUTPUT_FORMAT_NAMES "flamegraph, folded, pprof, perf-script, trace-json, ctf"

struct output_format;

/* NULL for an unknown name. */
const struct output_format *output_format_find(const char *name);

bool output_format_shows_hits(const struct output_format *format);

/*
 * Everywhere here, a path that is NULL or "-" is the standard output.
 *
 * Says whether the format can go there, and changes nothing: for a command to ask before it starts
 * work. The error's code is EINVAL if the fault is one of usage: -o is needed and was not given.
 */
must_check struct error *output_format_check(const struct output_format *format, const char *path);

/* Checks, and writes. A file is created 0600. No recording is replaced, nor what is another's. */
must_check struct error *output_format_write(const struct output_format *format,
					     const struct profile *profile, const char *path);

/* The same rules for a file that the caller writes itself, such as a flame graph of changes. */
must_check struct error *output_format_open(const struct output_format *format, const char *path,
					    FILE **out);

/* Reports a write error, but not a closed pipe. */
must_check struct error *output_format_close(FILE *out, const char *path);

#endif
