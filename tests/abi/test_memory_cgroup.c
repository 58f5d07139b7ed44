// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Under systemd every reader is in a memory cgroup, and Linux 5.10 maps no page charged to one. */
#include "client.h"

#include <sys/stat.h>

#define ROOT "/sys/fs/cgroup"
#define CGROUP ROOT "/memory-test"

static int enter_cgroup(void **state)
{
	(void)state;
	mkdir(CGROUP, 0755);
	return try_write(ROOT "/cgroup.subtree_control", "+memory") ||
	       try_write(CGROUP "/cgroup.procs", "0");
}

static int leave_cgroup(void **state)
{
	(void)state;
	return try_write(ROOT "/cgroup.procs", "0") || rmdir(CGROUP) ||
	       try_write(ROOT "/cgroup.subtree_control", "-memory");
}

static void a_reader_in_a_memory_cgroup_can_map_its_rings(void **state)
{
	struct client *client = *state;
	const struct dtp_record *first;
	const char *heads;

	set_up(client, .ring_bytes = DTP_MIN_RING_BYTES);
	assert_int_equal(map_tails(client)[0], 0);
	heads = map_heads(client);
	first = (const void *)map_ring(client, 0);

	add_profile(client, 2 * MS);
	start(client);
	wait_until(load_head(client, heads, 0));
	assert_int_equal(first->probe, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_reader_in_a_memory_cgroup_can_map_its_rings),
	};

	return cmocka_run_group_tests(tests, enter_cgroup, leave_cgroup);
}
