/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Node's V8. JavaScript runs on the native stack, in frames that keep a frame pointer and hold
 * their closures. A closure leads to a SharedFunctionInfo, which all tiers of a function share.
 *
 * The collector moves all of these, so the walk follows each frame to its shared info at the
 * sample. Whatever is read later is checked by its instance type.
 *
 *	build.c		a build's offsets, and the walk
 *	heap.c		objects, strings and tables of positions
 *	function.c	names and lines
 *	code.c		compiled code, and what it has inlined
 *	maglev.c	positions in the code of the one compiler that keeps none
 *	stack.c		frames
 */
#ifndef PROFCTL_RUNTIMES_NODE_V8_H
#define PROFCTL_RUNTIMES_NODE_V8_H

#include "binary/cfi/arch.h"
#include "runtimes/runtime.h"

/* A pointer to an object has its lowest bit set. A small integer is the upper half of a word. */
#define HEAP_TAG 1
#define IS_OBJECT(word) (((word)&7) == HEAP_TAG)
#define IS_SMI(word) (!(uint32_t)(word))
#define SMI(word) ((int32_t)((word) >> 32))

/* Offsets that are the same in every version. Those of a frame count from its frame pointer. */
#define FRAME_CONTEXT (-8) /* or a number, in a frame that is not a function's */
#define FRAME_CLOSURE (-16)
#define FRAME_BYTECODE (-32)
#define FRAME_BYTECODE_OFFSET (-40)
#define MAP_TYPE 12
#define ARRAY_LENGTH 8
#define ARRAY_ITEMS 16
#define STRING_TEXT 16
#define SCOPE_FLAGS 8
#define SCOPE_LOCAL_COUNT 24
#define SCRIPT_NAME 16
#define SCRIPT_ID 64

#define MAX_BYTECODES 256
#define OPERAND_SCALES 3

struct v8_offsets {
	int32_t closure_shared, shared_scope, shared_script, scope_variables;
	int32_t bytecode_start, bytecode_positions;
	int32_t stream_start; /* 0 where the instructions are in the Code object itself */
	int32_t code_data, code_positions, code_start, code_flags, code_size, baseline_kind;
	int32_t deopt_literals, deopt_shared, deopt_inlinings;
	int32_t byte_array_type, trusted_byte_array_type, bytecode_type, code_type, debug_info_type,
		interpreter_data_type, oddball_type, scope_type, script_type, shared_type,
		shared_wrapper_type;
};

struct v8_build {
	struct v8_offsets at;
	uint64_t builtins_start, builtins_end; /* link addresses */
	uint8_t bytecode_sizes[OPERAND_SCALES * MAX_BYTECODES]; /* a row for each scale */
	uint32_t bytecode_count; /* 0 if the build does not export those */
	uint8_t frame, shared, script_id; /* steps */
};

/* From this offset in some code on, up to the next one's. */
struct v8_position {
	uint32_t at;
	int32_t source; /* in characters from the start of the script; negative if there is none */
	uint32_t inlining; /* 1 + its index, or 0 in the code's own function */
};

struct v8_positions {
	struct v8_position *items;
	size_t count;
};

/* The details of a struct script_function. */
struct v8_function {
	struct v8_script *script; /* NULL for a builtin */
	int32_t start; /* in the script */
	uint64_t shared, scope;
	uint64_t bytecode, bytecode_round; /* its address, as of that round */
	struct v8_positions positions; /* in the bytecode */
};

struct v8_inlining {
	struct script_function *function;
	struct v8_position call;
};

enum v8_tier {
	TIER_STUB, /* a regular expression, or a copy of a builtin */
	TIER_BASELINE,
	TIER_OPTIMISED,
};

/* What tells some code from any that later has its address. */
struct v8_code_header {
	uint64_t start, size, kind, data, positions;
};

struct v8_code {
	struct v8_code_header header;
	uint64_t first_round, round; /* in which it was seen to be there */
	enum v8_tier tier;
	struct v8_positions positions;
	uint64_t bytecode; /* only of baseline code */

	/* Only of optimised code. */
	struct script_function *function;
	uint32_t frameless_bytes; /* before it has set the frame pointer */
	struct v8_inlining *inlinings;
	size_t inlining_count;
};

#define CODE_MISSES 64

/* The state of a process. */
struct v8_process {
	struct table scripts; /* by address and id */
	struct table bytecodes; /* the function that each address was last seen to be of */
	ARRAY(struct v8_code *, code); /* in order of address */
	struct {
		uint64_t pc, round;
	} misses[CODE_MISSES];
};

static inline const struct v8_offsets *v8_offsets(const struct runtime_sample *sample)
{
	return &((const struct v8_build *)sample->build)->at;
}

static inline struct v8_process *v8_process(const struct runtime_sample *sample)
{
	return sample->process->state;
}

struct error *v8_open(struct runtime_file *file, void **build, struct walk_plan *plan);

/* Objects go by their tagged pointers. A field that cannot be read is 0, and such a type is -1. */
uint64_t v8_field(struct runtime_sample *sample, uint64_t object, int64_t offset);
int32_t v8_type(struct runtime_sample *sample, uint64_t object);

/* These are for the caller to free, and NULL if they cannot be read. */
uint16_t *v8_read_string(struct runtime_sample *sample, uint64_t string, uint32_t limit,
			 uint32_t *length);
char *v8_read_name(struct runtime_sample *sample, uint64_t string);
uint8_t *v8_read_bytes(struct runtime_sample *sample, uint64_t array, size_t *size);

/* Seven bits a byte, the lowest first. It moves *next, at most to the end. */
uint64_t v8_decode_number(const uint8_t **next, const uint8_t *end);
struct v8_position v8_unpack_position(uint32_t at, uint64_t bits);
void v8_add_position(struct runtime_sample *sample, struct v8_positions *positions,
		     struct v8_position position);
bool v8_read_positions(struct runtime_sample *sample, uint64_t table,
		       struct v8_positions *positions);
struct v8_position v8_position_at(const struct v8_positions *positions, uint64_t at);

/* The BytecodeArray that a function's data, or baseline code's, leads to; or 0. */
uint64_t v8_find_bytecode(struct runtime_sample *sample, uint64_t data);
bool v8_read_bytecode_positions(struct runtime_sample *sample, uint64_t bytecode,
				struct v8_positions *positions);

/* These give NULL for what cannot be verified. The first is of the walk's current frame. */
struct script_function *v8_walked_function(struct runtime_sample *sample);
struct script_function *v8_function_of_shared(struct runtime_sample *sample, uint64_t shared);
struct script_function *v8_function_of_bytecode(struct runtime_sample *sample, uint64_t bytecode);

bool v8_is_builtin(const struct script_function *function);
bool v8_is_same_function(const struct script_function *a, const struct script_function *b);

/* It also reads the function's positions, if it has none yet. */
bool v8_has_bytecode(struct runtime_sample *sample, struct script_function *function,
		     uint64_t bytecode);

/* The line of a place in the function's script; 0 if it is unknown. */
uint32_t v8_line(const struct script_function *function, int32_t source);

/* The compiled code that has this address, or NULL. */
const struct v8_code *v8_find_code(struct runtime_sample *sample, uint64_t pc);

/* Moves a position in an inlined function to its call. False if that is not as it must be. */
bool v8_leave_inlining(const struct v8_code *code, struct v8_position *position);

/* The code is left with none if they cannot be read. */
void v8_read_maglev_positions(struct runtime_sample *sample, struct v8_code *code);

#endif
