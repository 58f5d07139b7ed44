// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: spin [NAME]. Spins in user mode, under that task name, until it is killed. */
#include <sys/prctl.h>

int main(int argc, char **argv)
{
	if (argc > 1 && prctl(PR_SET_NAME, argv[1]))
		return 1;
	for (;;)
		__asm__ volatile("");
}
