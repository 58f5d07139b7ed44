// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	OPERAND = 1,
	FLAG_HELP = 256,
	FLAG_VERSION,
};

/* The dash makes getopt() give operands in their place, whatever POSIXLY_CORRECT says. */
static const char short_flags[] = "-:c:ln:o:p:qs:wx:";

static const struct option long_flags[] = {
	{ "help", no_argument, NULL, FLAG_HELP },
	{ "version", no_argument, NULL, FLAG_VERSION },
	{ NULL, 0, NULL, 0 },
};

static struct error *refuse(int flag, const char *word)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *why = flag == ':' ? "this option needs an argument" : "unknown option";

	return text_wrap_error(error_create("%s", why),
			       optopt && optopt < FLAG_HELP ? letter : word);
}

static void ask_for(struct script_flags *flags, enum script_action action)
{
	if (action > flags->action)
		flags->action = action;
}

/* Returns false for a flag that it doesn't know. */
static bool take_flag(struct script_flags *flags, int flag, const char *text)
{
	switch (flag) {
	case OPERAND:
		flags->arguments[flags->argument_count++] = text;
		break;
	case 'c':
	case 'p':
		flags->targets[flags->target_count++] = (struct target_flag){ flag == 'c', text };
		break;
	case 'l':
		ask_for(flags, SCRIPT_LIST);
		flags->options.zdefs = true;
		break;
	case 'n':
		flags->sources[flags->source_count++] = (struct source){ NULL, text, strlen(text) };
		break;
	case 'o':
		flags->output_path = text;
		break;
	case 'q':
		flags->options.quiet = true;
		break;
	case 's':
		flags->sources[flags->source_count++] = (struct source){ .path = text };
		break;
	case 'w':
		flags->options.destructive = true;
		break;
	case 'x':
		flags->settings[flags->setting_count++] = text;
		break;
	case FLAG_HELP:
		ask_for(flags, SCRIPT_HELP);
		break;
	case FLAG_VERSION:
		ask_for(flags, SCRIPT_VERSION);
		break;
	default:
		return false;
	}
	return true;
}

static struct error *require_program(const struct script_flags *flags)
{
	if (flags->source_count || flags->action != SCRIPT_RUN)
		return NULL;
	if (flags->argument_count)
		return text_wrap_error(error_create("unknown command"), flags->arguments[0]);
	return error_create("no program: give one with -n or -s");
}

struct error *script_flags_init(struct script_flags *flags, int argc, char **argv)
{
	int flag;

	/* No list can be longer than the command line. */
	*flags = (struct script_flags){
		.options = options_default(),
		.sources = xcalloc(argc, sizeof(*flags->sources)),
		.settings = xcalloc(argc, sizeof(*flags->settings)),
		.targets = xcalloc(argc, sizeof(*flags->targets)),
		.arguments = xcalloc(argc, sizeof(*flags->arguments)),
	};
	while ((flag = getopt_long(argc, argv, short_flags, long_flags, NULL)) != -1)
		if (!take_flag(flags, flag, optarg))
			return refuse(flag, argv[optind - 1]);
	while (optind < argc)
		take_flag(flags, OPERAND, argv[optind++]);
	return require_program(flags);
}

void script_flags_deinit(struct script_flags *flags)
{
	free(flags->arguments);
	free(flags->targets);
	free(flags->settings);
	free(flags->sources);
}

struct error *script_flags_apply_settings(struct script_flags *flags)
{
	for (size_t i = 0; i < flags->setting_count; i++) {
		struct error *error = options_set(&flags->options, flags->settings[i]);
		char *setting;

		if (!error)
			continue;
		setting = text_escaped(flags->settings[i]);
		error = error_wrap(error, "failed to set -x %s", setting);
		free(setting);
		return error;
	}
	return NULL;
}
