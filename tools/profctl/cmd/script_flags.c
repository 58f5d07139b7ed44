// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_flags.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define WHITE_SPACE " \t\r"

enum {
	OPERAND = 1,
	FLAG_HELP = 256,
};

/* The dash makes getopt() give operands in their place, whatever POSIXLY_CORRECT says. */
static const char short_flags[] = "-:3:6:aAb:c:CD:ef:FGhHi:I:lL:m:n:o:Op:P:qr:s:SU:vVwx:X:Z";

static const struct option long_flags[] = {
	{ "help", no_argument, NULL, FLAG_HELP },
	{ "version", no_argument, NULL, 'V' },
	{ NULL, 0, NULL, 0 },
};

/* Flags that are short for -x. A flag's argument follows its setting. */
static const char *const settings_of_flags[FLAG_HELP + 1] = {
	['b'] = "bufsize=", ['C'] = "cpp",	   ['D'] = "define=", ['F'] = "flowindent",
	['H'] = "cpphdrs",  ['I'] = "incdir=",	   ['L'] = "libdir=", ['q'] = "quiet",
	['U'] = "undef=",   ['w'] = "destructive", ['x'] = "",	      ['X'] = "stdc=",
	['Z'] = "zdefs",
};

static const char *const lacked_flags[FLAG_HELP + 1] = {
	['a'] = "anonymous tracing",
	['A'] = "anonymous tracing",
	['G'] = "building USDT probes; dtrace(1) of systemtap-sdt-dev does that",
	['h'] = "headers for USDT probes, which dtrace(1) of systemtap-sdt-dev makes; for help, use --help",
	['O'] = "structured output",
	['S'] = "listing intermediate code",
	['v'] = "stability reports",
};

/* In the order of enum probe_form. */
static const char form_flags[] = "nfmPi";

/* Settings that become a word of cpp's command line: this flag, and then the value. */
static const struct {
	const char *setting, *flag;
} cpp_settings[] = {
	{ "cppargs=", "" },
	{ "define=", "-D" },
	{ "incdir=", "-I" },
	{ "undef=", "-U" },
};

#define append(flags, list, count) (*arena_append(&(flags)->arena, (flags)->list, (flags)->count))

static const char *joined(struct arena *arena, const char *first, const char *second)
{
	char *text = arena_alloc(arena, strlen(first) + strlen(second) + 1);

	stpcpy(stpcpy(text, first), second);
	return text;
}

static struct error *refuse(int flag, const char *word)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	bool is_letter = (flag == ':' || flag == '?') && strncmp(word, "--", 2) != 0;
	const char *why = flag == ':' ? "this option needs an argument" : "unknown option";

	if (lacked_flags[flag])
		return error_create("-%c: profctl does not support %s", flag, lacked_flags[flag]);
	if (strcmp(word, "-32") == 0)
		return error_create("-32: profctl does not support 32-bit D programs");
	return text_wrap_error(error_create("%s", why), is_letter ? letter : word);
}

static void ask_for(struct script_flags *flags, enum script_action action)
{
	if (action > flags->action)
		flags->action = action;
}

static void add_text(struct script_flags *flags, int flag, const char *text)
{
	append(flags, sources, source_count) = (struct source){
		.text = text,
		.length = strlen(text),
		.form = strchr(form_flags, flag) - form_flags,
	};
}

/* Returns false for a flag that it doesn't know. */
static bool take_flag(struct script_flags *flags, int flag, const char *text)
{
	switch (flag) {
	case OPERAND:
		append(flags, arguments, argument_count) = text;
		break;
	case '6':
		return strcmp(text, "4") == 0;
	case 'c':
	case 'p':
		append(flags, targets, target_count) = (struct target_flag){ flag == 'c', text };
		break;
	case 'e':
		ask_for(flags, SCRIPT_COMPILE);
		break;
	case 'l':
		ask_for(flags, SCRIPT_LIST);
		flags->options.zdefs = true;
		break;
	case 'f':
	case 'i':
	case 'm':
	case 'n':
	case 'P':
		add_text(flags, flag, text);
		break;
	case 'o':
		flags->output_path = text;
		break;
	case 'r':
		flags->recording_path = text;
		break;
	case 's':
		append(flags, sources, source_count) = (struct source){ .path = text };
		break;
	case 'V':
		ask_for(flags, SCRIPT_VERSION);
		break;
	case FLAG_HELP:
		ask_for(flags, SCRIPT_HELP);
		break;
	default:
		if (!settings_of_flags[flag])
			return false;
		append(flags, settings, setting_count) =
			joined(&flags->arena, settings_of_flags[flag], text);
	}
	return true;
}

static struct error *require_program(const struct script_flags *flags)
{
	if (flags->source_count || (flags->action != SCRIPT_RUN && flags->action != SCRIPT_COMPILE))
		return NULL;
	if (flags->argument_count)
		return text_wrap_error(error_create("unknown command (a script needs -s)"),
				       flags->arguments[0]);
	return error_create("no program: give one with -n or -s");
}

/* Whether the word is flags that end in -s, or in a cluster such as -qs. */
static bool ends_in_script_flag(const char *word)
{
	const char *end = word + strlen(word), *start;

	while (end > word && strchr(WHITE_SPACE, end[-1]))
		end--;
	for (start = end; start > word && isalpha((unsigned char)start[-1]);)
		start--;
	if (*word != '-' || start == end || end[-1] != 's' || start[-1] != '-')
		return false;
	return start - 1 == word || strchr(WHITE_SPACE, start[-2]);
}

/* Linux passes all the flags of a #! line as one word, with the CR of a CRLF too. */
static char **split_interpreter_flags(struct arena *arena, int *argc, char **argv)
{
	char **words = NULL, *text, *rest;
	size_t count = 0;

	if (*argc < 3 || !ends_in_script_flag(argv[1]))
		return argv;
	text = arena_text(arena, argv[1], strlen(argv[1]));
	*arena_append(arena, words, count) = argv[0];
	for (char *word = strtok_r(text, WHITE_SPACE, &rest); word;
	     word = strtok_r(NULL, WHITE_SPACE, &rest))
		*arena_append(arena, words, count) = word;
	for (int i = 2; i <= *argc; i++)
		*arena_append(arena, words, count) = argv[i];
	*argc = (int)count - 1;
	return words;
}

static bool is_negative_number(const char *word)
{
	return *word == '-' && isdigit((unsigned char)word[1]) && strcmp(word, "-32") != 0 &&
	       strcmp(word, "-64") != 0;
}

static int next_flag(int argc, char **argv)
{
	if (optind == argc || !is_negative_number(argv[optind]))
		return getopt_long(argc, argv, short_flags, long_flags, NULL);
	optarg = argv[optind++];
	return OPERAND;
}

struct error *script_flags_init(struct script_flags *flags, int argc, char **argv)
{
	int flag;

	*flags = (struct script_flags){ .options = options_default() };
	argv = split_interpreter_flags(&flags->arena, &argc, argv);
	for (int word = optind; (flag = next_flag(argc, argv)) != -1; word = optind)
		if (!take_flag(flags, flag, optarg ?: ""))
			return refuse(flag, argv[word]);
	while (optind < argc)
		take_flag(flags, OPERAND, argv[optind++]);
	return require_program(flags);
}

void script_flags_deinit(struct script_flags *flags)
{
	arena_deinit(&flags->arena);
}

/* NULL unless the setting starts with that name and its '=', and has a value. */
static const char *value_of(const char *setting, const char *name)
{
	size_t length = strlen(name);

	return strncmp(setting, name, length) == 0 && setting[length] ? setting + length : NULL;
}

static bool take_cpp_word(struct script_flags *flags, const char *setting)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpp_settings); i++) {
		const char *value = value_of(setting, cpp_settings[i].setting);

		if (!value)
			continue;
		append(flags, cpp.words, cpp.word_count) =
			joined(&flags->arena, cpp_settings[i].flag, value);
		return true;
	}
	return false;
}

static struct error *apply_setting(struct script_flags *flags, const char *setting)
{
	if (strcmp(setting, "cpp") == 0)
		flags->cpp.enabled = true;
	else if (strcmp(setting, "cpphdrs") == 0)
		append(flags, cpp.words, cpp.word_count) = "-H";
	else if (value_of(setting, "cpppath="))
		flags->cpp.path = value_of(setting, "cpppath=");
	else if (!take_cpp_word(flags, setting))
		return options_set(&flags->options, setting);
	return NULL;
}

struct error *script_flags_apply_settings(struct script_flags *flags)
{
	for (size_t i = 0; i < flags->setting_count; i++) {
		struct error *error = apply_setting(flags, flags->settings[i]);

		if (error)
			return text_wrap_error(error, joined(&flags->arena, "failed to set -x ",
							     flags->settings[i]));
	}
	return NULL;
}
