// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/annotate/code.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child_limit.h"
#include "base/memory.h"
#include "base/text.h"

/* objdump reads the very file whose build-id was checked, whatever its path leads to by now. */
#define BINARY_FD 3
#define BINARY_PATH "/proc/self/fd/3"

#define MAX_OBJDUMP_SECONDS 60
#define MAX_OBJDUMP_BYTES (UINT64_C(4) << 30)

void code_deinit(struct code *code)
{
	for (size_t i = 0; i < code->count; i++)
		free(code->instructions[i].text);
	free(code->instructions);
}

size_t code_find(const struct code *code, uint64_t address)
{
	size_t low = 0, high = code->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->instructions[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? low - 1 : code->count;
}

static bool starts_with_one_of(const char *text, const char *const *words)
{
	size_t length = strcspn(text, " .");

	for (; *words; words++)
		if (strlen(*words) == length && !strncmp(text, *words, length))
			return true;
	return false;
}

bool instruction_is_system_call(const struct instruction *instruction)
{
	static const char *const calls[] = { "syscall", "sysenter", "int", "svc", NULL };

	return starts_with_one_of(instruction->text, calls);
}

/* On x86 and arm64. A call comes back, and so does not end its block. */
static bool is_branch(const char *text)
{
	static const char *const prefixes[] = { "bnd", "notrack", "rep", "repz", "cs", "ds", NULL };
	static const char *const branches[] = { "ret",	"retq",	 "retaa",  "retab", "ud2", "hlt",
						"loop", "loope", "loopne", "b",	    "bc",  "br",
						"cbz",	"cbnz",	 "tbz",	   "tbnz",  "brk", NULL };

	while (starts_with_one_of(text, prefixes) && strchr(text, ' '))
		text = strchr(text, ' ') + 1;
	return *text == 'j' || starts_with_one_of(text, branches);
}

/* A direct one ends in "1a2b <name+0x10>", or in "0x1a2b" where there are no symbols. */
static uint64_t branch_target(const char *text)
{
	const char *end = strstr(text, " <") ?: strstr(text, " //") ?: strchr(text, '\0');
	const char *start = memrchr(text, ' ', end - text);
	char *parsed;
	uint64_t target;

	if (!start || memchr(text, '*', end - text))
		return 0;
	target = strtoull(start, &parsed, 16);
	return parsed == end ? target : 0;
}

/* In a stripped file, objdump names a target after whichever exported symbol comes before it. */
static void label_target(struct instruction *branch, uint64_t offset)
{
	char *old = branch->text, *label = strstr(old, " <");

	if (!label)
		return;
	branch->text = xasprintf("%.*s <+0x%" PRIx64 ">", (int)(label - old), old, offset);
	free(old);
}

static void mark_blocks(struct code *code)
{
	code->instructions[0].starts_block = true;
	for (size_t i = 0; i < code->count; i++) {
		uint64_t target;
		size_t found;

		if (!is_branch(code->instructions[i].text))
			continue;
		if (i + 1 < code->count)
			code->instructions[i + 1].starts_block = true;
		target = branch_target(code->instructions[i].text);
		found = code_find(code, target);
		if (found == code->count || code->instructions[found].address != target)
			continue;
		code->instructions[found].starts_block = true;
		label_target(&code->instructions[i], target - code->instructions[0].address);
	}
}

/* Instructions are the lines "  1a2b:<tab>text". */
static void take_line(struct code *code, char *line)
{
	char *text;
	uint64_t address = strtoull(line, &text, 16);

	if (text == line || strncmp(text, ":\t", 2) != 0 ||
	    (code->count && address <= code->instructions[code->count - 1].address))
		return;
	text += 2;
	for (char *at = text; (at = strpbrk(at, "\t\n"));)
		*at = ' ';
	for (char *end = strchr(text, '\0'); end > text && end[-1] == ' ';)
		*--end = '\0';
	code->instructions = xgrow(code->instructions, &code->capacity, code->count + 1,
				   sizeof(struct instruction));
	code->instructions[code->count++] = (struct instruction){ address, xstrdup(text), false };
}

/* Closes the descriptor. */
static void take_lines(struct code *code, int fd)
{
	FILE *in = fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;

	while (in && getline(&line, &size, in) > 0)
		take_line(code, line);
	free(line);
	if (in)
		fclose(in);
	else
		close(fd);
}

/* Returns an errno value. With no environment, objdump asks no debuginfod server on its own. */
static int spawn(pid_t *pid, const char *program, int binary, int out, uint64_t start, uint64_t end)
{
	char from[48], to[48];
	const char *argv[] = {
		program, "-dzwC", "--no-show-raw-insn", from, to, BINARY_PATH, NULL
	};
	char *environment[] = { NULL };
	posix_spawn_file_actions_t actions;
	int code;

	snprintf(from, sizeof(from), "--start-address=0x%" PRIx64, start);
	snprintf(to, sizeof(to), "--stop-address=0x%" PRIx64, end);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, binary, BINARY_FD);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	code = posix_spawnp(pid, program, &actions, NULL, (char **)argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static struct error *finish(struct code *code, pid_t pid)
{
	int status = 0;

	waitpid(pid, &status, 0);
	if (status || !code->count)
		return error_create("it could not disassemble this; for another architecture, "
				    "name its objdump in OBJDUMP");
	mark_blocks(code);
	return NULL;
}

struct error *code_disassemble(struct code *code, int fd, uint64_t start, uint64_t end)
{
	const char *named = getenv("OBJDUMP"), *program = named && *named ? named : "objdump";
	int ends[2], failure;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return error_from_errno(errno, "cannot make a pipe");
	failure = spawn(&pid, program, fd, ends[1], start, end);
	if (!failure) {
		child_limit(pid, RLIMIT_CPU, MAX_OBJDUMP_SECONDS);
		child_limit(pid, RLIMIT_AS, MAX_OBJDUMP_BYTES);
	}
	close(ends[1]);
	take_lines(code, ends[0]);
	if (failure == ENOENT)
		return text_wrap_error(error_create("not found; install binutils"), program);
	return text_wrap_error(
		failure ? error_from_errno(failure, "cannot run it") : finish(code, pid), program);
}
