// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/record.h"

#include <endian.h>
#include <string.h>

static void decode_stack(const struct dtp_section *section, struct stack *stack)
{
	stack->frames = (const uint64_t *)(section + 1);
	stack->depth = (section->size - sizeof(*section)) / sizeof(uint64_t);
	stack->truncated = section->flags & DTP_SECTION_TRUNCATED;
	stack->incomplete = section->flags & DTP_SECTION_INCOMPLETE;
}

static void decode_task(const struct dtp_task *task, struct task_details *details)
{
	*details = (struct task_details){
		.start_time = task->start_time,
		.cpu_time_ns = task->cpu_time_ns,
		.cgroup_id = task->cgroup_id,
		.ppid = task->ppid,
		.uid = task->uid,
		.gid = task->gid,
		.policy = task->policy,
		.priority = task->priority,
	};
}

static void decode_regs(const struct dtp_user_regs *raw, struct thread_state *state)
{
	state->pc = raw->pc;
	state->regs = (const uint64_t *)raw->regs;
	state->reg_count = (raw->section.size - sizeof(*raw)) / sizeof(uint64_t);
	state->is_32bit = raw->section.flags & DTP_SECTION_32BIT;
}

static void decode_piece(const struct dtp_user_bytes *raw, struct user_side *side)
{
	struct thread_state *state = &side->state;
	bool fits = state->piece_count < DTP_MAX_USER_PIECES;

	state->pieces_truncated |= !fits || raw->section.flags & DTP_SECTION_TRUNCATED;
	if (fits)
		side->pieces[state->piece_count++] = (struct stack_piece){
			.address = raw->address,
			.size = raw->section.size - sizeof(*raw),
			.bytes = raw->bytes,
		};
}

static bool decode_section(const struct dtp_section *section, struct sample *sample,
			   struct user_side *side)
{
	switch (section->type) {
	case DTP_SECTION_KERNEL_STACK:
		decode_stack(section, &sample->kernel_stack);
		return true;
	case DTP_SECTION_USER_STACK:
		decode_stack(section, &sample->user_stack);
		return true;
	case DTP_SECTION_TASK:
		if (section->size < sizeof(struct dtp_task))
			return false;
		decode_task((const struct dtp_task *)section, &sample->task);
		return true;
	case DTP_SECTION_USER_REGS:
		if (section->size < sizeof(struct dtp_user_regs))
			return false;
		decode_regs((const struct dtp_user_regs *)section, &side->state);
		return true;
	case DTP_SECTION_USER_BYTES:
		if (section->size < sizeof(struct dtp_user_bytes))
			return false;
		decode_piece((const struct dtp_user_bytes *)section, side);
		return true;
	case DTP_SECTION_LAYOUT:
		if (section->size < sizeof(struct dtp_layout_id))
			return false;
		side->layout = ((const struct dtp_layout_id *)section)->id;
		return true;
	default:
		return true;
	}
}

/* Every size is a multiple of 8, so wherever a section starts there is room for its header. */
static bool decode_sections(const struct dtp_record *record, struct sample *sample,
			    struct user_side *side)
{
	const void *at = (const void *)record + record->fixed_size;

	side->layout = 0;
	side->state = (struct thread_state){ .pieces = side->pieces };
	for (size_t left = record->size - record->fixed_size; left;) {
		const struct dtp_section *section = at;
		size_t size = section->size;

		if (size - 1 >= left || size % 8 || !decode_section(section, sample, side))
			return false;
		at += size;
		left -= size;
	}
	return true;
}

/* Ones over the bytes of a little-endian word that come before its first NUL. */
static uint64_t before_nul(uint64_t word)
{
	uint64_t nuls = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

	return (nuls - 1) & ~nuls;
}

/* After its NUL the kernel's copy may hold the end of an earlier name. */
static void decode_comm(const char raw[16], char comm[16])
{
	uint64_t words[2], first;

	memcpy(words, raw, sizeof(words));
	first = before_nul(le64toh(words[0]));
	words[0] &= htole64(first);
	words[1] &= first == UINT64_MAX ? htole64(before_nul(le64toh(words[1])) << 8 >> 8) : 0;
	memcpy(comm, words, sizeof(words));
}

static enum stack_loss decode_stack_loss(uint32_t flags)
{
	if (!(flags & DTP_SAMPLE_STRIPPED))
		return STACKS_KEPT;
	return flags & DTP_SAMPLE_THROTTLED ? STACKS_THROTTLED : STACKS_DROPPED;
}

static enum record_status decode_sample(const struct dtp_sample *raw, struct event *event,
					struct user_side *side)
{
	struct sample *sample = &event->sample;

	if (raw->record.fixed_size < sizeof(*raw) || raw->context > DTP_CONTEXT_IDLE)
		return RECORD_CORRUPT;
	event->type = EVENT_SAMPLE;
	sample->arg0 = raw->arg0;
	sample->arg1 = raw->arg1;
	sample->lateness_ns = raw->lateness_ns;
	sample->interval_ns = raw->interval_ns;
	sample->pid = raw->pid;
	sample->tid = raw->tid;
	sample->context = raw->context;
	sample->foreign = raw->flags & DTP_SAMPLE_FOREIGN;
	sample->guest = raw->flags & DTP_SAMPLE_GUEST;
	sample->stack_loss = decode_stack_loss(raw->flags);
	decode_comm(raw->comm, sample->comm);
	sample->kernel_stack = sample->user_stack = (struct stack){};
	sample->user_keys = NULL;
	sample->layout = NULL;
	sample->kernel_keys = NULL;
	sample->hit = NULL;
	sample->task = (struct task_details){};
	return decode_sections(&raw->record, sample, side) ? RECORD_EVENT : RECORD_CORRUPT;
}

static enum record_status decode_loss(const struct dtp_loss *raw, struct event *event)
{
	if (raw->record.fixed_size < sizeof(*raw))
		return RECORD_CORRUPT;
	event->type = EVENT_LOSS;
	event->loss = (struct loss){
		.dropped = raw->dropped,
		.missed = raw->missed,
		.throttled = raw->throttled,
	};
	return RECORD_EVENT;
}

static enum record_status decode_rate(const struct dtp_rate *raw, struct event *event)
{
	if (raw->record.fixed_size < sizeof(*raw))
		return RECORD_CORRUPT;
	event->type = EVENT_RATE;
	event->interval_ns = raw->interval_ns;
	return RECORD_EVENT;
}

static enum record_status decode_module(const struct dtp_module *raw, struct event *event)
{
	if (raw->record.fixed_size < sizeof(*raw) || !memchr(raw->name, 0, sizeof(raw->name)))
		return RECORD_CORRUPT;
	if (raw->state < DTP_MODULE_LOADING || raw->state > DTP_MODULE_GONE)
		return RECORD_UNKNOWN;
	event->type = EVENT_MODULE;
	event->module = (struct module_change){
		.name = raw->name,
		.state = raw->state,
		.text_address = raw->text_address,
		.text_bytes = raw->text_bytes,
		.init_address = raw->init_address,
		.init_bytes = raw->init_bytes,
	};
	return RECORD_EVENT;
}

enum record_status record_decode(const struct dtp_record *record, struct event *event,
				 struct user_side *side)
{
	if ((record->size | record->fixed_size) % 8 || record->fixed_size > record->size)
		return RECORD_CORRUPT;
	event->probe = record->probe - 1;
	event->cpu = record->cpu;
	event->time = record->time;
	if (record->type == DTP_RECORD_SAMPLE)
		return decode_sample((const struct dtp_sample *)record, event, side);
	if (record->type == DTP_RECORD_LOSS)
		return decode_loss((const struct dtp_loss *)record, event);
	if (record->type == DTP_RECORD_RATE)
		return decode_rate((const struct dtp_rate *)record, event);
	if (record->type == DTP_RECORD_MODULE)
		return decode_module((const struct dtp_module *)record, event);
	return RECORD_UNKNOWN;
}
