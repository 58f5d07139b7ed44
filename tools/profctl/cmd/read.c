// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "d/run/losses.h"
#include "output/sample_line.h"
#include "providers/provider.h"
#include "source/device/live.h"
#include "source/session.h"

#define DEFAULT_KERNEL_FRAMES 128
#define FULL_NAME_PREFIX "profile:::"

struct reader {
	const struct flags *flags;
	struct probe_request *probes;
	struct session session;
	struct losses losses;
	uint64_t samples;
	uint64_t now;
	int write_errno;
};

static void note_write_error(struct reader *reader)
{
	if (!reader->write_errno && ferror(stdout))
		reader->write_errno = errno ?: EIO;
}

static bool take_event(void *context, const struct event *event)
{
	struct reader *reader = context;
	struct event_source *source = reader->session.source;
	const struct probe_request *probe = &reader->probes[event->request];

	reader->now = event->time;
	losses_take(&reader->losses, source->store, event, probe->kind == DTP_TICK);
	if (event->type == EVENT_SAMPLE) {
		sample_line_print(stdout, reader->flags->json, source, probe, event);
		note_write_error(reader);
		reader->samples++;
		losses_add_user_stack(&reader->losses, &source->store->stacks[event->stack],
				      event->is_unmapped);
	}
	return !reader->write_errno && reader->samples < (reader->flags->count ?: UINT64_MAX);
}

static void take_pause(void *context)
{
	struct reader *reader = context;

	fflush(stdout);
	note_write_error(reader);
	losses_report(&reader->losses, &stderr_notifier, reader->now);
}

static struct error *stream(struct reader *reader, struct store *store)
{
	struct session *session = &reader->session;
	const struct live_options options = { .requests = reader->probes,
					      .request_count = reader->flags->operands.count,
					      .ring_bytes = reader->flags->ring_bytes,
					      .names_kernel_code = reader->flags->names,
					      .notifier = stderr_notifier };
	struct error *error = session_init(session);

	session->sink =
		(struct sink){ .event = take_event, .pause = take_pause, .context = reader };
	error = error ?: live_create(&session->source, store, &options);
	error = error ?: session_start(session) ?: session_run(session);
	losses_report_last(&reader->losses, &stderr_notifier);
	session_deinit(session);

	/* A reader such as head(1) closes the pipe when it has enough. */
	if (!error && reader->write_errno && reader->write_errno != EPIPE)
		error = error_from_errno(reader->write_errno, "cannot write output");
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
		.native_only = flags->native_only,
		.user_bytes = flags->user_bytes,
		.task_details = flags->task_details,
		.filter = filter(flags),
	};
	if (timer_provider(name) && timer_provider(name)->trigger == DTP_WALL)
		return text_wrap_error(
			error_create(
				"read takes profile-N and tick-N; for waits, use record --wall or D"),
			name);
	return timer_parse(name, &request->kind, &request->interval_ns);
}

static struct error *read_probes(const struct flags *flags)
{
	struct reader reader = { .flags = flags };
	struct error *error = NULL;
	struct store store;

	store_init(&store);
	reader.probes = xcalloc(flags->operands.count, sizeof(*reader.probes));
	for (size_t i = 0; !error && i < flags->operands.count; i++)
		error = make_request(flags, flags->operands.items[i], &reader.probes[i]);

	/* Outlive a closed pipe, to report the drops. */
	signal(SIGPIPE, SIG_IGN);
	if (!error)
		error = check_pids(&reader.probes->filter) ?: stream(&reader, &store);
	store_deinit(&store);
	losses_deinit(&reader.losses);
	free(reader.probes);
	return error;
}

int read_command(const struct flags *flags)
{
	return command_finish(read_probes(flags));
}
