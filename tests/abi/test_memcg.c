// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A reader in a memory cgroup, as every process is under systemd. */
#include "client.h"

#include <sys/stat.h>

#define ROOT "/sys/fs/cgroup"
#define GROUP ROOT "/reader"
#define RING_BYTES (4 << 20)

static int enter_group(void **state)
{
	(void)state;
	return try_write(ROOT "/cgroup.subtree_control", "+memory") || mkdir(GROUP, 0700) ||
	       try_write(GROUP "/cgroup.procs", "0");
}

static int leave_group(void **state)
{
	(void)state;
	return try_write(ROOT "/cgroup.procs", "0") || rmdir(GROUP);
}

static uint64_t charged_bytes(void)
{
	int fd = open(GROUP "/memory.current", O_RDONLY);
	char text[32] = "";

	assert_return_code(read(fd, text, sizeof(text) - 1), errno);
	close(fd);
	return strtoull(text, NULL, 10);
}

/* The cap is charged just over 512 KB for each, which an allocator might round up to twice that. */
static void lineages_take_what_the_cap_is_charged(void **state)
{
	uint32_t root = getpid();
	uint64_t before;

	pin_to(0);
	set_up(*state, .ring_bytes = DTP_MIN_RING_BYTES);
	before = charged_bytes();
	for (int i = 0; i < 8; i++)
		add_profile(*state, SECOND, .flags = DTP_PROBE_DESCENDANTS,
			    .pids = (uintptr_t)&root, .pid_count = 1);
	assert_in_range(charged_bytes() - before, 3 << 20, 6 << 20);
}

static void rings_are_charged_to_the_reader_and_can_be_mapped(void **state)
{
	struct client *client = *state;
	const struct dtp_record *first;
	const char *heads;

	assert_in_range(charged_bytes(), 0, RING_BYTES - 1);
	set_up(client, .ring_bytes = RING_BYTES);
	assert_in_range(charged_bytes(), (uint64_t)online_cpus() * RING_BYTES, UINT64_MAX);

	heads = map_heads(client);
	first = (const void *)map_ring(client, 0);
	add_profile(client, 5 * MS);
	start(client);
	wait_until(load_head(client, heads, 0));
	stop(client);
	assert_int_equal(first->probe, 1);
	assert_memory_equal(first, (const char *)first + RING_BYTES, first->size);
	map_tails(client)[0] = load_head(client, heads, 0);
	while ((first = next_record(client)))
		assert_int_not_equal(first->cpu, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(lineages_take_what_the_cap_is_charged),
		TEST(rings_are_charged_to_the_reader_and_can_be_mapped),
	};

	return cmocka_run_group_tests(tests, enter_group, leave_group);
}
