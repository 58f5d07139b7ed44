// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: load instructions|nanoseconds user|kernel RESULT COMMAND...
 *
 * Keeps every CPU busy with work that yields to anything else, and runs COMMAND meanwhile. Writes
 * to the file RESULT how many nanoseconds of work that cost, whoever spent them: the command, an
 * interrupt or a kernel thread.
 *
 * Where the clock counts instructions, that is told from the work not done. A real CPU's speed
 * varies by more than a sampler costs, so there it is the time for which the workers were held up.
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
#define STALLED_TURNS 4

struct worker {
	_Alignas(128) volatile uint64_t turns;
	volatile uint64_t stalled; /* this and the next two are in ticks */
	uint64_t last_turn, quickest;
	pid_t pid;
};

struct reading {
	double ns, ticks, turns, stalled;
};

static struct worker *workers;
static int worker_count;
static bool counts_instructions;

/* A call would add frames to the stacks. */
static inline __attribute__((always_inline)) uint64_t ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t count;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
	return count;
#endif
}

static inline __attribute__((always_inline)) void end_turn(struct worker *worker)
{
	uint64_t took;

	worker->turns++;
	if (counts_instructions)
		return;
	took = ticks() - worker->last_turn;
	worker->last_turn += took;
	if (!worker->quickest || took < worker->quickest)
		worker->quickest = took;
	if (took > STALLED_TURNS * worker->quickest)
		worker->stalled += took - worker->quickest;
}

static KEPT void compute(struct worker *worker)
{
	for (volatile uint64_t state = 1; state; end_turn(worker))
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
		end_turn(worker);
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
	struct reading reading = { -start.ns, -start.ticks, -start.turns, -start.stalled };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	reading.ns += ((double)now.tv_sec * 1e9 + (double)now.tv_nsec) * worker_count;
	reading.ticks += (double)ticks() * worker_count;
	for (int i = 0; i < worker_count; i++) {
		reading.turns += (double)workers[i].turns;
		reading.stalled += (double)workers[i].stalled;
	}
	return reading;
}

static struct reading calibrate(void)
{
	struct reading start;

	usleep(SETTLING_US);
	start = since((struct reading){});
	usleep(counts_instructions ? CALIBRATION_US : 5 * CALIBRATION_US);
	return since(start);
}

static double lost_ns(struct reading alone, struct reading with)
{
	if (counts_instructions)
		return with.ns - with.turns * alone.ns / alone.turns;
	return with.ns * (with.stalled / with.ticks - alone.stalled / alone.ticks);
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
	struct reading alone = calibrate();
	struct reading reading = run(command);
	FILE *result = fopen(path, "w");

	if (!result || fprintf(result, "%.0f\n", lost_ns(alone, reading)) < 0 || fclose(result))
		err(1, "cannot write %s", path);
}

int main(int argc, char **argv)
{
	struct worker *worker;

	if (argc < 5 || (strcmp(argv[2], "user") != 0 && strcmp(argv[2], "kernel") != 0))
		errx(2, "usage: load instructions|nanoseconds user|kernel RESULT COMMAND...");
	counts_instructions = !strcmp(argv[1], "instructions");
	worker = fork_workers();
	if (worker) {
		(strcmp(argv[2], "user") != 0 ? read_zeros : level_1a)(worker);
		_exit(1);
	}
	measure(argv[3], argv + 4);
	end_workers();
	return 0;
}
