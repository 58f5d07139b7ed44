// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/refusal.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

#define SYSCTL "sysctl kern.dtrace.profile."

static struct error *explain_setup(int code, const struct dtp_info *info, uint64_t ring_bytes)
{
	uint64_t kb = ring_bytes / 1024;

	switch (code) {
	case ERANGE:
		return error_create("a buffer of %" PRIu64
				    " KB is over the limit of %u KB for each CPU",
				    kb, DTP_MAX_RING_BYTES / 1024);
	case EDQUOT:
		return error_create(
			"a buffer of %" PRIu64
			" KB for each CPU would pass the limit of %llu KB for all consumers; ask for less, or raise " SYSCTL
			"max_buffer_kb",
			kb, info->max_buffer_kb);
	case ENOMEM:
		return error_create(
			"no memory for a buffer of %" PRIu64 " KB for each CPU; ask for less", kb);
	default:
		return error_from_errno(code, "cannot set up the buffers");
	}
}

struct error *refusal_of_setup(int code, const struct dtp_info *info, uint64_t ring_bytes)
{
	struct error *error = explain_setup(code, info, ring_bytes);

	error->code = code;
	return error;
}

struct error *refusal_of_interval(uint64_t interval_ns, uint64_t min_interval_ns)
{
	return error_create("the interval of %" PRIu64 " ns is under the limit of %" PRIu64
			    " ns (%" PRIu64 " Hz); slow down, or lower " SYSCTL "min_interval_ns",
			    interval_ns, min_interval_ns, NS_PER_SECOND / (min_interval_ns ?: 1));
}

static struct error *explain_interval(const struct dtp_info *info, uint64_t interval_ns)
{
	if (interval_ns > DTP_MAX_INTERVAL_NS)
		return error_create("the interval is over the limit of %llu ns",
				    DTP_MAX_INTERVAL_NS);
	return refusal_of_interval(interval_ns, info->min_interval_ns);
}

static struct error *explain_filter(int code, const struct probe_filter *filter)
{
	if (code == ESRCH && filter->pid_count == 1)
		return error_create("there is no process %u", filter->pids[0]);
	if (code == ESRCH)
		return error_create("one of the processes does not exist");
	if (code == EBADF && filter->cgroup_path)
		return text_wrap_error(error_create("not a cgroup v2 directory"),
				       filter->cgroup_path);
	if (code == ENODEV)
		return error_create("this machine has none of those CPUs");
	if (code == ENOMEM && filter->descendants)
		return error_create("no memory to follow descendants; it counts against " SYSCTL
				    "max_buffer_kb");
	return error_from_errno(code, "cannot add the probe");
}

static struct error *explain_probe(int code, const struct dtp_info *info,
				   const struct probe_request *probe)
{
	switch (code) {
	case ERANGE:
		return explain_interval(info, probe->interval_ns);
	case ENOSPC:
		return error_create(
			"the limit of %llu probes for all consumers is reached; use fewer, or raise " SYSCTL
			"max_probes",
			info->max_probes);
	case EDQUOT:
		return error_create(
			"the probes of all consumers would pass the limit of %llu Hz on a CPU; slow down, or raise " SYSCTL
			"max_rate_hz",
			info->max_rate_hz);
	case ENOBUFS:
		return error_create("the buffer is too small for this probe; ask for a larger one");
	default:
		return explain_filter(code, &probe->filter);
	}
}

struct error *refusal_of_probe(int code, const struct dtp_info *info,
			       const struct probe_request *probe)
{
	struct error *error = explain_probe(code, info, probe);

	error->code = code;
	return text_wrap_error(error, probe->name);
}

struct error *refusal_of_site(int code, const struct dtp_info *info)
{
	switch (code) {
	case ENOSPC:
		return error_create(
			"the limit of %llu sites for all consumers is reached; match fewer, or raise " SYSCTL
			"max_sites",
			info->max_sites);
	case EIO:
		return error_create("the kernel cannot probe files on that filesystem");
	case EINVAL:
		return error_create(
			"the kernel refused its semaphore, as when another tool probes there without it");
	default:
		return error_from_errno(code, "cannot put the probe in");
	}
}

static struct error *check_filter(const struct dtp_info *info, const struct probe_filter *filter)
{
	if (filter->pid_count > DTP_MAX_PIDS)
		return error_create("the limit is %d processes", DTP_MAX_PIDS);
	if (filter->descendants && !(info->features & DTP_FEATURE_DESCENDANTS))
		return error_create("this kernel lacks the tracepoints to follow descendants");
	if (filter->cgroup_path && !(info->features & DTP_FEATURE_CGROUP))
		return error_create("this kernel has no cgroups");
	for (size_t i = 0; i < filter->cpu_count; i++)
		if (filter->cpus[i] >= info->cpus)
			return error_create("there is no CPU %u; the last is %u", filter->cpus[i],
					    info->cpus - 1);
	return NULL;
}

struct error *refusal_foreseen(const struct dtp_info *info, const struct probe_request *probe)
{
	struct error *error;

	if (probe->kind == DTP_UPROBE && !(info->features & DTP_FEATURE_UPROBES))
		error = error_create("this kernel was built without CONFIG_UPROBES");
	else if (probe->kind == DTP_UPROBE && !(info->captures & DTP_CAPTURE_USER_BYTES))
		error = error_create("these need CAP_SYS_ADMIN; run profctl as root");
	else if (probe->kernel_frames > DTP_MAX_FRAMES)
		error = error_create("the limit for a kernel stack is %d frames", DTP_MAX_FRAMES);
	else if (probe->user_bytes > DTP_MAX_USER_BYTES)
		error = error_create("the limit for a copy of a user stack is %u KB",
				     DTP_MAX_USER_BYTES / 1024);
	else
		error = check_filter(info, &probe->filter);
	return text_wrap_error(error, probe->name);
}
