// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/read_flags.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "providers/probe_name.h"

#define DEFAULT_KERNEL_FRAMES 128
#define MAX_CPUS 65536
#define FULL_NAME_PREFIX "profile:::"

enum {
	OPTION_JSON = UCHAR_MAX + 1,
	OPTION_FIXED_PERIOD,
	OPTION_FRAMES,
	OPTION_FRAME_POINTERS,
	OPTION_USTACK_BYTES,
	OPTION_NAMES,
	OPTION_KERNEL,
	OPTION_USER,
	OPTION_NO_IDLE,
	OPTION_DESCENDANTS,
	OPTION_CGROUP,
	OPTION_CPUS,
};

static const char short_options[] = ":hn:kutjp:b:";
static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "count", required_argument, NULL, 'n' },
	{ "stack", no_argument, NULL, 'k' },
	{ "ustack", no_argument, NULL, 'u' },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ "frame-pointers", no_argument, NULL, OPTION_FRAME_POINTERS },
	{ "ustack-bytes", required_argument, NULL, OPTION_USTACK_BYTES },
	{ "names", no_argument, NULL, OPTION_NAMES },
	{ "task", no_argument, NULL, 't' },
	{ "fixed-period", no_argument, NULL, OPTION_FIXED_PERIOD },
	{ "jitter", no_argument, NULL, 'j' },
	{ "kernel", no_argument, NULL, OPTION_KERNEL },
	{ "user", no_argument, NULL, OPTION_USER },
	{ "no-idle", no_argument, NULL, OPTION_NO_IDLE },
	{ "pid", required_argument, NULL, 'p' },
	{ "descendants", no_argument, NULL, OPTION_DESCENDANTS },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ "bufsize", required_argument, NULL, 'b' },
	{},
};

void read_flags_print_help(FILE *out)
{
	fputs("Usage: profctl read [OPTION...] PROBE...\n"
	      "Print every sample of profile-N and tick-N probes, one a line, in time order.\n"
	      "\n"
	      "Output:\n"
	      "      --json           print JSON Lines\n"
	      "  -n, --count N        exit after N samples\n"
	      "      --names          name kernel and user addresses\n"
	      "Capture:\n"
	      "  -k, --stack          the kernel stack\n"
	      "  -u, --ustack         the user stack, unwound from a copy\n"
	      "      --frame-pointers walk it by frame pointers, and copy nothing\n"
	      "      --ustack-bytes SIZE\n"
	      "                       copy at most this much of it (4m)\n"
	      "      --frames N       at most N frames of each stack (kernel 128, user 16384)\n"
	      "  -t, --task           the task's parent, user, priority, cgroup and times\n"
	      "      --fixed-period   sample at even intervals, and not at random times\n"
	      "  -j, --jitter         fire at a random point of each fixed period\n"
	      "  -b, --bufsize SIZE   bytes of buffer for each CPU, such as 4m\n"
	      "Keep only samples:\n"
	      "      --kernel, --user in that mode\n"
	      "      --no-idle        outside the idle loop\n"
	      "  -p, --pid LIST       of these processes and their threads\n"
	      "      --descendants    and of their descendants\n"
	      "      --cgroup PATH    in or below this cgroup, such as /system.slice\n"
	      "      --cpus LIST      on these CPUs, such as 0,4-7\n"
	      "\n"
	      "Examples:\n"
	      "  profctl read -n 10 profile-97\n"
	      "  profctl read --kernel --no-idle --stack --names profile-997\n"
	      "  profctl read --json -u --names -p 1234 profile-997 | jq .ustack_names\n",
	      out);
}

static bool *find_switch(struct read_flags *flags, int option)
{
	bool *const switches[] = {
		['h'] = &flags->help,
		['k'] = &flags->kernel_stack,
		['u'] = &flags->user_stack,
		['t'] = &flags->task_details,
		['j'] = &flags->jitter,
		[OPTION_JSON] = &flags->json,
		[OPTION_FIXED_PERIOD] = &flags->fixed_period,
		[OPTION_FRAME_POINTERS] = &flags->frame_pointers,
		[OPTION_NAMES] = &flags->names,
		[OPTION_KERNEL] = &flags->kernel_only,
		[OPTION_USER] = &flags->user_only,
		[OPTION_NO_IDLE] = &flags->no_idle,
		[OPTION_DESCENDANTS] = &flags->descendants,
		[OPTION_CPUS] = NULL,
	};

	return switches[option];
}

static bool parse_positive(const char *text, uint64_t *number, uint64_t most)
{
	return units_take_decimal(&text, number) && !*text && *number && *number <= most;
}

static bool parse_size(const char *text, uint64_t *bytes, uint64_t most)
{
	return units_parse_size(text, bytes) && *bytes && *bytes <= most;
}

static struct error *take_value(struct read_flags *flags, int option, const char *value)
{
	if (option == 'n' && !parse_positive(value, &flags->count, UINT64_MAX))
		return error_create("--count takes a number from 1 up");
	if (option == OPTION_FRAMES && !parse_positive(value, &flags->frames, DTP_MAX_FRAMES))
		return error_create("--frames takes a number from 1 to %d", DTP_MAX_FRAMES);
	if (option == OPTION_USTACK_BYTES &&
	    !parse_size(value, &flags->user_bytes, DTP_MAX_USER_BYTES))
		return error_create("--ustack-bytes takes a size such as 128k, up to 1m");
	if (option == 'b' && !parse_size(value, &flags->ring_bytes, UINT64_MAX))
		return error_create("--bufsize takes a size such as 512k or 4m, up to 1g");
	if (option == 'p' && !number_list_parse(&flags->pids, value, DTP_MAX_PIDS))
		return error_create("--pid takes up to %d process ids, such as 81,82",
				    DTP_MAX_PIDS);
	if (option == OPTION_CPUS && !number_list_parse(&flags->cpus, value, MAX_CPUS))
		return error_create("--cpus takes a list such as 0,4-7");
	if (option == OPTION_CGROUP)
		flags->cgroup_path = value;
	return NULL;
}

/* Inside a cluster such as -xk, getopt has not yet moved past the word. */
static struct error *reject_option(const char *last_word)
{
	const char letter[] = { '-', optopt, '\0' };
	bool is_letter = optopt && optopt <= UCHAR_MAX && !strchr(short_options + 1, optopt);

	return text_wrap_error(error_create("unknown option"), is_letter ? letter : last_word);
}

static struct error *take_option(struct read_flags *flags, int option, const char *last_word)
{
	bool *flag = find_switch(flags, option);

	if (option == '?')
		return reject_option(last_word);
	if (option == ':')
		return text_wrap_error(error_create("this option needs a value"), last_word);
	if (!flag)
		return text_wrap_error(take_value(flags, option, optarg), optarg);
	*flag = true;
	return NULL;
}

static struct error *check_whole(const struct read_flags *flags)
{
	if (!flags->probe_count)
		return error_create("name a probe, such as profile-97");
	if (flags->kernel_only && flags->user_only)
		return error_create(
			"no sample is both --kernel and --user; for either, give neither");
	if (flags->descendants && !flags->pids.count)
		return error_create("--descendants needs --pid");
	if (flags->frames && !flags->kernel_stack && !flags->user_stack)
		return error_create("--frames needs --stack or --ustack");
	if (flags->frame_pointers && !flags->user_stack)
		return error_create("--frame-pointers needs --ustack");
	if (flags->user_bytes && (!flags->user_stack || flags->frame_pointers))
		return error_create("--ustack-bytes needs --ustack, without --frame-pointers");
	return NULL;
}

struct error *read_flags_init(struct read_flags *flags, int argc, char **argv)
{
	int option;

	*flags = (struct read_flags){};
	optind = 0;
	while ((option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1) {
		struct error *error = take_option(flags, option, argv[optind - 1]);

		if (error)
			return error;
	}
	flags->probe_names = argv + optind;
	flags->probe_count = argc - optind;
	return flags->help ? NULL : check_whole(flags);
}

void read_flags_deinit(struct read_flags *flags)
{
	number_list_deinit(&flags->pids);
	number_list_deinit(&flags->cpus);
}

static uint32_t contexts(const struct read_flags *flags)
{
	uint32_t user = 1 << DTP_CONTEXT_USER, idle = 1 << DTP_CONTEXT_IDLE;
	uint32_t kernel = 1 << DTP_CONTEXT_KERNEL | 1 << DTP_CONTEXT_INTERRUPT;

	if (flags->user_only)
		return user;
	return kernel | (flags->kernel_only ? 0 : user) | (flags->no_idle ? 0 : idle);
}

static struct probe_filter filter(const struct read_flags *flags)
{
	return (struct probe_filter){
		.contexts = contexts(flags),
		.pids = flags->pids.items,
		.pid_count = flags->pids.count,
		.descendants = flags->descendants,
		.cpus = flags->cpus.items,
		.cpu_count = flags->cpus.count,
		.cgroup_path = flags->cgroup_path,
	};
}

struct error *read_flags_request(const struct read_flags *flags, const char *name,
				 struct probe_request *request)
{
	uint32_t kernel_frames = flags->frames ?: DEFAULT_KERNEL_FRAMES;
	uint32_t user_frames = flags->frames ?: MAX_USER_FRAMES;

	if (!strncmp(name, FULL_NAME_PREFIX, strlen(FULL_NAME_PREFIX)))
		name += strlen(FULL_NAME_PREFIX);
	*request = (struct probe_request){
		.name = name,
		.fixed_period = flags->fixed_period,
		.jitter = flags->jitter,
		.kernel_frames = flags->kernel_stack ? kernel_frames : 0,
		.user_frames = flags->user_stack ? user_frames : 0,
		.user_names = flags->names,
		.frame_pointers_only = flags->frame_pointers,
		.user_bytes = flags->user_bytes,
		.task_details = flags->task_details,
		.filter = filter(flags),
	};
	return probe_name_parse(name, &request->kind, &request->interval_ns);
}
