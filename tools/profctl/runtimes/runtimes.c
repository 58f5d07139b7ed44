// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtimes/runtimes.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "runtimes/runtime.h"

#define MAX_PLAIN_FILES 4096
#define MAX_PROCESS_BYTES (32U << 20)

/* So many samples that should have had frames, and none that had, are worth a word. */
#define FAILURES_TO_TELL 100

static const struct runtime *const table[] = {
	&python_runtime,  &php_runtime,	 &perl_runtime,
	&hotspot_runtime, &ruby_runtime, &node_runtime,
};

/*
 * One file of a runtime. It outlives its processes, so that the next one has frames from its start.
 */
struct build {
	const struct runtime *runtime;
	struct dtp_file_identity identity;
	char *path; /* escaped */
	void *facts; /* what open() gave */
	struct walk_plan plan;
	uint64_t code_offset, code_address;
	uint64_t id, last_use;
	size_t processes;
	uint64_t failures;
	bool has_given_frames;
};

struct hosted {
	struct runtime_process process; /* first, so that a pointer to it is one to the whole */
	struct runtimes *set;
	struct build *build;
	uint64_t key[3]; /* the space, the build and the bias */
	size_t layouts;
};

struct runtimes {
	struct store *store;
	struct host *host;
	struct walk_setter setter;
	struct build *builds[DTP_MAX_WALKS]; /* by slot */
	struct table plain_files; /* by identity: those that have no runtime which we can read */
	struct table hosted;
	uint64_t clock; /* counts builds and their uses */
	bool has_told_of_slots;
	struct runtime_sample samples[LAYOUT_RUNTIMES];
	const struct layout *layout; /* of the sample in hand */
};

static void clear_caches(struct hosted *hosted)
{
	struct runtime_process *process = &hosted->process;

	if (process->state && hosted->build->runtime->forget)
		hosted->build->runtime->forget(process->state);
	table_deinit(&process->functions);
	arena_deinit(&process->arena);
	*process = (struct runtime_process){ process->bias, .memory = process->memory };
}

static void release(struct runtime_process *process)
{
	struct hosted *hosted = (struct hosted *)process;
	struct table_key key = table_key(hosted->key, ARRAY_SIZE(hosted->key));

	if (--hosted->layouts)
		return;
	table_remove(&hosted->set->hosted, &key);
	hosted->build->processes--;
	clear_caches(hosted);
	free(hosted);
}

struct runtimes *runtimes_create(struct store *store, struct layouts *layouts,
				 struct walk_setter setter)
{
	struct runtimes *runtimes = xcalloc(1, sizeof(*runtimes));

	runtimes->store = store;
	runtimes->host = &layouts->host;
	runtimes->setter = setter;
	table_init(&runtimes->plain_files, 0);
	table_init(&runtimes->hosted, 1);
	layouts->release_runtime = release;
	return runtimes;
}

static void destroy_build(struct build *build)
{
	if (!build)
		return;
	free(build->facts);
	free(build->path);
	free(build);
}

void runtimes_destroy(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	for (size_t i = 0; i < DTP_MAX_WALKS; i++)
		destroy_build(runtimes->builds[i]);
	for (size_t i = 0; i < LAYOUT_RUNTIMES; i++) {
		free(runtimes->samples[i].frames);
		free(runtimes->samples[i].key_words);
	}
	table_deinit(&runtimes->plain_files);
	table_deinit(&runtimes->hosted);
	free(runtimes);
}

/* To read the symbols of every library of every process would take too long. */
static bool may_have_runtime(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (!fnmatch(table[i]->libraries, name, 0))
			return true;
	return !strstr(name, ".so");
}

static const struct runtime *find_runtime(const struct runtime_file *file)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = symbol_table_get(&file->exported, i, &symbol)); i++)
		for (size_t row = 0; symbol.st_shndx != SHN_UNDEF && row < ARRAY_SIZE(table); row++)
			if (*name == *table[row]->marker && !strcmp(name, table[row]->marker))
				return table[row];
	return NULL;
}

/* An empty one, or else the one that has gone unused for longest. -1 if all are in use. */
static int choose_slot(const struct runtimes *runtimes)
{
	int oldest = -1;

	for (int slot = 0; slot < DTP_MAX_WALKS; slot++) {
		const struct build *build = runtimes->builds[slot];

		if (!build)
			return slot;
		if (!build->processes &&
		    (oldest < 0 || build->last_use < runtimes->builds[oldest]->last_use))
			oldest = slot;
	}
	return oldest;
}

static struct error *set_walk(struct runtimes *runtimes, const struct build *build, int slot)
{
	struct dtp_set_walk request = { .size = sizeof(request),
					.slot = slot,
					.step_count = build->plan.count,
					.steps = (uintptr_t)&build->plan.steps[1],
					.id = build->id,
					.file = build->identity,
					.offset = build->code_offset };
	int code = runtimes->setter.set(runtimes->setter.context, &request);

	return code ? error_from_errno(code, "the module refused the walk that its offsets give") :
		      NULL;
}

static void tell_why_not(const struct runtimes *runtimes, const struct build *build,
			 const char *reason)
{
	notice(&runtimes->host->notifier, "%s: only native frames, and none of %s's: %s",
	       build->path, build->runtime->name, reason);
}

static struct build *open_build(struct runtimes *runtimes, const struct runtime *runtime,
				struct runtime_file *file, const struct mapped_file *mapped,
				int slot)
{
	struct build *build = xcalloc(1, sizeof(*build));
	struct error *error;

	*build = (struct build){ runtime,
				 mapped->identity,
				 text_escaped(mapped->path),
				 .code_offset = file->code_offset,
				 .code_address = file->code_address,
				 .id = ++runtimes->clock };
	error = runtime->open(file, &build->facts, &build->plan) ?: set_walk(runtimes, build, slot);
	if (error) {
		tell_why_not(runtimes, build, error->message);
		error_destroy(error);
		destroy_build(build);
		return NULL;
	}
	destroy_build(runtimes->builds[slot]);
	return runtimes->builds[slot] = build;
}

static void note_plain_file(struct runtimes *runtimes, const struct table_key *key)
{
	if (runtimes->plain_files.row_count == MAX_PLAIN_FILES) {
		table_deinit(&runtimes->plain_files);
		table_init(&runtimes->plain_files, 0);
	}
	table_add(&runtimes->plain_files, key);
}

static struct build *read_build(struct runtimes *runtimes, const struct mapped_file *mapped)
{
	struct table_key key =
		table_key((const uint64_t *)&mapped->identity, sizeof(mapped->identity) / 8);
	const struct runtime *runtime = NULL;
	int slot = choose_slot(runtimes);
	struct build *build = NULL;
	struct runtime_file file;

	if (table_find(&runtimes->plain_files, &key))
		return NULL;
	if (runtime_file_init(&file, mapped->fd, file_name(mapped)))
		runtime = find_runtime(&file);
	if (runtime && slot >= 0)
		build = open_build(runtimes, runtime, &file, mapped, slot);
	runtime_file_deinit(&file);
	if (runtime && slot < 0 && !runtimes->has_told_of_slots)
		notice(&runtimes->host->notifier,
		       "over %d different interpreters are running; the rest have only native frames",
		       DTP_MAX_WALKS);
	runtimes->has_told_of_slots |= runtime && slot < 0;
	if (!build && (!runtime || slot >= 0))
		note_plain_file(runtimes, &key);
	return build;
}

static struct build *find_build(struct runtimes *runtimes, struct mapped_file *file)
{
	struct build *build = NULL;

	if (file->is_examined && !file->is_runtime)
		return NULL;
	for (size_t i = 0; !build && i < DTP_MAX_WALKS && runtimes->builds[i]; i++)
		if (!memcmp(&runtimes->builds[i]->identity, &file->identity,
			    sizeof(file->identity)))
			build = runtimes->builds[i];
	if (!build && file->state == FILE_OPEN && may_have_runtime(file_name(file)))
		build = read_build(runtimes, file);
	file->is_examined = file->state != FILE_MISSING;
	file->is_runtime = build;
	return build;
}

static struct runtime_process *hold(struct runtimes *runtimes, struct build *build,
				    const struct layout *layout, uint64_t bias)
{
	const uint64_t words[] = { layout->space, build->id, bias };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	uint64_t *known = table_find(&runtimes->hosted, &key);
	struct hosted *hosted = known ? (struct hosted *)*known : xcalloc(1, sizeof(*hosted));

	if (!known) {
		*hosted = (struct hosted){
			.process = { bias, .memory = { .space = layout->space } },
			.set = runtimes,
			.build = build,
		};
		memcpy(hosted->key, words, sizeof(words));
		table_init(&hosted->process.functions, 1);
		*table_add(&runtimes->hosted, &key) = (uintptr_t)hosted;
		build->processes++;
	}
	/* Processes can share an address space, and the latest layout's outlasts the others. */
	hosted->process.memory.process = layout->process;
	build->last_use = ++runtimes->clock;
	hosted->layouts++;
	return &hosted->process;
}

void runtimes_examine(struct runtimes *runtimes, struct layout *layout)
{
	size_t count = 0;

	for (uint32_t i = 0; i < layout->count && count < LAYOUT_RUNTIMES; i++) {
		const struct region *region = &layout->regions[i];
		struct build *build = region->file ? find_build(runtimes, region->file) : NULL;

		if (build && region->offset == build->code_offset)
			layout->runtimes[count++] = hold(runtimes, build, layout,
							 region->code.start - build->code_address);
	}
}

static struct build *build_of(const struct runtime_process *process)
{
	return ((const struct hosted *)process)->build;
}

static void begin_sample(struct runtimes *runtimes, struct runtime_sample *sample,
			 struct runtime_process *process,
			 const struct dtp_walked *const walks[LAYOUT_RUNTIMES])
{
	const struct build *build = build_of(process);
	const struct dtp_walked *walked = NULL;

	if (process->bytes > MAX_PROCESS_BYTES) {
		clear_caches((struct hosted *)process);
		table_init(&process->functions, 1);
	}
	for (size_t i = 0; i < LAYOUT_RUNTIMES; i++)
		if (walks[i] && walks[i]->id == build->id)
			walked = walks[i];
	sample->build = build->facts;
	sample->plan = &build->plan;
	sample->process = process;
	sample->round = runtimes->host->round;
	sample->failure = NULL;
	sample->reaches_entry = false;
	sample->store = runtimes->store;
	sample->module = build->runtime->module;
	sample->frame_count = 0;
	walk_begin(sample, walked);
}

static enum generated_step step_generated(void *context, struct cursor *cursor)
{
	struct runtimes *runtimes = context;
	enum generated_step result = STEP_NOT_MINE;

	for (size_t i = 0; result == STEP_NOT_MINE && i < LAYOUT_RUNTIMES; i++) {
		const struct runtime_process *process = runtimes->layout->runtimes[i];

		if (process && build_of(process)->runtime->step)
			result = build_of(process)->runtime->step(&runtimes->samples[i], cursor);
	}
	return result;
}

static bool is_in_runtime(const struct unwound_stack *native)
{
	for (uint32_t i = 0; i < native->depth; i++) {
		const struct region *region = (const struct region *)native->frames[i].region;

		if (region && region->file && region->file->is_runtime)
			return true;
	}
	return false;
}

/* There is no walk in a process's first sample, nor before its file has been read. */
static void add_frames(const struct runtimes *runtimes, struct runtime_sample *sample)
{
	struct build *build = build_of(sample->process);

	build->runtime->add_frames(sample);
	if (build->plan.count && !sample->blocks[0] && is_in_runtime(sample->native))
		sample->script_end = STACK_INCOMPLETE;
	build->has_given_frames |= sample->frame_count;
	if (sample->failure && !build->has_given_frames && ++build->failures == FAILURES_TO_TELL)
		tell_why_not(runtimes, build, sample->failure);
}

/* From the root down, since the first list has room for both. */
static void merge_frames(struct runtime_sample *first, const struct runtime_sample *second)
{
	size_t left = first->frame_count, right = second->frame_count;

	first->frame_count += right;
	first->frames = xgrow(first->frames, &first->frame_capacity, first->frame_count + 1,
			      sizeof(*first->frames));
	while (right) {
		struct script_frame *place = &first->frames[left + right - 1];

		if (left && first->frames[left - 1].host > second->frames[right - 1].host)
			*place = first->frames[--left];
		else
			*place = second->frames[--right];
	}
	first->script_end = first->script_end ?: second->script_end;
}

struct script_stack runtimes_unwind(struct runtimes *runtimes, struct layout *layout,
				    const struct thread_state *thread,
				    const struct dtp_walked *const walks[LAYOUT_RUNTIMES],
				    struct unwound_stack *native)
{
	struct runtime_sample *samples = runtimes->samples;
	struct code_finder code = layout_finder(layout);
	size_t count = 0;

	for (; count < LAYOUT_RUNTIMES && layout->runtimes[count]; count++) {
		begin_sample(runtimes, &samples[count], layout->runtimes[count], walks);
		samples[count].thread = thread;
		samples[count].code = &code;
		samples[count].native = native;
	}
	runtimes->layout = layout;
	code.step_generated = step_generated;
	code.step_context = runtimes;
	unwind(thread, &code, native);
	for (size_t i = 0; i < count; i++) {
		add_frames(runtimes, &samples[i]);
		if (samples[i].reaches_entry)
			native->end = STACK_WHOLE;
	}
	for (size_t i = 1; i < count; i++)
		merge_frames(samples, &samples[i]);
	return (struct script_stack){ samples->frames, samples->frame_count, samples->script_end };
}
