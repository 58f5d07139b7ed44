// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A function's name and place are in its ScopeInfo, and its lines follow from its script's text. */
#include <stdlib.h>
#include <string.h>

#include "runtimes/node/v8.h"

#define ANONYMOUS "<anonymous>"
#define FILE_SCHEME "file://"
#define MAX_SOURCE_LENGTH (32U << 20)
#define MAX_SOURCE_LINES (2U << 20)

#define SHARED_DATA 8
#define SCRIPT_SOURCE 8
#define SCRIPT_LINE_OFFSET 24
#define DEBUG_INFO_SCRIPT 24

/* With so many locals, one hash table takes the place of their names. */
#define MAX_LISTED_LOCALS 75
#define SCOPE_HAS_NAME (3 << 12)
#define SCOPE_IS_FUNCTION (1 << 14) /* it has room for the name that the parser inferred */
#define SCOPE_START 32 /* in the versions whose variables come after it */

struct v8_script {
	int32_t id, line_offset;
	uint32_t *line_starts;
	size_t line_count; /* 0 if its source could not be read */
};

/* A function's key. Objects take the addresses of dead ones, but a script's id is never reused. */
struct identity {
	uint64_t shared, scope, script, script_id;
};

static bool ends_line(const uint16_t *unit)
{
	return *unit == '\n' || (*unit == '\r' && unit[1] != '\n') || *unit == 0x2028 ||
	       *unit == 0x2029;
}

static void find_lines(struct runtime_sample *sample, struct v8_script *script,
		       const uint16_t *source, uint32_t length)
{
	size_t count = 1;

	for (uint32_t i = 0; i < length; i++)
		count += ends_line(&source[i]);
	if (count > MAX_SOURCE_LINES)
		return;
	script->line_starts = script_alloc(sample, count * sizeof(*script->line_starts));
	script->line_count = 1;
	for (uint32_t i = 0; i < length; i++)
		if (ends_line(&source[i]))
			script->line_starts[script->line_count++] = i + 1;
}

/* V8 seldom has line ends of its own. The source may have moved, so the walk's copy will not do. */
static void read_lines(struct runtime_sample *sample, struct v8_script *script, uint64_t object)
{
	uint64_t now[SCRIPT_ID / WORD + 1];
	uint16_t *source;
	uint32_t length;

	if (!process_memory_read(&sample->process->memory, object - HEAP_TAG, now, sizeof(now)) ||
	    SMI(now[SCRIPT_ID / WORD]) != script->id)
		return;
	script->line_offset = SMI(now[SCRIPT_LINE_OFFSET / WORD]);
	source = v8_read_string(sample, now[SCRIPT_SOURCE / WORD], MAX_SOURCE_LENGTH, &length);
	if (source)
		find_lines(sample, script, source, length);
	free(source);
}

static uint64_t *table_slot(struct runtime_sample *sample, struct table *table,
			    const struct table_key *key)
{
	uint64_t *slot = table_find(table, key);

	if (slot)
		return slot;
	sample->process->bytes += table_row_bytes(table, key);
	return table_add(table, key);
}

static struct v8_script *find_script(struct runtime_sample *sample, uint64_t object)
{
	const uint64_t words[] = { object, v8_field(sample, object, SCRIPT_ID) };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	uint64_t *slot = table_slot(sample, &v8_process(sample)->scripts, &key);
	struct v8_script *script = (struct v8_script *)*slot;

	if (script)
		return script;
	script = script_alloc(sample, sizeof(*script));
	script->id = SMI(words[1]);
	read_lines(sample, script, object);
	*slot = (uintptr_t)script;
	return script;
}

static uint32_t line_in_script(const struct v8_script *script, int32_t source)
{
	size_t low = 0, high = source < 0 ? 0 : script->line_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (script->line_starts[middle] <= (uint32_t)source)
			low = middle + 1;
		else
			high = middle;
	}
	return low && (int64_t)low + script->line_offset > 0 ? low + script->line_offset : 0;
}

uint32_t v8_line(const struct script_function *function, int32_t source)
{
	const struct v8_function *details = function->details;

	return details->script ? line_in_script(details->script, source) : 0;
}

/* Where there is no name, there is a number or undefined. */
static char *read_optional_name(struct runtime_sample *sample, uint64_t string)
{
	if (IS_SMI(string) || v8_type(sample, string) == v8_offsets(sample)->oddball_type)
		return xstrdup("");
	return v8_read_name(sample, string);
}

/* Returns the name, for the caller to free. It is empty if there is none. */
static char *read_scope(struct runtime_sample *sample, uint64_t scope, int32_t *start)
{
	const struct v8_offsets *at = v8_offsets(sample);
	uint64_t word = v8_field(sample, scope, SCOPE_FLAGS);
	uint32_t flags = IS_SMI(word) ? word >> 32 : word;
	int64_t locals = SMI(v8_field(sample, scope, SCOPE_LOCAL_COUNT));
	int64_t tail =
		at->scope_variables + (locals < MAX_LISTED_LOCALS ? 2 * locals : 1 + locals) * WORD;
	int64_t inferred = tail + (flags & SCOPE_HAS_NAME ? 2 * WORD : 0);
	char *name;

	*start = 0;
	if (v8_type(sample, scope) != at->scope_type)
		return NULL;
	if (!(flags & SCOPE_IS_FUNCTION))
		return xstrdup("");
	*start = SMI(v8_field(sample, scope,
			      at->scope_variables > SCOPE_START ? SCOPE_START : inferred + WORD));
	name = read_optional_name(sample, inferred > tail ? v8_field(sample, scope, tail) : 0);
	if (!name || *name)
		return name;
	free(name);
	return read_optional_name(sample, v8_field(sample, scope, inferred));
}

static struct script_function *add_function(struct runtime_sample *sample,
					    const struct table_key *key, const char *name,
					    const char *path, struct v8_function details)
{
	struct script_function *function;

	if (!strncmp(path, FILE_SCHEME, strlen(FILE_SCHEME)))
		path += strlen(FILE_SCHEME);
	function = script_add(sample, key, *name ? name : ANONYMOUS, path, 0);
	function->details =
		memcpy(script_alloc(sample, sizeof(details)), &details, sizeof(details));
	function->first_line = v8_line(function, details.start);
	return function;
}

static struct script_function *read_function(struct runtime_sample *sample,
					     const struct identity *identity,
					     const struct table_key *key, bool is_walked)
{
	const struct v8_offsets *at = v8_offsets(sample);
	struct v8_function details = { .shared = identity->shared, .scope = identity->scope };
	struct script_function *function = NULL;
	uint64_t script = identity->script;
	char *name, *path;

	if (v8_type(sample, identity->shared) != at->shared_type)
		return NULL;
	if (v8_type(sample, script) == at->oddball_type)
		return add_function(sample, key, "", "", details);
	if (v8_type(sample, script) == at->debug_info_type)
		script = v8_field(sample, script, DEBUG_INFO_SCRIPT);
	if (v8_type(sample, script) != at->script_type)
		return NULL;
	name = read_scope(sample, identity->scope, &details.start);
	path = read_optional_name(sample, v8_field(sample, script, SCRIPT_NAME));
	if (name && path && (!is_walked || sample_is_fresh(sample))) {
		details.script = find_script(sample, script);
		function = add_function(sample, key, name, path, details);
	}
	free(name);
	free(path);
	return function;
}

static struct script_function *find_function(struct runtime_sample *sample,
					     const struct identity *identity, bool is_walked)
{
	struct table_key key = table_key((const uint64_t *)identity, sizeof(*identity) / WORD);

	return script_find(sample, &key) ?: read_function(sample, identity, &key, is_walked);
}

struct script_function *v8_walked_function(struct runtime_sample *sample)
{
	const struct v8_build *v8 = sample->build;
	struct identity identity = { walk_object(sample, v8->shared) + HEAP_TAG,
				     walk_pointer(sample, v8->shared, v8->at.shared_scope),
				     walk_pointer(sample, v8->shared, v8->at.shared_script),
				     walk_pointer(sample, v8->script_id, SCRIPT_ID) };

	sample->has_read_process = false;
	return walk_has(sample, v8->shared) ? find_function(sample, &identity, true) : NULL;
}

struct script_function *v8_function_of_shared(struct runtime_sample *sample, uint64_t shared)
{
	const struct v8_offsets *at = v8_offsets(sample);
	struct identity identity = { shared, v8_field(sample, shared, at->shared_scope),
				     .script = v8_field(sample, shared, at->shared_script) };

	identity.script_id = v8_field(sample, identity.script, SCRIPT_ID);
	return find_function(sample, &identity, false);
}

bool v8_is_builtin(const struct script_function *function)
{
	return function && !((const struct v8_function *)function->details)->script;
}

/* A function has a second entry once the collector has moved it. */
bool v8_is_same_function(const struct script_function *a, const struct script_function *b)
{
	const struct v8_function *x = a ? a->details : NULL, *y = b ? b->details : NULL;

	return x && y && x->script && y->script && x->script->id == y->script->id &&
	       x->start == y->start;
}

/* Bytecode moves, and V8 may make its table of positions late. */
static void update_bytecode(struct runtime_sample *sample, struct script_function *function)
{
	struct v8_function *details = function->details;
	struct table_key key;
	uint64_t scope;

	if (details->bytecode_round == sample->round + 1)
		return;
	details->bytecode_round = sample->round + 1;
	if (!process_memory_read(&sample->process->memory,
				 details->shared - HEAP_TAG + v8_offsets(sample)->shared_scope,
				 &scope, sizeof(scope)))
		return;
	details->bytecode =
		scope == details->scope ?
			v8_find_bytecode(sample, v8_field(sample, details->shared, SHARED_DATA)) :
			0;
	if (!details->bytecode)
		return;
	key = table_key(&details->bytecode, 1);
	*table_slot(sample, &v8_process(sample)->bytecodes, &key) = (uintptr_t)function;
	if (!details->positions.count)
		v8_read_bytecode_positions(sample, details->bytecode, &details->positions);
}

bool v8_has_bytecode(struct runtime_sample *sample, struct script_function *function,
		     uint64_t bytecode)
{
	const struct v8_function *details = function->details;

	if (details->bytecode != bytecode || !details->positions.count)
		update_bytecode(sample, function);
	return bytecode && details->bytecode == bytecode;
}

struct script_function *v8_function_of_bytecode(struct runtime_sample *sample, uint64_t bytecode)
{
	struct table_key key = table_key(&bytecode, 1);
	const uint64_t *slot = table_find(&v8_process(sample)->bytecodes, &key);
	struct script_function *function = slot ? (struct script_function *)*slot : NULL;

	if (function)
		update_bytecode(sample, function);
	return function && v8_has_bytecode(sample, function, bytecode) ? function : NULL;
}
