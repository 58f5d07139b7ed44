// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "../abi/client.h"
#include "module.h"
#include "target.h"

#include <limits.h>
#include <sys/syscall.h>

void require_guest(void)
{
	if (!access("/dev/.guest", F_OK) && getenv("modules"))
		return;
	fprintf(stderr, "This abuses the machine that it runs on: run it through tools/vm/run.\n");
	exit(2);
}

int try_load(const char *name)
{
	char path[PATH_MAX];
	int fd, code;

	snprintf(path, sizeof(path), "%s/%s%s.ko", getenv("modules"),
		 strcmp(name, MODULE) ? "tests/modules/" : "", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_return_code(fd, errno);
	code = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;
	close(fd);
	return code;
}

int try_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? errno : 0;
}

static bool is_in_use(void)
{
	int fd = open("/sys/module/" MODULE "/refcnt", O_RDONLY);
	char first = 0;

	assert_int_equal(read(fd, &first, 1), 1);
	close(fd);
	return first != '0';
}

static struct client *assert_no_consumer(void)
{
	struct client *client;

	set_sysctl("max_consumers", 1);
	client = client_open();
	assert_int_equal(open(DTP_DEVICE, O_RDONLY), -1);
	assert_int_equal(errno, EUSERS);
	return client;
}

/* The heads and the tails take a page each. */
static void assert_no_memory(struct client *client)
{
	long kb = online_cpus() * 64 + 2 * getpagesize() / 1024;

	set_sysctl("max_buffer_kb", kb - 1);
	assert_int_equal(try_setup(client, .ring_bytes = 64 << 10), EDQUOT);
	set_sysctl("max_buffer_kb", kb);
	set_up(client, .ring_bytes = 64 << 10);
}

static void assert_no_site(struct client *client)
{
	uint32_t probe = add(client, .kind = DTP_UPROBE);

	set_sysctl("max_sites", 0);
	assert_int_equal(try_site(client, AT_ENTRY, .probe = probe), ENOSPC);
	set_sysctl("max_sites", 1);
	assert_int_equal(try_site(client, AT_ENTRY, .probe = probe, .pid = INT_MAX), ESRCH);
}

/* Rates are counted in millihertz. */
static void assert_no_rate(struct client *client)
{
	set_sysctl("max_rate_hz", 1);
	add_profile(client, SECOND);
	for (uint8_t mask = 1; mask & ((1 << client->cpus) - 1); mask <<= 1)
		assert_int_equal(try_add(client, .kind = DTP_PROFILE, .interval_ns = 1000 * SECOND,
					 .cpus = (uintptr_t)&mask, .cpu_bytes = 1),
				 EDQUOT);
}

static void assert_probes_used(struct client *client, long count)
{
	set_sysctl("max_probes", count + 1);
	add(client, .kind = DTP_UPROBE);
	assert_int_equal(try_add(client, .kind = DTP_UPROBE), ENOSPC);
}

/* The counters can't be read. But only at zero does each cap admit exactly what it says. */
void assert_caps_unused(void)
{
	struct client *client;

	wait_until(!is_in_use());
	client = assert_no_consumer();
	assert_no_memory(client);
	assert_no_site(client);
	assert_no_rate(client);
	assert_probes_used(client, 2);
	client_close(client);
	restore_guest();
}
