/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl's commands, and how a command line picks one and gives it its flags. */
#ifndef PROFCTL_CMD_COMMANDS_H
#define PROFCTL_CMD_COMMANDS_H

#include "cmd/options.h"

#define EXIT_USAGE 2

struct command {
	enum command_id id;
	const char *name; /* NULL for COMMAND_SCRIPT */
	/*
	 * Checks the operands and the flags together, and fills in defaults. An error is bad usage.
	 */
	struct error *(*check)(struct flags *flags);
	int (*run)(const struct flags *flags);
	const char *usage; /* what follows its name */
	const char *summary; /* for the list of commands */
	const char *about, *notes; /* the help before and after its options */
	const char *examples;
	struct value_kind operand; /* only for completion */
};

/* The last, which has no name, runs D. */
extern const struct command commands[];

/* Each returns the exit status. */
int annotate_command(const struct flags *flags);
int diff_command(const struct flags *flags);
int doctor_command(const struct flags *flags);
int read_command(const struct flags *flags);
int record_command(const struct flags *flags);
int report_command(const struct flags *flags);
int script_command(const struct flags *flags);
int start_command(const struct flags *flags);
int status_command(const struct flags *flags);
int stop_command(const struct flags *flags);
int top_command(const struct flags *flags);

/* The rest is in command_line.c. */

/* Does what the command line asks, and returns the exit status. */
int command_line_run(int argc, char **argv);

/* Prints the error, if there is one, and destroys it. Returns the exit status. */
int command_finish(struct error *error);

/* The same for an error of usage, which also gets a pointer to the help. */
int command_misused(const struct flags *flags, struct error *error);

#endif
