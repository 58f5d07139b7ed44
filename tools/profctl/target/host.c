// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/host.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* For targets, output, debug files and downloads. */
#define FDS_FOR_OTHERS 128

static int64_t descriptor_budget(void)
{
	struct rlimit limit = {};
	int64_t most;

	getrlimit(RLIMIT_NOFILE, &limit);
	most = MIN(limit.rlim_cur, INT_MAX);
	return MAX(most - FDS_FOR_OTHERS, most / 4);
}

void host_init(struct host *host, struct notifier notifier)
{
	*host = (struct host){ .notifier = notifier, .spare_fds = descriptor_budget() };
	clocks_init(&host->clocks);
}

void host_close_memory(struct host *host)
{
	if (host->memory_space && host->memory_fd >= 0)
		close(host->memory_fd);
	host->memory_space = 0;
}

void host_begin_round(struct host *host, uint64_t now)
{
	host_close_memory(host);
	host->round++;
	host->now = now;
	host->boot_offset = clocks_read(CLOCK_BOOTTIME) - now;
	host->wall_offset = clocks_read(CLOCK_REALTIME) - now;
}
