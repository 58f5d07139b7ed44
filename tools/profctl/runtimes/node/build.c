// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What one build of V8 says of itself, and the walk that follows from that. */
#include <string.h>

#include "binary/cfi/frame_table.h"
#include "runtimes/node/v8.h"

#define VERSION(major, minor) ((major)*100 + (minor))
#define OLDEST VERSION(10, 2)
#define NEWEST VERSION(13, 6)

#define MIN_BUILTINS_BYTES MIB

/* How much is copied when a function is first seen. More is read from the process. */
#define COPIED_NAME_BYTES 64
#define COPIED_PATH_BYTES 192

#define NEEDED(member) offsetof(struct v8_offsets, member), false
#define OPTIONAL(member) offsetof(struct v8_offsets, member), true

/* These start the names of int variables. What follows is a type, which versions spell apart. */
static const struct {
	const char *prefix;
	size_t member;
	bool is_optional;
} published[] = {
	{ "class_JSFunction__shared__", NEEDED(closure_shared) },
	{ "class_SharedFunctionInfo__name_or_scope_info__", NEEDED(shared_scope) },
	{ "scopeinfo_idx_first_vars", NEEDED(scope_variables) },
	{ "class_BytecodeArray__data__", NEEDED(bytecode_start) },
	{ "class_InstructionStream__instruction_start__", OPTIONAL(stream_start) },
	{ "class_Code__deoptimization_data__", OPTIONAL(code_data) },
	{ "class_Code__instruction_start__", OPTIONAL(code_start) },
	{ "class_Code__flags__", OPTIONAL(code_flags) },
	{ "class_Code__instruction_size__", OPTIONAL(code_size) },
	{ "CodeKindBaseline", NEEDED(baseline_kind) },
	{ "DeoptimizationDataLiteralArrayIndex", OPTIONAL(deopt_literals) },
	{ "DeoptimizationDataInliningPositionsIndex", OPTIONAL(deopt_inlinings) },
	{ "type_ByteArray__", NEEDED(byte_array_type) },
	{ "type_TrustedByteArray__", OPTIONAL(trusted_byte_array_type) },
	{ "type_BytecodeArray__", NEEDED(bytecode_type) },
	{ "type_Code__", NEEDED(code_type) },
	{ "type_DebugInfo__", NEEDED(debug_info_type) },
	{ "type_InterpreterData__", NEEDED(interpreter_data_type) },
	{ "type_Oddball__", NEEDED(oddball_type) },
	{ "type_ScopeInfo__", NEEDED(scope_type) },
	{ "type_Script__", NEEDED(script_type) },
	{ "type_SharedFunctionInfo__", NEEDED(shared_type) },
	{ "type_SharedFunctionInfoWrapper__", OPTIONAL(shared_wrapper_type) },
};

static int32_t *member_of(struct v8_offsets *at, size_t row)
{
	return (int32_t *)((char *)at + published[row].member);
}

static int32_t read_int(struct runtime_file *file, uint64_t address)
{
	int32_t value;

	return address && runtime_file_read(file, address, &value, sizeof(value)) ? value : 0;
}

static int32_t read_variable(struct runtime_file *file, const char *name)
{
	return read_int(file, runtime_file_address(file, name));
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static void take_symbols(struct v8_offsets *at, struct runtime_file *file,
			 struct symbol_table table)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = symbol_table_get(&table, i, &symbol)); i++) {
		name = after(name, "v8dbg_");
		for (size_t row = 0; name && row < ARRAY_SIZE(published); row++)
			if (after(name, published[row].prefix))
				*member_of(at, row) = read_int(file, symbol.st_value);
	}
}

/* What is left out lies next to something that is published, or has only one value where it is. */
static void derive_offsets(struct v8_offsets *at)
{
	bool has_trusted_space = at->trusted_byte_array_type;

	at->shared_script = at->shared_scope + 2 * WORD;
	at->scope_variables = SCOPE_FLAGS + at->scope_variables * WORD;
	at->bytecode_positions = has_trusted_space ? 24 : 32;
	at->trusted_byte_array_type = at->trusted_byte_array_type ?: at->byte_array_type;
	at->code_data = at->code_data ?: has_trusted_space || at->stream_start > 16 ? 8 : 16;
	at->code_positions = at->code_data + WORD;
	at->code_start = at->code_start ?: 40;
	at->code_flags = at->code_flags ?: at->code_start + WORD;
	at->code_size = at->code_size ?: at->code_flags + WORD;
	at->deopt_literals = at->deopt_literals ?: 2;
	at->deopt_inlinings = at->deopt_inlinings ?: 7;
	at->deopt_shared = at->deopt_inlinings - 1;
}

static struct error *read_offsets(struct v8_offsets *at, struct runtime_file *file)
{
	int64_t major = read_variable(file, "_ZN2v88internal7Version6major_E");
	int64_t minor = read_variable(file, "_ZN2v88internal7Version6minor_E");

	if (VERSION(major, minor) < OLDEST || VERSION(major, minor) > NEWEST)
		return error_create("only the V8 of Node 18 to 24 is supported");
	take_symbols(at, file, file->exported);
	if (!at->shared_type)
		take_symbols(at, file, symbol_table_full(file->elf));
	for (size_t row = 0; row < ARRAY_SIZE(published); row++) {
		uint32_t value = *member_of(at, row);

		if (value > UINT16_MAX || (!value && !published[row].is_optional))
			return error_create("it does not publish v8dbg_%s", published[row].prefix);
	}
	if (read_variable(file, "v8dbg_TaggedSize") != WORD)
		return error_create("builds with compressed pointers are not supported");
	derive_offsets(at);
	return NULL;
}

/*
 * The builtins, which include the interpreter, have no symbols in a stripped file. They are the one
 * long stretch of code that .eh_frame_hdr's sorted table of functions leaves out.
 */
static struct error *find_builtins(struct v8_build *v8, struct runtime_file *file)
{
	const size_t table_start = 12, row_bytes = 8;
	struct span index = span_of_section(file->elf, ".eh_frame_hdr");
	struct frame_table *table = frame_table_create(file->elf, NULL);
	struct cfi_function before;
	int32_t rows[3];

	for (size_t at = table_start; at + sizeof(rows) <= index.size; at += row_bytes) {
		memcpy(rows, index.bytes + at, sizeof(rows));
		if ((int64_t)rows[2] - rows[0] < (int64_t)MIN_BUILTINS_BYTES ||
		    !frame_table_function(table, index.address + rows[0], &before) ||
		    before.end + MIN_BUILTINS_BYTES > index.address + rows[2])
			continue;
		v8->builtins_start = before.end;
		v8->builtins_end = index.address + rows[2];
		break;
	}
	frame_table_destroy(table);
	return v8->builtins_end ? NULL : error_create("its builtins cannot be found");
}

static void read_bytecode_sizes(struct v8_build *v8, struct runtime_file *file)
{
	GElf_Sym sizes;

	if (runtime_file_symbol(file, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE",
				&sizes) &&
	    sizes.st_size <= sizeof(v8->bytecode_sizes) &&
	    runtime_file_read(file, sizes.st_value, v8->bytecode_sizes, sizes.st_size))
		v8->bytecode_count = sizes.st_size / OPERAND_SCALES;
}

static uint8_t plan_fields(struct walk_plan *plan, uint8_t flags, struct dtp_word object,
			   int64_t first, int64_t end)
{
	uint8_t step = plan_copy_as(plan, flags | DTP_STEP_TAGGED, object, first, end);

	plan->steps[step].tag = HEAP_TAG;
	plan->steps[step].offset -= HEAP_TAG;
	return step;
}

/* The start of an object, and its type. */
static uint8_t plan_object(struct walk_plan *plan, uint8_t flags, struct dtp_word object,
			   int64_t end)
{
	uint8_t step = plan_fields(plan, flags, object, 0, end);

	plan_fields(plan, 0, plan_pointer(plan, step, 0), MAP_TYPE, MAP_TYPE + sizeof(uint16_t));
	return step;
}

/* A scope has two words for each of its locals, and then its two names and its place. */
static void plan_names(const struct v8_build *v8, struct walk_plan *plan)
{
	const struct v8_offsets *at = &v8->at;
	struct dtp_word scope = plan_pointer(plan, v8->shared, at->shared_scope);
	uint8_t head = plan_object(plan, 0, scope, at->scope_variables), tail, script;

	tail = plan_fields(plan, 0, scope, at->scope_variables, at->scope_variables + 4 * WORD);
	plan->steps[tail].index = plan_int(plan, head, SCOPE_LOCAL_COUNT + sizeof(int));
	plan->steps[tail].scale = 2 * WORD;
	plan_object(plan, 0, plan_pointer(plan, tail, at->scope_variables),
		    STRING_TEXT + COPIED_NAME_BYTES);
	plan_object(plan, 0, plan_pointer(plan, tail, at->scope_variables + 2 * WORD),
		    STRING_TEXT + COPIED_NAME_BYTES);
	script = plan_object(plan, 0, plan_pointer(plan, v8->shared, at->shared_script),
			     SCRIPT_NAME + WORD);
	plan_object(plan, 0, plan_pointer(plan, script, SCRIPT_NAME),
		    STRING_TEXT + COPIED_PATH_BYTES);
}

static void plan_walk(struct v8_build *v8, struct walk_plan *plan)
{
	const struct v8_offsets *at = &v8->at;
	struct dtp_word shared;
	uint8_t closure;

	v8->frame = plan_copy(plan, ORIGIN(frame_pointer), FRAME_BYTECODE_OFFSET, FRAME_RECORD);
	plan_list(plan, v8->frame, 0);
	closure = plan_fields(plan, 0, plan_pointer(plan, v8->frame, FRAME_CLOSURE),
			      at->closure_shared, at->closure_shared + WORD);
	shared = plan_pointer(plan, closure, at->closure_shared);
	v8->shared = plan_fields(plan, DTP_STEP_CHECK, shared, at->shared_scope,
				 at->shared_script + WORD);
	v8->script_id =
		plan_fields(plan, DTP_STEP_CHECK, plan_pointer(plan, v8->shared, at->shared_script),
			    SCRIPT_ID, SCRIPT_ID + WORD);
	plan_object(plan, DTP_STEP_ONCE, shared, WORD);
	plan_names(v8, plan);
}

struct error *v8_open(struct runtime_file *file, void **build, struct walk_plan *plan)
{
	struct v8_build *v8 = *build = xcalloc(1, sizeof(*v8));
	struct error *error;

	if (!ARCH_IS_X86)
		return error_create("it is supported only on x86-64");
	error = read_offsets(&v8->at, file) ?: find_builtins(v8, file);
	if (error)
		return error;
	read_bytecode_sizes(v8, file);
	plan_walk(v8, plan);
	return NULL;
}
