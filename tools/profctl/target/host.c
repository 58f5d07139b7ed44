// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/host.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

#include "base/units.h"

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

void host_init(struct host *host, void (*report)(void *context, const char *message), void *context)
{
	*host = (struct host){
		.reporter = { report, context },
		.spare_fds = descriptor_budget(),
	};
}

void host_report(const struct host *host, const char *message)
{
	notice(&host->reporter, "%s", message);
}

static int64_t clock_offset(clockid_t clock, uint64_t now)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec - now;
}

void host_begin_round(struct host *host, uint64_t now)
{
	host->round++;
	host->boot_offset = clock_offset(CLOCK_BOOTTIME, now);
	host->wall_offset = clock_offset(CLOCK_REALTIME, now);
}
