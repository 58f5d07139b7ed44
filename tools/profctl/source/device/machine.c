// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/machine.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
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

#define RELOAD "'sudo rmmod dtrace_profile && sudo modprobe dtrace_profile'"
#define MATCH_VERSIONS \
	"after an upgrade, reload it with " RELOAD "; otherwise install one version of both"

static printf_like(2) struct finding find(enum verdict verdict, const char *format, ...)
{
	struct finding finding = { .verdict = verdict };
	va_list args;
	char *raw;

	va_start(args, format);
	raw = xvasprintf(format, args);
	va_end(args);
	finding.text = text_escaped(raw);
	free(raw);
	return finding;
}

static struct finding check_lockdown(const struct machine *machine)
{
	if (machine->lockdown == LOCKDOWN_CONFIDENTIALITY)
		return find(
			VERDICT_FAILURE,
			"the kernel is locked down for confidentiality, which forbids sampling; boot with lockdown=integrity or none");
	return find(VERDICT_OK, "no lockdown is seen to forbid sampling");
}

static struct finding check_headers(const struct machine *machine)
{
	bool needed = !machine->module_installed && !machine->module_loaded;

	if (machine->has_headers)
		return find(VERDICT_OK, "found for %s", machine->release);
	return find(
		needed ? VERDICT_FAILURE : VERDICT_WARNING,
		"%s needs this kernel's headers; run 'sudo apt install linux-headers-%s' or your distribution's equivalent%s",
		needed ? "the module is neither loaded nor installed, and building it" :
			 "rebuilding the module",
		machine->release, needed ? ", then 'sudo make install'" : "");
}

static struct finding check_signatures(const struct machine *machine)
{
	if (!machine->signatures_enforced && machine->lockdown == LOCKDOWN_NONE)
		return find(VERDICT_OK, "not required");
	if (machine->module_loaded)
		return find(VERDICT_OK, "required, and the module is already loaded");
	return find(
		VERDICT_FAILURE,
		"the module is not loaded, and this kernel takes only signed ones (%s); %sif 'sudo modprobe dtrace_profile' is refused, enroll DKMS's key with 'sudo mokutil --import /var/lib/dkms/mok.pub' and reboot",
		machine->signatures_enforced ? "module.sig_enforce" : "lockdown",
		machine->module_installed ? "" : "run 'sudo make install', and ");
}

static struct finding check_module(const struct machine *machine)
{
	if (machine->module_loaded)
		return find(VERDICT_OK, "loaded%s",
			    machine->module_installed ? "" : ", but not installed");
	if (machine->modules_disabled)
		return find(
			VERDICT_FAILURE,
			"the module is not loaded, and sysctl kernel.modules_disabled forbids loading it; add dtrace_profile to /etc/modules and reboot");
	if (machine->module_installed)
		return find(VERDICT_FAILURE,
			    "the module is not loaded; run 'sudo modprobe dtrace_profile'");
	return find(
		VERDICT_FAILURE,
		"the module is neither loaded nor installed for %s; in the source folder, run 'sudo make install' and 'sudo modprobe dtrace_profile', or 'make' and 'sudo insmod build/dtrace_profile.ko'",
		machine->release);
}

/* The device has the last word: if it opened, we have what it takes. */
static struct finding check_privileges(const struct machine *machine)
{
	if (machine->open_errno && machine->in_user_namespace)
		return find(
			VERDICT_FAILURE,
			"capabilities in a user namespace don't count for sampling; run profctl outside it");
	if (machine->open_errno && !machine->capable)
		return find(VERDICT_FAILURE,
			    "sampling needs CAP_PERFMON or CAP_SYS_ADMIN; run profctl with sudo");
	return find(VERDICT_OK, "has CAP_PERFMON or CAP_SYS_ADMIN");
}

static bool has_earlier_cause(const struct machine *machine)
{
	return !machine->module_loaded ||
	       (machine->open_errno == EPERM && (!machine->capable || machine->in_user_namespace ||
						 machine->lockdown == LOCKDOWN_CONFIDENTIALITY));
}

static struct finding check_device(const struct machine *machine)
{
	if (has_earlier_cause(machine))
		return (struct finding){};
	switch (machine->open_errno) {
	case 0:
		return find(VERDICT_OK, DTP_DEVICE " opens");
	case ENOENT:
		return find(VERDICT_FAILURE,
			    "the module is loaded but " DTP_DEVICE
			    " is missing; mount devtmpfs, or pass the device into this container");
	case EACCES:
		return find(
			VERDICT_FAILURE, DTP_DEVICE
			" is closed to this user (mode 0600 by default); use sudo, or grant access with a udev rule");
	case EPERM:
		return find(
			VERDICT_FAILURE,
			"kernel lockdown, a security module or this container's device rules forbid opening " DTP_DEVICE
			"; see dmesg and /sys/kernel/security/lockdown");
	case EUSERS:
		return find(VERDICT_FAILURE,
			    "too many programs have " DTP_DEVICE
			    " open; end one, or raise sysctl kern.dtrace.profile.max_consumers");
	default:
		return find(VERDICT_FAILURE,
			    "cannot use " DTP_DEVICE ": %s; reload the module with " RELOAD,
			    strerror(machine->open_errno));
	}
}

static struct finding check_version(const struct machine *machine)
{
	const char *version = machine->module_version;

	if (!machine->open_errno && machine->abi_version != DTP_ABI_VERSION)
		return find(
			VERDICT_FAILURE,
			"the loaded module is version %s (ABI %u) but profctl is %s (ABI %d); " MATCH_VERSIONS,
			version, machine->abi_version, PROFCTL_VERSION, DTP_ABI_VERSION);
	if (machine->module_is_too_old)
		return find(
			VERDICT_FAILURE,
			"the loaded module is version %s, too old for profctl %s; " MATCH_VERSIONS,
			version, PROFCTL_VERSION);
	if (!*version)
		return (struct finding){};
	if (strcmp(version, PROFCTL_VERSION) != 0)
		return find(VERDICT_WARNING,
			    "the loaded module is version %s but profctl is %s; " MATCH_VERSIONS,
			    version, PROFCTL_VERSION);
	return find(VERDICT_OK, "the module and profctl are both %s", version);
}

static const struct check {
	const char *subject;
	struct finding (*run)(const struct machine *machine);
} checks[DIAGNOSIS_CHECKS] = {
	{ "lockdown", check_lockdown },	    { "headers", check_headers },
	{ "signatures", check_signatures }, { "module", check_module },
	{ "privileges", check_privileges }, { "device", check_device },
	{ "version", check_version },
};

void diagnosis_init(struct diagnosis *diagnosis, const struct machine *machine)
{
	diagnosis->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct finding finding = checks[i].run(machine);

		finding.subject = checks[i].subject;
		if (finding.text)
			diagnosis->findings[diagnosis->count++] = finding;
	}
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->count; i++)
		free(diagnosis->findings[i].text);
}

struct error *diagnosis_error(const struct machine *machine)
{
	struct diagnosis diagnosis;
	struct error *error = NULL;

	diagnosis_init(&diagnosis, machine);
	for (size_t i = 0; !error && i < diagnosis.count; i++)
		if (diagnosis.findings[i].verdict == VERDICT_FAILURE)
			error = error_create("%s", diagnosis.findings[i].text);
	diagnosis_deinit(&diagnosis);
	return error;
}
