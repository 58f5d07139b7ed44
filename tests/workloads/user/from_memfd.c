// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: from_memfd ARGUMENT... <PROGRAM. Runs a copy that never had a path. */
#include <err.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = memfd_create("nowhere", MFD_CLOEXEC);

	(void)argc;
	if (sendfile(fd, STDIN_FILENO, NULL, INT_MAX) > 0)
		fexecve(fd, argv, environ);
	err(1, "cannot run the copy");
}
