// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/shell.h"

#include <errno.h>
#include <paths.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

#define MAX_COMMAND_BYTES (128 << 10) /* the kernel's limit on one argument */

void shell_init(struct shell *shell)
{
	*shell = (struct shell){};
	buffer_init(&shell->text);
}

void shell_deinit(struct shell *shell)
{
	buffer_deinit(&shell->text);
}

char *shell_take_command(struct shell *shell)
{
	char *command = NULL;

	fputc('\0', shell->text.stream);
	if (buffer_length(&shell->text) <= MAX_COMMAND_BYTES)
		command = xstrdup(shell->text.bytes);
	buffer_clear(&shell->text);
	return command;
}

/* Returns 0 or an errno value. Our other descriptors, the device's among them, close on exec. */
static int spawn(pid_t *pid, char *command, int out_fd)
{
	char *argv[] = { (char *)"sh", (char *)"-c", command, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int code;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	code = posix_spawn_file_actions_adddup2(&actions, out_fd, STDOUT_FILENO);
	code = code ?: posix_spawn(pid, _PATH_BSHELL, &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

void shell_run(char *command, FILE *out, const struct notifier *notifier)
{
	pid_t pid = 0;
	int code;

	fflush(out);
	code = spawn(&pid, command, fileno(out));
	if (code)
		notice(notifier, "system() cannot start %s: %s", _PATH_BSHELL, strerror(code));
	else
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}
