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

const char *output_format_name(const struct output_format *format);
const char *output_format_default_path(const struct output_format *format);
bool output_format_shows_hits(const struct output_format *format);

/* Whether its reader can switch an interpreter's own frames on and off. Takes NULL. */
bool output_format_keeps_internals(const struct output_format *format);

/*
 * Everywhere here, a path that is NULL or "-" is the standard output.
 *
 * Says whether the format can go there, and changes nothing: for a command to ask before it starts
 * work. The error's code is EINVAL if the fault is one of usage: -o is needed and was not given.
 */
must_check struct error *output_format_check(const struct output_format *format, const char *path);

/*
 * Checks, and writes. A file is created 0600. No recording is replaced, nor what is another's, nor
 * anything by an output that is not whole.
 */
must_check struct error *output_format_write(const struct output_format *format,
					     const struct profile *profile, const char *path);

/* The same for a flame graph of the changes from one profile to the other. */
must_check struct error *output_format_write_diff(const struct profile *before,
						  const struct profile *after, const char *path);

/* Reports a write error, but not a closed pipe. */
must_check struct error *output_format_close(FILE *out, const char *path);

#endif
