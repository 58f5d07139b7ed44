// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/live.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "base/memory.h"
#include "source/device/device.h"
#include "source/device/drainer.h"
#include "source/device/feed.h"
#include "source/device/layout_queue.h"
#include "source/device/rings.h"
#include "source/device/sizing.h"
#include "target/spaces.h"

#define RETIRED_WAIT_MS 100

struct live {
	struct device device;
	struct rings rings;
	struct drainer *drainer;
	struct feed feed;
	struct spaces *spaces; /* NULL, like the next two, if no probe needs layouts */
	struct resolver *resolver;
	struct user_names *own_names; /* if the caller gave none */
	struct sites *sites; /* NULL if there is no DTP_UPROBE */
	size_t probe_count;
	uint64_t ring_bytes;
	uint64_t last_now;
	uint64_t fed_until; /* the watermark of the last batch */
};

static bool any_needs_layouts(const struct probe_request *probes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (probe_needs_layouts(&probes[i]))
			return true;
	return false;
}

/* Unwinding takes the spaces even when nobody wants names. */
static void set_up_user_side(struct live *live, struct user_names *names,
			     const struct probe_request *probes)
{
	if (!names)
		names = live->own_names = user_names_create(NULL, NULL);
	live->spaces = user_names_spaces(names);
	live->resolver = resolver_create(live->spaces, probes, live->probe_count);
	if (!device_trusts_us(&live->device))
		host_report(
			&live->spaces->host,
			"without CAP_SYS_ADMIN, user stacks follow frame pointers, and names come only from files that can be opened by path");
}

/* The probes, less what the module would not give us. The caller frees them. */
static struct probe_request *grant(const struct live *live, const struct probe_request *probes)
{
	struct probe_request *granted = xcalloc(live->probe_count, sizeof(*granted));

	for (size_t i = 0; i < live->probe_count; i++) {
		granted[i] = probes[i];
		granted[i].frame_pointers_only |= !device_trusts_us(&live->device);
	}
	return granted;
}

static bool is_shortage(const struct error *error)
{
	return error && (error->code == EDQUOT || error->code == ENOMEM);
}

/* Halves whichever takes more and can still give way. Returns false if neither can. */
static bool shrink(struct buffer_sizes *sizes, uint64_t least_ring, uint32_t cpus)
{
	bool rings_can = sizes->ring_bytes > least_ring;
	bool layouts_can = sizes->layout_bytes / 2 >= DTP_MIN_LAYOUT_BYTES;

	if (rings_can && (!layouts_can || sizes->ring_bytes * cpus >= sizes->layout_bytes))
		sizes->ring_bytes = MAX(sizes->ring_bytes / 2, least_ring);
	else if (layouts_can)
		sizes->layout_bytes /= 2;
	return rings_can || layouts_can;
}

/* A size that we picked gives way to the machine's limits; the user's only if they let it. */
static struct error *set_up_rings(struct live *live, const struct live_options *options,
				  const struct probe_request *probes)
{
	uint64_t needed = sizing_least(probes, live->probe_count);
	uint64_t wish = MAX(options->ring_bytes, needed);
	uint64_t least = options->ring_may_shrink ? needed : wish;
	uint32_t cpus = get_nprocs();
	struct buffer_sizes sizes = {
		.ring_bytes = options->ring_bytes ? wish :
						    sizing_default(probes, live->probe_count, cpus),
		.layout_bytes = live->spaces ? sizing_layouts(cpus) : 0,
	};
	struct dtp_setup layout;
	struct error *error;

	if (options->ring_may_shrink)
		sizes.ring_bytes = MIN(sizes.ring_bytes, DTP_MAX_RING_BYTES);
	for (;;) {
		error = device_setup(&live->device, sizes, options->latency_ns, &layout);
		if (!is_shortage(error) || !shrink(&sizes, least, cpus))
			break;
		error_destroy(error);
	}
	live->ring_bytes = sizes.ring_bytes;
	return error ?: rings_init(&live->rings, live->device.fd, &layout, live->device.info.cpus);
}

static struct error *set_up_drainer(struct live *live, const struct probe_request *probes)
{
	uint32_t cpus = get_nprocs();
	uint64_t bytes = sizing_backlog(live->rings.layout.ring_bytes,
					sizing_default(probes, live->probe_count, cpus), cpus,
					spare_memory_bytes());

	return drainer_create(&live->drainer, &live->device, &live->rings, bytes);
}

static struct error *set_up(struct live *live, const struct live_options *options,
			    const struct probe_request *probes)
{
	struct probe_request *granted;
	struct error *error;

	if (any_needs_layouts(probes, live->probe_count))
		set_up_user_side(live, options->user_names, probes);
	granted = grant(live, probes);
	error = set_up_rings(live, options, granted) ?: set_up_drainer(live, granted);
	for (size_t i = 0; !error && i < live->probe_count; i++) {
		error = device_add_probe(&live->device, &granted[i]);
		if (granted[i].kind == DTP_UPROBE)
			live->sites = sites_create(options->catalog, &live->device, i, &granted[i]);
	}
	free(granted);
	return !error && live->sites ? sites_place(live->sites) : error;
}

struct error *live_create(struct live **result, const struct live_options *options,
			  const struct probe_request *probes, size_t probe_count)
{
	struct live *live = xcalloc(1, sizeof(*live));
	struct error *error;

	/* A backlog only puts a loss off, unless the thread that reads it gets a CPU too. */
	if (priority_is_ours_to_raise() && priority_keep_from_children())
		priority_raise_nice();
	live->probe_count = probe_count;
	error = device_open(&live->device) ?: set_up(live, options, probes);
	if (error) {
		live_destroy(live);
		*result = NULL;
		return error;
	}
	feed_init(&live->feed, live->rings.per_cpu, live->rings.count, probe_count);
	live->feed.resolver = live->resolver;
	live->feed.sites = live->sites;
	live->feed.drainer = live->drainer;
	*result = live;
	return NULL;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	drainer_destroy(live->drainer);
	feed_deinit(&live->feed);
	sites_destroy(live->sites);
	resolver_destroy(live->resolver);
	user_names_destroy(live->own_names);
	rings_deinit(&live->rings);
	device_close(&live->device);
	free(live);
}

uint64_t live_ring_bytes(const struct live *live)
{
	return live->ring_bytes;
}

/* Asks the module, since a time namespace would shift our own clock. */
uint64_t live_now(struct live *live)
{
	struct dtp_sync sync;

	error_destroy(device_sync(&live->device, &sync));
	live->last_now = MAX(live->last_now, sync.watermark);
	return live->last_now;
}

/* A loader is held only while the probes run, so it may have been at work just before. */
struct error *live_start(struct live *live)
{
	struct error *error = device_start(&live->device);

	if (error)
		return error;
	drainer_start(live->drainer);
	if (live->sites)
		sites_catch_up(live->sites);
	return NULL;
}

static void pause_sink(const struct sink *sink)
{
	if (sink->pause)
		sink->pause(sink->context);
}

/* Holds and layouts do not wait their turn: the module has them, whichever batch is next. */
static struct error *serve_module(struct live *live)
{
	struct dtp_sync sync;
	struct error *error = device_sync(&live->device, &sync);

	if (!error && live->sites)
		error = sites_serve_holds(live->sites, &sync);
	if (error || !live->spaces)
		return error;
	spaces_begin(live->spaces, sync.watermark);
	return layout_queue_drain(&live->device, &sync, live->spaces);
}

/* The batch comes first: its layouts are then among those that wait. */
static struct error *feed_batch(struct live *live, const struct sink *sink)
{
	struct batch *batch;
	struct error *error = drainer_next(live->drainer, &batch);

	if (!error && (live->sites || live->spaces))
		error = serve_module(live);
	if (error)
		return error;
	live->feed.merge.rings = batch->rings;
	live->feed.merge.ring_count = batch->ring_count;
	error = feed_drain(&live->feed, sink, &batch->sync);
	live->fed_until = batch->sync.watermark;
	drainer_release(live->drainer);
	if (live->spaces)
		spaces_pass(live->spaces, live->fed_until);
	return error;
}

static struct error *wait_for_records(struct live *live, int interrupt_fd, bool *interrupted)
{
	struct pollfd fds[] = {
		{ .fd = live->device.fd, .events = POLLIN | POLLPRI },
		{ .fd = interrupt_fd, .events = POLLIN },
		{ .fd = drainer_fd(live->drainer), .events = POLLIN },
	};
	/* A retired layout holds files until the next batch, and no record need ever come. */
	int timeout = live->spaces && live->spaces->retired ? RETIRED_WAIT_MS : -1;

	if (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), timeout)) < 0)
		return error_from_errno(errno, "cannot wait for samples");
	if (fds[0].revents & ~fds[0].events)
		return error_create("the probes are not running");
	*interrupted = fds[1].revents;
	return NULL;
}

/* Feeds the sink all that is older than this moment, or until it ends the stream. */
static struct error *catch_up(struct live *live, const struct sink *sink)
{
	uint64_t now = live_now(live);
	struct error *error;

	do
		error = feed_batch(live, sink);
	while (!error && live->fed_until < now && !live->feed.ended);
	return error;
}

static struct error *stop(struct live *live)
{
	drainer_stop(live->drainer);
	return device_stop(&live->device);
}

struct error *live_pump(struct live *live, const struct sink *sink, int interrupt_fd, bool *ended)
{
	struct error *error = NULL;
	bool interrupted = false;

	while (!error && !interrupted && !live->feed.ended) {
		error = wait_for_records(live, interrupt_fd, &interrupted);
		if (!error)
			error = interrupted ? catch_up(live, sink) : feed_batch(live, sink);
		pause_sink(sink);
	}
	*ended = live->feed.ended;

	/* Nobody reads from here on, and the drops that would follow are no loss to the sink. */
	return !error && *ended ? stop(live) : error;
}

static struct error *settle_probe(struct live *live, const struct sink *sink, uint32_t probe)
{
	struct dtp_counts counts;
	struct error *error = device_counts(&live->device, probe, DTP_ALL_CPUS, &counts);

	if (error)
		return error;
	feed_total(&live->feed, sink, probe, &counts);
	if (!(counts.dropped || counts.missed || counts.throttled))
		return NULL;
	for (uint32_t cpu = 0; cpu < live->rings.count; cpu++) {
		error = device_counts(&live->device, probe, cpu, &counts);
		if (error)
			return error;
		feed_settle(&live->feed, sink, probe, cpu, &counts);
	}
	return NULL;
}

struct error *live_finish(struct live *live, const struct sink *sink)
{
	struct error *error = stop(live);
	uint64_t end = live_now(live);

	while (!error && live->fed_until < end)
		error = feed_batch(live, sink);
	if (live->sites)
		sites_finish(live->sites);
	if (live->spaces)
		spaces_end_all(live->spaces);
	for (uint32_t probe = 0; !error && probe < live->probe_count; probe++)
		error = settle_probe(live, sink, probe);
	pause_sink(sink);
	return error;
}
