// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * PHP. executor_globals leads to a list of calls, of the program's functions and of internal ones.
 * One native call of execute_ex() runs a group of them, up to one that is marked as its top.
 *
 * Without opcache, each request compiles its functions again, at addresses that others have had. So
 * a function is known by what its strings hold, and not by where it is.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "binary/cfi/arch.h"
#include "runtimes/calls.h"
#include "runtimes/php_offsets.h"
#include "runtimes/runtime.h"

#define EXECUTOR "execute_ex"

/* The end of a string, which is copied at each sample because not all strings have a hash. */
#define TAIL_BYTES 32

/* How much is copied when a function is first seen. More is read from the process. */
#define COPIED_TEXT_BYTES 192
#define COPIED_CODE_BYTES 2048
#define MAX_OPS_READ 32768

/* A gcc build keeps the running call and its op in these, and stores the op only now and then. */
#define CALL_REGISTER (ARCH_IS_X86 ? 14 : 27)
#define OP_REGISTER (ARCH_IS_X86 ? 15 : 28)

struct string_steps {
	uint8_t head, tail; /* 0 for no tail */
};

struct php {
	struct php_offsets at;
	struct native_function executor;
	uint8_t call, op, function, code, source, first_ops; /* steps */
	struct string_steps name, class_name, path;
};

/* What tells one string from another. */
struct string_key {
	uint64_t hash_or_address, length;
	char tail[TAIL_BYTES];
};

struct function_key {
	struct string_key name, class_name, path;
	uint32_t first_line, last_line, op_count, type;
};

/* Each built-in extension has the build's ID. That of a debug build goes on after this. */
static const struct php_offsets *find_offsets(struct runtime_file *file)
{
	struct span constants = span_of_section(file->elf, ".rodata");

	for (size_t i = 0; constants.size && i < ARRAY_SIZE(php_offsets); i++) {
		char id[32];
		int length = snprintf(id, sizeof(id), "API%u,NTS", php_offsets[i].api);

		if (memmem(constants.bytes, constants.size, id, length + 1))
			return &php_offsets[i];
	}
	return NULL;
}

static struct string_steps plan_string(const struct php_offsets *at, struct walk_plan *plan,
				       struct dtp_word string)
{
	uint8_t head = plan_copy_as(plan, DTP_STEP_CHECK, string, at->hash, at->text);
	uint8_t tail = plan_copy_as(plan, DTP_STEP_CHECK, string, at->text - TAIL_BYTES, at->text);

	plan->steps[tail].index = plan_pointer(plan, head, at->length);
	plan->steps[tail].scale = 1;
	return (struct string_steps){ head, tail };
}

/* An internal function has no code or source, and what is copied in their place is ignored. */
static void plan_function(struct php *php, struct walk_plan *plan, struct dtp_word function)
{
	const struct php_offsets *at = &php->at;
	struct dtp_word name, class_name, path;
	uint8_t class;

	php->function = plan_copy(plan, function, 0, at->class + WORD);
	php->code = plan_copy(plan, function, at->op_count & ~7, at->ops + WORD);
	php->source = plan_copy_as(plan, DTP_STEP_CHECK, function, at->path, at->last_line + 4);
	class = plan_copy(plan, plan_pointer(plan, php->function, at->class), at->class_name,
			  at->class_name + WORD);
	name = plan_pointer(plan, php->function, at->name);
	class_name = plan_pointer(plan, class, at->class_name);
	path = plan_pointer(plan, php->source, at->path);
	php->name = plan_string(at, plan, name);
	php->path = plan_string(at, plan, path);
	/* A class's name is interned, so it has a hash. */
	php->class_name.head = plan_copy_as(plan, DTP_STEP_CHECK, class_name, at->hash, at->text);
	plan_copy_as(plan, DTP_STEP_ONCE, name, at->text, at->text + COPIED_TEXT_BYTES);
	plan_copy(plan, class_name, at->text, at->text + COPIED_TEXT_BYTES);
	plan_copy(plan, path, at->text, at->text + COPIED_TEXT_BYTES);
	php->first_ops =
		plan_copy(plan, plan_pointer(plan, php->code, at->ops), 0, COPIED_CODE_BYTES);
}

static struct error *open_php(struct runtime_file *file, void **build, struct walk_plan *plan)
{
	uint64_t globals = runtime_file_address(file, "executor_globals");
	const struct php_offsets *at = find_offsets(file);
	struct php *php = *build = xcalloc(1, sizeof(*php));
	uint8_t top;

	if (!globals)
		return error_create("thread-safe (ZTS) builds are not supported");
	if (!at)
		return error_create("only release builds of " PHP_VERSIONS " are supported");
	php->at = *at;
	php->executor = native_function_find(file, EXECUTOR);
	native_function_add_cold_part(&php->executor, file);
	top = plan_global(plan, file, globals + at->top_call, WORD);
	php->call = plan_copy(plan, plan_pointer(plan, top, 0), 0, at->caller + WORD);
	plan_list(plan, php->call, at->caller);
	php->op = plan_copy(plan, plan_pointer(plan, php->call, at->op), at->line, at->line + 4);
	plan_function(php, plan, plan_pointer(plan, php->call, at->function));
	return NULL;
}

static uint32_t walk_u32(const struct runtime_sample *sample, uint8_t step, int64_t offset)
{
	return walk_number(sample, step, offset, sizeof(uint32_t));
}

static bool take_string_key(const struct runtime_sample *sample, struct string_steps steps,
			    struct string_key *key)
{
	const struct php_offsets *at = &((const struct php *)sample->build)->at;
	size_t size;

	key->length = walk_pointer(sample, steps.head, at->length);
	key->hash_or_address =
		walk_pointer(sample, steps.head, at->hash) ?: walk_object(sample, steps.head);
	size = MIN(key->length, TAIL_BYTES);
	if (steps.tail && !walk_has(sample, steps.tail))
		return false;
	if (steps.tail)
		memcpy(key->tail, sample->blocks[steps.tail]->bytes + TAIL_BYTES - size, size);
	return walk_has(sample, steps.head);
}

/* PHP's own. Its characters are signed where a char is. */
static uint64_t hash_of(const char *text, size_t length)
{
	uint64_t hash = 5381;

	for (size_t i = 0; i < length; i++)
		hash = hash * 33 + text[i];
	return hash | UINT64_C(1) << 63;
}

/* The text is empty if there is no such string. A hash vouches for it however late it is read. */
static bool read_string(struct runtime_sample *sample, struct string_steps steps,
			const struct string_key *key, char text[MAX_SCRIPT_TEXT_BYTES + 1])
{
	const struct php_offsets *at = &((const struct php *)sample->build)->at;
	uint64_t hash = walk_pointer(sample, steps.head, at->hash);

	*text = '\0';
	if (!key->hash_or_address)
		return true;
	if (key->length > MAX_SCRIPT_TEXT_BYTES ||
	    !sample_read(sample, walk_object(sample, steps.head) + at->text, text, key->length))
		return false;
	text[key->length] = '\0';
	return hash ? hash == hash_of(text, key->length) : sample_is_fresh(sample);
}

static bool is_internal(const struct runtime_sample *sample)
{
	const struct php *php = sample->build;

	return walk_number(sample, php->function, 0, 1) == PHP_INTERNAL_FUNCTION;
}

/* A closure's own name differs between versions, and can hold a whole path. */
static bool is_closure(const struct runtime_sample *sample)
{
	const struct php *php = sample->build;
	uint32_t flags = walk_u32(sample, php->function, php->at.flags);

	return flags & php->at.closure_flag && !(flags & php->at.named_closure_flag);
}

static bool take_function_key(const struct runtime_sample *sample, struct function_key *key)
{
	const struct php *php = sample->build;
	const struct php_offsets *at = &php->at;
	bool is_file = walk_u32(sample, php->call, at->call_flags) & PHP_CALL_CODE;

	*key = (struct function_key){ .type = walk_number(sample, php->function, 0, 1) };
	if (!is_file && !take_string_key(sample, php->name, &key->name))
		return false;
	if (!is_file && walk_pointer(sample, php->function, at->class) &&
	    !take_string_key(sample, php->class_name, &key->class_name))
		return false;
	if (is_internal(sample))
		return !is_file;
	key->first_line = walk_u32(sample, php->source, at->first_line);
	key->last_line = walk_u32(sample, php->source, at->last_line);
	key->op_count = walk_u32(sample, php->code, at->op_count);
	return (key->type == PHP_USER_FUNCTION || key->type == PHP_EVAL_CODE) &&
	       take_string_key(sample, php->path, &key->path);
}

static struct script_function *read_function(struct runtime_sample *sample,
					     const struct function_key *parts,
					     const struct table_key *key)
{
	const struct php *php = sample->build;
	char name[MAX_SCRIPT_TEXT_BYTES + 1], class[sizeof(name)], path[sizeof(name)], *full_name;
	struct script_function *function;
	const char *own_name = name;

	if (!read_string(sample, php->name, &parts->name, name) ||
	    !read_string(sample, php->class_name, &parts->class_name, class) ||
	    !read_string(sample, php->path, &parts->path, path))
		return NULL;
	if (!*name)
		own_name = parts->type == PHP_EVAL_CODE ? "{eval}" : "{main}";
	else if (is_closure(sample))
		own_name = "{closure}";
	full_name = xasprintf("%s%s%s", class, *class ? "::" : "", own_name);
	function = script_add(sample, key, full_name, path, parts->first_line);
	free(full_name);
	return function;
}

static bool has_line(const struct function_key *parts, uint32_t line)
{
	return line >= parts->first_line && line <= parts->last_line;
}

/*
 * Each op has its line. Ops that have been freed since would not all have lines of this function.
 */
static void read_lines(struct runtime_sample *sample, const struct function_key *parts,
		       struct script_function *function)
{
	const struct php *php = sample->build;
	size_t count = MIN(parts->op_count, MAX_OPS_READ), good = 0;
	size_t stride = php->at.op_bytes / sizeof(uint32_t);
	uint32_t *ops = xcalloc(count + 1, php->at.op_bytes);
	const uint32_t *lines = ops + php->at.line / sizeof(uint32_t);

	if (sample_read(sample, walk_pointer(sample, php->code, php->at.ops), ops,
			count * php->at.op_bytes) &&
	    sample_is_fresh(sample))
		while (good < count && has_line(parts, lines[good * stride]))
			good++;
	for (size_t i = 0; good == count && i <= count; i++)
		script_add_line(sample, function, i, lines[i * stride]);
	free(ops);
}

/* Code from opcache's JIT keeps its op neither in the call nor in the register. */
static bool is_in_compiled_code(const struct runtime_sample *sample)
{
	const struct code_region *leaf = sample->native->frames[0].region;

	return !sample->frame_count && sample->native->depth && (!leaf || !leaf->table);
}

static uint32_t current_line(struct runtime_sample *sample, const struct function_key *parts,
			     struct script_function *function)
{
	const struct php *php = sample->build;
	const struct php_offsets *at = &php->at;
	const uint64_t *regs = sample->thread->regs;
	uint64_t ops = walk_pointer(sample, php->code, at->ops);
	uint64_t stored = (walk_object(sample, php->op) - ops) / at->op_bytes;
	uint64_t running = UINT64_MAX;
	uint32_t line = walk_u32(sample, php->op, at->line);

	if (is_in_compiled_code(sample))
		return 0;
	if (sample->thread->reg_count > OP_REGISTER &&
	    regs[CALL_REGISTER] == walk_object(sample, php->call))
		running = (regs[OP_REGISTER] - ops) / at->op_bytes;
	if (!function->line_count && (running < parts->op_count || sample->blocks[php->first_ops]))
		read_lines(sample, parts, function);
	if (running < parts->op_count && running != stored)
		return script_line_at(function, running);
	return stored < parts->op_count && has_line(parts, line) ? line : 0;
}

static void add_call(struct runtime_sample *sample, uint32_t group)
{
	struct script_function *function = NULL;
	union {
		struct function_key parts;
		uint64_t words[sizeof(struct function_key) / WORD];
	} id;

	if (take_function_key(sample, &id.parts)) {
		struct table_key key = table_key(id.words, ARRAY_SIZE(id.words));

		function = script_find(sample, &key) ?: read_function(sample, &id.parts, &key);
	}
	script_add_frame(
		sample, function,
		function && !is_internal(sample) ? current_line(sample, &id.parts, function) : 0,
		group);
}

static bool is_executor(const struct runtime_sample *sample, uint32_t index)
{
	return native_function_is_at(&((const struct php *)sample->build)->executor, sample, index);
}

/*
 * A fiber starts with an internal function that has no name, and the list goes on to what resumed
 * it, on another native stack. A call with no function stands for the generators that are waiting
 * in "yield from", and is added as unknown.
 */
static void add_php_frames(struct runtime_sample *sample)
{
	const struct php *php = sample->build;
	uint32_t group = 0, own_groups = UINT32_MAX;

	while (walk_next(sample, php->call)) {
		if (!walk_has(sample, php->call)) {
			sample->script_end = STACK_INCOMPLETE;
		} else if (is_internal(sample) &&
			   !walk_pointer(sample, php->function, php->at.name)) {
			own_groups = MIN(own_groups, group);
		} else {
			add_call(sample, group);
			group += walk_has(sample, php->function) && !is_internal(sample) &&
				 walk_u32(sample, php->call, php->at.call_flags) & PHP_CALL_TOP;
		}
	}
	calls_pair(sample, MIN(own_groups, group), is_executor);
}

const struct runtime php_runtime = {
	.name = "PHP",
	.module = "[php]",
	.libraries = "libphp*",
	.marker = "zend_execute",
	.open = open_php,
	.add_frames = add_php_frames,
};
