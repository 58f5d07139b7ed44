// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/debuginfod.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/download.h"

/* The library looks for a cancellation once a second. */
#define JOIN_SECONDS 2

struct fetch {
	struct fetch *next;
	struct download download; /* the thread's until is_done */
	char *name;
	atomic_bool is_done;
};

struct fetcher {
	struct fetch_reporter reporter;
	struct downloader *downloader;
	pthread_t thread;
	struct fetch *unreported;
	int reported_failure;
	atomic_int users; /* the thread may be stuck, so whoever leaves last frees it all */

	pthread_mutex_t lock; /* for what follows, and each fetch's next */
	pthread_cond_t changed;
	struct fetch *first, **end, *current;
	size_t added, done;
	bool is_stopping;
};

static printf_like(2) void report(const struct fetch_reporter *reporter, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	reporter->report(reporter->context, message);
	free(message);
}

static void free_fetcher(struct fetcher *fetcher)
{
	for (struct fetch *fetch = fetcher->first, *next; fetch; fetch = next) {
		next = fetch->next;
		free(fetch->download.path);
		free(fetch->name);
		free(fetch);
	}
	downloader_destroy(fetcher->downloader);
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

static void *work(void *context)
{
	struct fetcher *fetcher = context;

	for (struct fetch *fetch = NULL; (fetch = advance(fetcher, fetch));)
		downloader_get(fetcher->downloader, &fetch->download);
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

struct fetcher *fetcher_create(struct fetch_reporter reporter)
{
	struct fetcher *fetcher;
	struct error *error;

	if (!downloader_has_servers())
		return NULL;
	fetcher = xcalloc(1, sizeof(*fetcher));
	*fetcher = (struct fetcher){ .reporter = reporter, .end = &fetcher->first, .users = 2 };
	pthread_mutex_init(&fetcher->lock, NULL);
	pthread_cond_init(&fetcher->changed, NULL);
	error = downloader_create(&fetcher->downloader) ?: start_thread(fetcher);
	if (!error)
		return fetcher;
	report(&reporter, "DEBUGINFOD_URLS is ignored: %s", error->message);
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
	downloader_cancel(fetcher->downloader);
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
	struct fetch *fetch = xcalloc(1, sizeof(*fetch));

	fetch->download.id = *id;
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

/* A server that is down fails every fetch alike, and is worth one line. */
static void report_failures(struct fetcher *fetcher)
{
	for (struct fetch *fetch; (fetch = fetcher->unreported) && fetch->is_done;) {
		int failure = fetch->download.failure;

		fetcher->unreported = fetch->next;
		if (!failure || failure == fetcher->reported_failure)
			continue;
		fetcher->reported_failure = failure;
		report(&fetcher->reporter, "cannot fetch the debug file of %s: %s", fetch->name,
		       download_failure_text(failure));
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
		report(&fetcher->reporter, "fetching the debug file of %s (%zu of %zu): %ld KB",
		       fetch->name, number, fetcher->added,
		       downloader_progress(fetcher->downloader) / 1024);
	}
	report_failures(fetcher);
}

struct object *fetch_take(struct fetch *fetch)
{
	struct object *object;

	if (!fetch->is_done)
		return NULL;
	object = download_open(&fetch->download);
	free(fetch->download.path);
	fetch->download.path = NULL;
	return object;
}
