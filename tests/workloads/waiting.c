// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: waiting queue | split DISK | naps | ping-pong ROUNDS | sleepers COUNT SECONDS
 *
 * Programs whose time goes into waiting. Where the test needs the truth, they print it.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))
#define MS 1000000L

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int asks[2], answers[2], disk;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static pthread_t start(void *(*body)(void *), const char *name)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	if (pthread_create(&thread, &small, body, NULL))
		errx(1, "cannot start a thread");
	if (name)
		pthread_setname_np(thread, name);
	return thread;
}

static void put(const int pipe_ends[2], char byte)
{
	if (write(pipe_ends[1], &byte, 1) != 1)
		err(1, "write");
}

static char get(const int pipe_ends[2])
{
	char byte;

	if (read(pipe_ends[0], &byte, 1) != 1)
		err(1, "read");
	return byte;
}

NAMED void compute(void)
{
	for (long end = now() + 6 * MS; now() < end;)
		__asm__ volatile(".rept 1000\nnop\n.endr");
}

NAMED void flush_log(void)
{
	pthread_mutex_lock(&lock);
	usleep(20000);
	pthread_mutex_unlock(&lock);
}

NAMED void *serve(void *unused)
{
	for (int i = 0; i < 10; i++)
		flush_log();
	return unused;
}

NAMED void *idle_in_pool(void *unused)
{
	pause();
	return unused;
}

static void queue(void)
{
	pthread_t servers[4];

	for (int i = 0; i < 3; i++)
		start(idle_in_pool, "pool");
	for (int i = 0; i < 4; i++)
		servers[i] = start(serve, "server");
	for (int i = 0; i < 4; i++)
		pthread_join(servers[i], NULL);
}

/* Holds the lock for a while, or is slow to answer. */
static void *help(void *unused)
{
	for (;;) {
		if (get(asks) == 'l') {
			pthread_mutex_lock(&lock);
			put(answers, 0);
			usleep(9000);
			pthread_mutex_unlock(&lock);
		} else {
			usleep(4000);
			put(answers, 0);
		}
	}
	return unused;
}

NAMED void take_lock(void)
{
	put(asks, 'l');
	get(answers);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

NAMED void read_pipe(void)
{
	put(asks, 'p');
	get(answers);
}

NAMED void read_disk(void)
{
	static _Alignas(4096) char block[4096];

	if (pread(disk, block, sizeof(block), 0) != sizeof(block))
		err(1, "pread");
}

NAMED void doze(void)
{
	usleep(2500);
}

/* Prints the percentage that each phase took, under the name of its state. */
static void split(const char *path)
{
	struct {
		const char *state;
		void (*run)(void);
		long took;
	} phases[] = { { "running", compute, 0 },
		       { "lock", take_lock, 0 },
		       { "pipe", read_pipe, 0 },
		       { "disk", read_disk, 0 },
		       { "sleep", doze, 0 } };
	long began = now();

	disk = open(path, O_RDONLY | O_DIRECT);
	if (disk < 0)
		err(1, "%s", path);
	start(help, "helper");
	for (int round = 0; round < 60 * 5; round++) {
		phases[round % 5].took -= now();
		phases[round % 5].run();
		phases[round % 5].took += now();
	}
	for (int i = 0; i < 5; i++)
		printf("%s %.1f\n", phases[i].state, 100.0 * phases[i].took / (now() - began));
}

NAMED void one_long_nap(void)
{
	usleep(500000);
}

NAMED void many_short_naps(void)
{
	for (long end = now() + 500 * MS; now() < end;)
		usleep(200);
}

static void *answer(void *unused)
{
	for (;;)
		put(answers, get(asks));
	return unused;
}

/* Prints the nanoseconds that a round takes. It has two switches, on one CPU. */
static void ping_pong(long rounds)
{
	long began = now();

	start(answer, "pong");
	for (long i = 0; i < rounds; i++) {
		put(asks, 0);
		get(answers);
	}
	printf("%ld\n", (now() - began) / rounds);
}

static void *nap_for_ever(void *unused)
{
	for (;;)
		sleep(1);
	return unused;
}

static void sleepers(long count, long seconds)
{
	while (count--)
		start(nap_for_ever, NULL);
	sleep(seconds);
}

int main(int argc, char **argv)
{
	if (pipe(asks) || pipe(answers))
		err(1, "pipe");
	if (argc == 2 && !strcmp(argv[1], "queue")) {
		queue();
	} else if (argc == 3 && !strcmp(argv[1], "split")) {
		split(argv[2]);
	} else if (argc == 2 && !strcmp(argv[1], "naps")) {
		one_long_nap();
		many_short_naps();
	} else if (argc == 3 && !strcmp(argv[1], "ping-pong")) {
		ping_pong(atol(argv[2]));
	} else if (argc == 4 && !strcmp(argv[1], "sleepers")) {
		sleepers(atol(argv[2]), atol(argv[3]));
	} else {
		errx(2, "unknown workload");
	}
	return 0;
}
