// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Actors that are only sampled: tasks and address spaces that come, change and go. */
#include "actor.h"

#include <dlfcn.h>
#include <linux/io_uring.h>
#include <spawn.h>
#include <sys/syscall.h>

#define PAGE 4096L
#define MOST_TURNS 200000

static void spin_briefly(void)
{
	for (long turns = below(MOST_TURNS); turns; turns--)
		__asm__ volatile("");
}

static void *spin_in_thread(void *unused)
{
	seed_random(gettid());
	spin_briefly();
	return unused;
}

static pthread_t start_thread(void *(*body)(void *))
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, body, NULL), 0);
	return thread;
}

/* Some children leave a thread running, and some have a first thread that goes first. */
void act_forks(void)
{
	while (carry_on()) {
		pid_t child = fork_child();

		if (child) {
			assert_int_equal(status_of(child), 0);
			continue;
		}
		spin_briefly();
		if (one_in(2))
			start_thread(spin_in_thread);
		syscall(one_in(2) ? SYS_exit : SYS_exit_group, 0);
	}
}

static void *exec_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	abort();
	return unused;
}

/* By vfork(), which borrows our space, or from a second thread, which takes over the pid. */
void act_execs(void)
{
	char name[] = "true", *arguments[] = { name, NULL };

	while (carry_on()) {
		pid_t child;

		if (one_in(2))
			assert_int_equal(
				posix_spawn(&child, "/bin/true", NULL, NULL, arguments, NULL), 0);
		else
			child = fork_child();
		if (!child) {
			start_thread(exec_true);
			spin();
		}
		assert_int_equal(status_of(child), 0);
	}
}

void act_threads(void)
{
	pthread_t threads[3];

	while (carry_on()) {
		for (size_t i = 0; i < COUNT_OF(threads); i++)
			threads[i] = start_thread(spin_in_thread);
		for (size_t i = 0; i < COUNT_OF(threads); i++)
			pthread_join(threads[i], NULL);
	}
}

static void churn_mapping(int fd)
{
	size_t length = (3 + below(13)) * PAGE;
	char *area = mmap(NULL, length, PROT_READ | PROT_EXEC,
			  MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	char *moved;

	assert_ptr_not_equal(area, MAP_FAILED);
	spin_briefly();
	assert_return_code(mprotect(area + PAGE, PAGE, PROT_READ | PROT_WRITE), errno);
	area[PAGE] = 1;
	assert_return_code(mprotect(area + PAGE, PAGE, PROT_READ | PROT_EXEC), errno);
	moved = mremap(area, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
	assert_ptr_not_equal(moved, MAP_FAILED);
	assert_return_code(munmap(area + PAGE, length - PAGE), errno);
	spin_briefly();
	assert_return_code(munmap(moved, 2 * PAGE), errno);
}

/* The file is often gone before a layout that holds it is read. */
void act_mmaps(void)
{
	while (carry_on()) {
		int fd = memfd_create("code", 0);

		assert_return_code(ftruncate(fd, 16 * PAGE), errno);
		churn_mapping(one_in(2) ? fd : -1);
		close(fd);
	}
}

/* The library lies beside this program. */
void act_dlopens(void)
{
	while (carry_on()) {
		void *library = dlopen("$ORIGIN/plugin.so", RTLD_NOW);
		void (*plugin_spin)(long turns);

		if (!library) {
			fail_msg("%s", dlerror());
			return;
		}
		plugin_spin = dlsym(library, "plugin_spin");
		plugin_spin(below(10 * MOST_TURNS));
		assert_int_equal(dlclose(library), 0);
	}
}

static void *map_queue(int ring, size_t length, off_t offset)
{
	void *area = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);

	assert_ptr_not_equal(area, MAP_FAILED);
	return area;
}

/* The kernel's own workers do the reads. They have our address space, and no user stack. */
static void read_through_io_uring(int zeros, unsigned int reads, unsigned int awaited)
{
	static char buffer[16 * PAGE];
	struct io_uring_params layout = {};
	int ring = syscall(SYS_io_uring_setup, reads, &layout);
	struct io_uring_sqe *entries;
	uint32_t *queue;

	assert_return_code(ring, errno);
	queue = map_queue(ring, layout.sq_off.array + reads * sizeof(*queue), IORING_OFF_SQ_RING);
	entries = map_queue(ring, reads * sizeof(*entries), IORING_OFF_SQES);
	for (unsigned int i = 0; i < reads; i++) {
		entries[i] = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
						    .flags = IOSQE_ASYNC,
						    .fd = zeros,
						    .addr = (uintptr_t)buffer,
						    .len = sizeof(buffer) };
		queue[layout.sq_off.array / sizeof(*queue) + i] = i;
	}
	__atomic_store_n(&queue[layout.sq_off.tail / sizeof(*queue)], reads, __ATOMIC_RELEASE);
	assert_int_equal(
		syscall(SYS_io_uring_enter, ring, reads, awaited, IORING_ENTER_GETEVENTS, NULL, 0),
		reads);
}

/* Each child exits with reads in flight. */
void act_io_urings(void)
{
	int zeros = open("/dev/zero", O_RDONLY);

	while (carry_on()) {
		pid_t child = fork_child();

		if (!child) {
			read_through_io_uring(zeros, 16, 1 + below(16));
			_exit(0);
		}
		assert_int_equal(status_of(child), 0);
	}
}
