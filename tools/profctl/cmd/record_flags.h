/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The options of record and start. */
#ifndef PROFCTL_CMD_RECORD_FLAGS_H
#define PROFCTL_CMD_RECORD_FLAGS_H

#include <limits.h>
#include <stdio.h>

#include "base/error.h"
#include "base/number_list.h"
#include "providers/probe.h"

enum {
	OPTION_CGROUP = UCHAR_MAX + 1,
	OPTION_CPUS,
	OPTION_TOP,
	OPTION_FORMAT,
	OPTION_IDLE,
	OPTION_FIXED_PERIOD,
	OPTION_FRAME_POINTERS,
	OPTION_USTACK_BYTES,
	OPTION_PROBE,
	RECORD_OPTIONS_END,
};

struct record_flags {
	bool help, quiet, idle, fixed_period, jitter, frame_pointers;
	char *probe_name;
	uint64_t interval_ns;
	uint64_t duration_ns; /* 0 for no limit */
	uint64_t user_bytes, ring_bytes;
	uint64_t top; /* 0 for no table */
	const char *pid, *cgroup_path, *cpu_list;
	struct number_list cpus;
	const char **probes; /* descriptions of those in user programs */
	size_t probe_count, probe_capacity;
	bool follows_loader;
	char **command; /* NULL if there is none */
	const char *output;
	const struct output_format *format; /* NULL if the output is the recording itself */
};

/* Any error is one of usage. Call record_flags_deinit() either way. */
must_check struct error *record_flags_init(struct record_flags *flags, int argc, char **argv);
void record_flags_deinit(struct record_flags *flags);

/* For a command that has some of these options, and its own call of getopt_long(). */
void record_flags_set_defaults(struct record_flags *flags);
must_check struct error *record_flags_take_option(struct record_flags *flags, int option,
						  const char *last_word);
bool record_flags_parse_duration(const char *text, uint64_t *ns);

void record_flags_print_help(FILE *out);

/* The target's pid must outlast the request; it is NULL if there is none. */
struct probe_request record_flags_request(const struct record_flags *flags, const uint32_t *pid);

/* What is sampled, in words, for the caller to free. */
char *record_flags_target(const struct record_flags *flags);

/* A text, for the caller to free, that differs between flags which ask for different things. */
char *record_flags_identity(const struct record_flags *flags);

#endif
