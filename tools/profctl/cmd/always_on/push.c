// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/always_on/push.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/paths.h"
#include "cmd/always_on/ingest.h"
#include "cmd/input.h"
#include "output/formats/writers.h"
#include "target/clocks.h"

#define FIRST_BACKOFF_MS 1000
#define LAST_BACKOFF_MS (5 * 60 * 1000)
#define LAST_TRY_SECONDS 5
#define NEVER UINT64_MAX

enum http_status {
	HTTP_BAD_REQUEST = 400,
	HTTP_TOO_LARGE = 413,
	HTTP_UNPROCESSABLE = 422,
	HTTP_SERVER_ERROR = 500,
};

struct pusher {
	struct ingest *ingest;
	int folder;
	struct host_label host;
	int news, stop; /* eventfds */
	atomic_uint_least64_t deadline; /* NEVER, until the recorder ends */
	pthread_t thread;
	bool is_started;

	/* These are the thread's. */
	int backoff_ms; /* 0 while all is well */
	int told_status; /* of the failure that was told last */
};

/* Turns the names of this host's markers into those of their files, and drops the rest. */
static void list_unsent(const struct pusher *pusher, struct listing *listing)
{
	size_t count = 0;

	error_destroy(listing_init(listing, pusher->folder));
	for (size_t i = 0; i < listing->name_count; i++) {
		char *text = listing->names[i], *suffix = strrchr(text, '.');
		struct rotated_name name;

		if (*text == '.' && suffix > text && !strcmp(suffix, UNSENT_SUFFIX)) {
			*suffix = '\0';
			if (rotated_name_parse(&name, text + 1) &&
			    !strcmp(name.host.text, pusher->host.text))
				listing->names[count++] = xstrdup(text + 1);
		}
		free(text);
	}
	listing->name_count = count;
}

static struct error *post_profile(struct pusher *pusher, const struct profile *profile)
{
	struct buffer body;
	struct error *error;
	size_t length;

	if (!profile->all.samples)
		return NULL;
	buffer_init(&body);
	pprof_write_for_fleet(body.stream, profile);
	length = buffer_length(&body);
	error = ingest_post(pusher->ingest, &profile->run, body.bytes, length);
	buffer_deinit(&body);
	return error;
}

static bool is_refused_for_good(const struct error *error)
{
	return error->code == HTTP_BAD_REQUEST || error->code == HTTP_TOO_LARGE ||
	       error->code == HTTP_UNPROCESSABLE;
}

/* Returns an error only if a later try might succeed. */
static struct error *post_file(struct pusher *pusher, int fd, const char *name)
{
	const struct fd_path path = fd_path(fd);
	const char *text = path.text;
	struct input input = {};
	struct error *error =
		input_open(&input, &(struct recording_request){ &text, .path_count = 1 });

	if (error) {
		warnx("%s cannot be read, and will not be pushed", name);
		error_destroy(error);
		input_close(&input);
		return NULL;
	}
	/* A short name depends on what else its file has, and would differ from file to file. */
	profile_init(&input.profile, &input.recording,
		     &(struct selection){ .has_full_names = true }, false);
	error = post_profile(pusher, &input.profile);
	input_close(&input);
	if (!error || !is_refused_for_good(error))
		return error;
	warnx("%s will not be pushed: %s", name, error->message);
	error_destroy(error);
	return NULL;
}

static struct error *push_file(struct pusher *pusher, const char *name)
{
	int fd = safe_open(pusher->folder, name, O_NOFOLLOW, &(struct stat){});
	struct error *error = NULL;
	bool is_growing = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM)
		return error_from_errno(-fd, "cannot open %s", name);
	if (fd >= 0 && !is_growing)
		error = post_file(pusher, fd, name);
	if (fd >= 0)
		close(fd);
	if (!error && !is_growing)
		archive_mark_as_sent(pusher->folder, name);
	return error;
}

/* The oldest go first, but one that the server chokes on must not hold up the rest. */
static struct error *push_all(struct pusher *pusher)
{
	struct error *error = NULL;
	struct listing unsent;

	list_unsent(pusher, &unsent);
	for (size_t i = 0; i < unsent.name_count && clocks_read(CLOCK_MONOTONIC) < pusher->deadline;
	     i++) {
		struct error *latest = push_file(pusher, unsent.names[i]);
		bool goes_on = !latest || (!error && latest->code == HTTP_SERVER_ERROR);

		error = error_first(error, latest);
		if (!goes_on)
			break;
	}
	listing_deinit(&unsent);
	return error;
}

/* A server that is down for a day is worth two lines. */
static void note_outcome(struct pusher *pusher, struct error *error)
{
	if (error && (!pusher->backoff_ms || error->code != pusher->told_status))
		warnx("cannot push: %s; the files wait on the disk", error->message);
	else if (!error && pusher->backoff_ms)
		warnx("pushing again");
	pusher->told_status = error ? error->code : 0;
	pusher->backoff_ms =
		error ? MIN(2 * pusher->backoff_ms ?: FIRST_BACKOFF_MS, LAST_BACKOFF_MS) : 0;
	error_destroy(error);
}

/* The hosts of a fleet must not all come back at one moment. */
static void wait_for_work(const struct pusher *pusher)
{
	struct pollfd fds[] = { { .fd = pusher->stop, .events = POLLIN },
				{ .fd = pusher->news, .events = POLLIN } };
	int half = pusher->backoff_ms / 2;
	eventfd_t count;

	if (half)
		poll(fds, 1, half + (int)(clocks_read(CLOCK_MONOTONIC) / NS_PER_US % half));
	else
		poll(fds, ARRAY_SIZE(fds), -1);
	eventfd_read(pusher->news, &count);
}

static void *work(void *context)
{
	struct pusher *pusher = context;

	for (;; wait_for_work(pusher)) {
		bool is_last = pusher->deadline != NEVER;

		note_outcome(pusher, push_all(pusher));
		if (is_last)
			return NULL;
	}
}

struct error *pusher_create(struct pusher **out, const struct flags *flags)
{
	struct pusher *pusher = *out = xcalloc(1, sizeof(*pusher));

	pusher->deadline = NEVER;
	pusher->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	pusher->stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (pusher->news < 0 || pusher->stop < 0)
		return error_from_errno(errno, "cannot prepare to push");
	return ingest_create(&pusher->ingest, flags, &pusher->deadline);
}

/* Signals are for the main thread. */
struct error *pusher_start(struct pusher *pusher, const struct archive *archive)
{
	sigset_t all, before;
	int code;

	pusher->folder = archive->folder;
	pusher->host = archive->host;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&pusher->thread, NULL, work, pusher);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pusher->is_started = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

void pusher_wake(struct pusher *pusher)
{
	eventfd_write(pusher->news, 1);
}

/* Returns false if the thread is stuck, as in the lookup of a name. */
static bool stop(struct pusher *pusher)
{
	struct timespec patience;
	struct listing unsent;
	bool has_ended;

	pusher->deadline = clocks_read(CLOCK_MONOTONIC) + LAST_TRY_SECONDS * NS_PER_SECOND;
	eventfd_write(pusher->stop, 1);
	clock_gettime(CLOCK_REALTIME, &patience);
	patience.tv_sec += 2L * LAST_TRY_SECONDS;
	has_ended = !pthread_timedjoin_np(pusher->thread, NULL, &patience);
	list_unsent(pusher, &unsent);
	if (unsent.name_count)
		warnx("files that are left for the next run with --push: %zu", unsent.name_count);
	listing_deinit(&unsent);
	return has_ended;
}

void pusher_destroy(struct pusher *pusher)
{
	if (!pusher || (pusher->is_started && !stop(pusher)))
		return;
	if (pusher->ingest)
		ingest_destroy(pusher->ingest);
	close(pusher->news);
	close(pusher->stop);
	free(pusher);
}
