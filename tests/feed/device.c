// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The seam. build.mk has the linker send profctl's system calls here, and those that concern the
 * device are answered from a scene. So all of profctl runs, and knows nothing of this.
 *
 * What a scene cannot show is refused or left out: sites, stack bytes, and the filters by CPU and
 * by cgroup. A process has no descendants.
 */
#include "player.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/units.h"
#include "target/kernel/kernel.h"

#define MIN_INTERVAL_NS 200000
#define WAKEUP_NS (50 * NS_PER_MS)

enum {
	HEADS_OFFSET,
	TAILS_OFFSET,
	RINGS_OFFSET,
};

#define WRAPPED(name) typeof(name) __real_##name, __wrap_##name

WRAPPED(open);
WRAPPED(close);
WRAPPED(mmap);
WRAPPED(munmap);
WRAPPED(kernel_symbols_create);
int __real_ioctl(int fd, unsigned long command, ...);
int __wrap_ioctl(int fd, unsigned long command, void *argument);

/* profctl has one open at a time. Its descriptor is a timer, so that poll() needs no help. */
static struct player *player;
static int device_fd;

static bool is_device(int fd)
{
	return player && fd == device_fd;
}

static int describe(struct dtp_info *info)
{
	*info = (struct dtp_info){
		.size = sizeof(*info),
		.abi_version = DTP_ABI_VERSION,
		.cpus = SCENE_CPUS,
		.features = DTP_FEATURE_RANDOM | DTP_FEATURE_LOST_TIME | DTP_FEATURE_DESCENDANTS |
			    DTP_FEATURE_DEEP_STACKS | DTP_FEATURE_WALKS,
		.captures = DTP_CAPTURE_KERNEL_STACK | DTP_CAPTURE_USER_STACK | DTP_CAPTURE_TASK |
			    DTP_CAPTURE_USER_REGS | DTP_CAPTURE_USER_BYTES | DTP_CAPTURE_LAYOUT |
			    DTP_CAPTURE_CMDLINE,
		.min_interval_ns = MIN_INTERVAL_NS,
		.max_probes = PLAYER_MAX_PROBES,
		.version = PROFCTL_VERSION,
	};
	return 0;
}

static int set_up(struct dtp_setup *setup)
{
	setup->ring_bytes = player->rings.per_cpu->size;
	setup->heads_offset = HEADS_OFFSET;
	setup->tails_offset = TAILS_OFFSET;
	setup->rings_offset = RINGS_OFFSET;
	setup->head_stride = setup->tail_stride = sizeof(struct fed_positions);
	setup->heads_bytes = setup->tails_bytes = SCENE_CPUS * sizeof(struct fed_positions);
	return 0;
}

static int add_probe(struct dtp_add_probe *request)
{
	struct played_probe *probe = &player->probes[player->probe_count];

	if (request->cpus || player->start_time)
		return EOPNOTSUPP;
	if (request->interval_ns < MIN_INTERVAL_NS)
		return ERANGE;
	if (player->probe_count == PLAYER_MAX_PROBES)
		return ENOSPC;
	request->probe = ++player->probe_count;
	probe->request = *request;
	if (request->pid_count)
		memcpy(probe->pids, (void *)(uintptr_t)request->pids,
		       request->pid_count * sizeof(*probe->pids));
	player->target = player->target ?: probe->pids[0];
	return 0;
}

static int start(struct dtp_switch *request)
{
	const struct timespec period = { .tv_nsec = WAKEUP_NS };

	request->time = player->watermark = player->start_time = player_now(player);
	return timerfd_settime(device_fd, 0, &(struct itimerspec){ period, period }, NULL) ? errno :
											     0;
}

static int stop(struct dtp_switch *request)
{
	if (player->stop_time)
		return EALREADY;
	request->time = player->stop_time = player_now(player);
	return 0;
}

static int catch_up(struct dtp_sync *sync)
{
	uint64_t wakeups;

	if (read(device_fd, &wakeups, sizeof(wakeups)) < 0 && errno != EAGAIN)
		return errno;
	player_advance(player);
	sync->watermark = player->watermark;
	sync->layouts = player->layout_count - player->dropped_layouts;
	return 0;
}

static int count(struct dtp_counters *counters)
{
	const struct played_probe *probe = &player->probes[counters->probe - 1];

	for (uint32_t cpu = 0; cpu < SCENE_CPUS; cpu++) {
		if (counters->cpu != cpu && counters->cpu != DTP_ALL_CPUS)
			continue;
		counters->counts.delivered += probe->counts[cpu].delivered;
		counters->counts.filtered += probe->counts[cpu].filtered;
		counters->counts.dropped += probe->counts[cpu].dropped;
	}
	return 0;
}

static const struct played_layout *oldest_layout(void)
{
	return &player->layouts[player->dropped_layouts - player->forgotten_layouts];
}

static int give_layout(struct dtp_layout *header)
{
	const struct played_layout *layout = oldest_layout();

	memcpy((void *)(uintptr_t)header->mappings, layout->files.mappings,
	       layout->files.count * sizeof(struct dtp_mapping));
	*header = layout->header;
	return 0;
}

static int give_file(struct dtp_mapped_file *file)
{
	struct file_offer offer;

	fed_offer(oldest_layout()->files.paths[file->mapping], file->flags & DTP_MAPPED_FILE_OPEN,
		  &offer);
	file->fd = offer.fd;
	file->stat_device = offer.stat_device;
	file->stat_inode = offer.stat_inode;
	snprintf((char *)(uintptr_t)file->path, file->path_bytes, "%s", offer.path);
	return 0;
}

/* Returns 0 or an errno value. */
static int answer(unsigned long command, void *argument)
{
	switch (command) {
	case DTP_IOC_INFO:
		return describe(argument);
	case DTP_IOC_SETUP:
		return set_up(argument);
	case DTP_IOC_ADD_PROBE:
		return add_probe(argument);
	case DTP_IOC_START:
		return start(argument);
	case DTP_IOC_STOP:
		return stop(argument);
	case DTP_IOC_SYNC:
		return catch_up(argument);
	case DTP_IOC_COUNTERS:
		return count(argument);
	case DTP_IOC_LAYOUT:
		return give_layout(argument);
	case DTP_IOC_MAPPED_FILE:
		return give_file(argument);
	case DTP_IOC_DROP_LAYOUT:
		player->dropped_layouts++;
		return 0;
	default:
		return ENOTTY;
	}
}

int __wrap_ioctl(int fd, unsigned long command, void *argument)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int code;

	if (!is_device(fd))
		return __real_ioctl(fd, command, argument);
	pthread_mutex_lock(&lock);
	code = answer(command, argument);
	pthread_mutex_unlock(&lock);
	errno = code;
	return code ? -1 : 0;
}

static int open_device(int flags)
{
	if (player) {
		errno = EBUSY;
		return -1;
	}
	device_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | (flags & O_CLOEXEC));
	if (device_fd >= 0)
		player = player_create();
	return device_fd;
}

int __wrap_open(const char *path, int flags, ...)
{
	bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	va_list rest;
	mode_t mode;

	va_start(rest, flags);
	mode = has_mode ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	return !strcmp(path, DTP_DEVICE) ? open_device(flags) : __real_open(path, flags, mode);
}

int __wrap_close(int fd)
{
	if (is_device(fd)) {
		player_destroy(player);
		player = NULL;
	}
	return __real_close(fd);
}

void *__wrap_mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
	if (!is_device(fd))
		return __real_mmap(address, bytes, protection, flags, fd, offset);
	if (offset == HEADS_OFFSET)
		return &player->rings.positions->head;
	if (offset == TAILS_OFFSET)
		return &player->rings.positions->tail;
	return fed_map_ring(&player->rings, (offset - RINGS_OFFSET) / bytes);
}

static bool is_lent(const struct fed_rings *rings, const void *address)
{
	return address == &rings->positions->head || address == &rings->positions->tail;
}

int __wrap_munmap(void *address, size_t bytes)
{
	return player && is_lent(&player->rings, address) ? 0 : __real_munmap(address, bytes);
}

/* Kernel addresses get their names from the stage, and not from this host. */
struct kernel_symbols *__wrap_kernel_symbols_create(const char *proc)
{
	(void)proc;
	return __real_kernel_symbols_create(stage_folder());
}
