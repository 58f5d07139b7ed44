// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: overwrite TIMES PATH <PROGRAM. Writes the program to PATH and runs it, again and again. */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char program[1 << 20];
	ssize_t size = read(STDIN_FILENO, program, sizeof(program));

	for (long turn = 0; argc > 2 && turn < strtol(argv[1], NULL, 10); turn++) {
		int fd = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0700), status;
		pid_t pid;

		if (fd < 0 || write(fd, program, size) != size || close(fd))
			err(1, "cannot write, at turn %ld", turn);
		if (posix_spawn(&pid, argv[2], NULL, NULL, argv + 2, environ) ||
		    waitpid(pid, &status, 0) != pid || status)
			errx(1, "cannot run, at turn %ld", turn);
	}
	return argc < 3;
}
