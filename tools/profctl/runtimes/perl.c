// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Perl. A thread's interpreter is under a pthread key, and leads to a list of stacks: sort, magic,
 * signals and the like each start another. A stack is an array of contexts, for subs, evals and
 * mere blocks. Each context has the statement (COP) that entered it, and so its caller's line.
 *
 * One native call of the run loop runs a group of frames, up to one that has no op to return to.
 * An XS sub has no context, and is seen only among the native frames.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtimes/calls.h"
#include "runtimes/perl_offsets.h"
#include "runtimes/runtime.h"

#define RUN_LOOP "Perl_runops_standard"

/* How much is copied when a sub or a statement is first seen. More is read from the process. */
#define COPIED_NAME_BYTES 96
#define COPIED_PATH_BYTES 256

#define PATH_PIECE_BYTES 64
#define SMALLEST_PAGE 4096
#define OP_TYPE_MASK 0x1ff

/* An eval's "file" is this and a number, and is left out so that a million evals make one row. */
#define EVAL_PREFIX "(eval "

struct perl {
	struct native_function loop, run, parse;
	uint8_t interpreter, cop, stack, bottom, context, caller_cop, cv, body; /* steps */
};

/* Where a frame is. */
struct place {
	const char *path; /* NULL if it is unknown */
	uint32_t line;
	uint64_t cop;
};

/* The frames of one sample, as they are being added. */
struct climb {
	struct runtime_sample *sample;
	const struct perl *perl;
	struct place place; /* of the next frame */
	uint32_t group;
	bool follows_sub; /* the last context was a sub's, and ended a group */
	bool leaf_may_wait; /* the innermost frame keeps its context between its calls */
};

static uint8_t plan_cop(struct walk_plan *plan, uint8_t flags, struct dtp_word cop)
{
	return plan_copy_as(plan, flags, cop, PERL_COP_LINE & ~7, PERL_COP_SERIAL + 4);
}

static uint8_t plan_sv(struct walk_plan *plan, struct dtp_word sv)
{
	return plan_copy(plan, sv, PERL_SV_BODY, PERL_SV_FLAGS + 4);
}

static uint8_t plan_hek(struct walk_plan *plan, struct dtp_word hek)
{
	return plan_copy(plan, hek, 0, PERL_HEK_TEXT + COPIED_NAME_BYTES);
}

static void plan_package(struct walk_plan *plan, struct dtp_word stash)
{
	uint8_t head = plan_sv(plan, stash);
	uint8_t body = plan_copy(plan, plan_pointer(plan, head, PERL_SV_BODY), PERL_STASH_NAME,
				 PERL_STASH_NAME_COUNT + 4);

	plan_hek(plan, plan_pointer(plan, body, PERL_STASH_NAME));
}

/* A sub has either a glob or a bare name in one place, so that is followed as both. */
static void plan_names(const struct perl *perl, struct walk_plan *plan)
{
	uint8_t gv, gv_body;

	plan_copy_as(plan, DTP_STEP_ONCE, plan_pointer(plan, perl->caller_cop, PERL_COP_FILE), 0,
		     COPIED_PATH_BYTES);
	plan_copy(plan, plan_pointer(plan, perl->body, PERL_CV_FILE), 0, COPIED_PATH_BYTES);
	plan_copy(plan, plan_pointer(plan, perl->body, PERL_CV_START), PERL_OP_TYPE,
		  PERL_COP_LINE + 4);
	plan_package(plan, plan_pointer(plan, perl->body, PERL_CV_STASH));
	gv = plan_hek(plan, plan_pointer(plan, perl->body, PERL_CV_GV));
	gv_body = plan_copy(plan, plan_pointer(plan, gv, PERL_SV_BODY), PERL_GV_NAME,
			    PERL_GV_STASH + WORD);
	plan_hek(plan, plan_pointer(plan, gv_body, PERL_GV_NAME));
	plan_package(plan, plan_pointer(plan, gv_body, PERL_GV_STASH));
}

/* What is copied as the sub of any other kind of context is ignored. */
static void plan_contexts(struct perl *perl, struct walk_plan *plan)
{
	struct dtp_word contexts = plan_pointer(plan, perl->stack, PERL_STACK_CONTEXTS);
	struct dtp_step *loop;

	perl->bottom = plan_copy(plan, contexts, 0, 0);
	perl->context = plan_copy_as(plan, DTP_STEP_ARRAY, contexts, 0, PERL_CONTEXT_DEPTH + 4);
	loop = &plan->steps[perl->context];
	loop->index = plan_int(plan, perl->stack, PERL_STACK_TOP);
	loop->scale = PERL_CONTEXT_BYTES;
	loop->stride = -PERL_CONTEXT_BYTES;
	loop->bound = perl->bottom;
	perl->caller_cop =
		plan_cop(plan, DTP_STEP_CHECK, plan_pointer(plan, perl->context, PERL_CONTEXT_COP));
	perl->cv = plan_sv(plan, plan_pointer(plan, perl->context, PERL_CONTEXT_CV));
	perl->body = plan_copy_as(plan, DTP_STEP_CHECK, plan_pointer(plan, perl->cv, PERL_SV_BODY),
				  PERL_CV_STASH, PERL_CV_FLAGS + 4);
	plan_names(perl, plan);
}

static void plan_walk(struct perl *perl, struct walk_plan *plan, uint8_t key)
{
	perl->interpreter = plan_copy(plan, plan_pointer(plan, key, 0), PERL_INTERPRETER_COP,
				      PERL_INTERPRETER_STACK + WORD);
	perl->cop = plan_cop(plan, 0, plan_pointer(plan, perl->interpreter, PERL_INTERPRETER_COP));
	plan_copy(plan, plan_pointer(plan, perl->cop, PERL_COP_FILE), 0, COPIED_PATH_BYTES);
	perl->stack = plan_copy(plan, plan_pointer(plan, perl->interpreter, PERL_INTERPRETER_STACK),
				PERL_STACK_CONTEXTS, PERL_STACK_TOP_SUB + 4);
	plan_list(plan, perl->stack, PERL_STACK_OUTER);
	plan_contexts(perl, plan);
}

static uint32_t read_constant(struct runtime_file *file, const char *name, size_t size)
{
	uint64_t address = runtime_file_address(file, name);
	uint32_t value = 0;

	return address && runtime_file_read(file, address, &value, size) ? value : 0;
}

static struct error *open_perl(struct runtime_file *file, void **build, struct walk_plan *plan)
{
	uint64_t key = runtime_file_address(file, "PL_thr_key");
	struct perl *perl = *build = xcalloc(1, sizeof(*perl));

	if (read_constant(file, "PL_version", 1) != PERL_VERSION)
		return error_create("only 5.%d is supported", PERL_VERSION);
	if (!key)
		return error_create("builds without threads are not supported");
	if (read_constant(file, "PL_interp_size", 2) != PERL_INTERPRETER_BYTES)
		return error_create("it was built with options that move its structures");
	perl->loop = native_function_find(file, RUN_LOOP);
	perl->run = native_function_find(file, "perl_run");
	perl->parse = native_function_find(file, "perl_parse");
	plan_walk(perl, plan, plan_thread_key(plan, file, key));
	return NULL;
}

/* One copy of each path is kept, so that paths are equal only if their pointers are. */
static const char *read_path(struct runtime_sample *sample, uint64_t address)
{
	uint64_t words[(MAX_SCRIPT_TEXT_BYTES + PATH_PIECE_BYTES) / WORD + 2];
	char *text = (char *)(words + 1);
	size_t length = 0, size;
	struct table_key key;

	do {
		size = MIN(PATH_PIECE_BYTES, SMALLEST_PAGE - (address + length) % SMALLEST_PAGE);
		if (length > MAX_SCRIPT_TEXT_BYTES ||
		    !sample_read(sample, address + length, text + length, size))
			return NULL;
		length += size;
	} while (!memchr(text + length - size, '\0', size));
	if (!strncmp(text, EVAL_PREFIX, strlen(EVAL_PREFIX)))
		*text = '\0';
	length = strlen(text);
	memset(text + length, 0, WORD);
	words[0] = 0; /* no other key starts so */
	key = table_key(words, 2 + length / WORD);
	return (script_find(sample, &key) ?: script_add(sample, &key, "", text, 0))->path;
}

/* For the caller to free, as is any name below; NULL if it cannot be read. */
static char *read_hek(struct runtime_sample *sample, uint64_t hek)
{
	uint64_t text = hek + PERL_HEK_TEXT;
	uint8_t end[2]; /* a NUL, then flags */
	uint32_t length;

	if (!sample_read(sample, hek + PERL_HEK_LENGTH, &length, sizeof(length)) ||
	    !sample_read(sample, text + length, end, sizeof(end)) || end[0])
		return NULL;
	return script_read_text(sample, text, length,
				end[1] & PERL_HVHEK_UTF8 ? NULL : "ISO-8859-1");
}

/* The body of an SV of that type, with all of those flags; or else 0. */
static uint64_t read_body(struct runtime_sample *sample, uint64_t sv, uint32_t type, uint32_t flags)
{
	uint32_t found;

	if (!sample_read(sample, sv + PERL_SV_FLAGS, &found, sizeof(found)) ||
	    (found & (PERL_SVTYPEMASK | flags)) != (type | flags))
		return 0;
	return sample_read_pointer(sample, sv + PERL_SV_BODY);
}

/* Perl's own name for a package that has been deleted is __ANON__. */
static char *read_package(struct runtime_sample *sample, uint64_t stash)
{
	uint64_t body, name;
	int32_t count;

	if (!stash)
		return xstrdup("__ANON__");
	body = read_body(sample, stash, PERL_SVT_PVHV, PERL_SVF_OOK);
	if (!body || !sample_read(sample, body + PERL_STASH_NAME_COUNT, &count, sizeof(count)))
		return NULL;
	name = sample_read_pointer(sample, body + PERL_STASH_NAME);
	return read_hek(sample, count ? sample_read_pointer(sample, name) : name);
}

static char *read_name(struct runtime_sample *sample, uint32_t flags)
{
	const struct perl *perl = sample->build;
	uint64_t hek = walk_pointer(sample, perl->body, PERL_CV_GV);
	uint64_t stash = walk_pointer(sample, perl->body, PERL_CV_STASH);
	char *name, *package, *full_name;

	if (!(flags & PERL_CVF_NAMED)) {
		uint64_t gv = read_body(sample, hek, PERL_SVT_PVGV, 0);

		if (!gv || !sample_read(sample, gv + PERL_GV_STASH, &stash, sizeof(stash)))
			return NULL;
		hek = sample_read_pointer(sample, gv + PERL_GV_NAME);
	}
	name = read_hek(sample, hek);
	if (!name || flags & PERL_CVF_LEXICAL)
		return name;
	package = read_package(sample, stash);
	full_name = package ? xasprintf("%s::%s", package, name) : NULL;
	free(package);
	free(name);
	return full_name;
}

/* That of its first statement, or 0. */
static uint32_t read_first_line(struct runtime_sample *sample, uint64_t op)
{
	uint16_t type;
	uint32_t line;

	if (!sample_read(sample, op + PERL_OP_TYPE, &type, sizeof(type)) ||
	    (type & OP_TYPE_MASK) != PERL_OP_NEXTSTATE)
		return 0;
	return sample_read(sample, op + PERL_COP_LINE, &line, sizeof(line)) ? line : 0;
}

static struct script_function *read_sub(struct runtime_sample *sample, const struct table_key *key)
{
	const struct perl *perl = sample->build;
	uint32_t flags = walk_number(sample, perl->body, PERL_CV_FLAGS, 4), line = 0;
	const char *path = read_path(sample, walk_pointer(sample, perl->body, PERL_CV_FILE));
	char *name = read_name(sample, flags);
	struct script_function *sub = NULL;

	if (!(flags & PERL_CVF_ISXSUB))
		line = read_first_line(sample, walk_pointer(sample, perl->body, PERL_CV_START));
	if (name && path && sample_is_fresh(sample)) {
		sub = script_add(sample, key, name, path, line);
		sub->path = path;
	}
	free(name);
	return sub;
}

/*
 * All closures of one sub have this key. The serial number tells it from a later one in its place.
 */
static struct script_function *find_sub(struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;
	uint32_t type = walk_number(sample, perl->cv, PERL_SV_FLAGS, 4) & PERL_SVTYPEMASK;
	const uint64_t words[] = { 1, walk_pointer(sample, perl->body, PERL_CV_START),
				   walk_pointer(sample, perl->body, PERL_CV_GV),
				   walk_number(sample, perl->body, PERL_CV_SERIAL, 4) };
	struct table_key key = table_key(words, ARRAY_SIZE(words));

	if (!walk_has(sample, perl->body) || (type != PERL_SVT_PVCV && type != PERL_SVT_PVFM))
		return NULL;
	return script_find(sample, &key) ?: read_sub(sample, &key);
}

static struct place running_place(struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;
	const char *path = read_path(sample, walk_pointer(sample, perl->cop, PERL_COP_FILE));

	/* The compiler's COP changes its file, and nothing vouches for a path that is read late. */
	return (struct place){ sample->has_read_process ? NULL : path,
			       walk_number(sample, perl->cop, PERL_COP_LINE, 4),
			       walk_object(sample, perl->cop) };
}

static bool is_called_by_compiler(const struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;

	return walk_object(sample, perl->caller_cop) ==
	       walk_object(sample, perl->interpreter) + PERL_INTERPRETER_COMPILING;
}

/* The compiler has one COP for all files, so it may by now be that of an inner one. */
static struct place calling_place(struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;
	uint64_t file = walk_pointer(sample, perl->caller_cop, PERL_COP_FILE);
	struct place place = { NULL, walk_number(sample, perl->caller_cop, PERL_COP_LINE, 4),
			       walk_object(sample, perl->caller_cop) };
	const uint64_t words[] = { 2, place.cop, file,
				   walk_number(sample, perl->caller_cop, PERL_COP_SERIAL, 4) };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	struct script_function *statement = script_find(sample, &key);

	if (statement) {
		place.path = statement->details;
	} else if (file && !is_called_by_compiler(sample)) {
		const char *path = read_path(sample, file);

		if (path && sample_is_fresh(sample))
			script_add(sample, &key, "", "", 0)->details = (void *)(place.path = path);
	}
	return place;
}

/* Code that is no sub. The name must be a constant, since its address is in the key. */
static void add_unnamed(struct climb *climb, const char *name, uint32_t first_line)
{
	struct runtime_sample *sample = climb->sample;
	const char *path = climb->place.path;
	const uint64_t words[] = { (uintptr_t)name, (uintptr_t)path, first_line };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	struct script_function *function = script_find(sample, &key);

	if (!function && path)
		function = script_add(sample, &key, name, path, first_line);
	script_add_frame(sample, function, climb->place.line, climb->group);
}

static void add_file_level(struct climb *climb)
{
	const char *path = climb->place.path;

	add_unnamed(climb, path && !*path ? "(eval)" : "(main)", 0);
}

/* Before a sub's first statement and after its last, the running one is its caller's. */
static void add_sub(struct climb *climb, struct place *caller)
{
	struct runtime_sample *sample = climb->sample;
	struct script_function *sub = find_sub(sample);
	const struct place *place = &climb->place;
	bool is_recursive = walk_number(sample, climb->perl->context, PERL_CONTEXT_DEPTH, 4);
	uint32_t line = 0;

	if (sub && place->cop == caller->cop && !is_recursive)
		line = sub->first_line;
	else if (sub && place->path == sub->path && place->line >= sub->first_line)
		line = place->line;
	script_add_frame(sample, sub, line, climb->group);
	/* A BEGIN block, as for each "use", is run where it stands. */
	if (sub && is_called_by_compiler(sample) && strstr(sub->name, "::BEGIN"))
		*caller = (struct place){ sub->path, .line = sub->first_line };
}

/* Whether the stack counts this context among its subs and evals, as it does once it is written. */
static bool is_counted(const struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;
	int64_t index =
		(int64_t)(walk_object(sample, perl->context) - walk_object(sample, perl->bottom)) /
		PERL_CONTEXT_BYTES;

	return index <= (int32_t)walk_number(sample, perl->stack, PERL_STACK_TOP_SUB, 4);
}

/* Returns false if the context has no frame at the moment. */
static bool add_context_frame(struct climb *climb, uint8_t type, struct place *caller)
{
	struct runtime_sample *sample = climb->sample;
	uint8_t kind = type & PERL_CXTYPEMASK;

	if (kind == PERL_CXT_NULL)
		add_unnamed(climb, "(sort)", caller->line);
	else if (kind == PERL_CXT_EVAL && climb->place.cop != caller->cop)
		add_file_level(climb);
	else if (kind == PERL_CXT_SUB && type & PERL_CXP_SUB_RE)
		add_unnamed(climb, "(regex)", 0);
	else if (kind != PERL_CXT_EVAL &&
		 walk_pointer(sample, climb->perl->context, PERL_CONTEXT_CV))
		add_sub(climb, caller);
	else
		return false;
	return true;
}

static bool is_mere_block(uint8_t type)
{
	uint8_t kind = type & PERL_CXTYPEMASK;

	if (kind == PERL_CXT_EVAL)
		return type & (PERL_CXP_EVALBLOCK | PERL_CXP_TRY);
	return kind != PERL_CXT_NULL && kind != PERL_CXT_SUB && kind != PERL_CXT_FORMAT;
}

static void take_context(struct climb *climb)
{
	struct runtime_sample *sample = climb->sample;
	uint8_t step = climb->perl->context, type = walk_number(sample, step, PERL_CONTEXT_TYPE, 1);
	uint8_t kind = type & PERL_CXTYPEMASK;
	bool is_sort = kind == PERL_CXT_NULL, followed_sub = climb->follows_sub;
	struct place caller;

	climb->follows_sub = false;
	if (is_mere_block(type)) {
		if (!climb->place.path && kind != PERL_CXT_SUBST)
			climb->place = calling_place(sample);
		return;
	}
	/* A call that ends a sort block has no op to return to, but no loop of its own. */
	climb->group -= is_sort && followed_sub;
	caller = calling_place(sample);
	if (!is_sort && !is_counted(sample)) {
		/* It is half pushed or half popped, so either statement may be the caller's. */
		if (climb->place.cop != caller.cop)
			climb->place = (struct place){};
		return;
	}
	if (!sample->frame_count)
		climb->leaf_may_wait =
			is_sort || (kind == PERL_CXT_SUB && type & PERL_CXP_MULTICALL);
	if (add_context_frame(climb, type, &caller) &&
	    (is_sort || !walk_pointer(sample, step, PERL_CONTEXT_RETURN))) {
		climb->group++;
		climb->follows_sub = !is_sort;
	}
	climb->place = caller;
}

/*
 * An eval in a callback goes on in a second loop, two frames inside the first, with no context to
 * say so. The main program is run by perl_parse() or perl_run() while it has no loop.
 */
static bool is_call(const struct runtime_sample *sample, uint32_t index)
{
	const struct perl *perl = sample->build;

	if (native_function_is_at(&perl->loop, sample, index))
		return !native_function_is_at(&perl->loop, sample, index + 2);
	if (native_function_is_at(&perl->run, sample, index))
		return !native_function_is_at(&perl->loop, sample, index - 1);
	return native_function_is_at(&perl->parse, sample, index);
}

/*
 * Threads, END blocks and the calls of a program that embeds Perl have no main program above them.
 */
static bool runs_main_program(const struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;

	for (uint32_t i = sample->native->depth; i--;)
		if (native_function_is_at(&perl->run, sample, i) ||
		    native_function_is_at(&perl->parse, sample, i))
			return true;
	return false;
}

static void add_perl_frames(struct runtime_sample *sample)
{
	const struct perl *perl = sample->build;
	struct climb climb = { sample, .perl = perl };

	if (!walk_has(sample, perl->cop))
		return;
	climb.place = running_place(sample);
	while (walk_next(sample, perl->stack)) {
		climb.follows_sub = false;
		if (!walk_has(sample, perl->stack))
			sample->script_end = STACK_INCOMPLETE;
		while (walk_next(sample, perl->context))
			if (walk_has(sample, perl->context))
				take_context(&climb);
			else
				sample->script_end = STACK_INCOMPLETE;
	}
	/* Until its first line is read, there is no program to show. */
	if (sample->script_end == STACK_WHOLE && runs_main_program(sample) &&
	    (climb.place.line || sample->frame_count || !climb.place.cop)) {
		add_file_level(&climb);
		climb.group++;
	}
	/* Between two calls of a comparison or the like, the time is its caller's. */
	if (calls_pair(sample, climb.group, is_call) && climb.leaf_may_wait && sample->frame_count)
		memmove(sample->frames, sample->frames + 1,
			--sample->frame_count * sizeof(*sample->frames));
}

const struct runtime perl_runtime = {
	.name = "Perl",
	.module = "[perl]",
	.libraries = "libperl*",
	.marker = RUN_LOOP,
	.open = open_perl,
	.add_frames = add_perl_frames,
};
