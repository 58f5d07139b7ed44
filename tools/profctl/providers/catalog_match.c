// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* From the points of one file to the probes that an interest gets. */
#include "providers/catalog_state.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "providers/pattern.h"

struct search {
	struct catalog *catalog;
	struct subject *subject;
	struct process_file *file;
	struct interest *interest;
	char *name; /* its pattern's, which may be spelled as in the source */
	const struct point *last_taken[POINT_RETURN + 1]; /* by kind */
	const struct point *first_spared;
	const char *first_obstacle;
	size_t spared;
	bool has_function; /* of that very name, whichever probe is asked of it */
};

static char *provider_of(const struct search *search, const struct point *point)
{
	return xasprintf("%s%u", point->provider, search->subject->files.pid);
}

static bool matches(const struct search *search, const struct point *point)
{
	const struct probe_pattern *pattern = &search->interest->pattern;
	char *provider;
	bool matched;

	if (!pattern_field_matches(search->name, point->name) ||
	    !(pattern_field_matches(pattern->function, point->function) ||
	      (point->symbol && strcmp(pattern->function, point->symbol) == 0)))
		return false;
	provider = provider_of(search, point);
	matched = pattern_field_matches(pattern->provider, provider);
	free(provider);
	return matched;
}

static struct listing *new_listing(struct search *search, const struct point *point)
{
	struct arena *arena = &search->catalog->arena;
	struct listing *listing = arena_alloc(arena, sizeof(*listing));
	char *provider = provider_of(search, point);

	listing->probe = (struct user_probe){
		.pid = search->subject->files.pid,
		.kind = point->kind,
		.provider = arena_text(arena, provider, strlen(provider)),
		.module = search->file->name,
		.function = point->function,
		.name = point->name,
	};
	free(provider);
	return listing;
}

/* The sites of a static probe in one function are one probe. */
static struct listing *listing_of(struct search *search, const struct point *point)
{
	char *key = point->kind == POINT_STATIC ?
			    xasprintf("%zu:%s%zu:%s%s", strlen(point->provider), point->provider,
				      strlen(point->function), point->function, point->name) :
			    xasprintf("@%p", (const void *)point);
	struct listing *listing = names_find(&search->file->probes, key);

	if (!listing) {
		listing = new_listing(search, point);
		names_add(&search->file->probes, key, listing);
	}
	free(key);
	return listing;
}

static void queue_site(struct search *search, const struct listing *listing,
		       const struct point *point)
{
	struct catalog *catalog = search->catalog;
	struct site site = { .probe = &listing->probe, .point = point };

	if (point->kind == POINT_ENTRY)
		site.point = catalog_watch_entry(catalog, search->file, listing, point);
	catalog_queue(catalog, point->kind == POINT_STATIC ? &catalog->statics : &catalog->entries,
		      search->file, listing, site);
}

static void take(struct search *search, const struct point *point)
{
	struct listing *listing = listing_of(search, point);
	struct interest *interest = search->interest;
	size_t count = listing->interest_count;

	if (!count || listing->interests[count - 1] != interest) {
		*arena_append(&search->catalog->arena, listing->interests,
			      listing->interest_count) = interest;
		interest->match_count++;
		if (interest->found)
			interest->found(interest, &listing->probe);
	}
	if (point->kind == POINT_RETURN)
		catalog_watch_return(search->catalog, search->subject, search->file, listing,
				     point);
	else if (listing->interests[0] == interest)
		queue_site(search, listing, point);
}

static struct error *take_return(struct search *search, const struct point *point)
{
	const char *obstacle = catalog_return_obstacle(search->catalog, search->file, point);

	if (!obstacle) {
		take(search, point);
	} else if (!pattern_is_glob(search->interest->pattern.function)) {
		return text_wrap_error(
			error_create("its return cannot be probed safely, since it %s", obstacle),
			point->function);
	} else if (!search->spared++) {
		search->first_spared = point;
		search->first_obstacle = obstacle;
	}
	return NULL;
}

/* A function fires once, under the first of its names that matches. */
static struct error *consider(struct search *search, const struct point *point)
{
	const struct point *last = search->last_taken[point->kind];

	search->has_function |= !strcmp(search->interest->pattern.function, point->function);
	if ((point->kind != POINT_STATIC && last && last->offset == point->offset) ||
	    !matches(search, point))
		return NULL;
	if (points_obstacle(search->file->points))
		return text_wrap_error(error_create("it can have no probes, since it %s",
						    points_obstacle(search->file->points)),
				       search->file->path);
	search->last_taken[point->kind] = point;
	if (point->kind == POINT_RETURN)
		return take_return(search, point);
	take(search, point);
	return NULL;
}

static void tell_of_spared(const struct search *search)
{
	char *file = text_escaped(search->file->name);
	char *function = text_escaped(search->first_spared->function);

	catalog_notice(search->catalog,
		       "%s: left out %zu return probe%s that cannot be placed safely (%s %s)", file,
		       search->spared, search->spared == 1 ? "" : "s", function,
		       search->first_obstacle);
	free(function);
	free(file);
}

/* Functions are many, so they are never matched by a glob that does not ask for them. */
static bool asks_for_functions(const char *provider)
{
	const char *rest = provider + strlen("pid");

	return strncmp(provider, "pid", strlen("pid")) == 0 && !rest[strspn(rest, "0123456789*")];
}

struct error *catalog_match(struct catalog *catalog, struct subject *subject,
			    struct process_file *file, struct interest *interest)
{
	struct search search = {
		.catalog = catalog, .subject = subject, .file = file, .interest = interest
	};
	struct error *error = NULL;
	struct points *points;
	struct point_list list;

	if (!file->binary ||
	    !pattern_module_matches(interest->pattern.module, file->name, file->is_program))
		return NULL;
	points = process_file_points(file);
	list = asks_for_functions(interest->pattern.provider) ? points_of_functions(points) :
								points_static(points);
	search.name = pattern_dash(xstrdup(interest->pattern.name));
	for (size_t i = 0; !error && i < list.count; i++)
		error = consider(&search, &list.items[i]);
	free(search.name);
	if (!interest->match_count && !interest->why_no_match &&
	    asks_for_functions(interest->pattern.provider) &&
	    !pattern_is_glob(interest->pattern.function) && !search.has_function)
		interest->why_no_match = points_why_no_function(points, interest->pattern.function);
	if (!error && search.spared)
		tell_of_spared(&search);
	return error;
}
