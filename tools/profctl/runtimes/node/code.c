// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Compiled code. A closure does not say what its frame runs: that may be for entering one loop, or
 * have been replaced. So code is found from the PC, by the header that lies before it.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtimes/node/v8.h"

#define CODE_ALIGNMENT 32
#define SEARCH_STEP 4096
#define MAX_CODE_BYTES (1 << 20)
#define MAX_HEADER_BYTES 128
#define MAX_INLININGS 4096
#define MAX_PROLOGUE_BYTES 64

#define STREAM_CODE 8
#define WRAPPER_SHARED 8
#define KIND_MASK 15
#define WEAK_TAG 2

/* The first bytecodes are prefixes that widen the operands of the next, by turns to 2 and 4. */
#define PREFIX_BYTECODES 4

struct inlining_position {
	uint64_t call;
	int32_t literal; /* the index of its shared info; -1 for the code's own function */
	int32_t padding;
};

static uint64_t header_bytes(const struct v8_offsets *at)
{
	return at->stream_start ?: at->code_start;
}

static uint32_t header_int(const uint8_t *fields, int32_t offset)
{
	uint32_t value = 0;

	if (offset + sizeof(value) <= MAX_HEADER_BYTES)
		memcpy(&value, fields + offset, sizeof(value));
	return value;
}

static uint64_t header_word(const uint8_t *fields, int32_t offset)
{
	return header_int(fields, offset) | (uint64_t)header_int(fields, offset + 4) << 32;
}

/* Of the instructions that start there, if any do. */
static bool read_header(struct runtime_sample *sample, uint64_t start,
			struct v8_code_header *header)
{
	const struct v8_offsets *at = v8_offsets(sample);
	uint64_t code = start - header_bytes(at) + HEAP_TAG;
	uint8_t fields[MAX_HEADER_BYTES] = {};

	if (at->stream_start)
		code = v8_field(sample, code, STREAM_CODE);
	if (v8_type(sample, code) != at->code_type ||
	    !sample_read(sample, code - HEAP_TAG, fields,
			 MIN(MAX(at->code_size, at->code_flags) + sizeof(int), sizeof(fields))))
		return false;
	*header = (struct v8_code_header){ start, header_int(fields, at->code_size),
					   header_int(fields, at->code_flags) & KIND_MASK,
					   header_word(fields, at->code_data),
					   header_word(fields, at->code_positions) };
	return header->size <= MAX_CODE_BYTES &&
	       (!at->stream_start || header_word(fields, at->code_start) == start);
}

static bool may_be_pointer(uint64_t word)
{
	return IS_OBJECT(word) && word >> 16 && !(word >> 47);
}

/* The nearest header before the PC. Each starts with two pointers, as instructions seldom do. */
static bool search_header(struct runtime_sample *sample, uint64_t pc, struct v8_code_header *header)
{
	uint64_t gap = header_bytes(v8_offsets(sample)), words[SEARCH_STEP / WORD], loaded = 0;

	for (uint64_t start = pc & -CODE_ALIGNMENT; pc - start < MAX_CODE_BYTES;
	     start -= CODE_ALIGNMENT) {
		uint64_t object = start - gap, page = object & -SEARCH_STEP;
		size_t index = object % SEARCH_STEP / WORD & ~1UL;

		if ((page != loaded || !page) && !sample_read(sample, page, words, sizeof(words)))
			return false;
		loaded = page;
		if (may_be_pointer(words[index]) && may_be_pointer(words[index + 1]) &&
		    read_header(sample, start, header))
			return pc - start < header->size;
	}
	return false;
}

/* 0 if it is not known. */
static size_t bytecode_size(const struct v8_build *v8, const uint8_t *bytecode)
{
	bool has_prefix = *bytecode < PREFIX_BYTECODES;
	size_t row = has_prefix ? 1 + *bytecode % 2 : 0;

	if (bytecode[has_prefix] >= v8->bytecode_count)
		return 0;
	return has_prefix + v8->bytecode_sizes[row * v8->bytecode_count + bytecode[has_prefix]];
}

/* Its table has the length of the prologue, and then that of the code for each bytecode. */
static void read_baseline(struct runtime_sample *sample, struct v8_code *code)
{
	size_t table_size, length, offset = 0, size = 1;
	struct v8_positions positions = {};
	uint8_t *table, *bytecodes;

	code->bytecode = v8_find_bytecode(sample, code->header.data);
	table = v8_read_bytes(sample, code->header.positions, &table_size);
	bytecodes = v8_read_bytes(sample, code->bytecode, &length);
	if (table && bytecodes && v8_read_bytecode_positions(sample, code->bytecode, &positions)) {
		const uint8_t *next = table, *end = table + table_size;

		for (uint64_t at = 0; next < end && offset < length && size; offset += size) {
			struct v8_position position = v8_position_at(&positions, offset);

			position.at = at += v8_decode_number(&next, end);
			v8_add_position(sample, &code->positions, position);
			size = bytecode_size(sample->build, bytecodes + offset);
		}
	}
	if (!size)
		code->positions.count = 0;
	free(table);
	free(bytecodes);
}

static uint64_t array_item(struct runtime_sample *sample, uint64_t array, int64_t index)
{
	return v8_field(sample, array, ARRAY_ITEMS + index * WORD) & ~(uint64_t)WEAK_TAG;
}

static bool read_inlinings(struct runtime_sample *sample, struct v8_code *code)
{
	const struct v8_offsets *at = v8_offsets(sample);
	uint64_t literals = array_item(sample, code->header.data, at->deopt_literals);
	size_t size, count;
	struct inlining_position *items = (void *)v8_read_bytes(
		sample, array_item(sample, code->header.data, at->deopt_inlinings), &size);

	if (!items)
		return false;
	count = MIN(size / sizeof(*items), MAX_INLININGS);
	code->inlinings = script_alloc(sample, count * sizeof(*code->inlinings));
	for (const struct inlining_position *item = items; item < items + count; item++) {
		struct script_function *function = code->function;

		if (item->literal >= 0)
			function = v8_function_of_shared(
				sample, array_item(sample, literals, item->literal));
		if (!function)
			break;
		code->inlinings[code->inlining_count++] =
			(struct v8_inlining){ function, v8_unpack_position(0, item->call) };
	}
	free(items);
	return code->inlining_count == count;
}

/* Code that is entered in a loop has no prologue. */
static uint32_t count_frameless_bytes(struct runtime_sample *sample, const struct v8_code *code)
{
	static const uint8_t sets_frame[] = { 0x55, 0x48, 0x89, 0xe5 }; /* push rbp; mov rbp, rsp */
	uint8_t bytes[MAX_PROLOGUE_BYTES], *found = NULL;
	size_t size = MIN(sizeof(bytes), code->header.size);

	if (sample_read(sample, code->header.start, bytes, size))
		found = memmem(bytes, size, sets_frame, sizeof(sets_frame));
	return found ? found - bytes + sizeof(sets_frame) : 0;
}

static bool read_optimised(struct runtime_sample *sample, struct v8_code *code)
{
	const struct v8_offsets *at = v8_offsets(sample);
	uint64_t shared = array_item(sample, code->header.data, at->deopt_shared);

	if (at->shared_wrapper_type && v8_type(sample, shared) == at->shared_wrapper_type)
		shared = v8_field(sample, shared, WRAPPER_SHARED);
	code->function = v8_function_of_shared(sample, shared);
	code->frameless_bytes = count_frameless_bytes(sample, code);
	if (!code->function || !read_inlinings(sample, code) ||
	    !v8_read_positions(sample, code->header.positions, &code->positions))
		return false;
	if (!code->positions.count && code->header.kind == at->baseline_kind + 1U)
		v8_read_maglev_positions(sample, code);
	return true;
}

/* Each function was inlined into an earlier one, which ends any cycle. */
bool v8_leave_inlining(const struct v8_code *code, struct v8_position *position)
{
	if (position->inlining > code->inlining_count ||
	    code->inlinings[position->inlining - 1].call.inlining >= position->inlining)
		return false;
	*position = code->inlinings[position->inlining - 1].call;
	return true;
}

static struct v8_code *read_code(struct runtime_sample *sample, uint64_t pc)
{
	uint64_t baseline = v8_offsets(sample)->baseline_kind;
	struct v8_code code = { .first_round = sample->round, .round = sample->round };

	if (!search_header(sample, pc, &code.header))
		return NULL;
	if (code.header.kind == baseline) {
		code.tier = TIER_BASELINE;
		read_baseline(sample, &code);
	} else if (code.header.kind > baseline) {
		code.tier = TIER_OPTIMISED;
		if (!read_optimised(sample, &code))
			return NULL;
	}
	return memcpy(script_alloc(sample, sizeof(code)), &code, sizeof(code));
}

/* The index of the first that ends after the address. */
static size_t code_index(const struct v8_process *process, uint64_t address)
{
	size_t low = 0, high = process->code_count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct v8_code_header *header = &process->codes[middle]->header;

		if (header->start + header->size <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* It takes the place of all that it overlaps. */
static void keep_code(struct v8_process *process, struct v8_code *code)
{
	size_t first = code_index(process, code->header.start), end = first;

	while (end < process->code_count &&
	       process->codes[end]->header.start < code->header.start + code->header.size)
		end++;
	process->codes = xgrow(process->codes, &process->code_capacity, process->code_count + 1,
			       sizeof(void *));
	memmove(&process->codes[first + 1], &process->codes[end],
		(process->code_count - end) * sizeof(void *));
	process->codes[first] = code;
	process->code_count += first + 1 - end;
}

/* Code is freed, and its place used again. What was last seen in a process that has ended stays. */
static bool is_still_there(struct runtime_sample *sample, struct v8_code *code)
{
	struct v8_code_header now;
	uint8_t byte;

	if (code->round != sample->round &&
	    (read_header(sample, code->header.start, &now) ?
		     memcmp(&now, &code->header, sizeof(now)) != 0 :
		     sample_read(sample, code->header.start, &byte, 1)))
		return false;
	code->round = sample->round;
	return true;
}

const struct v8_code *v8_find_code(struct runtime_sample *sample, uint64_t pc)
{
	struct v8_process *process = v8_process(sample);
	size_t index = code_index(process, pc), slot = pc % CODE_MISSES;
	struct v8_code *code = index < process->code_count ? process->codes[index] : NULL;

	if (process->misses[slot].pc == pc && process->misses[slot].round == sample->round)
		return NULL;
	if (code && code->header.start <= pc && is_still_there(sample, code))
		return code;
	code = read_code(sample, pc);
	if (code) {
		keep_code(process, code);
	} else {
		process->misses[slot].pc = pc;
		process->misses[slot].round = sample->round;
	}
	return code;
}
