// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/debuginfod.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/table.h"
#include "base/text.h"

/* The library looks for a cancellation once a second. */
#define JOIN_SECONDS 2
#define MAX_FETCHES 16384
#define FAILURE_MISMATCH (-1)

/* Loaded only when it is wanted: it brings in curl and some thirty libraries. */
#define LIBRARY "libdebuginfod.so.1"

/* It holds no descriptor, since thousands may wait to be used. */
struct fetch {
	struct fetch *next;
	struct build_id id;
	char *name;
	char *path; /* in the cache, or NULL; this and failure are the thread's until is_done */
	int failure; /* 0 also if no server has the file */
	atomic_bool is_done;
};

struct fetcher {
	struct notifier notifier;
	debuginfod_client *client;
	struct names fetches; /* by build-id */
	atomic_long bytes; /* of the current file, so far */
	bool has_timed_out;
	pthread_t thread;
	struct fetch *unreported;
	int reported_failure;
	atomic_int users; /* the thread may be stuck, so whoever leaves last frees it all */

	pthread_mutex_t lock; /* for what follows, and each fetch's next */
	pthread_cond_t changed;
	struct fetch *first, **end, *current;
	size_t added, done;
	atomic_bool is_stopping;
};

static struct {
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
	typeof(debuginfod_set_progressfn) *set_progressfn;
	typeof(debuginfod_set_user_data) *set_user_data;
	typeof(debuginfod_get_user_data) *get_user_data;
	typeof(debuginfod_get_url) *get_url;
} library;

#define look_up(handle, name) (library.name = dlsym(handle, "debuginfod_" #name))

/* It is never unloaded, since an abandoned thread may still be inside. */
static bool load_library(void)
{
	void *handle = dlopen(LIBRARY, RTLD_NOW);

	return handle && look_up(handle, begin) && look_up(handle, end) &&
	       look_up(handle, find_debuginfo) && look_up(handle, set_progressfn) &&
	       look_up(handle, set_user_data) && look_up(handle, get_user_data) &&
	       look_up(handle, get_url);
}

static void free_fetcher(struct fetcher *fetcher)
{
	for (struct fetch *fetch = fetcher->first, *next; fetch; fetch = next) {
		next = fetch->next;
		free(fetch->path);
		free(fetch->name);
		free(fetch);
	}
	if (fetcher->client)
		library.end(fetcher->client);
	names_deinit(&fetcher->fetches);
	pthread_cond_destroy(&fetcher->changed);
	pthread_mutex_destroy(&fetcher->lock);
	free(fetcher);
}

static void leave(struct fetcher *fetcher)
{
	if (!--fetcher->users)
		free_fetcher(fetcher);
}

/* Marks the fetch, if any, as done, and waits for another. NULL means stop. */
static struct fetch *advance(struct fetcher *fetcher, struct fetch *fetch)
{
	pthread_mutex_lock(&fetcher->lock);
	if (fetch) {
		fetch->is_done = true;
		fetcher->done++;
		fetcher->current = fetch->next;
		pthread_cond_broadcast(&fetcher->changed);
	}
	while (!fetcher->current && !fetcher->is_stopping)
		pthread_cond_wait(&fetcher->changed, &fetcher->lock);
	fetch = fetcher->is_stopping ? NULL : fetcher->current;
	pthread_mutex_unlock(&fetcher->lock);
	return fetch;
}

/* With no URL yet, the library is counting files as it cleans its cache. */
static int note_progress(debuginfod_client *client, long done, long total)
{
	struct fetcher *fetcher = library.get_user_data(client);

	(void)total;
	if (library.get_url(client) && done > 0)
		fetcher->bytes = done;
	return fetcher->is_stopping;
}

static struct error *start_client(struct fetcher *fetcher)
{
	if (!load_library())
		return error_create("%s (Debian's package is libdebuginfod1)", dlerror());
	fetcher->client = library.begin();
	if (!fetcher->client)
		return error_create("cannot start " LIBRARY);
	library.set_user_data(fetcher->client, fetcher);
	library.set_progressfn(fetcher->client, note_progress);
	return NULL;
}

static struct object *open_download(const struct fetch *fetch)
{
	struct object *object = fetch->path ? object_open_path(OWN_ROOT, fetch->path) : NULL;

	if (object && object_has_id(object, &fetch->id))
		return object;
	object_release(object);
	return NULL;
}

/* One timeout is the last: each takes 90 s by default, and there may be hundreds of files to go. */
static void download(struct fetcher *fetcher, struct fetch *fetch)
{
	struct object *object;
	int fd = -ETIME;

	fetcher->bytes = 0;
	if (!fetcher->has_timed_out)
		fd = library.find_debuginfo(fetcher->client, fetch->id.bytes, fetch->id.size,
					    &fetch->path);
	fetcher->has_timed_out = fd == -ETIME;
	if (fd < 0) {
		fetch->failure = fd == -ENOENT ? 0 : -fd;
		return;
	}
	close(fd);
	object = open_download(fetch);
	fetch->failure = object ? 0 : FAILURE_MISMATCH;
	object_release(object);
}

static void *work(void *context)
{
	struct fetcher *fetcher = context;

	for (struct fetch *fetch = NULL; (fetch = advance(fetcher, fetch));)
		download(fetcher, fetch);
	leave(fetcher);
	return NULL;
}

/* Signals are for the main thread, which may be taking them from a descriptor. */
static struct error *start_thread(struct fetcher *fetcher)
{
	sigset_t all, before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&fetcher->thread, NULL, work, fetcher);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

struct fetcher *fetcher_create(struct notifier notifier)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	struct fetcher *fetcher;
	struct error *error;

	if (!urls || !urls[strspn(urls, " ")])
		return NULL;
	fetcher = xcalloc(1, sizeof(*fetcher));
	*fetcher = (struct fetcher){ .notifier = notifier, .end = &fetcher->first, .users = 2 };
	names_init(&fetcher->fetches);
	pthread_mutex_init(&fetcher->lock, NULL);
	pthread_cond_init(&fetcher->changed, NULL);
	error = start_client(fetcher) ?: start_thread(fetcher);
	if (!error)
		return fetcher;
	notice(&notifier, "DEBUGINFOD_URLS is ignored: %s", error->message);
	error_destroy(error);
	free_fetcher(fetcher);
	return NULL;
}

static struct timespec seconds_from_now(clockid_t clock, int seconds)
{
	struct timespec time;

	clock_gettime(clock, &time);
	time.tv_sec += seconds;
	return time;
}

void fetcher_destroy(struct fetcher *fetcher)
{
	struct timespec deadline = seconds_from_now(CLOCK_REALTIME, JOIN_SECONDS);

	if (!fetcher)
		return;
	pthread_mutex_lock(&fetcher->lock);
	fetcher->is_stopping = true;
	pthread_cond_broadcast(&fetcher->changed);
	pthread_mutex_unlock(&fetcher->lock);
	if (pthread_timedjoin_np(fetcher->thread, NULL, &deadline))
		pthread_detach(fetcher->thread);
	leave(fetcher);
}

struct fetch *fetcher_add(struct fetcher *fetcher, const struct build_id *id, const char *name)
{
	struct fetch *fetch = names_find(&fetcher->fetches, build_id_hex(id).text);

	if (!id->size || id->is_derived)
		return NULL;
	if (fetch || fetcher->added == MAX_FETCHES)
		return fetch;
	fetch = xcalloc(1, sizeof(*fetch));
	names_add(&fetcher->fetches, build_id_hex(id).text, fetch);
	fetch->id = *id;
	fetch->name = text_escaped(name);
	fetcher->unreported = fetcher->unreported ?: fetch;
	pthread_mutex_lock(&fetcher->lock);
	*fetcher->end = fetch;
	fetcher->end = &fetch->next;
	fetcher->current = fetcher->current ?: fetch;
	fetcher->added++;
	pthread_cond_broadcast(&fetcher->changed);
	pthread_mutex_unlock(&fetcher->lock);
	return fetch;
}

static const char *failure_text(int failure)
{
	if (failure == FAILURE_MISMATCH)
		return "the file that came does not have its build-id";
	return failure == ETIME ? "the server timed out, and will not be asked again" :
				  strerror(failure);
}

/* A server that is down fails every fetch alike, and is worth one line. */
static void report_failures(struct fetcher *fetcher)
{
	for (struct fetch *fetch; (fetch = fetcher->unreported) && fetch->is_done;) {
		int failure = fetch->failure;

		fetcher->unreported = fetch->next;
		if (!failure || failure == fetcher->reported_failure)
			continue;
		fetcher->reported_failure = failure;
		notice(&fetcher->notifier, "cannot fetch the debug file of %s: %s", fetch->name,
		       failure_text(failure));
	}
}

/* Returns the fetch that is under way after a second, and its number, or NULL once all are done. */
static struct fetch *wait_a_second(struct fetcher *fetcher, size_t *number)
{
	struct timespec deadline = seconds_from_now(CLOCK_MONOTONIC, 1);
	struct fetch *fetch;

	pthread_mutex_lock(&fetcher->lock);
	while (fetcher->current && !pthread_cond_clockwait(&fetcher->changed, &fetcher->lock,
							   CLOCK_MONOTONIC, &deadline))
		;
	fetch = fetcher->current;
	*number = fetcher->done + 1;
	pthread_mutex_unlock(&fetcher->lock);
	return fetch;
}

void fetcher_wait(struct fetcher *fetcher)
{
	size_t number;

	for (struct fetch *fetch; (fetch = wait_a_second(fetcher, &number));) {
		report_failures(fetcher);
		notice(&fetcher->notifier, "fetching the debug file of %s (%zu of %zu): %ld KB",
		       fetch->name, number, fetcher->added, fetcher->bytes / 1024);
	}
	report_failures(fetcher);
}

bool fetch_is_done(const struct fetch *fetch)
{
	return fetch->is_done;
}

struct object *fetch_open(const struct fetch *fetch)
{
	return fetch && fetch->is_done ? open_download(fetch) : NULL;
}
