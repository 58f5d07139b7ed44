// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/notice.h"
#include "cmd/watch.h"
#include "d/run/losses.h"
#include "output/sample_line.h"
#include "providers/provider.h"
#include "source/device/live.h"
#include "source/stack_tally.h"

#define DEFAULT_KERNEL_FRAMES 128
#define FULL_NAME_PREFIX "profile:::"

struct reader {
	const struct flags *flags;
	struct probe_request *probes;
	struct sample_format format;
	struct losses losses;
	uint64_t samples;
	struct stack_tally tally;
	uint64_t now;
	int write_errno;
};

static const struct notifier notifier = { .notify = print_notice };

static void note_write_error(struct reader *reader)
{
	if (!reader->write_errno && ferror(stdout))
		reader->write_errno = errno ?: EIO;
}

static bool take_event(void *context, const struct event *event)
{
	struct reader *reader = context;
	uint64_t limit = reader->flags->count ?: UINT64_MAX;

	reader->now = event->time;
	if (event->type == EVENT_SAMPLE) {
		sample_line_print(stdout, &reader->format, &reader->probes[event->probe], event);
		note_write_error(reader);
		reader->samples++;
		if (event->sample.stack_loss)
			losses_add_stacks(&reader->losses, event,
					  reader->probes[event->probe].kind == DTP_TICK);
		stack_tally_add(&reader->tally, &event->sample.user_stack, event->sample.layout);
	} else if (event->type == EVENT_LOSS) {
		losses_add_event(&reader->losses, event);
	} else if (event->type == EVENT_MODULE && reader->format.symbols) {
		kernel_symbols_change(reader->format.symbols, &event->module);
	}
	return !reader->write_errno && reader->samples < limit;
}

static void take_pause(void *context)
{
	struct reader *reader = context;

	fflush(stdout);
	note_write_error(reader);
	losses_report(&reader->losses, &notifier, reader->now);
}

static void load_symbols(struct reader *reader)
{
	struct error *advice;

	reader->format.symbols = kernel_symbols_create("/proc");
	advice = kernel_symbols_load(reader->format.symbols);
	if (advice)
		warnx("%s", advice->message);
	error_destroy(advice);
}

static void report_stacks(const struct stack_tally *tally)
{
	char *message = stack_tally_message(tally);

	if (message)
		warnx("%s", message);
	free(message);
}

static struct error *stream(struct reader *reader, struct live *live, int interrupt_fd)
{
	const struct sink sink = { .event = take_event, .pause = take_pause, .context = reader };
	struct error *error = live_start(live);
	bool ended;

	if (!error)
		error = live_pump(live, &sink, interrupt_fd, &ended);
	if (!error)
		error = live_finish(live, &sink);
	losses_report_last(&reader->losses, &notifier);
	report_stacks(&reader->tally);

	/* A reader such as head(1) closes the pipe when it has enough. */
	if (!error && reader->write_errno && reader->write_errno != EPIPE)
		error = error_from_errno(reader->write_errno, "cannot write output");
	return error;
}

static struct error *open_and_stream(struct reader *reader)
{
	const struct live_options options = {
		.ring_bytes = reader->flags->ring_bytes,
		.user_names = reader->format.user_names,
	};
	struct live *live = NULL;
	struct watch watch;
	struct error *error = watch_init(&watch, &(struct targets){});

	if (!error)
		error = live_create(&live, &options, reader->probes, reader->flags->operands.count);
	if (!error && reader->flags->names)
		load_symbols(reader);
	if (!error)
		error = stream(reader, live, watch.fd);
	live_destroy(live);
	watch_deinit(&watch);
	return error;
}

/* The module's plain filter takes any number, and would just never match. */
static struct error *check_pids(const struct probe_filter *filter)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (kill((pid_t)filter->pids[i], 0) && errno == ESRCH)
			return error_create("there is no process %u", filter->pids[i]);
	return NULL;
}

static uint32_t contexts(const struct flags *flags)
{
	uint32_t user = 1 << DTP_CONTEXT_USER, idle = 1 << DTP_CONTEXT_IDLE;
	uint32_t kernel = 1 << DTP_CONTEXT_KERNEL | 1 << DTP_CONTEXT_INTERRUPT;

	if (flags->user_only)
		return user;
	return kernel | (flags->kernel_only ? 0 : user) | (flags->no_idle ? 0 : idle);
}

static struct probe_filter filter(const struct flags *flags)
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

/* The request points into the flags. */
static struct error *make_request(const struct flags *flags, const char *name,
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
	return timer_parse(name, &request->kind, &request->interval_ns);
}

static struct error *read_probes(const struct flags *flags)
{
	struct reader reader = { .flags = flags, .format.json = flags->json };
	struct error *error = NULL;

	reader.format.user_names = user_names_create(print_notice, NULL);
	reader.probes = xcalloc(flags->operands.count, sizeof(*reader.probes));
	for (size_t i = 0; !error && i < flags->operands.count; i++)
		error = make_request(flags, flags->operands.items[i], &reader.probes[i]);

	/* Outlive a closed pipe, to report the drops. */
	signal(SIGPIPE, SIG_IGN);
	if (!error)
		error = check_pids(&reader.probes->filter) ?: open_and_stream(&reader);
	kernel_symbols_destroy(reader.format.symbols);
	user_names_destroy(reader.format.user_names);
	losses_deinit(&reader.losses);
	free(reader.probes);
	return error;
}

int read_command(const struct flags *flags)
{
	return command_finish(read_probes(flags));
}
