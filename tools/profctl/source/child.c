// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <elf.h>
#include <link.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/memory.h"
#include "base/text.h"
#include "providers/user/process.h"

#define DEFAULT_PATH "/bin:/usr/bin"
#define EXIT_NOT_EXECUTED 127

static struct error *exec_error(int code, const char *name)
{
	char *shown = text_escaped(name);
	struct error *error = error_from_errno(code, "failed to execute %s", shown);

	free(shown);
	return error;
}

/* Returns 0 or an errno value. */
static int try_path(const char *path, char **found)
{
	struct stat status;

	if (stat(path, &status) != 0 || eaccess(path, X_OK) != 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return EACCES;
	*found = xstrdup(path);
	return 0;
}

/* Searching here, and not in the child, catches a mistyped command before anything has run. */
static int search_path(const char *name, char **found)
{
	const char *folder = getenv("PATH") ?: DEFAULT_PATH;
	int verdict = ENOENT;

	for (;; folder++) {
		int length = (int)strcspn(folder, ":");
		char *path = xasprintf("%.*s%s/%s", length, folder, length ? "" : ".", name);
		int code = try_path(path, found);

		free(path);
		if (!code || code == EACCES)
			verdict = code;
		folder += length;
		if (!code || !*folder)
			return verdict;
	}
}

struct launch {
	char *const *argv;
	int in, out;
	enum child_fate fate;
};

static __attribute__((noreturn)) void
wait_and_execute(const char *path, const struct launch *launch, pid_t parent, int gate)
{
	char go;
	int code;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent || TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(EXIT_NOT_EXECUTED);
	if (launch->fate == CHILD_OUTLIVES_US)
		prctl(PR_SET_PDEATHSIG, 0);
	execv(path, launch->argv);
	code = errno;
	send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(EXIT_NOT_EXECUTED);
}

/* Returns 0 or an errno value. */
static int fork_held(struct child *child, const char *path, const struct launch *launch)
{
	pid_t parent = getpid(), pid;
	int ends[2], code;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return errno;
	/* Were it ignored, as a parent can leave it, the exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	code = pid < 0 ? errno : 0;
	if (pid == 0) {
		dup2(launch->in, STDIN_FILENO);
		dup2(launch->out, STDOUT_FILENO);
		wait_and_execute(path, launch, parent, ends[1]);
	}
	close(ends[1]);
	if (code)
		close(ends[0]);
	else
		*child = (struct child){ .pid = pid, .path = xstrdup(path), .gate = ends[0] };
	return code;
}

static struct error *init(struct child *child, const struct launch *launch)
{
	const char *name = launch->argv[0];
	char *path = NULL;
	int code = strchr(name, '/') ? try_path(name, &path) : search_path(name, &path);

	*child = (struct child){ 0 };
	if (path)
		code = fork_held(child, path, launch);
	free(path);
	return code ? exec_error(code, name) : NULL;
}

struct error *child_init_redirected(struct child *child, char *const *argv, int in, int out)
{
	return init(child, &(struct launch){ argv, in, out, CHILD_DIES_WITH_US });
}

struct error *child_init(struct child *child, char *const *argv, enum child_fate fate)
{
	return init(child, &(struct launch){ argv, STDIN_FILENO, STDOUT_FILENO, fate });
}

void child_deinit(struct child *child)
{
	if (child->pid) {
		kill(child->pid, SIGKILL);
		child_reap(child);
	}
	if (child->path)
		close(child->gate);
	free(child->path);
	child->path = NULL;
}

static void child_open_gate(struct child *child)
{
	send(child->gate, "", 1, MSG_NOSIGNAL);
}

static struct error *child_exec_error(struct child *child)
{
	int code;

	if (TEMP_FAILURE_RETRY(read(child->gate, &code, sizeof(code))) == sizeof(code))
		return exec_error(code, child->path);
	return NULL;
}

/* A child that was killed while held is no error here: its end is reported like any other. */
struct error *child_release(struct child *child)
{
	if (child->is_traced) {
		ptrace(PTRACE_DETACH, child->pid, NULL, NULL);
		return NULL;
	}
	child_open_gate(child);
	return child_exec_error(child);
}

int child_reap(struct child *child)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	child->pid = 0;
	return status;
}

#if defined(__x86_64__)
#define PC rip
#define BREAKPOINT(word) (((word) & ~0xffL) | 0xcc)
#elif defined(__aarch64__)
#define PC pc
#define BREAKPOINT(word) (((word) & ~0xffffffffL) | 0xd4200000)
#endif

#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)

/* Waits for that stop, and passes other signals on. False if the child has ended instead. */
static bool await(pid_t pid, int stop, enum __ptrace_request resume)
{
	for (;;) {
		siginfo_t info;
		int status;

		if (TEMP_FAILURE_RETRY(waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT)) ||
		    info.si_code != CLD_TRAPPED || waitpid(pid, &status, 0) != pid)
			return false;
		if (status >> 8 == stop)
			return true;
		ptrace(resume, pid, NULL, (long)(status >> 16 ? 0 : WSTOPSIG(status)));
	}
}

static bool resume_until_trap(pid_t pid, enum __ptrace_request resume)
{
	return !ptrace(resume, pid, NULL, NULL) && await(pid, SIGTRAP, resume);
}

/* Leaves the child about to run the instruction at that address, and its code as it was. */
static bool run_to(pid_t pid, uint64_t address)
{
	long word = ptrace(PTRACE_PEEKTEXT, pid, address, NULL);
	struct user_regs_struct regs;
	struct iovec vector = { &regs, sizeof(regs) };

	if (ptrace(PTRACE_POKETEXT, pid, address, BREAKPOINT(word)) ||
	    !resume_until_trap(pid, PTRACE_CONT) || ptrace(PTRACE_POKETEXT, pid, address, word) ||
	    ptrace(PTRACE_GETREGSET, pid, (long)NT_PRSTATUS, &vector))
		return false;
	regs.PC = address;
	return !ptrace(PTRACE_SETREGSET, pid, (long)NT_PRSTATUS, &vector);
}

/* The loader calls its hook before it maps the libraries and after, and earlier for LD_AUDIT. */
static bool run_until_consistent(pid_t pid, uint64_t hook, int64_t state_distance)
{
	bool has_begun = false;

	while (run_to(pid, hook)) {
		int state = (int)ptrace(PTRACE_PEEKDATA, pid, hook + state_distance, NULL);

		if (!state_distance || (has_begun && state == RT_CONSISTENT))
			return true;
		has_begun |= state == RT_ADD;
		if (!resume_until_trap(pid, PTRACE_SINGLESTEP))
			break;
	}
	return false;
}

/* Straight after exec, the one file besides the program is its loader. */
static struct error *run_loader(pid_t pid)
{
	struct binaries *binaries = binaries_create(BINARIES_KEEP_FILES, (struct notifier){});
	struct process_files files = { .binaries = binaries, .pid = pid };
	struct error *error = process_files_scan(&files);

	for (size_t i = 0; !error && i < files.count; i++) {
		struct process_file *file = files.items[i];
		struct loader_hook hook;

		if (file->is_program || !file->binary ||
		    !probe_index_loader_hook(process_file_index(file), &hook) ||
		    probe_index_obstacle(file->index))
			continue;
		if (!run_until_consistent(pid, file->code_address + hook.offset - file->code_offset,
					  hook.state_distance))
			error = error_create("pid %d ended before its libraries were loaded", pid);
	}
	process_files_deinit(&files);
	binaries_destroy(binaries);
	return error;
}

struct error *child_load(struct child *child)
{
	if (ptrace(PTRACE_SEIZE, child->pid, NULL, (long)(PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)))
		return error_from_errno(errno, "cannot trace pid %d to find its probes",
					child->pid);
	child->is_traced = true;
	child_open_gate(child);
	if (await(child->pid, EXEC_STOP, PTRACE_CONT))
		return run_loader(child->pid);
	return child_exec_error(child) ?: error_create("pid %d ended before it began", child->pid);
}
