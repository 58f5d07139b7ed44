// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "replay_machine.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../feed/files.h"
#include "base/memory.h"
#include "base/units.h"

#define INTERVAL_NS (NS_PER_SECOND / 997)
#define FIRST_PID 0x40000000 /* over any pid_max */
#define KERNEL_SITES 1000
#define RECORD_SLACK 1024 /* a record, but for its copy of the stack, is smaller */

static int add_file(struct dl_phdr_info *info, size_t size, void *context)
{
	struct machine *machine = context;
	const char *path = *info->dlpi_name ? info->dlpi_name : machine->own_path;

	(void)size;
	for (int i = 0; i < info->dlpi_phnum && machine->file_count < MAX_FILES; i++) {
		const ElfW(Phdr) *text = &info->dlpi_phdr[i];
		uint64_t start = info->dlpi_addr + text->p_vaddr;
		uint32_t at = machine->file_count;

		if (!fed_is_text(text) || access(path, F_OK))
			continue;
		for (; at && machine->mappings[at - 1].start > start; at--) {
			machine->mappings[at] = machine->mappings[at - 1];
			machine->paths[at] = machine->paths[at - 1];
			machine->biases[at] = machine->biases[at - 1];
		}
		machine->mappings[at] = fed_mapping(path, text, info->dlpi_addr);
		machine->paths[at] = path;
		machine->biases[at] = info->dlpi_addr;
		machine->file_count++;
	}
	return 0;
}

static void make_stack(struct machine *machine, uint32_t number)
{
	const struct workload *workload = machine->workload;
	struct machine_stack *stack = &machine->stacks[number];
	void (*descend)(struct descent *) =
		workload->copies_stacks ? descend_frameless : descend_framed;

	/* A C library without frame pointers ends the chain two frames early. */
	snapshot_make(&stack->user, descend, number,
		      workload->user_depth + (workload->copies_stacks ? 0 : 2));
	stack->process = number % machine->process_count;
	snprintf(stack->comm, sizeof(stack->comm), "worker-%u", stack->process % 1000000);
	for (uint32_t i = 0; i < workload->kernel_depth; i++)
		stack->kernel[i] = KERNEL_TEXT + next_random(&machine->random) % KERNEL_SITES * 997;
}

static uint64_t ring_bytes(const struct machine *machine)
{
	uint64_t words = 0, bytes = DTP_MIN_RING_BYTES;

	for (uint32_t i = 0; machine->workload->copies_stacks && i < machine->stack_count; i++)
		words = MAX(words, machine->stacks[i].user.word_count);
	while (bytes <
	       howmany(machine->round_samples, machine->cpu_count) * (RECORD_SLACK + words * WORD))
		bytes *= 2;
	return bytes;
}

void machine_init(struct machine *machine)
{
	if (!realpath("/proc/self/exe", machine->own_path))
		err(1, "/proc/self/exe");
	dl_iterate_phdr(add_file, machine);
	machine->stacks = xcalloc(machine->stack_count, sizeof(*machine->stacks));
	for (uint32_t i = 0; i < machine->stack_count; i++)
		make_stack(machine, i);
	fed_rings_init(&machine->rings, machine->cpu_count, ring_bytes(machine), 0);
}

void machine_deinit(struct machine *machine)
{
	fed_rings_deinit(&machine->rings);
	for (uint32_t i = 0; i < machine->stack_count; i++)
		free(machine->stacks[i].user.words);
	free(machine->stacks);
}

uint32_t machine_pid(uint32_t process)
{
	return FIRST_PID + process;
}

uint32_t machine_user_depth(const struct machine *machine, const struct machine_stack *stack)
{
	return machine->workload->copies_stacks ?
		       stack->user.depth :
		       MIN(stack->user.chain_depth, machine->workload->user_depth);
}

/* From this process's addresses to that one's. */
static uint64_t shift_of(uint32_t process)
{
	return (uint64_t)process * 17 * getpagesize();
}

static void offer_file(void *context, uint32_t mapping, struct file_offer *offer)
{
	const struct machine *machine = context;

	fed_offer(machine->paths[mapping], true, offer);
}

void machine_add_layouts(struct machine *machine, struct layouts *layouts)
{
	for (uint32_t process = 0; process < machine->process_count; process++) {
		const struct dtp_layout header = { .mapping_count = machine->file_count,
						   .id = 1 + process,
						   .space = 1 + process,
						   .pid = machine_pid(process),
						   .own_pid = machine_pid(process) };
		struct dtp_mapping mappings[MAX_FILES];

		for (uint32_t i = 0; i < machine->file_count; i++) {
			mappings[i] = machine->mappings[i];
			mappings[i].start += shift_of(process);
			mappings[i].end += shift_of(process);
		}
		layouts_add(layouts, &header, mappings,
			    &(struct file_source){ offer_file, machine });
	}
}

static void add_chain(struct dtp_record *record, const struct machine_stack *stack, uint32_t depth)
{
	uint16_t flags = depth < stack->user.depth ? DTP_SECTION_INCOMPLETE : 0;
	uint64_t *frames = fed_add_section(record, DTP_SECTION_USER_STACK, flags, NULL, depth);
	uint64_t shift = shift_of(stack->process);

	for (uint32_t i = 0; i < depth; i++)
		frames[i] = stack->user.frames[i] + shift;
}

static void add_copy(struct dtp_record *record, const struct machine_stack *stack)
{
	const struct snapshot *user = &stack->user;
	uint64_t *regs =
		fed_add_section(record, DTP_SECTION_USER_REGS, 0, NULL, 1 + ARCH_REG_COUNT);
	uint64_t *words =
		fed_add_section(record, DTP_SECTION_USER_BYTES, 0, NULL, 1 + user->word_count);
	uint64_t shift = shift_of(stack->process);

	regs[0] = user->frames[0] + shift;
	memcpy(regs + 1, user->regs, sizeof(user->regs));
	*words++ = user->regs[ARCH_SP];
	memcpy(words, user->words, user->word_count * WORD);
	for (uint32_t i = 0; i < user->return_count; i++)
		words[user->returns[i]] += shift;
}

static void write_sample(struct machine *machine, uint32_t cpu, uint64_t time,
			 const struct machine_stack *stack)
{
	const struct workload *workload = machine->workload;
	uint32_t kernel_depth = workload->kernel_depth;
	uint64_t layout = 1 + stack->process;
	struct dtp_sample sample = {
		.record = { .probe = 1, .cpu = cpu, .time = time },
		.arg0 = stack->kernel[0],
		.arg1 = kernel_depth ? 0 : stack->user.frames[0] + shift_of(stack->process),
		.interval_ns = INTERVAL_NS,
		.pid = machine_pid(stack->process),
		.tid = machine_pid(stack->process),
		.context = kernel_depth ? DTP_CONTEXT_KERNEL : DTP_CONTEXT_USER,
	};
	struct dtp_record *record;

	memcpy(sample.comm, stack->comm, sizeof(sample.comm));
	record = fed_begin_sample(&machine->rings, &sample);
	if (kernel_depth)
		fed_add_section(record, DTP_SECTION_KERNEL_STACK, 0, stack->kernel, kernel_depth);
	fed_add_section(record, DTP_SECTION_LAYOUT, 0, &layout, 1);
	add_chain(record, stack, workload->copies_stacks ? 1 : machine_user_depth(machine, stack));
	if (workload->copies_stacks)
		add_copy(record, stack);
	fed_commit(&machine->rings, record);
}

/* Each CPU fires once a period, at a random point of it, in a random stack. */
uint64_t machine_write(struct machine *machine, uint32_t samples)
{
	uint64_t period = 0;

	for (uint32_t i = 0; i < samples; i++, machine->written++) {
		struct machine_stack *stack =
			&machine->stacks[next_random(&machine->random) % machine->stack_count];

		period = machine->written / machine->cpu_count;
		write_sample(machine, machine->written % machine->cpu_count,
			     period * INTERVAL_NS + next_random(&machine->random) % INTERVAL_NS,
			     stack);
		stack->samples++;
	}
	return (period + 1) * INTERVAL_NS;
}
