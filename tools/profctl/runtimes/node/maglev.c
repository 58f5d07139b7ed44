// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Maglev's code has no table of positions. But it ends in exits to the deoptimiser, and those have
 * positions among its relocations. Each call has its exit in the table of safepoints, and each
 * check jumps to its exit. What lies between two of these goes to the innermost function that both
 * are in.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "runtimes/node/v8.h"

#define STREAM_RELOCATIONS 16
#define EXIT_BYTES 4
#define EXIT_OPCODE "\x41\xff\x55" /* call [r13 + a byte] */
#define MAX_PADDING_BYTES 8
#define JUMP_BYTES 6 /* 0f 8x, and a distance */
#define MAX_SAFEPOINTS 16384

/* Relocations are written backwards, so those of the last exit come first. */
struct relocation {
	uint32_t value; /* big-endian */
	uint8_t pc_step, kind;
} __attribute__((packed));

struct exit_record {
	struct relocation id;
	uint8_t reason, reason_pc_step, reason_kind;
	struct relocation inlining, source;
};

/* It follows the instructions. */
struct safepoint_table {
	uint32_t stack_slots, count, format, tagged_slots;
};

/* The bytes that each field of a safepoint takes. */
#define REGISTERS_BYTES(format) ((format) >> 1 & 7)
#define PC_BYTES(format) ((format) >> 4 & 7)
#define EXIT_ID_BYTES(format) ((format) >> 7 & 7)

struct maglev {
	struct v8_code *code;
	uint8_t *instructions;
	struct exit_record *records;
	size_t exit_count, first_exit;
	ARRAY(struct v8_position, mark); /* each is at the last byte of a call or a jump */
};

/* The four kinds are numbered in a row, above two bits of tag. */
static bool is_exit_record(const struct exit_record *record, size_t id)
{
	return be32toh(record->id.value) == id && record->reason_kind == record->id.kind - 4 &&
	       record->inlining.kind == record->id.kind - 8 &&
	       record->source.kind == record->id.kind - 12;
}

static bool find_exits(struct maglev *maglev, size_t record_bytes)
{
	size_t end = maglev->code->header.size, count;

	if (record_bytes < sizeof(*maglev->records))
		return false;
	count = maglev->exit_count = be32toh(maglev->records->id.value) + 1UL;
	if (count > record_bytes / sizeof(*maglev->records))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!is_exit_record(&maglev->records[i], count - 1 - i))
			return false;
	for (size_t padding = 0; padding < MAX_PADDING_BYTES && padding + count * EXIT_BYTES <= end;
	     padding++) {
		maglev->first_exit = end - padding - count * EXIT_BYTES;
		if (!memcmp(maglev->instructions + end - padding - EXIT_BYTES, EXIT_OPCODE,
			    strlen(EXIT_OPCODE)))
			return true;
	}
	return false;
}

/* Notes that the instruction which ends there leads to that target, if it is an exit. */
static bool add_mark(struct maglev *maglev, uint64_t end, uint64_t target)
{
	uint64_t distance = target - maglev->first_exit;
	const struct exit_record *record;

	if (distance % EXIT_BYTES || distance / EXIT_BYTES >= maglev->exit_count)
		return false;
	record = &maglev->records[maglev->exit_count - 1 - distance / EXIT_BYTES];
	ARRAY_APPEND(maglev, mark,
		     ((struct v8_position){ end - 1, (int32_t)be32toh(record->source.value),
					    be32toh(record->inlining.value) + 1 }));
	return true;
}

static void mark_checks(struct maglev *maglev)
{
	for (size_t end = JUMP_BYTES; end <= maglev->first_exit; end++) {
		const uint8_t *jump = maglev->instructions + end - JUMP_BYTES;
		int32_t distance;

		memcpy(&distance, jump + 2, sizeof(distance));
		if (jump[0] == 0x0f && jump[1] >> 4 == 8)
			add_mark(maglev, end, end + distance);
	}
}

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return number;
}

/* Each has a return address, 1 + its exit's id, 1 + its exit's offset, a byte, and registers. */
static bool mark_calls(struct runtime_sample *sample, struct maglev *maglev)
{
	uint64_t address = maglev->code->header.start + maglev->code->header.size;
	size_t pc_bytes, exit_at, size;
	struct safepoint_table table;
	uint8_t *entries;
	bool is_valid;

	if (!sample_read(sample, address, &table, sizeof(table)) || table.count > MAX_SAFEPOINTS ||
	    !(table.format & 1))
		return false;
	pc_bytes = PC_BYTES(table.format);
	exit_at = pc_bytes + EXIT_ID_BYTES(table.format);
	size = exit_at + pc_bytes + 1 + REGISTERS_BYTES(table.format);
	entries = xcalloc(table.count + 1, size);
	is_valid = sample_read(sample, address + sizeof(table), entries, table.count * size);
	for (size_t at = 0; is_valid && at < table.count * size; at += size) {
		uint64_t target = number_at(entries + at + exit_at, pc_bytes);

		is_valid =
			!target || add_mark(maglev, number_at(entries + at, pc_bytes), target - 1);
	}
	free(entries);
	return is_valid;
}

/* The second position, as seen from the innermost function that the first is in too. */
static struct v8_position in_common(const struct v8_code *code, struct v8_position first,
				    struct v8_position second)
{
	while (first.inlining != second.inlining) {
		struct v8_position *inner = first.inlining > second.inlining ? &first : &second;

		if (!v8_leave_inlining(code, inner))
			return *inner;
	}
	return second;
}

static int compare_marks(const void *a, const void *b)
{
	uint32_t first = ((const struct v8_position *)a)->at;
	uint32_t second = ((const struct v8_position *)b)->at;

	return (first > second) - (first < second);
}

static void add_positions(struct runtime_sample *sample, struct maglev *maglev)
{
	struct v8_position last = { .source = -1 }, between;

	ARRAY_APPEND(maglev, mark, ((struct v8_position){ maglev->first_exit, .source = -1 }));
	qsort(maglev->marks, maglev->mark_count, sizeof(*maglev->marks), compare_marks);
	for (size_t i = 0; i < maglev->mark_count; last = maglev->marks[i++]) {
		between = in_common(maglev->code, last, maglev->marks[i]);
		between.at = last.at + 1;
		v8_add_position(sample, &maglev->code->positions, between);
		v8_add_position(sample, &maglev->code->positions, maglev->marks[i]);
	}
}

void v8_read_maglev_positions(struct runtime_sample *sample, struct v8_code *code)
{
	uint64_t stream = code->header.start - v8_offsets(sample)->stream_start + HEAP_TAG;
	struct maglev maglev = { code, .instructions = xcalloc(code->header.size + 1, 1) };
	size_t size;

	maglev.records =
		(void *)v8_read_bytes(sample, v8_field(sample, stream, STREAM_RELOCATIONS), &size);
	if (maglev.records &&
	    sample_read(sample, code->header.start, maglev.instructions, code->header.size) &&
	    find_exits(&maglev, size) && mark_calls(sample, &maglev)) {
		mark_checks(&maglev);
		add_positions(sample, &maglev);
	}
	free(maglev.instructions);
	free(maglev.records);
	free(maglev.marks);
}
