/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whether the module can be loaded and used on this machine, and if not, what to do about it. */
#ifndef PROFCTL_SOURCE_DEVICE_MACHINE_H
#define PROFCTL_SOURCE_DEVICE_MACHINE_H

#include <linux/dtrace_profile.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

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

/* Without these, profctl could not keep its shares true, or its stacks whole. */
static inline bool machine_module_is_too_old(const struct dtp_info *info)
{
	return ~info->features & (DTP_FEATURE_RANDOM | DTP_FEATURE_LOST_TIME |
				  DTP_FEATURE_DEEP_STACKS | DTP_FEATURE_WALKS);
}

/* root goes before every path: "", but for tests. */
void machine_inspect(struct machine *machine, const char *root);

/* The module's least interval, or its default if it is not loaded. Needs no privilege. */
uint64_t machine_min_interval_ns(const char *root);

/* Adds the outcome of device_try_open(). */
void machine_note_device(struct machine *machine, int code, const struct dtp_info *info);

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING,
	VERDICT_FAILURE,
};

struct finding {
	const char *subject;
	enum verdict verdict;
	char *text; /* one line, safe to print, with the remedy if there is a problem */
};

#define DIAGNOSIS_CHECKS 7

/* In the order in which to put things right. A check that has nothing to go on is left out. */
struct diagnosis {
	struct finding findings[DIAGNOSIS_CHECKS];
	size_t count;
};

void diagnosis_init(struct diagnosis *diagnosis, const struct machine *machine);
void diagnosis_deinit(struct diagnosis *diagnosis);

/* The first failure, or NULL. There is one whenever the device is of no use. */
must_check struct error *diagnosis_error(const struct machine *machine);

#endif
