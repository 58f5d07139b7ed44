/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The dtrace-style command line. Its strings point into argv, or into its own arena. */
#ifndef PROFCTL_CMD_SCRIPT_FLAGS_H
#define PROFCTL_CMD_SCRIPT_FLAGS_H

#include "base/error.h"
#include "cmd/script_cpp.h"
#include "d/options.h"
#include "d/source.h"

enum script_action {
	SCRIPT_RUN,
	SCRIPT_LIST,
	SCRIPT_COMPILE,
	SCRIPT_HELP,
	SCRIPT_VERSION,
};

struct target_flag {
	bool is_command; /* -c, not -p */
	const char *text;
};

struct script_flags {
	struct arena arena;
	enum script_action action;
	struct options options;
	struct cpp_flags cpp;
	const char *output_path;
	const char *recording_path; /* NULL for live samples */
	struct source *sources; /* a script has only its path so far */
	size_t source_count;
	const char **settings;
	size_t setting_count;
	struct target_flag *targets;
	size_t target_count;
	const char **arguments;
	size_t argument_count;
};

/* An error here is bad usage. Call script_flags_deinit() either way. */
must_check struct error *script_flags_init(struct script_flags *flags, int argc, char **argv);
void script_flags_deinit(struct script_flags *flags);

/* Takes each -x into the options. This is a step apart because its errors are not bad usage. */
must_check struct error *script_flags_apply_settings(struct script_flags *flags);

#endif
