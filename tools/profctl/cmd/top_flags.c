// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/top_flags.h"

#include <getopt.h>

#include "base/text.h"
#include "base/units.h"
#include "output/top/text.h"

#define DEFAULT_ROWS 20
#define DEFAULT_WINDOW_NS (2 * NS_PER_SECOND)
#define LEAST_WINDOW_NS (100 * NS_PER_MS)
#define MOST_WINDOW_NS (3600 * NS_PER_SECOND)
#define OPTION_PLAIN RECORD_OPTIONS_END

static const char short_options[] = ":hjF:p:b:i:n:";
static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "fixed-period", no_argument, NULL, OPTION_FIXED_PERIOD },
	{ "jitter", no_argument, NULL, 'j' },
	{ "rate", required_argument, NULL, 'F' },
	{ "pid", required_argument, NULL, 'p' },
	{ "bufsize", required_argument, NULL, 'b' },
	{ "interval", required_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'n' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "frame-pointers", no_argument, NULL, OPTION_FRAME_POINTERS },
	{ "plain", no_argument, NULL, OPTION_PLAIN },
	{},
};

void top_flags_print_help(FILE *out)
{
	fprintf(out,
		"Usage: profctl top [OPTION...]\n"
		"Show the hottest functions of the last few seconds, leaving out the idle loop.\n"
		"Without a terminal, print one table after another.\n"
		"\n"
		"What to sample (the whole system, unless one of the first two is given):\n"
		"  -p, --pid PID        this process and its descendants, until it exits\n"
		"      --cgroup PATH    the tasks in or below this cgroup, such as /system.slice\n"
		"      --cpus LIST      only on these CPUs, such as 0,4-7\n"
		"How:\n"
		"  -F, --rate RATE      samples a second on each CPU (997), or an interval: 5ms\n"
		"      --fixed-period   sample at even intervals, and not at random times\n"
		"  -j, --jitter         sample at a random point of each fixed period\n"
		"      --frame-pointers walk user stacks by frame pointers, and copy nothing\n"
		"  -b, --bufsize SIZE   bytes of buffer for each CPU, such as 16m\n"
		"Output:\n"
		"  -i, --interval TIME  the seconds that each table covers (2)\n"
		"  -n, --count N        exit after N tables\n"
		"      --plain          print tables even on a terminal\n"
		"      --top N          the rows of a printed table (20)\n"
		"\n"
		"Keys:\n"
		"%s"
		"\n"
		"Examples:\n"
		"  profctl top\n"
		"  profctl top -p 1234 -i 5\n"
		"  profctl top --cgroup /system.slice -F 97 -i 10 -n 6 >minute.txt\n",
		top_keys_help);
}

static bool parse_window(const char *text, uint64_t *ns)
{
	return record_flags_parse_duration(text, ns) && *ns >= LEAST_WINDOW_NS &&
	       *ns <= MOST_WINDOW_NS;
}

static bool parse_count(const char *text, uint64_t *count)
{
	return units_take_decimal(&text, count) && !*text && *count;
}

static struct error *take_option(struct top_flags *flags, int option, const char *last_word)
{
	if (option == 'i' && !parse_window(optarg, &flags->window_ns))
		return text_wrap_error(error_create("-i takes seconds, from 0.1 to 3600"), optarg);
	if (option == 'n' && !parse_count(optarg, &flags->count))
		return text_wrap_error(error_create("-n takes a number from 1 up"), optarg);
	flags->plain |= option == OPTION_PLAIN;
	return record_flags_take_option(&flags->shared, option, last_word);
}

struct error *top_flags_init(struct top_flags *flags, int argc, char **argv)
{
	int option;

	*flags = (struct top_flags){ .window_ns = DEFAULT_WINDOW_NS };
	record_flags_set_defaults(&flags->shared);
	flags->shared.top = DEFAULT_ROWS;
	optind = 0;
	while ((option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1) {
		struct error *error = take_option(flags, option, argv[optind - 1]);

		if (error)
			return error;
	}
	if (optind < argc)
		return text_wrap_error(
			error_create("top takes only options; for a process, give -p"),
			argv[optind]);
	if (flags->shared.pid && flags->shared.cgroup_path)
		return error_create("give only one of -p and --cgroup");
	return NULL;
}

void top_flags_deinit(struct top_flags *flags)
{
	record_flags_deinit(&flags->shared);
}
