// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "actor.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static __thread uint64_t random_state;

void seed_random(uint64_t seed)
{
	random_state = seed;
}

/* SplitMix64 */
uint64_t random_word(void)
{
	uint64_t word = random_state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

pid_t fork_child(void)
{
	uint64_t seed = random_word();
	pid_t pid = fork();

	assert_return_code(pid, errno);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		seed_random(seed);
	}
	return pid;
}

int status_of(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}
