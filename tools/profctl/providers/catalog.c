// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/catalog.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "providers/provider.h"
#include "providers/user/sites.h"

struct traced_process {
	struct process_files files;
	bool is_target, is_scanned, is_hooked;
	struct subscription **subscriptions; /* those that can match in it */
	size_t subscription_count;
};

struct enabled_probe {
	struct user_probe probe;
	struct subscribers subscribers;
};

struct catalog {
	struct catalog_hooks hooks;
	struct binaries *binaries;
	struct traced_process **processes;
	size_t process_count;
	struct site_plan plan; /* its arena holds the catalog's memory too */
};

struct catalog *catalog_create(struct catalog_hooks hooks)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->hooks = hooks;
	catalog->binaries = binaries_create(BINARIES_KEEP_FILES, (struct notifier){});
	catalog->plan.notice = hooks.notice;
	catalog->plan.context = hooks.context;
	return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->process_count; i++)
		process_files_deinit(&catalog->processes[i]->files);
	binaries_destroy(catalog->binaries);
	arena_deinit(&catalog->plan.arena);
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

static struct traced_process *process_of(struct catalog *catalog, uint32_t pid)
{
	struct traced_process *process;

	for (size_t i = 0; i < catalog->process_count; i++)
		if (catalog->processes[i]->files.pid == pid)
			return catalog->processes[i];
	process = arena_alloc(&catalog->plan.arena, sizeof(*process));
	process->files.pid = pid;
	process->files.binaries = catalog->binaries;
	*arena_append(&catalog->plan.arena, catalog->processes, catalog->process_count) = process;
	return process;
}

void catalog_add_target(struct catalog *catalog, uint32_t pid)
{
	process_of(catalog, pid)->is_target = true;
}

/* One subscription's search of one file. */
struct search {
	struct catalog *catalog;
	const struct provider *provider;
	struct probe_match match; /* with the spec that it has got to */
	struct user_probe probe; /* that spec's names */
	const char *spec_provider; /* of which those names have the provider */
	const struct probe_spec *last_taken[PROBE_RETURN + 1]; /* by kind */
	const struct probe_spec *first_spared;
	const char *first_obstacle;
	size_t spared;
	bool has_function; /* of that very name, whichever probe is asked of it */
};

static void move_to(struct search *search, const struct probe_spec *spec)
{
	struct user_probe *probe = &search->probe;

	search->match.spec = spec;
	search->match.probe = NULL;
	search->match.subscribers = NULL;
	probe->kind = spec->kind;
	probe->function = spec->function;
	probe->symbol = spec->symbol;
	probe->name = spec->name;
	if (search->spec_provider == spec->provider)
		return;
	search->spec_provider = spec->provider;
	free((char *)probe->provider);
	probe->provider = xasprintf("%s%u", spec->provider, probe->pid);
}

static struct enabled_probe *find_or_add_probe(const struct search *search)
{
	const struct user_probe *probe = &search->probe;
	struct names *probes = &search->match.file->probes;
	struct arena *arena = &search->catalog->plan.arena;
	char *key = search->provider->lists_aliases ?
			    xasprintf("@%p", (const void *)search->match.spec) :
			    xasprintf("%zu:%s%zu:%s%s", strlen(probe->provider), probe->provider,
				      strlen(probe->function), probe->function, probe->name);
	struct enabled_probe *enabled = names_find(probes, key);

	if (!enabled) {
		enabled = arena_alloc(arena, sizeof(*enabled));
		enabled->probe = *probe;
		enabled->probe.provider =
			arena_text(arena, probe->provider, strlen(probe->provider));
		names_add(probes, key, enabled);
	}
	free(key);
	return enabled;
}

static void enable(struct search *search)
{
	struct enabled_probe *enabled = find_or_add_probe(search);
	struct probe_match *match = &search->match;

	if (subscribers_add(&enabled->subscribers, match->subscription, &match->plan->arena))
		subscription_add_match(match->subscription, &enabled->probe);
	match->probe = &enabled->probe;
	match->subscribers = &enabled->subscribers;
	search->provider->enable(match);
}

/* An obstacle is an error for a function that was named, and a notice for one that a glob met. */
static struct error *enable_if_possible(struct search *search)
{
	const struct probe_match *match = &search->match;
	const char *obstacle = probe_index_obstacle(match->file->index);

	if (obstacle)
		return text_wrap_error(error_create("it can have no probes, since it %s", obstacle),
				       match->file->path);
	obstacle = search->provider->obstacle ? search->provider->obstacle(match) : NULL;
	if (!obstacle) {
		enable(search);
	} else if (!pattern_is_glob(match->subscription->pattern.function)) {
		return text_wrap_error(error_create("its %s cannot be probed safely, since it %s",
						    match->spec->name, obstacle),
				       match->spec->function);
	} else if (!search->spared++) {
		search->first_spared = match->spec;
		search->first_obstacle = obstacle;
	}
	return NULL;
}

static struct error *consider(struct search *search, const struct probe_spec *spec)
{
	const struct probe_pattern *pattern = &search->match.subscription->pattern;
	const struct probe_spec *last = search->last_taken[spec->kind];

	search->has_function |= !strcmp(pattern->function, spec->function);
	move_to(search, spec);
	if ((search->provider->lists_aliases && last && last->offset == spec->offset) ||
	    !user_probe_matches(pattern, &search->probe))
		return NULL;
	search->last_taken[spec->kind] = spec;
	return enable_if_possible(search);
}

static void tell_of_spared(const struct search *search)
{
	char *file = text_escaped(search->match.file->name);
	char *function = text_escaped(search->first_spared->function);

	catalog_notice(search->catalog,
		       "%s: left out %zu return probe%s that cannot be placed safely (%s %s)", file,
		       search->spared, search->spared == 1 ? "" : "s", function,
		       search->first_obstacle);
	free(function);
	free(file);
}

/* Finds the subscription's probes in one file, and enables them. */
static struct error *search_file(struct catalog *catalog, struct traced_process *process,
				 struct process_file *file, struct subscription *subscription)
{
	const struct probe_pattern *pattern = &subscription->pattern;
	const struct provider *provider = process_provider(pattern);
	struct search search = {
		.catalog = catalog,
		.provider = provider,
		.match = { &catalog->plan, &process->files, file, .subscription = subscription },
		.probe = { .pid = process->files.pid,
			   .module = file->name,
			   .is_in_program = file->is_program },
	};
	struct error *error = NULL;
	struct spec_list list;

	/* Listing a file's probes is what takes the time. */
	if (!file->binary || !pattern_module_matches(pattern->module, file->name, file->is_program))
		return NULL;
	list = provider->list(process_file_index(file));
	for (size_t i = 0; !error && i < list.count; i++)
		error = consider(&search, &list.items[i]);
	free((char *)search.probe.provider);
	if (provider->why_no_function && !subscription->match_count &&
	    !subscription->why_no_match && !pattern_is_glob(pattern->function) &&
	    !search.has_function)
		subscription->why_no_match =
			provider->why_no_function(file->index, pattern->function);
	if (!error && search.spared)
		tell_of_spared(&search);
	return error;
}

/* A static program may have no loader; then it has nothing to follow either. */
static void hook_loaders(struct catalog *catalog, struct traced_process *process, size_t first_file)
{
	for (size_t i = first_file; i < process->files.count; i++) {
		struct process_file *file = process->files.items[i];
		struct loader_hook hook;

		if (!file->binary || !probe_index_loader_hook(process_file_index(file), &hook) ||
		    probe_index_obstacle(file->index))
			continue;
		site_plan_add_hold(&catalog->plan, process->files.pid, file, hook.offset);
	}
	process->is_hooked = true;
}

static struct error *subscribe_in(struct catalog *catalog, struct traced_process *process,
				  struct subscription *subscription)
{
	struct error *error = NULL;

	if (!process->is_scanned)
		error = catalog->hooks.prepare(catalog->hooks.context, process->files.pid) ?:
				process_files_scan(&process->files);
	if (error)
		return error;
	process->is_scanned = true;
	subscription->process_count++;
	*arena_append(&catalog->plan.arena, process->subscriptions, process->subscription_count) =
		subscription;
	if (subscription->follows_loader && !process->is_hooked)
		hook_loaders(catalog, process, 0);
	for (size_t i = 0; !error && i < process->files.count; i++)
		error = search_file(catalog, process, process->files.items[i], subscription);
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
static bool may_be_meant(const struct traced_process *process, const struct probe_pattern *pattern)
{
	const char *name = process_provider(pattern)->name, *provider = pattern->provider;
	const char *digits = trailing_digits(provider);
	char pid[sizeof("4294967295")];
	size_t length = snprintf(pid, sizeof(pid), "%u", process->files.pid);

	if (!*digits)
		return pattern_is_glob(provider);
	if (name && digits == provider + strlen(name))
		return !strcmp(digits, pid);
	return strlen(digits) >= length && !strcmp(digits + strlen(digits) - length, pid);
}

/* Other providers' names end in digits as well, so a pid that is not there only matches nothing. */
static struct error *subscribe_by_pid(struct catalog *catalog, struct subscription *subscription)
{
	unsigned long pid = strtoul(trailing_digits(subscription->pattern.provider), NULL, 10);
	struct error *error;

	if (!pid || pid > INT_MAX)
		return NULL;
	error = subscribe_in(catalog, process_of(catalog, pid), subscription);
	if (!error || error->code != ENOENT)
		return error;
	error_destroy(error);
	return NULL;
}

struct error *catalog_subscribe(struct catalog *catalog, struct subscription *subscription)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < catalog->process_count; i++) {
		struct traced_process *process = catalog->processes[i];

		if (process->is_target && may_be_meant(process, &subscription->pattern))
			error = subscribe_in(catalog, process, subscription);
	}
	return error || subscription->process_count ? error :
						      subscribe_by_pid(catalog, subscription);
}

/* A process that has gone needs no more probes. */
static void tell(const struct catalog *catalog, struct error *error)
{
	if (error && error->code != ENOENT && error->code != ESRCH)
		catalog_notice(catalog, "%s", error->message);
	error_destroy(error);
}

static void refresh(struct catalog *catalog, struct traced_process *process)
{
	size_t known = process->files.count;

	tell(catalog, process_files_scan(&process->files));
	hook_loaders(catalog, process, known);
	for (size_t i = known; i < process->files.count; i++)
		for (size_t j = 0; j < process->subscription_count; j++)
			if (process->subscriptions[j]->follows_loader)
				tell(catalog, search_file(catalog, process, process->files.items[i],
							  process->subscriptions[j]));
}

void catalog_refresh(struct catalog *catalog)
{
	site_plan_retry_guarded(&catalog->plan);
	for (size_t i = 0; i < catalog->process_count; i++)
		if (catalog->processes[i]->is_hooked)
			refresh(catalog, catalog->processes[i]);
}

bool catalog_next_site(struct catalog *catalog, struct site *site)
{
	return site_plan_next(&catalog->plan, site);
}
