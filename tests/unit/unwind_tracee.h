/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A child under ptrace, seen as the module would report it. */
#ifndef TESTS_UNIT_UNWIND_TRACEE_H
#define TESTS_UNIT_UNWIND_TRACEE_H

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "binary/cfi/arch.h"
#include "unwind_files.h"

#define MAX_REGIONS 32
#define MAX_DEPTH 128

struct tracee {
	pid_t pid;
	int memory;
	bool is_32bit;
	void (*alter)(struct image image); /* changes each file before it is opened; may be NULL */
	struct code_region regions[MAX_REGIONS];
	struct opened files[MAX_REGIONS];
	size_t count;
	bool has_all_code; /* so that other addresses cost no reading of the maps */
};

static inline uint64_t tracee_word_size(const struct tracee *tracee)
{
	return tracee->is_32bit ? 4 : WORD;
}

static inline uint64_t tracee_word(const struct tracee *tracee, uint64_t address)
{
	uint64_t word = 0;

	return pread(tracee->memory, &word, tracee_word_size(tracee), address) > 0 ? word : 0;
}

static inline struct stack_piece tracee_copy(const struct tracee *tracee, uint64_t address,
					     uint8_t *bytes, size_t size)
{
	ssize_t copied = pread(tracee->memory, bytes, size, address);

	return (struct stack_piece){ address, copied < 0 ? 0 : copied, bytes };
}

static inline const struct code_region *known_region(struct tracee *tracee, uint64_t address)
{
	for (size_t i = 0; i < tracee->count; i++)
		if (address >= tracee->regions[i].start && address < tracee->regions[i].end)
			return &tracee->regions[i];
	return NULL;
}

static inline void add_region(struct tracee *tracee, uint64_t start, uint64_t end,
			      uint64_t file_start, const char *path)
{
	struct image image =
		path ? image_read(path) : (struct image){ xcalloc(1, end - start), end - start };
	struct opened *file = &tracee->files[tracee->count];

	assert_true(tracee->count < MAX_REGIONS);
	if (!path)
		tracee_copy(tracee, start, image.bytes, image.size);
	if (tracee->alter)
		tracee->alter(image);
	*file = image_open(image);
	tracee->regions[tracee->count++] =
		(struct code_region){ start, end, file_start - file->base, file->table };
	free(image.bytes);
}

/* Code with no file, which is the vDSO, is read from memory. Address 0 asks for all code. */
static inline void read_maps(struct tracee *tracee, uint64_t address)
{
	char *name = xasprintf("/proc/%d/maps", tracee->pid), line[PATH_MAX], last[PATH_MAX] = "";
	FILE *maps = fopen(name, "r");
	uint64_t file_start = 0;

	while (maps && fgets(line, sizeof(line), maps)) {
		char *rest, *path = strchr(strtok(line, "\n"), '/');
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

		if (!path || strcmp(path, last) != 0)
			file_start = start;
		(void)snprintf(last, sizeof(last), "%s", path ? path : "");
		if (rest[3] == 'x' && (address ? address >= start && address < end :
						 !known_region(tracee, start) && start < INT64_MAX))
			add_region(tracee, start, end, file_start, path);
	}
	assert_int_equal(fclose(maps), 0);
	free(name);
}

static inline const struct code_region *tracee_find(void *tracee, uint64_t address)
{
	if (address && !known_region(tracee, address) && !((struct tracee *)tracee)->has_all_code)
		read_maps(tracee, address);
	return known_region(tracee, address);
}

/* Returns the PC. */
static inline uint64_t thread_regs(pid_t tid, uint64_t *regs)
{
	struct user_regs_struct r;

	assert_return_code(ptrace(PTRACE_GETREGS, tid, NULL, &r), 0);
	memcpy(regs,
	       (uint64_t[]){ r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			     r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	       ARCH_REG_COUNT * sizeof(*regs));
	return r.rip;
}

static inline struct frame_chain tracee_chain(const struct tracee *tracee,
					      const struct thread_state *state, uint64_t *frames)
{
	uint64_t fp = state->regs[ARCH_FP], floor = state->regs[ARCH_SP];
	uint32_t depth = 1;

	frames[0] = state->pc;
	while (fp >= floor && depth < MAX_DEPTH &&
	       (frames[depth] = tracee_word(tracee, fp + tracee_word_size(tracee)))) {
		depth++;
		floor = fp + 2 * tracee_word_size(tracee);
		fp = tracee_word(tracee, fp);
	}
	return (struct frame_chain){ frames, depth, fp ? STACK_INCOMPLETE : STACK_WHOLE };
}

static inline int thread_wait(pid_t tid)
{
	int status;

	assert_int_equal(waitpid(tid, &status, __WALL), tid);
	return status;
}

/* Leaves it stopped at its first instruction. */
static inline void tracee_start(struct tracee *tracee, const char *path)
{
	char *memory;

	tracee->pid = fork();
	if (!tracee->pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execle(path, path, NULL, (const char *[]){ "GODEBUG=asyncpreemptoff=1", NULL });
		_exit(127);
	}
	assert_true(WIFSTOPPED(thread_wait(tracee->pid)));
	ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_EXITKILL);
	memory = xasprintf("/proc/%d/mem", tracee->pid);
	tracee->memory = open(memory, O_RDONLY);
	free(memory);
}

static inline void tracee_end(struct tracee *tracee)
{
	if (waitpid(tracee->pid, NULL, WNOHANG) == 0) {
		kill(tracee->pid, SIGKILL);
		thread_wait(tracee->pid);
	}
	for (size_t i = 0; i < tracee->count; i++)
		opened_close(&tracee->files[i]);
	close(tracee->memory);
}

#endif
