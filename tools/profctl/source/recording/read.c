// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/read.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "source/recording/columns.h"
#include "unwind/depth.h"

/* More than any one thing takes in memory, but for its texts or frames. */
#define THING_COST 256

#define NO_SPARE SIZE_MAX
#define MAX_DEPTH (DTP_MAX_FRAMES + MAX_USER_FRAMES)

/* What a damaged chunk must not add to. */
struct progress {
	uint64_t sample_count, period_count, hit_count;
	uint64_t first_time, end_time;
	size_t loss_count;
	bool has_end;
};

struct reader {
	struct recording *recording;
	struct store *store;
	struct file_chunk *chunk; /* in hand */
	size_t spare; /* the number of the record in hand, if that is a spare */
	struct progress progress;
	struct column_reader samples, hits;
	struct arena scratch; /* for the texts of the record in hand */
	uint64_t cost; /* in bytes */
	size_t longest_frame, deepest_stack; /* some formats hold all of a stack's texts at once */
	uint64_t lost_periods, lost_hits, clock; /* so far */
	bool has_header, has_stand_ins, is_past_gap, is_past_total;
};

static const char *take_text(struct arena *arena, struct unpacker *from)
{
	char *text = unpack_text(from);
	const char *kept = arena_text(arena, text, strlen(text));

	free(text);
	return kept;
}

/* A field that a later version added is 0 or empty in an earlier one. */
static uint64_t take_later_number(struct unpacker *from)
{
	return from->left ? unpack_number(from) : 0;
}

static void take_task_name(struct unpacker *from, char name[TASK_NAME_BYTES])
{
	size_t length = unpack_into(from, name, TASK_NAME_BYTES);

	unpack_require(from, !memchr(name, 0, length), "a text holds a NUL");
	name[TASK_NAME_BYTES - 1] = '\0';
}

/* Returns the id of the thing whose number is next. After a problem, that is 0. */
static uint32_t take_id(const struct reader *reader, struct unpacker *from, enum list list,
			const char *problem)
{
	size_t number = unpack_below(from, reader->recording->counts[list], problem);

	return unpack_ok(from) ? reader->recording->numberings[list].ids[number] : 0;
}

/* The number that the record in hand defines, or NO_SPARE for a spare of what never was. */
static size_t take_number(struct reader *reader, enum list list)
{
	size_t *count = &reader->recording->counts[list];

	if (reader->spare == NO_SPARE)
		return (*count)++;
	return reader->spare < *count ? reader->spare : NO_SPARE;
}

static void define(struct reader *reader, enum list list, uint32_t id)
{
	struct numbering *numbering = &reader->recording->numberings[list];
	size_t number = take_number(reader, list);

	if (number < numbering->id_count)
		numbering->ids[number] = id;
	else if (number != NO_SPARE)
		ARRAY_APPEND(numbering, id, id);
}

static void take_header(struct reader *reader, struct unpacker *from)
{
	struct arena *texts = &reader->recording->texts;
	struct run *run = &reader->recording->run;
	uint64_t flags;

	run->host = take_text(texts, from);
	run->kernel_release = take_text(texts, from);
	run->tool_version = take_text(texts, from);
	run->target = take_text(texts, from);
	run->target_pid = unpack_u32(from);
	run->online_cpus = unpack_below(from, MAX_RECORDED_CPUS + 1, "there are too many CPUs");
	run->hz = unpack_u32(from);
	run->interval_ns = unpack_number(from);
	flags = unpack_number(from);
	run->has_idle = flags & HEADER_HAS_IDLE;
	run->is_wall = flags & HEADER_IS_WALL;
	run->has_foreign_misses = !(flags & HEADER_FILTERS_MISSES);
	run->start_time = unpack_time(from);
	run->wall_offset_ns = unpack_signed(from);
	unpack_require(from, run->online_cpus, "there are no CPUs");
	unpack_require(from, run->interval_ns - 1 < DTP_MAX_INTERVAL_NS,
		       "an interval is out of range");
	unpack_require(from, run->wall_offset_ns + MAX_RECORDED_TIME < 2 * MAX_RECORDED_TIME,
		       "a time is out of range");
	reader->has_header = true;
}

static void take_module(struct reader *reader, struct unpacker *from)
{
	struct code_module module = { 0 };
	uint64_t kind, flags;

	module.name = take_text(&reader->scratch, from);
	module.path = take_text(&reader->scratch, from);
	module.build_id.size = unpack_into(from, module.build_id.bytes, MAX_BUILD_ID_BYTES);
	kind = unpack_number(from);
	module.kind = kind <= CODE_SCRIPT ? kind : CODE_UNKNOWN;
	flags = take_later_number(from);
	module.build_id.is_derived = flags & MODULE_ID_IS_DERIVED;
	module.is_runtime = flags & MODULE_IS_RUNTIME;
	define(reader, LIST_MODULES, store_add_module(reader->store, &module));
}

/* A text is stored once, but reports make a copy for each function or frame that has it. */
static void charge_texts(struct reader *reader, uint32_t id)
{
	const struct code_function *function = &reader->store->functions[id];
	const struct code_module *module = &reader->store->modules[function->module];
	size_t bytes = strlen(function->name) + strlen(module->name) + strlen(module->path);

	reader->cost += bytes;
	reader->longest_frame = MAX(reader->longest_frame, bytes);
}

static void take_function(struct reader *reader, struct unpacker *from)
{
	struct code_function function = {};
	uint32_t id;

	function.module = take_id(reader, from, LIST_MODULES, "a function's module is missing");
	function.start = unpack_signed(from);
	function.name = take_text(&reader->scratch, from);
	id = store_add_function(reader->store, &function);
	define(reader, LIST_FUNCTIONS, id);
	charge_texts(reader, id);
}

static bool is_lost_function(const struct reader *reader, uint32_t function)
{
	return reader->store->functions[function].start == LOST_ADDRESS;
}

static void take_frame(struct reader *reader, struct unpacker *from)
{
	struct frame frame = { .function = take_id(reader, from, LIST_FUNCTIONS,
						   "a frame's function is missing") };
	uint64_t offset = unpack_signed(from), flags = unpack_number(from);
	uint64_t to_file = unpack_signed(from);

	frame.address = reader->store->functions[frame.function].start + offset;
	frame.file_offset = flags & FRAME_HAS_FILE ? frame.address + to_file : 0;
	frame.is_return = flags & FRAME_IS_RETURN;
	if (is_lost_function(reader, frame.function))
		define(reader, LIST_FRAMES, FRAME_LOST);
	else
		define(reader, LIST_FRAMES, store_add_frame(reader->store, &frame));
	charge_texts(reader, frame.function);
}

static void take_rename(struct reader *reader, struct unpacker *from)
{
	uint32_t frame = take_id(reader, from, LIST_FRAMES, "a renamed frame is missing");
	uint32_t function = take_id(reader, from, LIST_FUNCTIONS, "a frame's function is missing");

	if (unpack_ok(from) && frame >= FIXED_FRAMES && !is_lost_function(reader, function))
		store_rename(reader->store, frame, function);
	charge_texts(reader, function);
}

static const char *take_text_or_null(struct arena *arena, struct unpacker *from)
{
	const char *text = take_text(arena, from);

	return *text ? text : NULL;
}

/* A report makes a frame and a function of each, in every stack that has this frame. */
static void take_places(struct reader *reader, struct unpacker *from)
{
	size_t bytes = from->left;
	uint32_t frame = take_id(reader, from, LIST_FRAMES, "a placed frame is missing");
	size_t count = unpack_below(from, MAX_SOURCE_FRAMES + 1, "a frame has too many places");
	struct source_frame places[MAX_SOURCE_FRAMES];

	for (size_t i = 0; i < count; i++) {
		places[i].name = take_text(&reader->scratch, from);
		places[i].declaration = take_text_or_null(&reader->scratch, from);
		places[i].file = take_text_or_null(&reader->scratch, from);
		places[i].line = unpack_u32(from);
	}
	reader->cost += count * THING_COST + bytes;
	reader->longest_frame = MAX(reader->longest_frame, bytes);
	if (!unpack_ok(from) || !count || frame < FIXED_FRAMES)
		return;
	places[count - 1].name = NULL;
	store_set_places(reader->store, frame, places, count);
}

/* Returns false if its root was lost. */
static bool take_frames(const struct reader *reader, struct unpacker *from, uint32_t *frames,
			size_t depth)
{
	const struct recording *recording = reader->recording;
	size_t own = unpack_below(from, depth + 1, "a stack has too many frames");
	size_t number = unpack_number(from), shared = depth - own;
	const struct stack *root;

	for (size_t i = 0; i < own; i++)
		frames[i] = take_id(reader, from, LIST_FRAMES, "a stack's frame is missing");
	if (!shared || !unpack_require(from, number < recording->counts[LIST_STACKS],
				       "a stack's root is missing"))
		return true;
	root = &reader->store->stacks[recording->numberings[LIST_STACKS].ids[number]];
	if (root->loss == STACKS_DAMAGED)
		return false;
	if (unpack_require(from, shared <= stack_depth(root), "a stack's root is too short"))
		memcpy(frames + own, root->frames + stack_depth(root) - shared,
		       shared * sizeof(*frames));
	return true;
}

static void take_wait(const struct reader *reader, struct unpacker *from, struct stack *stack)
{
	static const uint32_t lost = FRAME_LOST;
	const struct recording *recording = reader->recording;
	uint64_t kind = take_later_number(from);
	uint64_t waker = kind ? unpack_below(from, recording->counts[LIST_THREADS] + 1,
					     "a waker is missing") :
				0;

	if (stack->loss)
		*stack = (struct stack){ &lost, .user.depth = 1, .loss = stack->loss };
	stack->wait = MIN(kind, WAIT_OTHER);
	stack->waker = waker ? recording->numberings[LIST_THREADS].ids[waker - 1] : UNKNOWN_THREAD;
}

static void take_stack(struct reader *reader, struct unpacker *from)
{
	uint32_t frames[MAX_DEPTH];
	uint64_t flags = unpack_number(from);
	struct stack stack = { .frames = frames,
			       .kernel.truncated = flags & STACK_KERNEL_TRUNCATED,
			       .user.truncated = flags & STACK_USER_TRUNCATED,
			       .user.incomplete = flags & STACK_USER_INCOMPLETE };

	stack.kernel.depth = unpack_below(from, DTP_MAX_FRAMES + 1, "a stack is too deep");
	stack.user.depth = unpack_below(from, MAX_USER_FRAMES + 1, "a stack is too deep");
	if (flags & (STACK_DROPPED | STACK_THROTTLED))
		stack.loss = flags & STACK_THROTTLED ? STACKS_THROTTLED : STACKS_DROPPED;
	if (!take_frames(reader, from, frames, stack_depth(&stack)))
		stack.loss = STACKS_DAMAGED;
	take_wait(reader, from, &stack);
	reader->cost += stack_depth(&stack) * sizeof(*frames);
	reader->deepest_stack = MAX(reader->deepest_stack, stack_depth(&stack));
	if (unpack_ok(from))
		define(reader, LIST_STACKS,
		       stack.loss && !stack.wait ? stack.loss :
						   store_add_stack(reader->store, &stack));
}

static void take_thread(struct reader *reader, struct unpacker *from)
{
	struct thread thread = { .host = reader->recording->run.host };

	thread.pid = unpack_u32(from);
	thread.tid = unpack_u32(from);
	take_task_name(from, thread.comm);
	thread.foreign = unpack_number(from) & THREAD_IS_FOREIGN;
	thread.start_time = unpack_time(from);
	thread.ppid = unpack_u32(from);
	thread.uid = unpack_u32(from);
	thread.gid = unpack_u32(from);
	thread.policy = unpack_u32(from);
	thread.priority = unpack_signed(from);
	thread.cgroup_id = unpack_number(from);
	thread.cgroup = take_text(&reader->scratch, from);
	if (from->left)
		take_task_name(from, thread.process_name);
	if (from->left)
		thread.cmdline = take_text(&reader->scratch, from);
	define(reader, LIST_THREADS, store_add_thread(reader->store, &thread));
}

static void take_probe(struct reader *reader, struct unpacker *from)
{
	struct recording *recording = reader->recording;
	struct user_probe probe = { .pid = unpack_u32(from) };
	uint64_t kind = unpack_number(from);
	size_t number = take_number(reader, LIST_PROBES);

	probe.kind = kind <= PROBE_RETURN ? kind : PROBE_STATIC;
	probe.provider = take_text(&recording->texts, from);
	probe.module = take_text(&recording->texts, from);
	probe.function = probe.symbol = take_text(&recording->texts, from);
	probe.name = take_text(&recording->texts, from);
	probe.is_in_program = !strstr(probe.module, ".so"); /* all that version 1.1 can tell */
	if (from->left) {
		probe.is_in_program = unpack_number(from) & PROBE_IS_IN_PROGRAM;
		probe.symbol = take_text(&recording->texts, from);
	}
	if (number < recording->probe_count)
		recording->probes[number] = probe;
	else if (number != NO_SPARE)
		ARRAY_APPEND(recording, probe, probe);
}

static void note_event_time(struct progress *progress, uint64_t time)
{
	progress->first_time = MIN(progress->first_time, time);
	progress->end_time = MAX(progress->end_time, time);
}

static void take_samples(struct reader *reader, struct unpacker *from)
{
	struct sample_row row;

	reader->chunk->has_samples = true;
	columns_open_samples(&reader->samples, from);
	while (columns_next_sample(&reader->samples, reader->recording->counts, &row)) {
		reader->progress.sample_count++;
		reader->progress.period_count +=
			recorded_periods(&reader->recording->run, row.interval_ns);
		note_event_time(&reader->progress, row.time);
	}
}

/* Timelines hold their hits in memory. */
static void take_hits(struct reader *reader, struct unpacker *from)
{
	struct hit_row row;

	reader->chunk->has_hits = true;
	columns_open_hits(&reader->hits, from);
	while (columns_next_hit(&reader->hits, reader->recording->counts, &row)) {
		reader->progress.hit_count++;
		reader->cost += THING_COST;
		note_event_time(&reader->progress, row.time);
	}
}

/* The total of periods has the last sample's time, and what follows it was lost after that. */
static void add_loss(struct reader *reader, const struct event *event)
{
	struct recording *recording = reader->recording;
	size_t position = reader->progress.loss_count++;
	struct recorded_loss loss = { event->time + !!event->loss.periods, position, *event };

	if (event->type == EVENT_LOSS && reader->is_past_total)
		loss.turn = UINT64_MAX;
	reader->is_past_total |= event->loss.periods;
	recording->losses =
		xgrow(recording->losses, &recording->loss_capacity, position + 1, sizeof(loss));
	recording->losses[position] = loss;
}

static struct event take_loss_start(struct unpacker *from, enum event_type type)
{
	struct event event = { .type = type, .time = unpack_time(from) };

	event.cpu = unpack_cpu(from);
	event.loss.dropped = unpack_number(from);
	event.loss.missed = unpack_number(from);
	return event;
}

static void take_loss(struct reader *reader, struct unpacker *from)
{
	struct event event = take_loss_start(from, EVENT_LOSS);

	event.loss.throttled = unpack_number(from);
	unpack_number(from);
	event.loss.periods = unpack_number(from);
	reader->lost_periods += event.loss.dropped + event.loss.missed + event.loss.throttled;
	add_loss(reader, &event);
}

static void take_hit_loss(struct reader *reader, struct unpacker *from)
{
	struct event event = take_loss_start(from, EVENT_HIT_LOSS);

	reader->lost_hits += event.loss.dropped;
	add_loss(reader, &event);
}

static void take_clock(struct reader *reader, struct unpacker *from)
{
	uint64_t time = unpack_time(from);

	/* Chunks with no numbers have nothing else to show their order. */
	if (!unpack_require(from, reader->recording->file.is_numbered || time >= reader->clock,
			    "time goes backwards"))
		return;
	reader->clock = time;
	reader->progress.end_time = MAX(reader->progress.end_time, time);
	reader->recording->run.has_gap |= reader->is_past_gap;
}

static void take_end(struct reader *reader, struct unpacker *from)
{
	(void)from;
	reader->progress.has_end = true;
}

static bool is_affordable(const struct reader *reader)
{
	uint64_t one_stack = (uint64_t)reader->longest_frame * reader->deepest_stack;

	return chunk_is_affordable(&reader->recording->file, reader->cost + one_stack);
}

/* What a lost chunk defined gets stand-ins, so that the things after them keep their numbers. */
static void fill_gap(struct reader *reader, enum list list, size_t count)
{
	const uint32_t lost_function = reader->store->frames[FRAME_LOST].function;
	const uint32_t stand_ins[] = {
		[LIST_MODULES] = reader->store->functions[lost_function].module,
		[LIST_FUNCTIONS] = lost_function,
		[LIST_FRAMES] = FRAME_LOST,
		[LIST_STACKS] = STACKS_DAMAGED,
		[LIST_THREADS] = UNKNOWN_THREAD,
	};
	const struct user_probe lost_probe = { .provider = LOST_NAME,
					       .module = LOST_NAME,
					       .function = LOST_NAME,
					       .symbol = LOST_NAME,
					       .name = LOST_NAME };
	struct recording *recording = reader->recording;

	while (list == LIST_PROBES && recording->probe_count < count)
		ARRAY_APPEND(recording, probe, lost_probe);
	while (list != LIST_PROBES && recording->numberings[list].id_count < count)
		ARRAY_APPEND(&recording->numberings[list], id, stand_ins[list]);
	recording->counts[list] = count;
	reader->has_stand_ins = true;
}

static uint64_t excess(uint64_t written, uint64_t read)
{
	return written - MIN(written, read);
}

/* What was written before this chunk and has not been read was lost, and keeps its weight. */
static void take_totals(struct reader *reader, struct unpacker *from)
{
	struct progress *progress = &reader->progress;
	uint64_t periods =
		excess(unpack_number(from), progress->period_count + reader->lost_periods);
	uint64_t hits = excess(unpack_number(from), progress->hit_count + reader->lost_hits);
	uint64_t time = unpack_time(from);

	if (periods)
		add_loss(reader,
			 &(struct event){ .type = EVENT_LOSS,
					  .cpu = UNKNOWN_CPU,
					  .time = time,
					  .loss = { .damaged = periods,
						    .damaged_since = progress->end_time } });
	if (hits)
		add_loss(reader, &(struct event){ .type = EVENT_HIT_LOSS,
						  .cpu = UNKNOWN_CPU,
						  .time = time,
						  .loss.dropped = hits });
	reader->lost_periods += periods;
	reader->lost_hits += hits;
	reader->is_past_gap |= periods || hits;
	progress->end_time = MAX(progress->end_time, time);
}

static void take_chunk_start(struct reader *reader, struct unpacker *from)
{
	unpack_number(from);
	unpack_number(from);
	for (enum list list = 0; list < LIST_COUNT; list++) {
		size_t count = unpack_u32(from);
		size_t missing = excess(count, reader->recording->counts[list]);

		reader->cost += missing * THING_COST;
		if (missing && unpack_require(from, is_affordable(reader), TOO_COSTLY))
			fill_gap(reader, list, count);
	}
	take_totals(reader, from);
}

static void (*const takers[])(struct reader *reader, struct unpacker *from) = {
	[ENTRY_HEADER] = take_header,	  [ENTRY_MODULE] = take_module,
	[ENTRY_FUNCTION] = take_function, [ENTRY_FRAME] = take_frame,
	[ENTRY_RENAME] = take_rename,	  [ENTRY_STACK] = take_stack,
	[ENTRY_THREAD] = take_thread,	  [ENTRY_SAMPLES] = take_samples,
	[ENTRY_LOSS] = take_loss,	  [ENTRY_CLOCK] = take_clock,
	[ENTRY_END] = take_end,		  [ENTRY_PROBE] = take_probe,
	[ENTRY_HITS] = take_hits,	  [ENTRY_HIT_LOSS] = take_hit_loss,
	[ENTRY_PLACES] = take_places,
};

/* Spares are of use only after a gap. */
static void take_spare(struct reader *reader, struct unpacker *from)
{
	uint64_t type = unpack_number(from);
	uint32_t number = unpack_u32(from);
	struct unpacker fields = unpack_span(from);
	bool is_definition = type == ENTRY_PROBE ||
			     (type >= ENTRY_MODULE && type <= ENTRY_THREAD && type != ENTRY_RENAME);

	reader->spare = number;
	if (type == ENTRY_HEADER ? !reader->has_header : is_definition && reader->has_stand_ins)
		takers[type](reader, &fields);
}

static void take_record(struct reader *reader, struct unpacker *from)
{
	uint64_t type = unpack_number(from);
	struct unpacker fields = unpack_span(from);

	reader->cost += THING_COST + fields.left;
	reader->spare = NO_SPARE;
	if (type == ENTRY_CHUNK)
		take_chunk_start(reader, &fields);
	else if (type == ENTRY_SPARE)
		take_spare(reader, &fields);
	else if (type < ARRAY_SIZE(takers) && takers[type] &&
		 unpack_require(from, !reader->progress.has_end, "there is more after the end") &&
		 unpack_require(from, reader->has_header == (type != ENTRY_HEADER),
				"the header is missing or repeated"))
		takers[type](reader, &fields);
	unpack_require(from, is_affordable(reader), TOO_COSTLY);
}

/* Returns the problem, if there is one. The chunk then adds no event. */
static const char *take_chunk(struct reader *reader, struct packer *contents)
{
	const struct progress before = reader->progress;
	const char *problem = NULL;
	struct unpacker from;

	if (!chunk_read(&reader->recording->file, reader->chunk, contents))
		return "it changed while it was being read";
	from = (struct unpacker){ contents->bytes, contents->length, &problem };
	while (from.left && !problem)
		take_record(reader, &from);
	arena_deinit(&reader->scratch);
	reader->scratch = (struct arena){};
	if (problem)
		reader->progress = before;
	return problem;
}

/* Leaves out the chunk in hand, and all after it. */
static void stop_at_chunk(struct reader *reader, const char *problem)
{
	struct chunk_reader *file = &reader->recording->file;
	char *flaw = xasprintf("cannot be used, as %s", problem);

	chunk_note_flaw(file, reader->chunk->start, flaw);
	free(flaw);
	file->chunk_count = reader->chunk - file->chunks;
	reader->recording->run.has_gap |= !reader->progress.has_end;
}

static struct error *take_chunks(struct reader *reader)
{
	struct chunk_reader *file = &reader->recording->file;
	struct packer contents = {};
	struct error *error = NULL;

	for (size_t i = 0; !error && i < file->chunk_count; i++) {
		bool had_header = reader->has_header;
		const char *problem;

		reader->chunk = &file->chunks[i];
		problem = take_chunk(reader, &contents);
		if (problem && (!had_header || !is_affordable(reader)))
			error = chunk_damage(reader->chunk->start, problem);
		else if (problem)
			stop_at_chunk(reader, problem);
	}
	packer_deinit(&contents);
	column_reader_deinit(&reader->samples);
	column_reader_deinit(&reader->hits);
	if (error || reader->has_header)
		return error;
	if (file->flaw)
		return error_create("the recording is damaged, and has no header: %s", file->flaw);
	return error_create("the recording was cut short before its first chunk: it holds nothing");
}

static struct error *read_through(struct reader *reader, struct recording *recording)
{
	*reader = (struct reader){ .recording = recording,
				   .store = recording->store,
				   .progress.first_time = UINT64_MAX };
	memset(recording->counts, 0, sizeof(recording->counts));
	return take_chunks(reader);
}

static int compare_losses(const void *first, const void *second)
{
	const struct recorded_loss *a = first, *b = second;

	if (a->turn != b->turn)
		return a->turn < b->turn ? -1 : 1;
	return a->position < b->position ? -1 : 1;
}

static char *describe_damage(const struct reader *reader)
{
	const struct recording *recording = reader->recording;
	double seconds = (double)run_duration(&recording->run) / NS_PER_SECOND;
	const char *flaw = recording->file.flaw;
	char *name = text_escaped(recording->path), *warning = NULL;

	if (flaw && reader->progress.has_end)
		warning =
			xasprintf("%s is damaged: %s; %s", name, flaw,
				  reader->is_past_gap ? "using all the rest" : "no sample is lost");
	else if (flaw)
		warning =
			xasprintf("%s is damaged: %s; using its first %.1f s", name, flaw, seconds);
	else if (!reader->progress.has_end)
		warning = xasprintf(
			"%s was cut short, or is still being written: using its first %.1f s", name,
			seconds);
	free(name);
	return warning;
}

static void conclude(const struct reader *reader)
{
	struct recording *recording = reader->recording;
	const struct progress *progress = &reader->progress;
	struct run *run = &recording->run;

	run->start_time = MIN(run->start_time, progress->first_time);
	run->end_time = MAX(progress->end_time, run->start_time);
	run->has_gap |= recording->file.is_stranded;
	recording->sample_count = progress->sample_count;
	recording->hit_count = progress->hit_count;
	recording->hits_have_task_details = recording->file.is_numbered;
	recording->loss_count = progress->loss_count;
	if (recording->loss_count)
		qsort(recording->losses, recording->loss_count, sizeof(*recording->losses),
		      compare_losses);
	recording->warning = describe_damage(reader);
}

struct error *recording_init(struct recording *recording, struct store *store, const char *path)
{
	struct reader reader;
	struct error *error;

	*recording = (struct recording){ .path = path, .store = store };
	error = chunk_reader_init(&recording->file, path) ?: read_through(&reader, recording);
	/* A spare can come after what was built on its stand-in, so that is built once more. */
	if (!error && reader.has_stand_ins)
		error = read_through(&reader, recording);
	if (!error)
		conclude(&reader);
	return text_wrap_error(error, path);
}

static void deinit_own(struct recording *recording)
{
	for (size_t i = 0; i < ARRAY_SIZE(recording->numberings); i++)
		free(recording->numberings[i].ids);
	chunk_reader_deinit(&recording->file);
	arena_deinit(&recording->texts);
	free(recording->probes);
	free(recording->losses);
	free(recording->warning);
}

void recording_deinit(struct recording *recording)
{
	for (size_t i = 0; i < recording->part_count; i++) {
		deinit_own(recording->parts[i].recording);
		free(recording->parts[i].recording);
	}
	free(recording->parts);
	deinit_own(recording);
}

struct error *recording_check(const struct recording *recording)
{
	for (size_t i = 0; i < recording->part_count; i++)
		if (recording->parts[i].recording->has_changed)
			return text_wrap_error(
				error_create(
					"it was deleted or overwritten while it was being read"),
				recording->parts[i].recording->path);
	if (!recording->has_changed)
		return NULL;
	return text_wrap_error(error_create("it was overwritten while it was being read"),
			       recording->path);
}
