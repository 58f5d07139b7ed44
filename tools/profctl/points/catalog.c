// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "points/catalog_state.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "points/pattern.h"

struct catalog *catalog_create(struct catalog_hooks hooks)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->hooks = hooks;
	return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->subject_count; i++)
		process_files_deinit(&catalog->subjects[i]->files);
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
	*arena_append(&catalog->arena, catalog->subjects, catalog->subject_count) = subject;
	return subject;
}

void catalog_add_target(struct catalog *catalog, uint32_t pid)
{
	subject_of(catalog, pid)->is_target = true;
}

/* A static program may have no loader; then it has nothing to follow either. */
static void hook_loaders(struct catalog *catalog, struct subject *subject, size_t first_file)
{
	for (size_t i = first_file; i < subject->files.count; i++) {
		struct process_file *file = subject->files.items[i];
		struct loader_hook hook;

		if (!file->object ||
		    !points_loader_hook(process_file_points(&subject->files, file), &hook) ||
		    points_obstacle(file->points))
			continue;
		arena_append(&catalog->arena, catalog->statics.items, catalog->statics.count)
			->site = (struct site){ .pid = subject->files.pid,
						.fd = file->fd,
						.offset = hook.offset };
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

static bool take(struct site_queue *queue, struct site *site)
{
	const struct queued_site *next;

	if (queue->taken == queue->count)
		return false;
	next = &queue->items[queue->taken++];
	*site = next->site;
	for (size_t i = 0; next->listing && i < next->listing->interest_count; i++)
		add_needs(&site->needs, &next->listing->interests[i]->needs);
	return true;
}

bool catalog_next_site(struct catalog *catalog, struct site *site)
{
	return take(&catalog->statics, site) || take(&catalog->functions, site);
}
