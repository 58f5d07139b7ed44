// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/targets.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "providers/catalog.h"

void targets_kill_children(struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++)
		child_deinit(&targets->items[i].child);
}

void targets_deinit(struct targets *targets)
{
	targets_kill_children(targets);
	for (size_t i = 0; i < targets->count; i++)
		if (targets->items[i].pidfd >= 0)
			close(targets->items[i].pidfd);
	free(targets->items);
	catalog_destroy(targets->catalog);
}

static struct error *grab_error(int code, pid_t pid)
{
	if (code == EINVAL || code == ENOENT)
		return error_create("failed to grab pid %d: it is a thread, not a process", pid);
	return error_from_errno(code, "failed to grab pid %d", pid);
}

static struct error *add(struct targets *targets, pid_t pid, struct child child)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct error *error = pidfd < 0 ? grab_error(errno, pid) : NULL;

	targets->items = xgrow(targets->items, &targets->capacity, targets->count + 1,
			       sizeof(*targets->items));
	targets->items[targets->count++] = (struct target){ pid, pidfd, child, 0 };
	return error;
}

static struct error *spawn(struct targets *targets, char *const *argv, enum child_fate fate)
{
	struct child child = { 0 };
	struct error *error = child_init(&child, argv, fate);

	return error ?: add(targets, child.pid, child);
}

struct error *targets_spawn_job(struct targets *targets, char *const *argv)
{
	return spawn(targets, argv, CHILD_OUTLIVES_US);
}

#define BLANKS " \t\n\v\f\r"

static bool starts_escape(const char *text, char quote)
{
	if (*text != '\\' || !text[1] || quote == '\'')
		return false;
	return !quote || strchr("$`\"\\\n", text[1]);
}

static char *past_blanks(char *text)
{
	text += strspn(text, BLANKS);
	while (!strncmp(text, "\\\n", 2))
		text += 2 + strspn(text + 2, BLANKS);
	return text;
}

/* Takes the quoting out of the first word, in place, and moves on to the next. */
static struct error *unquote_word(char **text)
{
	char *from = *text, *to = *text, quote = 0;

	for (; *from && (quote || !strchr(BLANKS, *from)); from++) {
		if (starts_escape(from, quote)) {
			if (*++from != '\n')
				*to++ = *from;
		} else if (*from == quote) {
			quote = 0;
		} else if (!quote && strchr("'\"", *from)) {
			quote = *from;
		} else {
			*to++ = *from;
		}
	}
	*text = past_blanks(from);
	*to = '\0';
	return quote ? error_create("missing the closing %c", quote) : NULL;
}

/*
 * Splits a command into words by the shell's rules of quoting, but expands nothing. It rewrites the
 * text, which then holds the words. Free the list, which ends in NULL, either way.
 */
static struct error *shell_words_split(char *text, char ***words)
{
	struct error *error = NULL;
	size_t count = 0;

	*words = xcalloc(strlen(text) + 1, sizeof(**words));
	for (text = past_blanks(text); *text && !error; error = unquote_word(&text))
		(*words)[count++] = text;
	return error;
}

struct error *targets_spawn(struct targets *targets, const char *command)
{
	char *text = xstrdup(command), **argv;
	struct error *error =
		error_wrap(text_wrap_error(shell_words_split(text, &argv), command), "-c");

	if (!error && !argv[0])
		error = error_create("-c needs a command");
	error = error ?: spawn(targets, argv, CHILD_DIES_WITH_US);
	free(argv);
	free(text);
	return error;
}

struct error *targets_attach_pid(struct targets *targets, pid_t pid)
{
	return add(targets, pid, (struct child){ 0 });
}

struct error *targets_attach(struct targets *targets, const char *pid_text)
{
	char *end;
	long pid = strtol(pid_text, &end, 10);

	if (*end || pid <= 0 || pid > INT_MAX)
		return text_wrap_error(error_create("invalid pid"), pid_text);
	return targets_attach_pid(targets, (pid_t)pid);
}

static struct error *load_if_child(void *context, uint32_t pid)
{
	struct targets *targets = context;

	for (size_t i = 0; i < targets->count; i++)
		if (targets->items[i].child.pid == (pid_t)pid)
			return child_load(&targets->items[i].child);
	return NULL;
}

struct catalog *targets_catalog(struct targets *targets)
{
	if (targets->catalog)
		return targets->catalog;
	targets->catalog = catalog_create(
		(struct catalog_hooks){ load_if_child, stderr_notifier.notify, targets });
	for (size_t i = 0; i < targets->count; i++)
		catalog_add_target(targets->catalog, targets->items[i].pid);
	return targets->catalog;
}

struct error *targets_release(struct targets *targets)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < targets->count; i++)
		if (targets->items[i].child.pid)
			error = child_release(&targets->items[i].child);
	return error;
}

static char *describe_end(pid_t pid, int status)
{
	if (WIFSIGNALED(status) && sigabbrev_np(WTERMSIG(status)))
		return xasprintf("pid %d terminated by SIG%s", pid, sigabbrev_np(WTERMSIG(status)));
	if (WIFSIGNALED(status))
		return xasprintf("pid %d terminated by signal %d", pid, WTERMSIG(status));
	if (WEXITSTATUS(status))
		return xasprintf("pid %d exited with status %d", pid, WEXITSTATUS(status));
	return xasprintf("pid %d has exited", pid);
}

/* Only a process's parent can learn its status. */
void targets_reap(struct targets *targets, const struct notifier *notifier)
{
	for (size_t i = 0; i < targets->count; i++) {
		struct target *target = &targets->items[i];
		char *ending;

		if (poll(&(struct pollfd){ .fd = target->pidfd, .events = POLLIN }, 1, 0) <= 0)
			continue;
		close(target->pidfd);
		target->pidfd = -1;
		target->status = target->child.pid ? child_reap(&target->child) : 0;
		ending = describe_end(target->pid, target->status);
		notice(notifier, "%s", ending);
		free(ending);
	}
}

bool targets_all_ended(const struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++)
		if (targets->items[i].pidfd >= 0)
			return false;
	return targets->count;
}

bool targets_have_children(const struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++)
		if (targets->items[i].child.pid)
			return true;
	return false;
}
