// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fails each allocation and user copy of each call in turn. The call must say so or do without,
 * work when tried again, and leave no charge against a cap. The leak scan comes afterwards.
 */
#include "inject.h"
#include "module.h"
#include "target.h"

#include <glob.h>
#include <signal.h>
#include <sys/wait.h>

#define PAGE 4096L
#define RING DTP_MIN_RING_BYTES
#define LAYOUT_BYTES (64 << 10)

struct call {
	const char *name;
	int (*make)(struct client *client); /* gives 0 or the errno */
	void (*prepare)(struct client *client);
	int if_done_already; /* the answer may fail to be copied once the work is done */
	bool is_repeatable; /* on the same client, which saves time */
};

static struct client *prepared(const struct call *call)
{
	struct client *client = client_open();

	if (call->prepare)
		call->prepare(client);
	return client;
}

static bool fail_nth(const struct call *call, struct client *client, unsigned int nth,
		     unsigned int *refusals)
{
	int handle = inject_fault(gettid(), nth), code = call->make(client), again;
	bool reached = inject_was_reached(handle);

	if (!code)
		return reached;
	if (!reached || (code != ENOMEM && code != EFAULT))
		fail_msg("%s, fault %u: %s", call->name, nth, strerror(code));
	again = call->make(client);
	if (again && (code != EFAULT || again != call->if_done_already))
		fail_msg("%s, after fault %u: %s", call->name, nth, strerror(again));
	++*refusals;
	return true;
}

static void fail_each(const struct call *call)
{
	struct client *client = prepared(call);
	unsigned int nth = 1, refusals = 0;

	for (; fail_nth(call, client, nth, &refusals); nth++) {
		alarm(PATIENCE_SECONDS);
		if (call->is_repeatable)
			continue;
		client_close(client);
		client = prepared(call);
	}
	client_close(client);
	printf("# %s: %u faults, %u refused\n", call->name, nth - 1, refusals);
	assert_int_not_equal(refusals, 0);
}

#define FAIL_EACH(function, ...) fail_each(&(struct call){ #function, function, __VA_ARGS__ })

static int open_device(struct client *unused)
{
	int fd = open(DTP_DEVICE, O_RDWR);

	(void)unused;
	return fd < 0 ? errno : close(fd);
}

static int setup_all(struct client *client)
{
	return try_setup(client, .flags = DTP_SETUP_MODULES | DTP_SETUP_WALKS, .ring_bytes = RING,
			 .layout_bytes = DTP_MIN_LAYOUT_BYTES);
}

static void opening_and_setting_up(void **state)
{
	(void)state;
	FAIL_EACH(open_device, .is_repeatable = true);
	FAIL_EACH(setup_all, .if_done_already = EBUSY);
}

static void with_rings(struct client *client)
{
	set_up(client, .ring_bytes = RING);
}

static void running(struct client *client)
{
	with_rings(client);
	add_profile(client, 10 * MS);
	start(client);
}

static int add_filtered_profile(struct client *client)
{
	int cgroup = open("/sys/fs/cgroup", O_RDONLY), code;
	uint32_t self = getpid();
	uint8_t cpus = 3;

	code = try_add(client, .kind = DTP_PROFILE, .interval_ns = 10 * MS,
		       .flags = DTP_PROBE_DESCENDANTS | DTP_PROBE_CGROUP, .cgroup_fd = cgroup,
		       .pids = (uintptr_t)&self, .pid_count = 1, .cpus = (uintptr_t)&cpus,
		       .cpu_bytes = 1);
	close(cgroup);
	return code;
}

static int add_first_tick(struct client *client)
{
	return try_add(client, .kind = DTP_TICK, .interval_ns = 10 * MS);
}

static void with_site_probe(struct client *client)
{
	with_rings(client);
	add(client, .kind = DTP_UPROBE);
	start(client);
}

static int add_site(struct client *client)
{
	return try_site(client, AT_ENTRY);
}

static void adding_probes_and_sites(void **state)
{
	(void)state;
	FAIL_EACH(add_filtered_profile, running);
	FAIL_EACH(add_first_tick, with_rings);
	FAIL_EACH(add_site, with_site_probe);
	target_call(NULL);
}

static int info(struct client *client)
{
	return try_ioctl(client, DTP_IOC_INFO, dtp_info);
}

static int change_rate(struct client *client)
{
	return try_ioctl(client, DTP_IOC_SET_RATE, dtp_set_rate, .probe = 1, .interval_ns = SECOND);
}

static int start_probes(struct client *client)
{
	return try_ioctl(client, DTP_IOC_START, dtp_switch);
}

static int stop_probes(struct client *client)
{
	return try_ioctl(client, DTP_IOC_STOP, dtp_switch);
}

static int count(struct client *client)
{
	return try_ioctl(client, DTP_IOC_COUNTERS, dtp_counters, .probe = 1);
}

static int synchronize(struct client *client)
{
	return try_ioctl(client, DTP_IOC_SYNC, dtp_sync);
}

static int release(struct client *client)
{
	return try_ioctl(client, DTP_IOC_RELEASE, dtp_release);
}

static void with_walks(struct client *client)
{
	assert_int_equal(setup_all(client), 0);
}

static int set_walk(struct client *client)
{
	static const struct dtp_step step = { .base = { 0, 8, 0 }, .bytes = 8 };

	return try_ioctl(client, DTP_IOC_SET_WALK, dtp_set_walk, .step_count = 1,
			 .steps = (uintptr_t)&step);
}

static void controlling(void **state)
{
	(void)state;
	FAIL_EACH(info, .is_repeatable = true);
	FAIL_EACH(change_rate, running, .is_repeatable = true);
	FAIL_EACH(start_probes, with_rings, .if_done_already = EALREADY);
	FAIL_EACH(stop_probes, running, .if_done_already = EALREADY);
	FAIL_EACH(count, running, .is_repeatable = true);
	FAIL_EACH(synchronize, running, .is_repeatable = true);
	FAIL_EACH(release, running, .is_repeatable = true);
	FAIL_EACH(set_walk, with_walks, .is_repeatable = true);
}

static struct dtp_layout oldest;

static int peek(struct client *client)
{
	static struct dtp_mapping mappings[64];

	oldest = (struct dtp_layout){ .size = sizeof(oldest),
				      .mappings = (uintptr_t)mappings,
				      .mapping_size = sizeof(*mappings),
				      .mapping_count = 64 };
	return client_ioctl(client, DTP_IOC_LAYOUT, &oldest);
}

static void with_site_and_layouts(struct client *client, pid_t pid)
{
	set_up(client, .ring_bytes = RING, .layout_bytes = LAYOUT_BYTES);
	add(client, .kind = DTP_UPROBE, .captures = DTP_CAPTURE_LAYOUT);
	assert_int_equal(try_site(client, AT_ENTRY, .pid = pid, .captures = DTP_CAPTURE_LAYOUT), 0);
	start(client);
}

static void with_a_layout(struct client *client)
{
	with_site_and_layouts(client, 0);
	while (peek(client))
		target_call(NULL);
}

static int open_mapped_file(struct client *client)
{
	char path[PAGE];
	struct dtp_mapped_file file = { .size = sizeof(file),
					.flags = DTP_MAPPED_FILE_OPEN,
					.layout = oldest.id,
					.path_bytes = sizeof(path),
					.path = (uintptr_t)path };

	return client_ioctl(client, DTP_IOC_MAPPED_FILE, &file) ?: close(file.fd);
}

static int drop(struct client *client)
{
	return try_ioctl(client, DTP_IOC_DROP_LAYOUT, dtp_drop_layout, .layout = oldest.id);
}

static void reading_layouts(void **state)
{
	(void)state;
	FAIL_EACH(peek, with_a_layout, .is_repeatable = true);
	FAIL_EACH(open_mapped_file, with_a_layout, .is_repeatable = true);
	FAIL_EACH(drop, with_a_layout, .if_done_already = ENOENT);
}

/* Far from any other mapping, so that it needs new page tables. */
static int map_a_ring(struct client *client)
{
	void *ring = mmap((void *)(1UL << 44), 2 * RING, PROT_READ,
			  MAP_SHARED | MAP_FIXED_NOREPLACE, client->fd, client->setup.rings_offset);

	return ring == MAP_FAILED ? errno : munmap(ring, 2 * RING);
}

#define NOTICES 3

static void with_rate_records(struct client *client)
{
	with_rings(client);
	add_profile(client, DTP_MAX_INTERVAL_NS);
	start(client);
	for (int i = 0; i < NOTICES; i++)
		set_rate(client, 1, DTP_MAX_INTERVAL_NS);
	stop(client);
}

/* Into a page that is not there yet. A read that fails must lose nothing. */
static int read_all(struct client *client)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ssize_t length;
	int code;

	while ((length = read(client->fd, page, PAGE)) > 0)
		client->length += length;
	code = length ? errno : 0;
	munmap(page, PAGE);
	if (!code)
		assert_int_equal(client->length, NOTICES * sizeof(struct dtp_rate));
	return code;
}

static void mapping_and_reading(void **state)
{
	(void)state;
	inject_under("do_mmap"); /* The module's part ends in a jump, and leaves no frame. */
	FAIL_EACH(map_a_ring, with_rings, .is_repeatable = true);
	inject_under(NULL);
	FAIL_EACH(read_all, with_rate_records);
}

#define MOST_WORKERS 128
#define HITS 5

/* Returns how many handles there are: for the module's threads, and for unbound workers. */
static size_t inject_into_workers(int *handles, unsigned int nth)
{
	size_t count = 0;
	glob_t found;

	assert_int_equal(glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc && count < MOST_WORKERS; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY);
		char name[16] = "";

		if (read(fd, name, sizeof(name) - 1) > 0 &&
		    (!strncmp(name, "dtrace_maps", 11) || !strncmp(name, "kworker/u", 9)))
			handles[count++] =
				inject_fault(strtol(found.gl_pathv[i] + 6, NULL, 10), nth);
		close(fd);
	}
	globfree(&found);
	return count;
}

/* Each hit needs a new layout, and the later ones bring on a watch. */
static void hit_and_map_code(void)
{
	raise(SIGSTOP);
	for (int i = 0; i < HITS; i++) {
		target_call(NULL);
		(void)mmap(NULL, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
}

/* Every hit must arrive, and have its layout or be counted as lost. Gives that count. */
static uint64_t assert_layouts_accounted(struct client *client)
{
	struct dtp_sync sync = { .size = sizeof(sync) };
	uint64_t layouts = 0;

	stop(client);
	assert_int_equal(totals(client, 1).delivered, HITS);
	assert_int_equal(client_ioctl(client, DTP_IOC_SYNC, &sync), 0);
	for (; !peek(client); assert_int_equal(drop(client), 0))
		layouts += !(oldest.state & DTP_LAYOUT_END);
	assert_in_range(layouts + sync.lost_layouts, HITS, 2 * HITS);
	return sync.lost_layouts;
}

static bool fail_nth_in_workers(unsigned int nth, uint64_t *lost)
{
	pid_t child = spawn(hit_and_map_code);
	struct client *client = client_open();
	int handles[MOST_WORKERS], status;
	bool reached = false;
	size_t count;

	assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
	with_site_and_layouts(client, child);
	count = inject_into_workers(handles, nth);
	kill(child, SIGCONT);
	assert_int_equal(waitpid(child, &status, 0), child);
	while (count--)
		reached |= inject_was_reached(handles[count]);
	assert_int_equal(status, 0);
	*lost += assert_layouts_accounted(client);
	client_close(client);
	restore_guest();
	return reached;
}

static void taking_layouts(void **state)
{
	unsigned int nth = 1;
	uint64_t lost = 0;

	(void)state;
	for (; fail_nth_in_workers(nth, &lost); nth++)
		alarm(PATIENCE_SECONDS);
	printf("# workers: %u faults, %lu layouts lost\n", nth - 1, lost);
	assert_int_not_equal(lost, 0);
}

static int begin(void **state)
{
	(void)state;
	alarm(PATIENCE_SECONDS);
	return 0;
}

static int end(void **state)
{
	after_test(state);
	assert_caps_unused();
	return 0;
}

#undef TEST
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(opening_and_setting_up), TEST(adding_probes_and_sites), TEST(controlling),
		TEST(reading_layouts),	      TEST(mapping_and_reading),     TEST(taking_layouts),
	};

	require_guest();
	return cmocka_run_group_tests(tests, inject_begin, inject_end);
}
