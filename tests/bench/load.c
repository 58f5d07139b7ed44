// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: load user|kernel RESULT COMMAND...
 *
 * Keeps every CPU busy with work that yields to anything else, and runs COMMAND meanwhile. Writes
 * to the file RESULT how many nanoseconds of work that cost, whoever spent them: the command, an
 * interrupt or a kernel thread.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../workloads/user/workload.h"

#define SETTLING_US 50000
#define CALIBRATION_US 200000

struct worker {
	_Alignas(128) volatile uint64_t turns;
	pid_t pid;
};

struct reading {
	double ns, turns;
};

static struct worker *workers;
static int worker_count;

static KEPT void compute(struct worker *worker)
{
	for (volatile uint64_t state = 1; state; worker->turns++)
		for (int i = 0; i < 100; i++)
			state = state * 5 | 1;
}

/* With main and compute, the 18 levels make 20 frames, of about 2 KB in all. */
#define LEVEL(name, callee) \
	static KEPT void name(struct worker *worker) \
	{ \
		volatile char locals[72]; \
\
		locals[0] = 0; \
		callee(worker); \
		locals[1] = locals[0]; \
	}
#define THREE_LEVELS(name, callee) \
	LEVEL(name##c, callee) LEVEL(name##b, name##c) LEVEL(name##a, name##b)

THREE_LEVELS(level_6, compute)
THREE_LEVELS(level_5, level_6a)
THREE_LEVELS(level_4, level_5a)
THREE_LEVELS(level_3, level_4a)
THREE_LEVELS(level_2, level_3a)
THREE_LEVELS(level_1, level_2a)

static KEPT void read_zeros(struct worker *worker)
{
	static char buffer[4096];
	int fd = open("/dev/zero", O_RDONLY);

	while (read(fd, buffer, sizeof(buffer)) > 0)
		worker->turns++;
}

static void become_worker(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || prctl(PR_SET_NAME, "worker") ||
	    sched_setaffinity(0, sizeof(only), &only) ||
	    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}))
		err(1, "cannot set up a worker");
}

/* Returns the worker in each child, and NULL in the parent. */
static struct worker *fork_workers(void)
{
	cpu_set_t cpus;

	workers = mmap(NULL, CPU_SETSIZE * sizeof(*workers), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!workers || workers == MAP_FAILED || sched_getaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot count the CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		pid_t pid;

		if (!CPU_ISSET(cpu, &cpus))
			continue;
		pid = fork();
		if (pid < 0)
			err(1, "cannot start a worker");
		if (!pid) {
			become_worker(cpu);
			return &workers[worker_count];
		}
		workers[worker_count++].pid = pid;
	}
	return NULL;
}

static void end_workers(void)
{
	for (int i = 0; i < worker_count; i++)
		if (waitpid(workers[i].pid, NULL, WNOHANG) || kill(workers[i].pid, SIGKILL) ||
		    waitpid(workers[i].pid, NULL, 0) < 0)
			errx(1, "a worker ended early");
}

static struct reading since(struct reading start)
{
	struct reading reading = { -start.ns, -start.turns };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	reading.ns += ((double)now.tv_sec * 1e9 + (double)now.tv_nsec) * worker_count;
	for (int i = 0; i < worker_count; i++)
		reading.turns += (double)workers[i].turns;
	return reading;
}

static double ns_per_turn(void)
{
	struct reading reading;

	usleep(SETTLING_US);
	reading = since((struct reading){});
	usleep(CALIBRATION_US);
	reading = since(reading);
	return reading.ns / reading.turns;
}

/* The pause is for what the kernel frees after the command has gone. */
static struct reading run(char **command)
{
	struct reading start = since((struct reading){});
	int status;
	pid_t pid;

	if (posix_spawnp(&pid, command[0], NULL, NULL, command, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", command[0]);
	usleep(SETTLING_US);
	return since(start);
}

static void measure(const char *path, char **command)
{
	double turn_ns = ns_per_turn();
	struct reading reading = run(command);
	FILE *result = fopen(path, "w");

	if (!result || fprintf(result, "%.0f\n", reading.ns - reading.turns * turn_ns) < 0 ||
	    fclose(result))
		err(1, "cannot write %s", path);
}

int main(int argc, char **argv)
{
	struct worker *worker;

	if (argc < 4 || (strcmp(argv[1], "user") != 0 && strcmp(argv[1], "kernel") != 0))
		errx(2, "usage: load user|kernel RESULT COMMAND...");
	worker = fork_workers();
	if (worker) {
		(strcmp(argv[1], "user") != 0 ? read_zeros : level_1a)(worker);
		_exit(1);
	}
	measure(argv[2], argv + 3);
	end_workers();
	return 0;
}
