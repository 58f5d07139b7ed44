// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/record_flags.h"

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/record_probes.h"
#include "output/format.h"
#include "providers/probe_name.h"
#include "source/recording/name.h"
#include "unwind/depth.h"

#define DEFAULT_RATE "997"
#define KERNEL_FRAMES 128
#define MAX_CPUS 65536
#define MAX_DURATION_SECONDS 1e9

static const char short_options[] = "+:hqjZwF:d:p:o:b:";
static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "fixed-period", no_argument, NULL, OPTION_FIXED_PERIOD },
	{ "jitter", no_argument, NULL, 'j' },
	{ "rate", required_argument, NULL, 'F' },
	{ "duration", required_argument, NULL, 'd' },
	{ "pid", required_argument, NULL, 'p' },
	{ "output", required_argument, NULL, 'o' },
	{ "bufsize", required_argument, NULL, 'b' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "idle", no_argument, NULL, OPTION_IDLE },
	{ "frame-pointers", no_argument, NULL, OPTION_FRAME_POINTERS },
	{ "ustack-bytes", required_argument, NULL, OPTION_USTACK_BYTES },
	{ "probe", required_argument, NULL, OPTION_PROBE },
	{},
};

void record_flags_print_help(FILE *out)
{
	fputs("What to sample (the whole system, unless one of the first three is given):\n"
	      "  -- COMMAND...        this command, with its threads and children\n"
	      "  -p, --pid PID        this process and its descendants, until it exits\n"
	      "      --cgroup PATH    the tasks in or below this cgroup, such as /system.slice\n"
	      "      --cpus LIST      only on these CPUs, such as 0,4-7\n"
	      "      --idle           the idle loop too\n"
	      "How:\n"
	      "  -F, --rate RATE      samples a second on each CPU (" DEFAULT_RATE
	      "), or an interval: 5ms\n"
	      "  -d, --duration TIME  stop after 30, 30s, 2m or the like; COMMAND gets SIGTERM\n"
	      "      --fixed-period   sample at even intervals, and not at random times\n"
	      "  -j, --jitter         sample at a random point of each fixed period\n"
	      "      --frame-pointers walk user stacks by frame pointers, and copy nothing\n"
	      "      --ustack-bytes SIZE\n"
	      "                       unwind at most this much of a user stack (4m)\n"
	      "  -b, --bufsize SIZE   bytes of buffer for each CPU, such as 16m\n"
	      "Probes in user programs, for a timeline:\n"
	      "      --probe PROBE    record the hits of PROVIDER:MODULE:FUNCTION:NAME, where\n"
	      "                       $target is the pid of COMMAND or -p; may be repeated\n"
	      "  -Z                   also match in libraries that are loaded later\n"
	      "  -w                   accepted, and has no effect\n"
	      "Output:\n"
	      "  -o, --output FILE    instead of " DEFAULT_RECORDING_NAME
	      "; - for standard output\n"
	      "                       (a file that is there becomes FILE.old[.N])\n"
	      "      --top N          print the N hottest functions at the end\n"
	      "      --format FORMAT  write this, and keep " DEFAULT_RECORDING_NAME
	      " beside it; one of\n"
	      "                       " OUTPUT_FORMAT_NAMES "\n"
	      "  -q, --quiet          print no progress and no summary\n",
	      out);
}

static bool parse_positive(const char *text, uint64_t *number, uint64_t most)
{
	return units_take_decimal(&text, number) && !*text && *number && *number <= most;
}

static bool parse_size(const char *text, uint64_t *bytes, uint64_t most)
{
	return units_parse_size(text, bytes) && *bytes && *bytes <= most;
}

bool record_flags_parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 },   { "ms", 1e-3 }, { "s", 1 },	  { "sec", 1 },
		      { "m", 60 }, { "min", 60 },  { "h", 3600 }, { "d", 86400 } };
	char *unit;
	double number = strtod(text, &unit), seconds = 0;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (unit == text + strspn(text, "0123456789.") && !strcmp(unit, units[i].name))
			seconds = number * units[i].seconds;
	*ns = seconds <= MAX_DURATION_SECONDS ? (uint64_t)(seconds * NS_PER_SECOND) : 0;
	return *ns;
}

static bool parse_rate(struct record_flags *flags, const char *text)
{
	enum dtp_probe_kind kind;
	struct error *error;
	bool is_valid;

	free(flags->probe_name);
	flags->probe_name = xasprintf("profile-%s", text);
	error = probe_name_parse(flags->probe_name, &kind, &flags->interval_ns);
	is_valid = !error;
	error_destroy(error);
	return is_valid;
}

static struct error *parse_value(struct record_flags *flags, int option, const char *value)
{
	uint64_t pid;

	if (option == 'F' && !parse_rate(flags, value))
		return error_create("-F takes a rate such as 997, or an interval such as 5ms");
	if (option == 'd' && !record_flags_parse_duration(value, &flags->duration_ns))
		return error_create("-d takes a duration such as 30, 30s or 2m");
	if (option == 'p' && (flags->pid || !parse_positive(value, &pid, INT_MAX)))
		return error_create("-p takes one process id");
	if (option == 'b' && !parse_size(value, &flags->ring_bytes, DTP_MAX_RING_BYTES))
		return error_create("--bufsize takes a size such as 512k or 4m, up to 1g");
	if (option == OPTION_USTACK_BYTES &&
	    !parse_size(value, &flags->user_bytes, DTP_MAX_USER_BYTES))
		return error_create("--ustack-bytes takes a size such as 128k, up to 1m");
	if (option == OPTION_TOP && !parse_positive(value, &flags->top, INT_MAX))
		return error_create("--top takes a number from 1 up");
	if (option == OPTION_CPUS &&
	    (flags->cpu_list || !number_list_parse(&flags->cpus, value, MAX_CPUS)))
		return error_create("--cpus takes one list, such as 0,4-7");
	if (option == OPTION_FORMAT && !output_format_find(value))
		return error_create("--format takes one of " OUTPUT_FORMAT_NAMES);
	return NULL;
}

static void keep_probe(struct record_flags *flags, const char *description)
{
	flags->probes = xgrow(flags->probes, &flags->probe_capacity, flags->probe_count + 1,
			      sizeof(*flags->probes));
	flags->probes[flags->probe_count++] = description;
}

static void keep_option(struct record_flags *flags, int option, const char *value)
{
	flags->help |= option == 'h';
	flags->quiet |= option == 'q';
	flags->fixed_period |= option == OPTION_FIXED_PERIOD;
	flags->jitter |= option == 'j';
	flags->follows_loader |= option == 'Z';
	flags->idle |= option == OPTION_IDLE;
	flags->frame_pointers |= option == OPTION_FRAME_POINTERS;
	if (option == 'p')
		flags->pid = value;
	else if (option == 'o')
		flags->output = value;
	else if (option == OPTION_CGROUP)
		flags->cgroup_path = value;
	else if (option == OPTION_CPUS)
		flags->cpu_list = value;
	else if (option == OPTION_PROBE)
		keep_probe(flags, value);
	else if (option == OPTION_FORMAT)
		flags->format = output_format_find(value);
}

/* Inside a cluster such as -xq, getopt has not yet moved past the word. */
static struct error *reject_option(const char *last_word)
{
	const char letter[] = { '-', optopt, '\0' };
	bool is_letter = optopt && optopt <= UCHAR_MAX && !strchr(short_options + 2, optopt);

	return text_wrap_error(error_create("unknown option"), is_letter ? letter : last_word);
}

struct error *record_flags_take_option(struct record_flags *flags, int option,
				       const char *last_word)
{
	const char *value = optarg ?: "";
	struct error *error;

	if (option == '?')
		return reject_option(last_word);
	if (option == ':' || (optarg && !*optarg))
		return text_wrap_error(error_create("this option needs a value"), last_word);
	error = text_wrap_error(parse_value(flags, option, value), value);
	keep_option(flags, option, value);
	return error;
}

static const char *default_output(const struct output_format *format)
{
	static const char *const names[][2] = {
		{ "flamegraph", "profctl.html" }, { "folded", "profctl.folded" },
		{ "pprof", "profctl.pb.gz" },	  { "perf-script", "profctl.perf.txt" },
		{ "trace-json", "profctl.json" }, { "ctf", "profctl.ctf" },
	};

	for (size_t i = 0; format && i < ARRAY_SIZE(names); i++)
		if (format == output_format_find(names[i][0]))
			return names[i][1];
	return DEFAULT_RECORDING_NAME;
}

static struct error *check_whole(const struct record_flags *flags)
{
	bool to_stdout = !strcmp(flags->output, "-");

	if (!!flags->command + !!flags->pid + !!flags->cgroup_path > 1)
		return error_create(
			"give only one of -p, --cgroup and a command; -d sets how long to record");
	if (flags->user_bytes && flags->frame_pointers)
		return error_create(
			"--frame-pointers copies no stack, so --ustack-bytes has no use");
	if (to_stdout && flags->top)
		return error_create("--top and -o - cannot share the standard output");
	if (to_stdout && flags->command && !flags->format)
		return error_create("a command and a recording cannot share the standard output");
	return record_probes_check(flags);
}

void record_flags_set_defaults(struct record_flags *flags)
{
	*flags = (struct record_flags){};
	parse_rate(flags, DEFAULT_RATE);
}

struct error *record_flags_init(struct record_flags *flags, int argc, char **argv)
{
	int option;

	record_flags_set_defaults(flags);
	optind = 0;
	while ((option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1) {
		struct error *error = record_flags_take_option(flags, option, argv[optind - 1]);

		if (error)
			return error;
	}
	flags->command = optind < argc ? argv + optind : NULL;
	flags->output = flags->output ?: default_output(flags->format);
	if (!flags->command && !strcmp(argv[argc - 1], "--"))
		return error_create("a command must follow --");
	return flags->help ? NULL : check_whole(flags);
}

void record_flags_deinit(struct record_flags *flags)
{
	number_list_deinit(&flags->cpus);
	free(flags->probes);
	free(flags->probe_name);
}

struct probe_request record_flags_request(const struct record_flags *flags, const uint32_t *pid)
{
	uint32_t busy =
		1 << DTP_CONTEXT_USER | 1 << DTP_CONTEXT_KERNEL | 1 << DTP_CONTEXT_INTERRUPT;

	return (struct probe_request){
		.name = flags->probe_name,
		.kind = DTP_PROFILE,
		.interval_ns = flags->interval_ns,
		.fixed_period = flags->fixed_period,
		.jitter = flags->jitter,
		.kernel_frames = KERNEL_FRAMES,
		.user_frames = MAX_USER_FRAMES,
		.user_names = true,
		.frame_pointers_only = flags->frame_pointers,
		.user_bytes = flags->user_bytes,
		.task_details = true,
		.filter = { .contexts = busy | flags->idle << DTP_CONTEXT_IDLE,
			    .pids = pid,
			    .pid_count = !!pid,
			    .descendants = pid,
			    .cpus = flags->cpus.items,
			    .cpu_count = flags->cpus.count,
			    .cgroup_path = flags->cgroup_path },
	};
}

char *record_flags_target(const struct record_flags *flags)
{
	struct buffer words;

	buffer_init(&words);
	if (flags->pid)
		fprintf(words.stream, "pid %s", flags->pid);
	else if (flags->cgroup_path)
		fprintf(words.stream, "cgroup %s", flags->cgroup_path);
	else if (!flags->command)
		fputs("the whole system", words.stream);
	for (char **word = flags->command; word && *word; word++)
		fprintf(words.stream, "%s%s", *word, word[1] ? " " : "");
	if (flags->cpu_list)
		fprintf(words.stream, " on CPUs %s", flags->cpu_list);
	return buffer_finish(&words);
}

/* With its length, so that no two lists of words run together into one text. */
static void print_word(FILE *out, const char *word)
{
	fprintf(out, " %zu:%s", strlen(word ?: ""), word ?: "");
}

char *record_flags_identity(const struct record_flags *flags)
{
	const uint64_t numbers[] = {
		flags->idle,	       flags->jitter,	    flags->frame_pointers,
		flags->interval_ns,    flags->duration_ns,  flags->user_bytes,
		flags->ring_bytes,     flags->top,	    flags->probe_count,
		flags->follows_loader, flags->fixed_period,
	};
	bool depends_on_folder = *flags->output != '/' || flags->command ||
				 (flags->cgroup_path && *flags->cgroup_path != '/');
	char *folder = depends_on_folder ? getcwd(NULL, 0) : NULL;
	const char *const words[] = {
		folder,
		flags->output,
		flags->pid,
		flags->cpu_list,
		flags->cgroup_path,
		flags->format ? output_format_name(flags->format) : NULL,
	};
	struct buffer text;

	buffer_init(&text);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		fprintf(text.stream, " %" PRIu64, numbers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		print_word(text.stream, words[i]);
	for (size_t i = 0; i < flags->probe_count; i++)
		print_word(text.stream, flags->probes[i]);
	for (char **word = flags->command; word && *word; word++)
		print_word(text.stream, *word);
	free(folder);
	return buffer_finish(&text);
}
