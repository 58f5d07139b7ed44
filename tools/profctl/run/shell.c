// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/shell.h"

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
#define MAX_QUEUED_BYTES (16 << 20)

struct queued_command {
	char *text;
	size_t position; /* in the record */
};

void shell_init(struct shell *shell)
{
	*shell = (struct shell){};
	buffer_init(&shell->text);
}

void shell_deinit(struct shell *shell)
{
	shell_discard(shell);
	free(shell->commands);
	buffer_deinit(&shell->text);
}

bool shell_queue(struct shell *shell, struct buffer *record)
{
	bool fits;

	fputc('\0', shell->text.stream);
	fflush(shell->text.stream);
	fflush(record->stream);
	shell->bytes += shell->text.length;
	fits = shell->text.length <= MAX_COMMAND_BYTES && shell->bytes <= MAX_QUEUED_BYTES;
	if (fits) {
		shell->commands = xgrow(shell->commands, &shell->capacity, shell->count + 1,
					sizeof(*shell->commands));
		shell->commands[shell->count++] =
			(struct queued_command){ xstrdup(shell->text.bytes), record->length };
	}
	buffer_clear(&shell->text);
	return fits;
}

void shell_discard(struct shell *shell)
{
	while (shell->count)
		free(shell->commands[--shell->count].text);
	shell->bytes = 0;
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

static void run_command(char *command, FILE *out, const struct notifier *notifier)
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

void shell_write_record(struct shell *shell, struct buffer *record, FILE *out,
			const struct notifier *notifier)
{
	size_t written = 0;

	if (!shell->count) {
		buffer_write(record, out);
		return;
	}
	fflush(record->stream);
	for (size_t i = 0; i < shell->count; i++) {
		const struct queued_command *command = &shell->commands[i];

		fwrite(record->bytes + written, 1, command->position - written, out);
		written = command->position;
		run_command(command->text, out, notifier);
	}
	fwrite(record->bytes + written, 1, record->length - written, out);
	shell_discard(shell);
}
