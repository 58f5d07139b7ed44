// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "events/live.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "events/device.h"
#include "events/feed.h"
#include "events/rings.h"
#include "events/sizing.h"

struct live {
	struct device device;
	struct rings rings;
	struct feed feed;
	size_t probe_count;
	uint64_t last_now;
};

static bool is_shortage(const struct error *error)
{
	return error && (error->code == EDQUOT || error->code == ENOMEM);
}

/* A size that we picked gives way to the machine's limits; the user's does not. */
static struct error *set_up_rings(struct live *live, const struct live_options *options,
				  const struct probe_request *probes)
{
	uint64_t least = MAX(options->ring_bytes, sizing_least(probes, live->probe_count));
	uint64_t bytes = options->ring_bytes ? least : sizing_default(probes, live->probe_count);
	struct dtp_setup layout;
	struct error *error;

	for (;; bytes /= 2) {
		error = device_setup(&live->device, bytes, options->latency_ns, &layout);
		if (!is_shortage(error) || bytes <= least)
			break;
		error_destroy(error);
	}
	return error ?: rings_init(&live->rings, live->device.fd, &layout, live->device.info.cpus);
}

struct error *live_create(struct live **result, const struct live_options *options,
			  const struct probe_request *probes, size_t probe_count)
{
	struct live *live = xcalloc(1, sizeof(*live));
	struct error *error = device_open(&live->device);

	live->probe_count = probe_count;
	if (!error)
		error = set_up_rings(live, options, probes);
	for (size_t i = 0; !error && i < probe_count; i++)
		error = device_add_probe(&live->device, &probes[i]);
	if (error) {
		live_destroy(live);
		*result = NULL;
		return error;
	}
	feed_init(&live->feed, live->rings.per_cpu, live->rings.count, probe_count);
	*result = live;
	return NULL;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	feed_deinit(&live->feed);
	rings_deinit(&live->rings);
	device_close(&live->device);
	free(live);
}

/* Asks the module, since a time namespace would shift our own clock. */
uint64_t live_now(struct live *live)
{
	struct dtp_sync sync;

	error_destroy(device_sync(&live->device, &sync));
	live->last_now = MAX(live->last_now, sync.watermark);
	return live->last_now;
}

struct error *live_start(struct live *live)
{
	return device_start(&live->device);
}

static void pause_sink(const struct sink *sink)
{
	if (sink->pause)
		sink->pause(sink->context);
}

/* The watermark comes first: a ring that is still empty after it has nothing older. */
static struct error *drain(struct live *live, const struct sink *sink)
{
	struct dtp_sync sync;
	struct error *error = device_sync(&live->device, &sync);

	if (!error)
		error = rings_map_new(&live->rings);
	return error ?: feed_drain(&live->feed, sink, &sync);
}

static struct error *wait_for_records(struct live *live, int interrupt_fd, bool *interrupted)
{
	struct pollfd fds[] = {
		{ .fd = live->device.fd, .events = POLLIN },
		{ .fd = interrupt_fd, .events = POLLIN },
	};

	if (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) < 0)
		return error_from_errno(errno, "cannot wait for samples");
	if (fds[0].revents & ~POLLIN)
		return error_create("the probes are not running");
	*interrupted = fds[1].revents;
	return NULL;
}

struct error *live_pump(struct live *live, const struct sink *sink, int interrupt_fd, bool *ended)
{
	struct error *error = NULL;
	bool interrupted = false;

	while (!error && !interrupted && !live->feed.ended) {
		error = wait_for_records(live, interrupt_fd, &interrupted) ?: drain(live, sink);
		pause_sink(sink);
	}
	*ended = live->feed.ended;

	/* Nobody reads from here on, and the drops that would follow are no loss to the sink. */
	return !error && *ended ? device_stop(&live->device) : error;
}

static struct error *settle_probe(struct live *live, const struct sink *sink, uint32_t probe)
{
	struct dtp_counts counts;
	struct error *error = device_counts(&live->device, probe, DTP_ALL_CPUS, &counts);

	if (error || !(counts.dropped || counts.missed || counts.throttled))
		return error;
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
	struct error *error = device_stop(&live->device) ?: drain(live, sink);

	for (uint32_t probe = 0; !error && probe < live->probe_count; probe++)
		error = settle_probe(live, sink, probe);
	pause_sink(sink);
	return error;
}
