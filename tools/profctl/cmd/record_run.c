// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/record_run.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "cmd/record_probes.h"
#include "cmd/record_watch.h"
#include "profile/builder_hits.h"
#include "source/device/live.h"
#include "source/device/local_facts.h"
#include "source/recording/recording.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

enum {
	REQUEST_SAMPLES,
	REQUEST_HITS,
};

struct recorder {
	const struct flags *flags;
	const struct record_listener *listener; /* may be NULL */
	struct record_result *result;
	struct targets targets;
	struct record_probes probes;
	struct record_watch watch;
	struct live *live;
	struct local_facts *facts;
	struct kernel_symbols *kernel;
	struct user_names *user;
	struct profile profile;
	struct builder *builder;
	struct sink builder_sink;
	struct recording_writer *writer;
	uint64_t deadline;
	uint64_t executed; /* by this time, the command had replaced profctl in its process */
	char own_name[16];
};

static void print_notice(void *context, const char *message)
{
	record_progress_hide(context);
	warnx("%s", message);
}

/* In the middle of exec, the task has its new name, but registers that lead nowhere. */
static bool precedes_command(const struct recorder *recorder, const struct event *event)
{
	const struct sample *sample = &event->sample;

	return event->time < recorder->executed &&
	       sample->pid == recorder->profile.header.target_pid &&
	       (!strncmp(sample->comm, recorder->own_name, sizeof(sample->comm)) ||
		(sample->context != DTP_CONTEXT_USER && sample->user_stack.incomplete));
}

static bool take_hit_event(struct recorder *recorder, const struct event *event)
{
	struct record_progress *progress = &recorder->result->progress;

	if (event->type == EVENT_SAMPLE) {
		if (event->time >= recorder->deadline)
			return false;
		progress->hits++;
	} else if (event->type == EVENT_LOSS) {
		progress->dropped_hits += event->loss.dropped;
		progress->missed_returns += event->loss.missed;
	}
	builder_add_hit_event(recorder->builder, &recorder->profile, event);
	return true;
}

static bool take_event(void *context, const struct event *event)
{
	struct recorder *recorder = context;
	struct record_progress *progress = &recorder->result->progress;

	if (event->type != EVENT_MODULE && event->probe == REQUEST_HITS)
		return take_hit_event(recorder, event);
	if (event->type == EVENT_SAMPLE) {
		if (event->time >= recorder->deadline)
			return false;
		if (precedes_command(recorder, event))
			return true;
		record_progress_count(progress, event->sample.stack_loss);
	} else if (event->type == EVENT_LOSS) {
		progress->dropped += event->loss.dropped;
		progress->missed += event->loss.missed;
		progress->throttled += event->loss.throttled;
	}
	return recorder->builder_sink.event(recorder->builder_sink.context, event);
}

static struct error *note_exec_error(struct recorder *recorder, struct error *error)
{
	if (error)
		recorder->result->status =
			error->code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
	return error;
}

static struct error *find_target(struct recorder *recorder)
{
	const struct flags *flags = recorder->flags;

	if (flags->command)
		return note_exec_error(recorder,
				       targets_spawn_job(&recorder->targets, flags->command));
	return flags->pid ? targets_attach(&recorder->targets, flags->pid) : NULL;
}

static uint32_t target_pid(const struct recorder *recorder)
{
	return recorder->targets.count ? recorder->targets.items->pid : 0;
}

static struct error *find_probes(struct recorder *recorder)
{
	if (!recorder->flags->probes.count)
		return NULL;
	recorder->result->progress.has_probes = true;
	return record_probes_subscribe(&recorder->probes, recorder->flags,
				       targets_catalog(&recorder->targets), &recorder->profile,
				       target_pid(recorder));
}

static struct error *open_file(struct recorder *recorder)
{
	const struct flags *flags = recorder->flags;
	struct record_file *file = &recorder->result->file;

	return flags->format ? record_file_open_beside(file, flags->output) :
			       record_file_open(file, flags->output);
}

static struct error *open_device(struct recorder *recorder)
{
	bool has_probes = recorder->probes.count;
	const struct live_options options = {
		.ring_bytes = recorder->flags->ring_bytes,
		.user_names = recorder->user,
		.catalog = has_probes ? targets_catalog(&recorder->targets) : NULL,
	};
	uint32_t pid = target_pid(recorder);
	const struct probe_request requests[] = {
		[REQUEST_SAMPLES] = flags_request(recorder->flags, pid ? &pid : NULL),
		[REQUEST_HITS] = record_probes_request(&recorder->probes),
	};
	struct error *error = live_create(&recorder->live, &options, requests, 1 + has_probes);
	struct error *advice;

	recorder->profile.header.target_pid = pid;
	if (error)
		return error;
	advice = kernel_symbols_load(recorder->kernel);
	if (advice)
		warnx("%s", advice->message);
	error_destroy(advice);
	return NULL;
}

static void describe_machine(struct recorder *recorder)
{
	struct facts facts = local_facts_interface(recorder->facts);
	const struct system_facts *system = facts.system(facts.context, 0);
	struct profile *profile = &recorder->profile;
	struct utsname names = {};

	uname(&names);
	profile->header.host = profile_text(profile, names.nodename);
	profile->header.kernel_release = profile_text(profile, names.release);
	profile->header.tool_version = PROFCTL_VERSION;
	profile->header.online_cpus = system->online_cpus;
	profile->header.hz = system->hz;
	profile->header.wall_offset_ns = system->wall_offset_ns;
}

static struct error *write_header(struct recorder *recorder)
{
	struct profile *profile = &recorder->profile;
	char *target = flags_target(recorder->flags);

	describe_machine(recorder);
	profile->header.target = profile_text(profile, target);
	profile->header.interval_ns = recorder->flags->interval_ns;
	profile->header.has_idle = recorder->flags->idle;
	profile->header.start_time = profile->end_time = live_now(recorder->live);
	free(target);
	return text_wrap_error(
		recording_writer_create(&recorder->writer, recorder->result->file.fd, profile),
		recorder->flags->output);
}

static struct error *start_sampling(struct recorder *recorder)
{
	uint64_t duration_ns = recorder->flags->duration_ns;
	struct error *error = live_start(recorder->live);

	if (error)
		return error;
	recorder->deadline = duration_ns ? live_now(recorder->live) + duration_ns : UINT64_MAX;
	record_watch_start(&recorder->watch, duration_ns);
	error = note_exec_error(recorder, targets_release(&recorder->targets));
	recorder->executed = recorder->flags->command ? live_now(recorder->live) : 0;
	return error;
}

/* Sampling stops at once, but that the recording has failed is no reason to lose the job's work. */
static void end_command(struct recorder *recorder, const struct error *failure)
{
	struct record_watch *watch = &recorder->watch;

	live_destroy(recorder->live);
	recorder->live = NULL;
	if (failure && recorder->flags->command &&
	    !record_watch_is_over(watch, &recorder->targets)) {
		warnx("%s; recording has stopped, and the command runs on", failure->message);
		if (recorder->listener)
			recorder->listener->failed(recorder->listener->context);
		record_watch_wait(watch, &recorder->targets);
	}
	recorder->result->status = record_watch_end_command(watch, &recorder->targets);
}

static struct error *start(struct recorder *recorder)
{
	struct error *error = find_target(recorder);

	error = error ?: find_probes(recorder);
	error = error ?: record_watch_init(&recorder->watch, &recorder->targets);
	error = error ?: open_device(recorder);
	error = error ?: open_file(recorder);
	error = error ?: write_header(recorder);
	error = error ?: start_sampling(recorder);
	if (error)
		record_file_remove(&recorder->result->file);
	return error;
}

static void note_time(struct recorder *recorder)
{
	struct profile *profile = &recorder->profile;

	profile->end_time = MIN(live_now(recorder->live), recorder->deadline);
	recorder->result->progress.elapsed_ns = profile->end_time - profile->header.start_time;
}

static struct error *save(struct recorder *recorder,
			  struct error *(*write_out)(struct recording_writer *))
{
	struct record_result *result = recorder->result;
	struct error *error;
	struct stat status;

	builder_rename(recorder->builder);
	error = write_out(recorder->writer);
	if (!fstat(result->file.fd, &status))
		result->progress.bytes = status.st_size;
	return text_wrap_error(error, result->file.path ?: recorder->flags->output);
}

static struct error *pump(struct recorder *recorder, const struct sink *sink)
{
	struct error *error = NULL;
	bool ended = false;

	while (!error && !ended && !record_watch_is_over(&recorder->watch, &recorder->targets)) {
		if (!recorder->flags->quiet)
			record_progress_show(&recorder->result->progress);
		error = live_pump(recorder->live, sink, recorder->watch.fd, &ended);
		if (!error && record_watch_second_passed(&recorder->watch)) {
			note_time(recorder);
			error = save(recorder, recording_flush);
		}
	}
	record_progress_hide(&recorder->result->progress);
	return error;
}

/* The samples are saved before the two waits that may be long: for the command, and for names. */
static struct error *sample(struct recorder *recorder)
{
	const struct sink sink = { .event = take_event, .context = recorder };
	struct error *error = pump(recorder, &sink) ?: live_finish(recorder->live, &sink);

	note_time(recorder);
	error = error ?: save(recorder, recording_flush);
	end_command(recorder, error);
	if (error)
		return error;
	record_watch_allow_interrupt(&recorder->watch);
	user_names_settle(recorder->user);
	return save(recorder, recording_finish);
}

static struct error *name_file(struct recorder *recorder)
{
	const struct flags *flags = recorder->flags;

	if (!flags->format)
		return record_file_take_name(&recorder->result->file, flags->output);
	record_file_name_beside(&recorder->result->file, flags->output);
	return NULL;
}

/*
 * The name comes last, so that a start that fails leaves an earlier recording where it is. By then
 * the command runs, so a file that cannot have the name is filled all the same.
 */
static struct error *name_and_sample(struct recorder *recorder)
{
	const struct record_listener *listener = recorder->listener;
	struct error *refusal = name_file(recorder), *error;

	if (refusal)
		warnx("%s; recording under another name", refusal->message);
	if (listener)
		listener->started(listener->context, recorder->result->file.path);
	error = sample(recorder);
	if (!error)
		return refusal;
	error_destroy(refusal);
	return error;
}

static void recorder_init(struct recorder *recorder)
{
	recorder->watch = RECORD_WATCH_CLOSED;
	recorder->facts = local_facts_create();
	recorder->kernel = kernel_symbols_create("/proc");
	recorder->user = user_names_create(print_notice, &recorder->result->progress);
	profile_init(&recorder->profile);
	recorder->builder = builder_create(&recorder->profile, recorder->kernel, recorder->user,
					   local_facts_interface(recorder->facts));
	recorder->builder_sink = builder_sink(recorder->builder);
	prctl(PR_GET_NAME, recorder->own_name);
}

static void recorder_deinit(struct recorder *recorder)
{
	if (recorder->writer)
		recording_writer_destroy(recorder->writer);
	live_destroy(recorder->live);
	builder_destroy(recorder->builder);
	profile_deinit(&recorder->profile);
	user_names_destroy(recorder->user);
	kernel_symbols_destroy(recorder->kernel);
	local_facts_destroy(recorder->facts);
	record_watch_deinit(&recorder->watch);
	targets_deinit(&recorder->targets);
	record_probes_deinit(&recorder->probes);
}

struct error *record_run(const struct flags *flags, const struct record_listener *listener,
			 struct record_result *result)
{
	struct recorder recorder = { .flags = flags, .listener = listener, .result = result };
	struct error *error;

	*result =
		(struct record_result){ .file.fd = -1, .progress.shares_terminal = flags->command };
	recorder_init(&recorder);
	error = start(&recorder) ?: name_and_sample(&recorder);
	recorder_deinit(&recorder);
	return error;
}
