// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/background_state.h"
#include "cmd/commands.h"
#include "cmd/record.h"
#include "output/report/report.h"
#include "profile/lost_time.h"
#include "source/recording/recording.h"

#define STATUS_FUNCTIONS 10
#define PATIENCE_MS 3000

static void print_field(const char *label, const char *text)
{
	printf("%-8s", label);
	text_print(stdout, text, strlen(text));
	putchar('\n');
}

static void print_log(const struct background_state *state)
{
	char bytes[BUFSIZ];

	for (ssize_t length; (length = read(state->log, bytes, sizeof(bytes))) > 0;)
		fwrite(bytes, 1, length, stdout);
}

static struct error *verdict(struct background_state *state)
{
	enum run_outcome outcome = background_state_note(state).outcome;

	if (outcome == RUN_NONE || outcome == RUN_WHOLE)
		return NULL;
	return error_create("the recording did not end well");
}

static void print_last_run(struct background_state *state)
{
	struct run_note note = background_state_note(state);

	print_log(state);
	if (note.outcome == RUN_UNFINISHED)
		puts("The recorder was killed; all but its last second or two can be read.");
	if (!access(note.path, F_OK))
		print_field("File:", note.path);
}

static struct error *print_not_recording(struct background_state *state)
{
	bool has_run = background_state_note(state).outcome != RUN_NONE;

	puts(has_run ? "Not recording. The last run:" : "Not recording. 'profctl start' begins.");
	if (has_run)
		print_last_run(state);
	if (geteuid() && !access(ROOT_STATE_FOLDER, F_OK))
		puts("A recording that was started with sudo shows only with sudo.");
	return verdict(state);
}

static void print_so_far(const struct profile *profile, const char *path)
{
	const struct profile_header *header = &profile->header;
	struct record_progress progress = { .samples = lost_time_counts(profile).taken };
	struct stat status;
	char *words;

	if (profile->end_time > header->start_time)
		progress.elapsed_ns = profile->end_time - header->start_time;
	progress.bytes = stat(path, &status) ? 0 : status.st_size;
	words = record_progress_words(&progress);
	print_field("Target:", header->target);
	printf("%-8s%.5g Hz\n", "Rate:", (double)NS_PER_SECOND / (double)header->interval_ns);
	print_field("File:", path);
	print_field("So far:", words);
	putchar('\n');
	report_print_hottest(stdout, profile, STATUS_FUNCTIONS);
	free(words);
}

/* The reader's warning is no news: the recording is not whole yet. */
static struct error *print_recording(const char *path)
{
	struct profile profile;
	struct error *error;
	char *warning = NULL;

	profile_init(&profile);
	error = recording_read(&profile, path, &warning);
	if (!error)
		print_so_far(&profile, path);
	profile_deinit(&profile);
	free(warning);
	return error;
}

static struct error *show(struct background_state *state, const struct recorder_handle *recorder)
{
	struct run_note note = background_state_note(state);

	if (recorder->is_sampling && note.outcome == RUN_FAILED) {
		printf("Not recording. Pid %d waits for its command to end.\n", recorder->pid);
		print_last_run(state);
		return verdict(state);
	}
	printf("%s, as pid %d.\n", recorder->is_sampling ? "Recording" : "Starting", recorder->pid);
	if (!recorder->is_sampling)
		return NULL;
	print_log(state);
	return *note.path ? print_recording(note.path) : NULL;
}

static void wait_for_end(struct background_state *state, const struct recorder_handle *recorder)
{
	struct pollfd end = { .fd = recorder->pidfd, .events = POLLIN };

	while (poll(&end, 1, PATIENCE_MS) <= 0) {
		print_log(state);
		fflush(stdout);
	}
}

static struct error *stop(struct background_state *state, const struct recorder_handle *recorder)
{
	if (syscall(SYS_pidfd_send_signal, recorder->pidfd, SIGTERM, NULL, 0) && errno != ESRCH)
		return error_from_errno(errno, "cannot stop the recorder, pid %d", recorder->pid);
	syscall(SYS_pidfd_send_signal, recorder->pidfd, SIGCONT, NULL, 0);
	wait_for_end(state, recorder);
	if (!recorder->is_sampling)
		return print_not_recording(state);
	print_last_run(state);
	return verdict(state);
}

typedef struct error *recorder_action(struct background_state *state,
				      const struct recorder_handle *recorder);

static int act_on_recorder(recorder_action *action)
{
	struct recorder_handle recorder = { .pidfd = -1 };
	struct background_state state;
	struct error *error = background_state_init(&state);
	int status;

	error = error ?: background_state_find(&state, &recorder);
	if (!error)
		error = recorder.pid ? action(&state, &recorder) : print_not_recording(&state);
	status = record_flush_output() ?: !!error;
	if (error)
		warnx("%s", error->message);
	error_destroy(error);
	if (recorder.pidfd >= 0)
		close(recorder.pidfd);
	background_state_deinit(&state);
	return status;
}

int status_command(const struct flags *flags)
{
	(void)flags;
	return act_on_recorder(show);
}

int stop_command(const struct flags *flags)
{
	(void)flags;
	return act_on_recorder(stop);
}
