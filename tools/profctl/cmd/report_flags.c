// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/report_flags.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_LISTED 65536
#define EVERY_COMMAND (COMMAND_REPORT | COMMAND_ANNOTATE | COMMAND_DIFF)

enum {
	OPTION_TOP = UCHAR_MAX + 1,
	OPTION_SORT,
	OPTION_BY,
	OPTION_TIME,
	OPTION_COMM,
	OPTION_CPUS,
	OPTION_FUNCTION,
	OPTION_CALLERS,
	OPTION_CALLEES,
	OPTION_INLINE,
	OPTION_BINARIES,
	OPTION_SOURCE,
	OPTION_FORMAT,
};

static const struct {
	struct option option;
	int commands;
} known[] = {
	{ { "help", no_argument, NULL, 'h' }, EVERY_COMMAND },
	{ { "top", required_argument, NULL, OPTION_TOP }, EVERY_COMMAND },
	{ { "time", required_argument, NULL, OPTION_TIME }, EVERY_COMMAND },
	{ { "pid", required_argument, NULL, 'p' }, EVERY_COMMAND },
	{ { "comm", required_argument, NULL, OPTION_COMM }, EVERY_COMMAND },
	{ { "cpus", required_argument, NULL, OPTION_CPUS }, EVERY_COMMAND },
	{ { "function", required_argument, NULL, OPTION_FUNCTION }, EVERY_COMMAND },
	{ { "binaries", required_argument, NULL, OPTION_BINARIES }, EVERY_COMMAND },
	{ { "sort", required_argument, NULL, OPTION_SORT }, COMMAND_REPORT | COMMAND_DIFF },
	{ { "inline", no_argument, NULL, OPTION_INLINE }, COMMAND_REPORT | COMMAND_DIFF },
	{ { "format", required_argument, NULL, OPTION_FORMAT }, COMMAND_REPORT | COMMAND_DIFF },
	{ { "output", required_argument, NULL, 'o' }, COMMAND_REPORT | COMMAND_DIFF },
	{ { "by", required_argument, NULL, OPTION_BY }, COMMAND_REPORT },
	{ { "callers", required_argument, NULL, OPTION_CALLERS }, COMMAND_REPORT },
	{ { "callees", required_argument, NULL, OPTION_CALLEES }, COMMAND_REPORT },
	{ { "source", required_argument, NULL, OPTION_SOURCE }, COMMAND_ANNOTATE },
};

static bool take_seconds(const char **text, uint64_t *ns)
{
	uint64_t seconds;

	if (!units_take_decimal(text, &seconds) || seconds >= UINT64_MAX / NS_PER_SECOND)
		return false;
	*ns = seconds * NS_PER_SECOND;
	if (**text == '.')
		for (uint64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++*text);
		     unit /= 10)
			*ns += (**text - '0') * unit;
	*text += **text == 's';
	return true;
}

static bool parse_times(struct selection *selection, const char *text)
{
	selection->from_ns = selection->to_ns = 0;
	if ((*text != '-' && !take_seconds(&text, &selection->from_ns)) || *text++ != '-')
		return false;
	return !*text || (take_seconds(&text, &selection->to_ns) && !*text &&
			  selection->to_ns > selection->from_ns);
}

static struct error *take_top(struct report_flags *flags, const char *text)
{
	uint64_t top = 0;

	if (strcmp(text, "all") != 0 && (!units_take_decimal(&text, &top) || *text || !top))
		return error_create("--top takes a number from 1 up, or all");
	flags->has_top = true;
	flags->top = top;
	return NULL;
}

static int find_word(const char *const *words, const char *text)
{
	for (int i = 0; words[i]; i++)
		if (!strcmp(words[i], text))
			return i;
	return -1;
}

static struct error *take_order(struct report_flags *flags, const char *text)
{
	static const char *const words[] = { "self", "total", "name", NULL };
	int found = find_word(words, text);

	if (found < 0)
		return error_create("--sort takes self, total or name");
	flags->has_order = true;
	flags->order = found;
	return NULL;
}

static struct error *take_grouping(struct report_flags *flags, const char *text)
{
	static const char *const words[] = { "function", "module", "process", "thread",
					     "cpu",	 "line",   NULL };
	int found = find_word(words, text);

	if (found < 0)
		return error_create("--by takes function, module, process, thread, cpu or line");
	flags->has_grouping = true;
	flags->grouping = found;
	return NULL;
}

static struct error *take_value(struct report_flags *flags, int option, const char *value)
{
	if (option == OPTION_TOP)
		return take_top(flags, value);
	if (option == OPTION_SORT)
		return take_order(flags, value);
	if (option == OPTION_BY)
		return take_grouping(flags, value);
	if (option == OPTION_TIME && !parse_times(&flags->selection, value))
		return error_create(
			"--time takes seconds since the start, such as 2-3.5, 2- or -10");
	if (option == 'p' && !number_list_parse(&flags->selection.pids, value, MAX_LISTED))
		return error_create("--pid takes process ids, such as 81,82");
	if (option == OPTION_CPUS && !number_list_parse(&flags->selection.cpus, value, MAX_LISTED))
		return error_create("--cpus takes a list such as 0,4-7");
	if (option != OPTION_FORMAT)
		return NULL;
	flags->format = output_format_find(value);
	return flags->format ? NULL : error_create("--format takes one of " OUTPUT_FORMAT_NAMES);
}

/* Where an option that takes any text keeps it; NULL for the others. */
static const char **find_text(struct report_flags *flags, int option)
{
	const char **next_binary = flags->binaries;

	while (*next_binary)
		next_binary++;
	return (const char **const[]){
		['o'] = &flags->output,
		[OPTION_COMM] = &flags->selection.comm,
		[OPTION_FUNCTION] = &flags->function,
		[OPTION_CALLERS] = &flags->callers,
		[OPTION_CALLEES] = &flags->callees,
		[OPTION_BINARIES] = next_binary,
		[OPTION_SOURCE] = &flags->source_folder,
		[OPTION_FORMAT] = NULL,
	}[option];
}

/* Inside a cluster such as -xh, getopt has not yet moved past the word. */
static struct error *reject_option(const char *last_word)
{
	const char letter[] = { '-', optopt, '\0' };
	bool is_letter = optopt && optopt <= UCHAR_MAX && optopt != 'h';

	return text_wrap_error(error_create("unknown option"), is_letter ? letter : last_word);
}

static struct error *take_option(struct report_flags *flags, int option, const char *last_word)
{
	const char **text = find_text(flags, option);

	if (option == '?')
		return reject_option(last_word);
	if (option == ':')
		return text_wrap_error(error_create("this option needs a value"), last_word);
	if (option == 'h')
		flags->help = true;
	else if (option == OPTION_INLINE)
		flags->inlines = true;
	else if (text)
		*text = optarg;
	else
		return text_wrap_error(take_value(flags, option, optarg), optarg);
	return NULL;
}

static struct error *check_whole(const struct report_flags *flags)
{
	bool has_neighbours = flags->callers || flags->callees;

	if (flags->output && !flags->format)
		return error_create("-o needs --format; redirect the output to keep a table");
	if (flags->format &&
	    (flags->has_top || flags->has_order || flags->has_grouping || has_neighbours))
		return error_create("--format does not go with the options that shape a table");
	if (has_neighbours && flags->grouping != BY_FUNCTION)
		return error_create("--callers and --callees list functions, and take no --by");
	return NULL;
}

struct error *report_flags_init(struct report_flags *flags, enum report_verb command, int argc,
				char **argv)
{
	const char *letters = command == COMMAND_ANNOTATE ? ":hp:" : ":hp:o:";
	struct option options[ARRAY_SIZE(known) + 1] = {}, *next = options;
	int option;

	*flags = (struct report_flags){ .binaries = xcalloc(argc + 1, sizeof(char *)) };
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].commands & command)
			*next++ = known[i].option;
	optind = 0;
	while ((option = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		struct error *error = take_option(flags, option, argv[optind - 1]);

		if (error)
			return error;
	}
	flags->operands = argv + optind;
	flags->operand_count = argc - optind;
	return flags->help ? NULL : check_whole(flags);
}

void report_flags_deinit(struct report_flags *flags)
{
	number_list_deinit(&flags->selection.pids);
	number_list_deinit(&flags->selection.cpus);
	free(flags->binaries);
}

size_t report_flags_top(const struct report_flags *flags, size_t on_terminal)
{
	if (flags->has_top)
		return flags->top;
	return isatty(STDOUT_FILENO) ? on_terminal : 0;
}
