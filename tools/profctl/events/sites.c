// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "events/sites.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "events/hit.h"
#include "events/refusal.h"
#include "points/catalog.h"
#include "points/stepping.h"

struct sites {
	struct catalog *catalog;
	struct device *device;
	uint32_t probe;
	struct probe_request request;
	struct site *placed; /* by id; zeroed where the kernel refused one */
	size_t capacity;
	uint64_t holds, lost_holds;
	struct hit hit;
};

struct sites *sites_create(struct catalog *catalog, struct device *device, uint32_t probe,
			   const struct probe_request *request)
{
	struct sites *sites = xcalloc(1, sizeof(*sites));

	*sites = (struct sites){
		.catalog = catalog, .device = device, .probe = probe, .request = *request
	};
	return sites;
}

void sites_destroy(struct sites *sites)
{
	if (sites)
		free(sites->placed);
	free(sites);
}

static uint64_t captures_of(const struct sites *sites, const struct hit_needs *needs)
{
	struct probe_request request = sites->request;

	if (!needs->user_stack)
		request.user_frames = 0;
	request.user_names &= needs->user_names;
	request.task_details &= needs->task_details;
	return device_captures(&request);
}

static void remember(struct sites *sites, uint32_t id, const struct site *site)
{
	size_t before = sites->capacity;

	sites->placed = xgrow(sites->placed, &sites->capacity, id + (size_t)1, sizeof(*site));
	memset(sites->placed + before, 0, (sites->capacity - before) * sizeof(*site));
	sites->placed[id] = *site;
}

/* Returns 0 or an errno value. */
static int place(struct sites *sites, const struct site *site)
{
	struct dtp_fetch fetches[DTP_MAX_FETCHES];
	struct dtp_add_site request = {
		.flags = DTP_SITE_HOLD,
		.probe = sites->probe + 1,
		.pid = site->pid,
		.fd = site->fd,
		.fetches = (uintptr_t)fetches,
		.offset = site->offset,
	};
	int code;

	if (!is_safe_to_step(site->fd, site->offset))
		return EOPNOTSUPP;
	if (site->point) {
		request.flags = site->point->kind == POINT_RETURN ? DTP_SITE_RETURN : 0;
		request.semaphore = site->point->semaphore;
		request.captures = captures_of(sites, &site->needs);
		request.fetch_count = hit_plan_fetches(site, fetches);
	}
	code = device_add_site(sites->device, &request);
	if (!code)
		remember(sites, request.site, site);
	return code;
}

/* The caller frees it. */
static char *name_of(const struct site *site)
{
	const struct user_probe *probe = site->probe;
	char *name = probe ? xasprintf("%s:%s:%s:%s", probe->provider, probe->module,
				       probe->function, probe->name) :
			     xasprintf("the loader of pid %u", site->pid);
	char *shown = text_escaped(name);

	free(name);
	return shown;
}

static void tell_of_unfit(const struct sites *sites, const struct site *first, size_t count)
{
	char *name = name_of(first);

	catalog_notice(
		sites->catalog,
		"%zu probe%s will not fire, at an instruction that the kernel cannot step: %s%s",
		count, count == 1 ? "" : "s", name, count == 1 ? "" : " and more");
	free(name);
}

static struct error *refuse(const struct sites *sites, const struct site *site, int code)
{
	char *name = name_of(site);
	struct error *error = error_wrap(refusal_of_site(code, &sites->device->info), "%s", name);

	free(name);
	return error;
}

/* A process that has gone ends the run in its own way. */
struct error *sites_place(struct sites *sites)
{
	struct site site, first_unfit;
	struct error *error = NULL;
	size_t unfit = 0, refused = 0;

	while (catalog_next_site(sites->catalog, &site)) {
		int code = place(sites, &site);

		if (code == EOPNOTSUPP || code == ENOEXEC)
			first_unfit = unfit++ ? first_unfit : site;
		else if (code && code != ESRCH && !refused++)
			error = refuse(sites, &site, code);
	}
	if (unfit)
		tell_of_unfit(sites, &first_unfit, unfit);
	return refused > 1 ? error_wrap(error, "%zu sites were refused, first", refused) : error;
}

void sites_catch_up(struct sites *sites)
{
	struct error *error;

	catalog_refresh(sites->catalog);
	error = sites_place(sites);
	if (error)
		catalog_notice(sites->catalog, "%s", error->message);
	error_destroy(error);
}

struct error *sites_serve_holds(struct sites *sites, const struct dtp_sync *sync)
{
	if (sync->lost_holds != sites->lost_holds)
		catalog_notice(
			sites->catalog,
			"profctl was too slow for a process that was loading a library, whose first probes may be missing");
	sites->lost_holds = sync->lost_holds;
	if (sync->holds == sites->holds)
		return NULL;
	sites->holds = sync->holds;
	sites_catch_up(sites);
	return device_release(sites->device, sync->holds);
}

bool sites_complete(struct sites *sites, const struct dtp_record *record, struct event *event)
{
	const struct dtp_hit *raw;

	if (event->probe != sites->probe)
		return true;
	raw = hit_find(record);
	if (!raw || raw->site >= sites->capacity || !sites->placed[raw->site].point)
		return false;
	event->sample.hit = &sites->hit;
	return hit_decode(&sites->hit, &sites->placed[raw->site], raw, record);
}
