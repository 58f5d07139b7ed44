// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The smallest program with a probe. It runs until it is killed. */
#include <sys/sdt.h>
#include <unistd.h>

int main(void)
{
	for (int i = 0;; i++) {
		DTRACE_PROBE1(demo, progress__counter, i);
		usleep(100000);
	}
}
