/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The writer of each format. output/format.h chooses among them and opens their files. */
#ifndef PROFCTL_OUTPUT_FORMATS_WRITERS_H
#define PROFCTL_OUTPUT_FORMATS_WRITERS_H

#include <stdio.h>

#include "base/error.h"
#include "profile/profile.h"

/* Folded stacks: a line "TASK;ROOT;...;LEAF COUNT" for each. */
void folded_write(FILE *out, const struct profile *profile);

/* The text of "perf script": a paragraph for each sample, in time order. */
void perf_script_write(FILE *out, const struct profile *profile);

/* The profile.proto of pprof, compressed with gzip. */
void pprof_write(FILE *out, const struct profile *profile);
void pprof_write_for_fleet(FILE *out, const struct profile *profile); /* by name, host and cgroup */

/* The Trace Event format, in JSON: a flame chart for each thread, for Perfetto and speedscope. */
void trace_json_write(FILE *out, const struct profile *profile);

/*
 * The Common Trace Format 1.8: a folder with the metadata and a stream for each CPU. A sample names
 * its leaf and numbers its stack; an event just before the first such sample names every frame.
 * The folder must be missing, empty, or hold nothing but an earlier trace of ours.
 */
must_check struct error *ctf_check(const char *path);
must_check struct error *ctf_write(const struct profile *profile, const char *path);

/* What ctf_write() puts in its files, one after another. For the fuzzer, which wants no folder. */
void ctf_print(FILE *out, const struct profile *profile);

/* A flame graph: one HTML file that needs no network. */
void flamegraph_write(FILE *out, const struct profile *profile);

/* Widths are those of the second profile, and colours show how each frame changed. */
void flamegraph_write_diff(FILE *out, const struct profile *before, const struct profile *after);

#endif
