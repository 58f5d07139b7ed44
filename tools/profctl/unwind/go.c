// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/go.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Offsets in the header, in an entry of the sorted index, and in a function's record. */
enum {
	HEADER_COUNT = 8,
	HEADER_TEXT = 24,
	HEADER_NAMES = 32,
	HEADER_DELTAS = 56,
	HEADER_INDEX = 64
};
enum {
	INDEX_RECORD = 4,
	INDEX_SIZE = 8
};
enum {
	RECORD_NAME = 4,
	RECORD_SP_DELTAS = 16,
	RECORD_FLAGS_1_18 = 37,
	RECORD_FLAGS_1_20 = 41
};

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define MAX_FRAME_BYTES (1 << 30)

/* Whatever lies outside the section reads as 0. */
static uint64_t number_at(const struct go_table *go, uint64_t at, size_t size)
{
	uint64_t number = 0;

	if (at < go->section.size && size <= go->section.size - at)
		memcpy(&number, go->section.bytes + at, size);
	return number;
}

static uint32_t take_varint(const struct go_table *go, uint64_t *at)
{
	uint32_t number = 0, byte = 0x80;

	for (int shift = 0; shift < 32 && byte & 0x80; shift += 7) {
		byte = number_at(go, (*at)++, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

static void read_header(struct go_table *go, Elf *elf)
{
	uint32_t magic = number_at(go, 0, 4);

	if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return;
	go->flags_field = magic == MAGIC_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS_1_20;
	go->function_count = number_at(go, HEADER_COUNT, 4);
	go->names = number_at(go, HEADER_NAMES, 8);
	go->deltas = number_at(go, HEADER_DELTAS, 8);
	go->functions = number_at(go, HEADER_INDEX, 8);
	go->text = number_at(go, HEADER_TEXT, 8);
	/* It may be left to a relocation. With no C linked in, Go's code starts the section. */
	if (!go->text && !section_by_name(elf, ".eh_frame"))
		go->text = section_header(section_by_name(elf, ".text")).sh_addr;
	if (!go->text)
		go->function_count = 0;
}

void go_table_init(struct go_table *go, Elf *elf)
{

	*go = (struct go_table){ .section = span_of_section(elf, ".gopclntab") };
	if (!go->section.size)
		go->section = span_of_section(elf, ".data.rel.ro.gopclntab");
	go->is_go = go->section.size || section_by_name(elf, ".go.buildinfo");
	read_header(go, elf);
}

static uint64_t function_start(const struct go_table *go, uint64_t index)
{
	return number_at(go, go->functions + index * INDEX_SIZE, 4);
}

/* The index has one more entry, for the end of the last function. Returns 0 for no record. */
static uint64_t find_record(const struct go_table *go, uint64_t offset)
{
	uint64_t low = 0, high = go->function_count;

	if (!high || offset < function_start(go, low) || offset >= function_start(go, high))
		return 0;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(function_start(go, middle) <= offset ? &low : &high) = middle;
	}
	return go->functions + number_at(go, go->functions + low * INDEX_SIZE + INDEX_RECORD, 4);
}

/* The list holds pairs: a change in the frame's size, zigzag coded, and the bytes it lasts for. */
static int64_t frame_size(const struct go_table *go, uint64_t record, uint64_t offset)
{
	uint64_t at = go->deltas + number_at(go, record + RECORD_SP_DELTAS, 4);
	uint64_t end = number_at(go, record, 4);
	int64_t size = -1;

	if (at == go->deltas)
		return -1;
	for (uint32_t change; (change = take_varint(go, &at));) {
		size += change & 1 ? -(int64_t)(change / 2) - 1 : change / 2;
		end += take_varint(go, &at);
		if (offset < end)
			return size;
	}
	return -1;
}

static bool is_named(const struct go_table *go, uint64_t record, const char *name)
{
	uint64_t at = go->names + number_at(go, record + RECORD_NAME, 4);

	for (size_t i = 0; i <= strlen(name); i++)
		if (number_at(go, at + i, 1) != (uint8_t)name[i])
			return false;
	return true;
}

/* Some borrow the thread's own stack and leave the frame pointer on the goroutine's. */
static struct rule switching_rule(const struct go_table *go, uint64_t record)
{
	/* The scheduler starts afresh here: the goroutine may already be running elsewhere. */
	if (is_named(go, record, "runtime.mcall") || is_named(go, record, "runtime.morestack"))
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (is_named(go, record, "runtime.systemstack") ||
	    is_named(go, record, "runtime.asmcgocall") ||
	    is_named(go, record, "runtime.nanotime1") || is_named(go, record, "time.now"))
		return (struct rule){ .kind = RULE_NONE, .flags = RULE_SWITCHES };
	return (struct rule){ .kind = RULE_DEAD_END };
}

struct rule go_complete_rule(struct rule rule)
{
	if (rule.kind == RULE_OFFSETS && rule.cfa_offset > WORD && !rule.fp_offset) {
		rule.fp_offset = -FRAME_RECORD;
		rule.flags |= RULE_KEEPS_FP;
	}
	rule.flags |= RULE_GO;
	return rule;
}

static struct rule ordinary_rule(const struct go_table *go, uint64_t record, uint64_t offset)
{
	int64_t size = frame_size(go, record, offset);
	struct rule rule;

	if (size < 0 || size > MAX_FRAME_BYTES)
		return (struct rule){ .kind = RULE_NONE };
	rule = go_complete_rule(rule_after_pushing(size));
	if (is_named(go, record, "runtime.asyncPreempt"))
		rule.flags |= RULE_INTERRUPTS;
	return rule;
}

struct rule go_table_rule(const struct go_table *go, uint64_t address)
{
	uint64_t record = find_record(go, address - go->text);
	uint8_t flags = number_at(go, record + go->flags_field, 1);

	if (!record)
		return (struct rule){ .kind = RULE_NONE };
	if (flags & FLAG_TOP_FRAME)
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (flags & FLAG_WRITES_SP)
		return switching_rule(go, record);
	return ordinary_rule(go, record, address - go->text);
}
