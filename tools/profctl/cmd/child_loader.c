// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/child_loader.h"

#include <elf.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "providers/user/process.h"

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
