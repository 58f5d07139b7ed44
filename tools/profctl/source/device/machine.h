/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The facts about this machine that decide whether the module can be loaded and used. */
#ifndef PROFCTL_SOURCE_DEVICE_MACHINE_H
#define PROFCTL_SOURCE_DEVICE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

enum lockdown {
	LOCKDOWN_NONE, /* or securityfs is not there to say */
	LOCKDOWN_INTEGRITY,
	LOCKDOWN_CONFIDENTIALITY,
};

struct machine {
	char release[65];
	bool has_headers;
	bool module_installed, module_loaded;
	char module_version[32]; /* of the loaded one; empty if unknown */
	bool signatures_enforced, modules_disabled;
	enum lockdown lockdown;
	bool capable; /* CAP_PERFMON or CAP_SYS_ADMIN */
	bool in_user_namespace;

	int open_errno; /* 0 if the device opened and answered */
	uint32_t abi_version;
	bool module_is_too_old;
};

/* Without these, profctl could not keep its shares true. */
static inline bool machine_module_is_too_old(const struct dtp_info *info)
{
	return ~info->features &
	       (DTP_FEATURE_RANDOM | DTP_FEATURE_LOST_TIME | DTP_FEATURE_DEEP_STACKS);
}

/* root goes before every path: "", but for tests. */
void machine_inspect(struct machine *machine, const char *root);

/* The module's least interval, or its default if it is not loaded. Needs no privilege. */
uint64_t machine_min_interval_ns(const char *root);

/* Adds the outcome of device_try_open(). */
void machine_note_device(struct machine *machine, int code, const struct dtp_info *info);

#endif
