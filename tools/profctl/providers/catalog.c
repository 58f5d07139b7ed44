// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/catalog_state.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "providers/pattern.h"

struct catalog *catalog_create(struct catalog_hooks hooks)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->hooks = hooks;
	catalog->binaries = binaries_create(BINARIES_KEEP_FILES, (struct notifier){});
	table_init(&catalog->watches, 1);
	table_init(&catalog->watched_functions, 1);
	return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->subject_count; i++)
		process_files_deinit(&catalog->subjects[i]->files);
	binaries_destroy(catalog->binaries);
	table_deinit(&catalog->watches);
	table_deinit(&catalog->watched_functions);
	arena_deinit(&catalog->arena);
	free(catalog);
}

void catalog_notice(const struct catalog *catalog, const char *format, ...)
{
	char *message;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	catalog->hooks.notice(catalog->hooks.context, message);
	free(message);
}

static struct subject *subject_of(struct catalog *catalog, uint32_t pid)
{
	struct subject *subject;

	for (size_t i = 0; i < catalog->subject_count; i++)
		if (catalog->subjects[i]->files.pid == pid)
			return catalog->subjects[i];
	subject = arena_alloc(&catalog->arena, sizeof(*subject));
	subject->files.pid = pid;
	subject->files.binaries = catalog->binaries;
	*arena_append(&catalog->arena, catalog->subjects, catalog->subject_count) = subject;
	return subject;
}

void catalog_add_target(struct catalog *catalog, uint32_t pid)
{
	subject_of(catalog, pid)->is_target = true;
}

static void queue_hold(struct catalog *catalog, uint32_t pid, const struct process_file *file,
		       uint64_t offset)
{
	arena_append(&catalog->arena, catalog->statics.items, catalog->statics.count)->site =
		(struct site){ .pid = pid, .fd = file->fd, .offset = offset };
}

/* RELRO is read-only by then, so the kernel no longer takes its page for the semaphore's. */
static void hold_at_start(struct catalog *catalog, uint32_t pid, struct process_file *file)
{
	uint64_t offset = points_initializer(file->points);
	char *name = text_escaped(file->name);

	file->is_held_at_start = true;
	if (offset)
		queue_hold(catalog, pid, file, offset);
	else
		catalog_notice(
			catalog,
			"%s has no initializer to wait at, so a load of it from now on may get no probes",
			name);
	free(name);
}

void catalog_queue(struct catalog *catalog, struct site_queue *queue, struct process_file *file,
		   const struct listing *listing, struct site site)
{
	site.pid = site.probe->pid;
	site.fd = file->fd;
	site.offset = site.point->offset;
	*arena_append(&catalog->arena, queue->items, queue->count) =
		(struct queued_site){ site, listing, file };
	if (site.point->semaphore_distance && !file->is_held_at_start)
		hold_at_start(catalog, site.pid, file);
}

/* A static program may have no loader; then it has nothing to follow either. */
static void hook_loaders(struct catalog *catalog, struct subject *subject, size_t first_file)
{
	for (size_t i = first_file; i < subject->files.count; i++) {
		struct process_file *file = subject->files.items[i];
		struct loader_hook hook;

		if (!file->binary || !points_loader_hook(process_file_points(file), &hook) ||
		    points_obstacle(file->points))
			continue;
		queue_hold(catalog, subject->files.pid, file, hook.offset);
	}
	subject->is_hooked = true;
}

static struct error *subscribe_in(struct catalog *catalog, struct subject *subject,
				  struct interest *interest)
{
	struct error *error = NULL;

	if (!subject->is_scanned)
		error = catalog->hooks.prepare(catalog->hooks.context, subject->files.pid) ?:
				process_files_scan(&subject->files);
	if (error)
		return error;
	subject->is_scanned = true;
	interest->process_count++;
	*arena_append(&catalog->arena, subject->interests, subject->interest_count) = interest;
	if (interest->follows_loader && !subject->is_hooked)
		hook_loaders(catalog, subject, 0);
	for (size_t i = 0; !error && i < subject->files.count; i++)
		error = catalog_match(catalog, subject, subject->files.items[i], interest);
	return error;
}

static const char *trailing_digits(const char *text)
{
	const char *at = text + strlen(text);

	while (at > text && isdigit((unsigned char)at[-1]))
		at--;
	return at;
}

/* A provider's own name may end in digits too. */
static bool may_be_meant(const struct subject *subject, const char *provider)
{
	const char *digits = trailing_digits(provider);
	char pid[sizeof("4294967295")];
	size_t length = snprintf(pid, sizeof(pid), "%u", subject->files.pid);

	if (!*digits)
		return pattern_is_glob(provider);
	if (digits == provider + strlen("pid") && !strncmp(provider, "pid", strlen("pid")))
		return !strcmp(digits, pid);
	return strlen(digits) >= length && !strcmp(digits + strlen(digits) - length, pid);
}

/* Other providers' names end in digits as well, so a pid that is not there only matches nothing. */
static struct error *subscribe_by_pid(struct catalog *catalog, struct interest *interest)
{
	unsigned long pid = strtoul(trailing_digits(interest->pattern.provider), NULL, 10);
	struct error *error;

	if (!pid || pid > INT_MAX)
		return NULL;
	error = subscribe_in(catalog, subject_of(catalog, pid), interest);
	if (!error || error->code != ENOENT)
		return error;
	error_destroy(error);
	return NULL;
}

struct error *catalog_subscribe(struct catalog *catalog, struct interest *interest)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < catalog->subject_count; i++) {
		struct subject *subject = catalog->subjects[i];

		if (subject->is_target && may_be_meant(subject, interest->pattern.provider))
			error = subscribe_in(catalog, subject, interest);
	}
	return error || interest->process_count ? error : subscribe_by_pid(catalog, interest);
}

/* A process that has gone needs no more probes. */
static void tell(const struct catalog *catalog, struct error *error)
{
	if (error && error->code != ENOENT && error->code != ESRCH)
		catalog_notice(catalog, "%s", error->message);
	error_destroy(error);
}

static void refresh(struct catalog *catalog, struct subject *subject)
{
	size_t known = subject->files.count;

	tell(catalog, process_files_scan(&subject->files));
	hook_loaders(catalog, subject, known);
	for (size_t i = known; i < subject->files.count; i++)
		for (size_t j = 0; j < subject->interest_count; j++)
			if (subject->interests[j]->follows_loader)
				tell(catalog,
				     catalog_match(catalog, subject, subject->files.items[i],
						   subject->interests[j]));
}

void catalog_refresh(struct catalog *catalog)
{
	catalog->guarded.taken = 0;
	for (size_t i = 0; i < catalog->subject_count; i++)
		if (catalog->subjects[i]->is_hooked)
			refresh(catalog, catalog->subjects[i]);
}

static void add_needs(struct hit_needs *sum, const struct hit_needs *needs)
{
	sum->arguments |= needs->arguments | needs->strings;
	sum->strings |= needs->strings;
	sum->string_bytes = MAX(sum->string_bytes, needs->string_bytes);
	sum->user_stack |= needs->user_stack;
	sum->user_names |= needs->user_names;
	sum->task_details |= needs->task_details;
}

static void add_listing_needs(struct hit_needs *sum, const struct listing *listing)
{
	for (size_t i = 0; listing && i < listing->interest_count; i++)
		add_needs(sum, &listing->interests[i]->needs);
}

static struct site with_needs(const struct catalog *catalog, const struct queued_site *queued)
{
	struct site site = queued->site;

	add_listing_needs(&site.needs, queued->listing);
	if (site.watch) {
		add_listing_needs(&site.needs, &catalog->roaming);
		site.needs.arguments = (1U << WATCH_ARGUMENTS) - 1;
		site.needs.strings &= 1U << WATCH_VALUE;
	} else if (site_may_restart(&site)) {
		site.needs.arguments |= 1U << ENTRY_SP;
		site.needs.strings &= ~(1U << ENTRY_SP);
	}
	return site;
}

static const struct queued_site *take(struct catalog *catalog, struct site_queue *queue)
{
	struct site_queue *guarded = &catalog->guarded;

	while (queue->taken < queue->count) {
		const struct queued_site *next = &queue->items[queue->taken++];

		if (!next->site.point || !next->site.point->semaphore_distance)
			return next;
		*arena_append(&catalog->arena, guarded->items, guarded->count) = *next;
	}
	return NULL;
}

static const struct queued_site *take_guarded(struct catalog *catalog)
{
	while (catalog->guarded.taken < catalog->guarded.count) {
		const struct queued_site *next = &catalog->guarded.items[catalog->guarded.taken++];

		if (process_file_has_semaphore(&subject_of(catalog, next->site.pid)->files,
					       next->file, next->site.point))
			return next;
	}
	return NULL;
}

bool catalog_next_site(struct catalog *catalog, struct site *site)
{
	const struct queued_site *next = take(catalog, &catalog->statics);

	next = next ?: take(catalog, &catalog->exits);
	next = next ?: take(catalog, &catalog->entries);
	next = next ?: take_guarded(catalog);
	if (next)
		*site = with_needs(catalog, next);
	return next;
}
