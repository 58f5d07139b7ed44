// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "source/device/diagnosis.h"
#include "source/device/refusal.h"
#include "target/cgroups.h"

#define FASTEST_CLOCK_NS (NS_PER_SECOND / 10)

/* Returns 0 or an errno value. */
static int call(const struct device *device, unsigned long command, void *argument)
{
	return TEMP_FAILURE_RETRY(ioctl(device->fd, command, argument)) ? errno : 0;
}

int device_try_open(struct device *device)
{
	int code;

	device->info = (struct dtp_info){ .size = sizeof(device->info) };
	device->fd = open(DTP_DEVICE, O_RDWR | O_CLOEXEC);
	code = device->fd < 0 ? errno : call(device, DTP_IOC_INFO, &device->info);
	device->info.version[sizeof(device->info.version) - 1] = '\0';
	return code;
}

struct error *device_open(struct device *device)
{
	int code = device_try_open(device);
	struct machine machine;

	if (!code && device->info.abi_version == DTP_ABI_VERSION &&
	    !machine_module_is_too_old(&device->info))
		return NULL;
	machine_inspect(&machine, "");
	machine_note_device(&machine, code, &device->info);
	return diagnosis_error(&machine);
}

void device_close(struct device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	device->fd = -1;
}

struct error *device_setup(struct device *device, struct buffer_sizes sizes, uint64_t latency_ns,
			   struct dtp_setup *layout)
{
	/* A layout that waits keeps its files' filesystems busy. */
	uint64_t longest = sizes.layout_bytes ? NS_PER_SECOND : DTP_MAX_WAKEUP_NS;
	int code;

	*layout = (struct dtp_setup){
		.size = sizeof(*layout),
		.flags = DTP_SETUP_MODULES,
		.ring_bytes = sizes.ring_bytes,
		.wakeup_bytes = sizes.ring_bytes / WAKEUPS_PER_RING,
		.layout_bytes = sizes.layout_bytes,
	};
	if (latency_ns)
		layout->wakeup_ns = MIN(MAX(latency_ns, DTP_MIN_WAKEUP_NS), longest);
	code = call(device, DTP_IOC_SETUP, layout);
	return code ? refusal_of_setup(code, &device->info, sizes.ring_bytes) : NULL;
}

uint64_t device_captures(const struct probe_request *probe)
{
	return (probe->kernel_frames ? DTP_CAPTURE_KERNEL_STACK : 0) |
	       (probe->user_frames ? DTP_CAPTURE_USER_STACK : 0) |
	       (probe->task_details ? DTP_CAPTURE_TASK : 0) |
	       (probe_copied_bytes(probe) ? DTP_CAPTURE_USER_REGS | DTP_CAPTURE_USER_BYTES : 0) |
	       (probe_needs_layouts(probe) ? DTP_CAPTURE_LAYOUT : 0);
}

/* Scripts use ticks and slow profile probes as clocks. */
static uint32_t timing_flag(const struct probe_request *probe)
{
	if (probe->kind == DTP_PROFILE && probe->interval_ns < FASTEST_CLOCK_NS &&
	    !probe->fixed_period)
		return DTP_PROBE_RANDOM;
	return probe->jitter ? DTP_PROBE_JITTER : 0;
}

static struct dtp_add_probe describe(const struct probe_request *probe)
{
	const struct probe_filter *filter = &probe->filter;

	return (struct dtp_add_probe){
		.size = sizeof(struct dtp_add_probe),
		.flags = timing_flag(probe) | (filter->descendants ? DTP_PROBE_DESCENDANTS : 0) |
			 (probe_copies_deep_stacks(probe) ? DTP_PROBE_DEEP_STACKS : 0) |
			 (filter->cgroup_path ? DTP_PROBE_CGROUP : 0) |
			 (probe->kind == DTP_PROFILE ? DTP_PROBE_LOST_TIME : 0),
		.kind = probe->kind,
		.contexts = filter->contexts,
		.interval_ns = probe->interval_ns,
		.captures = device_captures(probe),
		.kernel_frames = probe->kernel_frames,
		.user_frames = MIN(probe->user_frames, DTP_MAX_FRAMES),
		.user_bytes = probe_copied_bytes(probe),
		.pids = filter->pid_count ? (uintptr_t)filter->pids : 0,
		.pid_count = filter->pid_count,
	};
}

static struct error *add_probe(struct device *device, const struct probe_request *probe,
			       int cgroup_fd)
{
	const struct probe_filter *filter = &probe->filter;
	struct dtp_add_probe request = describe(probe);
	size_t mask_bytes = howmany(device->info.cpus, 8);
	uint8_t *mask = xcalloc(mask_bytes, 1);
	int code;

	for (size_t i = 0; i < filter->cpu_count; i++)
		setbit(mask, filter->cpus[i]);
	if (filter->cpu_count) {
		request.cpus = (uintptr_t)mask;
		request.cpu_bytes = mask_bytes;
	}
	request.cgroup_fd = cgroup_fd;
	code = call(device, DTP_IOC_ADD_PROBE, &request);
	free(mask);
	return code ? refusal_of_probe(code, &device->info, probe) : NULL;
}

static struct error *add_probe_in_cgroup(struct device *device, const struct probe_request *probe)
{
	const char *name = probe->filter.cgroup_path;
	char *folder = cgroups_find_folder(name);
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), code = errno;
	struct error *error;

	free(folder);
	if (fd < 0)
		return text_wrap_error(error_from_errno(code, "cannot open the cgroup"), name);
	error = add_probe(device, probe, fd);
	close(fd);
	return error;
}

struct error *device_add_probe(struct device *device, const struct probe_request *probe)
{
	struct error *error = refusal_foreseen(&device->info, probe);

	if (error)
		return error;
	return probe->filter.cgroup_path ? add_probe_in_cgroup(device, probe) :
					   add_probe(device, probe, 0);
}

int device_add_site(struct device *device, struct dtp_add_site *site)
{
	site->size = sizeof(*site);
	return call(device, DTP_IOC_ADD_SITE, site);
}

struct error *device_release(struct device *device, uint64_t holds)
{
	struct dtp_release release = { .size = sizeof(release), .holds = holds };
	int code = call(device, DTP_IOC_RELEASE, &release);

	return code ? error_from_errno(code, "cannot let a held thread go on") : NULL;
}

struct error *device_start(struct device *device)
{
	int code = call(device, DTP_IOC_START,
			&(struct dtp_switch){ .size = sizeof(struct dtp_switch) });

	return code ? error_from_errno(code, "cannot start the probes") : NULL;
}

struct error *device_stop(struct device *device)
{
	int code = call(device, DTP_IOC_STOP,
			&(struct dtp_switch){ .size = sizeof(struct dtp_switch) });

	return code && code != EALREADY ? error_from_errno(code, "cannot stop the probes") : NULL;
}

struct error *device_sync(struct device *device, struct dtp_sync *sync)
{
	int code;

	*sync = (struct dtp_sync){ .size = sizeof(*sync) };
	code = call(device, DTP_IOC_SYNC, sync);
	return code ? error_from_errno(code, "cannot read the buffers' watermark") : NULL;
}

struct error *device_counts(struct device *device, uint32_t probe, uint32_t cpu,
			    struct dtp_counts *counts)
{
	struct dtp_counters counters = { .size = sizeof(counters), .probe = probe + 1, .cpu = cpu };
	int code = call(device, DTP_IOC_COUNTERS, &counters);

	*counts = counters.counts;
	return code ? error_from_errno(code, "cannot read a probe's counters") : NULL;
}

struct error *device_layout(struct device *device, struct dtp_layout *header,
			    struct dtp_mapping *mappings)
{
	int code;

	*header = (struct dtp_layout){
		.size = sizeof(*header),
		.mappings = (uintptr_t)mappings,
		.mapping_size = sizeof(*mappings),
		.mapping_count = DTP_MAX_MAPPINGS,
	};
	code = call(device, DTP_IOC_LAYOUT, header);
	return code ? error_from_errno(code, "cannot read a process's mappings") : NULL;
}

struct error *device_drop_layout(struct device *device, uint64_t id)
{
	struct dtp_drop_layout drop = { .size = sizeof(drop), .layout = id };
	int code = call(device, DTP_IOC_DROP_LAYOUT, &drop);

	return code ? error_from_errno(code, "cannot release a process's mappings") : NULL;
}

int device_mapped_file(struct device *device, struct dtp_mapped_file *file)
{
	file->size = sizeof(*file);
	return call(device, DTP_IOC_MAPPED_FILE, file);
}
