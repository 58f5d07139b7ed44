// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "target/kernel/kernel.h"
#include "unwind/unwind.h"

enum side {
	SIDE_USER,
	SIDE_KERNEL,
	SIDE_KERNEL_RETURN, /* the key is that of the call's last byte */
};

struct frame_key {
	uint64_t side, key;
};

struct unnamed_place {
	struct frame_key frame;
	uint32_t place;
};

struct builder {
	struct profile *profile;
	struct kernel_symbols *kernel;
	struct user_names *user;
	struct facts facts;
	/* Positions in the profile, by keys that cost no allocation and no search for a name. */
	struct table places, threads, kernel_modules;
	struct unnamed_place *unnamed;
	size_t unnamed_count, unnamed_capacity;
	uint32_t stack[DTP_MAX_FRAMES + MAX_USER_FRAMES];
};

struct builder *builder_create(struct profile *profile, struct kernel_symbols *kernel,
			       struct user_names *user, struct facts facts)
{
	struct builder *builder = xcalloc(1, sizeof(*builder));

	builder->profile = profile;
	builder->kernel = kernel;
	builder->user = user;
	builder->facts = facts;
	table_init(&builder->places, 1);
	table_init(&builder->threads, 1);
	table_init(&builder->kernel_modules, 1);
	return builder;
}

void builder_destroy(struct builder *builder)
{
	if (!builder)
		return;
	table_deinit(&builder->places);
	table_deinit(&builder->threads);
	table_deinit(&builder->kernel_modules);
	free(builder->unnamed);
	free(builder);
}

static uint32_t remember(struct table *table, const struct table_key *key, uint32_t position)
{
	*table_add(table, key) = position;
	return position;
}

static uint32_t kernel_module(struct builder *builder, uint64_t frame_key, const char *name)
{
	uint64_t image = name ? kernel_symbols_module(builder->kernel, frame_key) : 0;
	struct profile_module module = { .name = name ?: "", .path = "", .kind = CODE_KERNEL };
	struct table_key key = table_key(&image, 1);
	const uint64_t *known = table_find(&builder->kernel_modules, &key);

	if (known)
		return *known;
	if (name)
		module.build_id = kernel_build_id(name);
	return remember(&builder->kernel_modules, &key,
			profile_add_module(builder->profile, &module));
}

/* Each process's generated code is a module apart, since one address means other code in each. */
static uint32_t user_module(struct builder *builder, const char *name,
			    const struct code_origin *origin)
{
	struct profile_module module = { .name = name ?: "", .path = origin->path ?: "" };
	char map[32];

	if (origin->build_id)
		module.build_id = *origin->build_id;
	if (origin->is_generated) {
		snprintf(map, sizeof(map), "/tmp/perf-%u.map", origin->generator);
		module.path = map;
		module.kind = CODE_JIT;
	} else if (origin->path) {
		module.kind = CODE_USER;
	}
	return profile_add_module(builder->profile, &module);
}

static struct symbol name_frame(struct builder *builder, struct frame_key frame)
{
	return frame.side == SIDE_USER ? user_names_name(builder->user, frame.key) :
					 kernel_symbols_name(builder->kernel, frame.key);
}

static uint32_t add_function(struct builder *builder, const struct symbol *symbol, uint32_t module,
			     uint64_t unnamed_start)
{
	const struct profile_function function = {
		.name = symbol->name ?: "",
		.start = symbol->name ? symbol->address - symbol->offset : unnamed_start,
		.module = module,
	};

	return profile_add_function(builder->profile, &function);
}

static struct profile_place kernel_place(struct builder *builder, struct frame_key frame,
					 const struct symbol *symbol)
{
	uint32_t module = kernel_module(builder, frame.key, symbol->module);
	bool is_return = frame.side == SIDE_KERNEL_RETURN;
	uint64_t address = symbol->address + is_return;

	return (struct profile_place){ .address = address,
				       .function = add_function(builder, symbol, module, address),
				       .is_return = is_return };
}

static struct profile_place user_place(struct builder *builder, struct frame_key frame,
				       const struct symbol *symbol)
{
	struct code_origin origin = user_names_origin(builder->user, frame.key);
	uint32_t module = user_module(builder, symbol->module, &origin);
	uint64_t start = origin.function_start ?: symbol->address;

	return (struct profile_place){ .address = symbol->address,
				       .file_offset = origin.file_offset,
				       .function = add_function(builder, symbol, module, start),
				       .is_return = origin.is_return };
}

static uint32_t add_place(struct builder *builder, struct frame_key frame)
{
	struct symbol symbol = name_frame(builder, frame);
	struct profile_place place = frame.side == SIDE_USER ?
					     user_place(builder, frame, &symbol) :
					     kernel_place(builder, frame, &symbol);
	uint32_t position = profile_add_place(builder->profile, &place);

	if (!symbol.name && symbol.module) {
		builder->unnamed = xgrow(builder->unnamed, &builder->unnamed_capacity,
					 builder->unnamed_count + 1, sizeof(*builder->unnamed));
		builder->unnamed[builder->unnamed_count++] =
			(struct unnamed_place){ frame, position };
	}
	return position;
}

static uint32_t find_place(struct builder *builder, struct frame_key frame)
{
	const uint64_t words[] = { frame.side, frame.key };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	const uint64_t *known = table_find(&builder->places, &key);

	return known ? *known : remember(&builder->places, &key, add_place(builder, frame));
}

/* The frame under one of x86's or arm64's entry stubs was interrupted, maybe at its first byte. */
static bool is_interrupt_entry(const struct profile *profile, uint32_t place)
{
	const char *name = profile->functions[profile->places[place].function].name;

	if (profile->places[place].address == GUEST_ADDRESS)
		return true;
	/* Each of arm64's calls a handler that is named after it. */
	if (name[0] == 'e' && !strncmp(name, "el1h_64_", strlen("el1h_64_")))
		return !strstr(name, "_handler");
	return name[0] == 'a' && !strncmp(name, "asm_", strlen("asm_"));
}

/* A side that came with no stack still has its PC, if the sample was taken there. */
static uint16_t find_kernel_places(struct builder *builder, const struct sample *sample,
				   uint32_t *places)
{
	const struct stack *stack = &sample->kernel_stack;
	const uint64_t *frames = stack->depth ? stack->frames : &sample->arg0;
	uint32_t depth = stack->depth ? MIN(stack->depth, DTP_MAX_FRAMES) : !!sample->arg0;

	for (uint32_t i = 0; i < depth; i++) {
		bool is_return = i && !is_interrupt_entry(builder->profile, places[i - 1]);
		const struct frame_key frame = {
			is_return ? SIDE_KERNEL_RETURN : SIDE_KERNEL,
			kernel_symbols_key(builder->kernel, frames[i] - is_return),
		};

		places[i] = find_place(builder, frame);
	}
	return depth;
}

static uint16_t find_user_places(struct builder *builder, const struct sample *sample,
				 uint32_t *places)
{
	uint32_t depth = sample->user_keys ? MIN(sample->user_stack.depth, MAX_USER_FRAMES) : 0;

	if (!depth && sample->arg1) {
		uint64_t key = user_names_key(builder->user, sample->layout, sample->arg1);

		*places = find_place(builder, (struct frame_key){ SIDE_USER, key });
		return 1;
	}
	for (uint32_t i = 0; i < depth; i++)
		places[i] =
			find_place(builder, (struct frame_key){ SIDE_USER, sample->user_keys[i] });
	return depth;
}

static uint32_t find_stack(struct builder *builder, const struct sample *sample)
{
	struct profile_stack stack = {
		.places = builder->stack,
		.kernel_depth = find_kernel_places(builder, sample, builder->stack),
		.kernel_truncated = sample->kernel_stack.truncated,
		.user_truncated = sample->user_stack.truncated,
		.user_incomplete = sample->user_stack.incomplete,
	};

	stack.user_depth = find_user_places(builder, sample, builder->stack + stack.kernel_depth);
	return profile_add_stack(builder->profile, &stack);
}

static uint32_t add_thread(struct builder *builder, const struct sample *sample)
{
	const struct facts *facts = &builder->facts;
	struct profile_thread thread = { .pid = sample->pid,
					 .tid = sample->tid,
					 .foreign = sample->foreign,
					 .task = sample->task,
					 .cgroup = "" };

	memcpy(thread.comm, sample->comm, sizeof(thread.comm));
	if (sample->task.cgroup_id)
		thread.cgroup = facts->cgroup_path(facts->context, sample->task.cgroup_id) ?: "";
	return profile_add_thread(builder->profile, &thread);
}

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static uint32_t find_thread(struct builder *builder, const struct sample *sample)
{
	const struct task_details *task = &sample->task;
	uint64_t words[8] = { pair(sample->pid, sample->tid),
			      pair(task->ppid, sample->foreign),
			      pair(task->uid, task->gid),
			      pair(task->policy, task->priority),
			      task->start_time,
			      task->cgroup_id };
	const uint64_t *known;
	struct table_key key;

	memcpy(words + 6, sample->comm, sizeof(sample->comm));
	key = table_key(words, ARRAY_SIZE(words));
	known = table_find(&builder->threads, &key);
	return known ? *known : remember(&builder->threads, &key, add_thread(builder, sample));
}

static void take_sample(struct builder *builder, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const struct profile_sample kept = {
		.time = event->time,
		.interval_ns = sample->interval_ns,
		.user_pc = sample->arg1,
		.cpu_time_ns = sample->task.cpu_time_ns,
		.lateness_ns = MIN(sample->lateness_ns, UINT32_MAX),
		.stack = sample->stack_loss ?
				 profile_lost_stack(builder->profile, sample->stack_loss) :
				 find_stack(builder, sample),
		.thread = find_thread(builder, sample),
		.cpu = event->cpu,
		.context = sample->context,
	};

	profile_add_sample(builder->profile, &kept);
}

static bool take_event(void *context, const struct event *event)
{
	struct builder *builder = context;

	if (event->type == EVENT_SAMPLE)
		take_sample(builder, event);
	else if (event->type == EVENT_LOSS)
		profile_add_loss(builder->profile, &(struct profile_loss){ event->time, event->cpu,
									   .loss = event->loss });
	else if (event->type == EVENT_MODULE)
		kernel_symbols_change(builder->kernel, &event->module);
	return true;
}

struct sink builder_sink(struct builder *builder)
{
	return (struct sink){ .event = take_event, .context = builder };
}

uint32_t builder_thread(struct builder *builder, const struct sample *sample)
{
	return find_thread(builder, sample);
}

uint32_t builder_user_place(struct builder *builder, const struct sample *sample, uint64_t address)
{
	uint64_t key = user_names_key(builder->user, sample->layout, address);

	return find_place(builder, (struct frame_key){ SIDE_USER, key });
}

static bool rename_place(struct builder *builder, const struct unnamed_place *unnamed)
{
	struct profile_place *place = &builder->profile->places[unnamed->place];
	uint32_t module = builder->profile->functions[place->function].module;
	struct symbol symbol = name_frame(builder, unnamed->frame);

	if (symbol.name)
		place->function = add_function(builder, &symbol, module, 0);
	return symbol.name;
}

void builder_rename(struct builder *builder)
{
	size_t left = 0;

	for (size_t i = 0; i < builder->unnamed_count; i++)
		if (!rename_place(builder, &builder->unnamed[i]))
			builder->unnamed[left++] = builder->unnamed[i];
	builder->unnamed_count = left;
}
