// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/machine.h"

#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

/* The kernel gives the initial user namespace a fixed inode number. */
#define INITIAL_USER_NAMESPACE "user:[4026531837]"

#define DEFAULT_MIN_INTERVAL_NS (200 * NS_PER_US)

struct path {
	char text[PATH_MAX];
};

static struct path path_under(const char *root, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s%s", root, name);
	return path;
}

static bool exists(const char *root, const char *name)
{
	return !access(path_under(root, name).text, F_OK);
}

/* Finds the first line that holds key, and copies the rest of that line to value. */
static bool find_in_file(const char *root, const char *name, const char *key, char *value,
			 size_t value_size)
{
	FILE *file = fopen(path_under(root, name).text, "re");
	char *line = NULL, *found = NULL;
	size_t capacity = 0;

	if (!file)
		return false;
	while (!found && getline(&line, &capacity, file) > 0)
		found = strstr(line, key);
	if (found) {
		found += strlen(key);
		snprintf(value, value_size, "%.*s", (int)strcspn(found, "\n"), found);
	}
	free(line);
	fclose(file);
	return found;
}

static bool file_holds(const char *root, const char *name, const char *key)
{
	char rest[1];

	return find_in_file(root, name, key, rest, sizeof(rest));
}

static void inspect_module(struct machine *machine, const char *root)
{
	char folder[PATH_MAX / 2];

	snprintf(folder, sizeof(folder), "%s/lib/modules/%s", root, machine->release);
	machine->has_headers = exists(folder, "/build/Makefile");
	machine->module_installed = file_holds(folder, "/modules.dep", "/dtrace_profile.ko");
	machine->module_loaded = exists(root, "/sys/module/dtrace_profile");
	find_in_file(root, "/sys/module/dtrace_profile/version", "", machine->module_version,
		     sizeof(machine->module_version));
}

static void inspect_policy(struct machine *machine, const char *root)
{
	static const char lockdown[] = "/sys/kernel/security/lockdown";

	machine->signatures_enforced =
		file_holds(root, "/sys/module/module/parameters/sig_enforce", "Y");
	machine->modules_disabled = file_holds(root, "/proc/sys/kernel/modules_disabled", "1");
	if (file_holds(root, lockdown, "[integrity]"))
		machine->lockdown = LOCKDOWN_INTEGRITY;
	if (file_holds(root, lockdown, "[confidentiality]"))
		machine->lockdown = LOCKDOWN_CONFIDENTIALITY;
}

static void inspect_self(struct machine *machine, const char *root)
{
	char effective[32] = "", namespace[32] = "";

	find_in_file(root, "/proc/self/status", "CapEff:", effective, sizeof(effective));
	machine->capable =
		strtoull(effective, NULL, 16) & (1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN);
	if (readlink(path_under(root, "/proc/self/ns/user").text, namespace,
		     sizeof(namespace) - 1) > 0)
		machine->in_user_namespace = strcmp(namespace, INITIAL_USER_NAMESPACE) != 0;
}

void machine_inspect(struct machine *machine, const char *root)
{
	*machine = (struct machine){};
	find_in_file(root, "/proc/sys/kernel/osrelease", "", machine->release,
		     sizeof(machine->release));
	inspect_module(machine, root);
	inspect_policy(machine, root);
	inspect_self(machine, root);
}

void machine_note_device(struct machine *machine, int code, const struct dtp_info *info)
{
	machine->open_errno = code;
	if (code)
		return;
	machine->module_loaded = true;
	machine->abi_version = info->abi_version;
	machine->module_is_too_old = machine_module_is_too_old(info);
	snprintf(machine->module_version, sizeof(machine->module_version), "%s", info->version);
}

uint64_t machine_min_interval_ns(const char *root)
{
	char value[32] = "";
	const char *text = value;
	uint64_t ns;

	find_in_file(root, "/proc/sys/kern/dtrace/profile/min_interval_ns", "", value,
		     sizeof(value));
	return units_take_decimal(&text, &ns) ? ns : DEFAULT_MIN_INTERVAL_NS;
}
