// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/jit/code.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/*
 * Functions overlap as addresses are reused, and all are kept. To find them, the address space is
 * cut into blocks at several levels: 512 bytes, 4 KB, 32 KB and so on. A function is listed at the
 * first level whose blocks are as large as it is, and so in at most two blocks.
 */
#define FIRST_BLOCK_SHIFT 9
#define LEVEL_SHIFT 3
#define MAX_SEARCH_STEPS 1024 /* the file is another user's, and is searched for every frame */

/* See tools/perf/Documentation/jitdump-specification.txt in the kernel's source. */
#define JITDUMP_ARCH_TIMESTAMP 1
#define JIT_CODE_LOAD 0
#define JIT_CODE_MOVE 1

struct jitdump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct jitdump_record {
	uint32_t type, size;
	uint64_t time;
};

/* The name and the code follow it. */
struct jitdump_load {
	struct jitdump_record record;
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct jitdump_move {
	struct jitdump_record record;
	uint32_t pid, tid;
	uint64_t vma, old_address, address, size, index;
};

struct entry {
	struct jit_function function; /* with no name where code has moved away */
	struct jit_period arrival; /* it took its place at some time in this */
};

/* Entries and links are numbered from 1, in the order of the file. */
struct link {
	uint32_t entry, older;
};

struct history {
	struct entry *entries;
	struct link *links;
	size_t entry_count, entry_capacity, link_count, link_capacity;
	struct table blocks; /* the newest link, by level and block */
	uint32_t levels; /* a bit for each that is in use */
	struct arena names;
	size_t bytes;
	uint32_t rewritten; /* the entries up to this one are no longer in the file */
	bool has_forgotten;
};

struct jit_code {
	enum jit_format format;
	uint64_t start_time;
	size_t max_bytes;
	struct history history;
	char record[JIT_MAX_RECORD_BYTES + 1]; /* the line or record in hand */
	size_t length;
	/* The rest is for a jitdump. */
	uint64_t unread; /* what is left of a record of which only the start was wanted */
	uint64_t last_time;
	bool has_header, is_damaged, has_other_clock, has_impossible_times;
};

static void history_init(struct history *history)
{
	*history = (struct history){};
	table_init(&history->blocks, 1);
}

static void history_deinit(struct history *history)
{
	free(history->entries);
	free(history->links);
	table_deinit(&history->blocks);
	arena_deinit(&history->names);
}

struct jit_code *jit_code_create(enum jit_format format, uint64_t start_time, size_t max_bytes)
{
	struct jit_code *code = xcalloc(1, sizeof(*code));

	code->format = format;
	code->start_time = start_time;
	code->max_bytes = max_bytes;
	history_init(&code->history);
	return code;
}

void jit_code_destroy(struct jit_code *code)
{
	if (code)
		history_deinit(&code->history);
	free(code);
}

static unsigned int block_shift(unsigned int level)
{
	return FIRST_BLOCK_SHIFT + level * LEVEL_SHIFT;
}

static void link_newest_entry(struct history *history, unsigned int level, uint64_t block)
{
	const uint64_t words[] = { level, block };
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	uint64_t *newest = table_find(&history->blocks, &key);

	if (!newest) {
		history->bytes += table_row_bytes(&history->blocks, &key);
		newest = table_add(&history->blocks, &key);
	}
	history->links = xgrow(history->links, &history->link_capacity, history->link_count + 1,
			       sizeof(*history->links));
	history->links[history->link_count++] = (struct link){ history->entry_count, *newest };
	*newest = history->link_count;
	history->bytes += sizeof(*history->links);
	history->levels |= 1U << level;
}

static void add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		struct jit_period arrival)
{
	struct history *history = &code->history;
	uint64_t end = start + size;
	unsigned int level = 0, shift;

	if (end <= start || size > INT64_MAX)
		return;
	if (name) {
		history->bytes += strlen(name) + sizeof(uint64_t);
		name = arena_text(&history->names, name, strlen(name));
	}
	history->entries = xgrow(history->entries, &history->entry_capacity,
				 history->entry_count + 1, sizeof(*history->entries));
	history->entries[history->entry_count++] = (struct entry){ { name, start, end }, arrival };
	history->bytes += sizeof(*history->entries);
	while ((size - 1) >> block_shift(level))
		level++;
	shift = block_shift(level);
	for (uint64_t block = start >> shift; block <= (end - 1) >> shift; block++)
		link_newest_entry(history, level, block);
}

/* Called between records, when no name is in use. */
static void make_room(struct jit_code *code)
{
	if (code->history.bytes < code->max_bytes)
		return;
	history_deinit(&code->history);
	history_init(&code->history);
	code->history.has_forgotten = true;
}

/* The entries that cover an address, back to the newest that had surely arrived by some time. */
struct search {
	uint32_t settled; /* that one, or 0 */
	uint32_t others[MAX_SEARCH_STEPS];
	size_t count;
};

/* Returns false if there is too much to look through. */
static bool search_history(const struct history *history, uint64_t address, uint64_t time,
			   struct search *search)
{
	size_t steps = 0;

	search->settled = search->count = 0;
	for (uint32_t levels = history->levels; levels; levels &= levels - 1) {
		const unsigned int level = __builtin_ctz(levels);
		const uint64_t words[] = { level, address >> block_shift(level) };
		struct table_key key = table_key(words, ARRAY_SIZE(words));
		const uint64_t *newest = table_find(&history->blocks, &key);

		for (uint32_t at = newest ? *newest : 0; at; at = history->links[at - 1].older) {
			const uint32_t number = history->links[at - 1].entry;
			const struct entry *entry = &history->entries[number - 1];

			if (number < search->settled)
				break;
			if (steps++ == MAX_SEARCH_STEPS)
				return false;
			if (address < entry->function.start || address >= entry->function.end)
				continue;
			if (entry->arrival.until <= time)
				search->settled = number;
			else
				search->others[search->count++] = number;
		}
	}
	return true;
}

static bool is_same_function(const struct jit_function *a, const struct jit_function *b)
{
	return a->name && b->name && a->start == b->start && !strcmp(a->name, b->name);
}

static bool history_find(const struct jit_code *code, uint64_t address, struct jit_period period,
			 struct jit_function *found)
{
	const struct history *history = &code->history;
	struct search search;
	bool takes_later;
	uint32_t newest;

	if (!search_history(history, address, period.from, &search) ||
	    (!search.settled && history->has_forgotten))
		return false;
	/* Some runtimes write their perf map only on request or at exit, long after the code. */
	takes_later = !search.settled && code->format == JIT_PERF_MAP;
	newest = search.settled;
	for (size_t i = 0; i < search.count; i++) {
		const uint32_t number = search.others[i];
		const struct entry *entry = &history->entries[number - 1];

		if (number < search.settled || (entry->arrival.from > period.until && !takes_later))
			continue;
		if (newest &&
		    !is_same_function(&entry->function, &history->entries[newest - 1].function))
			return false;
		newest = MAX(newest, number);
	}
	if (newest <= history->rewritten || !history->entries[newest - 1].function.name)
		return false;
	*found = history->entries[newest - 1].function;
	return true;
}

bool jit_code_find(const struct jit_code *code, uint64_t address, struct jit_period period,
		   struct jit_function *found)
{
	/* Runtimes buffer megabytes of records, and any of those may have reused the address. */
	bool breaks_off =
		code->format == JIT_DUMP && (code->length || code->unread || code->is_damaged);

	if (breaks_off && period.until > code->last_time)
		return false;
	return history_find(code, address, period, found);
}

/* Moves *text past the number and the blanks that must follow it. */
static bool take_hex(const char **text, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 16);
	*text = end + strspn(end, BLANKS);
	return !errno && *text > end;
}

/* "START SIZE NAME" */
static void end_line(struct jit_code *code, struct jit_period written)
{
	const char *text = code->record;
	uint64_t start, size;

	while (code->length && isspace((unsigned char)text[code->length - 1]))
		code->length--;
	code->record[code->length] = '\0';
	code->length = 0;
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, BLANKS);
	make_room(code);
	if (take_hex(&text, &start) && take_hex(&text, &size) && *text)
		add(code, start, size, text, written);
}

/* Fills the record up to a length, and returns how many bytes that took. */
static size_t extend_record(struct jit_code *code, const char *bytes, size_t length, size_t wanted)
{
	length = MIN(length, wanted - code->length);
	memcpy(code->record + code->length, bytes, length);
	code->length += length;
	return length;
}

static void take_perf_map(struct jit_code *code, const char *bytes, const char *end,
			  struct jit_period written)
{
	for (;;) {
		const char *newline = memchr(bytes, '\n', end - bytes), *stop = newline ?: end;

		/* Whoever writes on after another has truncated the file leaves NULs first. */
		while (!code->length && bytes < stop && !*bytes)
			bytes++;
		extend_record(code, bytes, stop - bytes, JIT_MAX_RECORD_BYTES);
		if (!newline)
			return;
		end_line(code, written);
		bytes = newline + 1;
	}
}

/* A dump on another clock than ours, such as the TSC, is dated as a perf map is. */
static struct jit_period date_record(struct jit_code *code, uint64_t time,
				     struct jit_period written)
{
	if (!code->has_other_clock && (time < code->start_time || time > written.until))
		code->has_other_clock = code->has_impossible_times = true;
	return code->has_other_clock ? written : (struct jit_period){ time, time };
}

static void take_move(struct jit_code *code, struct jit_period arrival)
{
	struct jit_function old = {};
	struct jitdump_move move;

	memcpy(&move, code->record, sizeof(move));
	if (!history_find(code, move.old_address, (struct jit_period){ UINT64_MAX, UINT64_MAX },
			  &old) ||
	    old.start != move.old_address)
		old.name = NULL;
	add(code, move.old_address, move.size, NULL, arrival);
	add(code, move.address, move.size, old.name, arrival);
}

static void take_record(struct jit_code *code, struct jit_period written)
{
	const char *name = code->record + sizeof(struct jitdump_load);
	struct jitdump_load load = {};
	struct jit_period arrival;

	memcpy(&load, code->record, MIN(code->length, sizeof(load)));
	code->unread = load.record.size - code->length;
	/* Some runtimes leave the time of other kinds of record at 0. */
	if (load.record.type != JIT_CODE_LOAD && load.record.type != JIT_CODE_MOVE)
		return;
	code->is_damaged =
		code->length <
		(load.record.type == JIT_CODE_LOAD ? sizeof(load) : sizeof(struct jitdump_move));
	if (code->is_damaged)
		return;
	arrival = date_record(code, load.record.time, written);
	code->last_time = MAX(code->last_time, arrival.from);
	code->record[code->length] = '\0';
	make_room(code);
	if (load.record.type == JIT_CODE_LOAD)
		add(code, load.address, load.size, *name ? name : NULL, arrival);
	else
		take_move(code, arrival);
}

static void take_header(struct jit_code *code)
{
	struct jitdump_header header;

	memcpy(&header, code->record, sizeof(header));
	code->has_header = true;
	code->is_damaged = header.magic != JITDUMP_MAGIC || header.size < sizeof(header);
	code->unread = header.size - sizeof(header);
	code->has_other_clock = header.flags & JITDUMP_ARCH_TIMESTAMP;
}

/* How much of the record in hand is needed, as far as can be told yet. */
static size_t wanted_length(const struct jit_code *code)
{
	struct jitdump_record record;

	if (!code->has_header)
		return sizeof(struct jitdump_header);
	if (code->length < sizeof(record))
		return sizeof(record);
	memcpy(&record, code->record, sizeof(record));
	return MIN(record.size, JIT_MAX_RECORD_BYTES);
}

static void take_jitdump(struct jit_code *code, const char *bytes, const char *end,
			 struct jit_period written)
{
	while (bytes < end && !code->is_damaged) {
		size_t skipped = MIN(code->unread, (size_t)(end - bytes));

		code->unread -= skipped;
		bytes += skipped;
		bytes += extend_record(code, bytes, end - bytes, wanted_length(code));
		code->is_damaged = code->length > wanted_length(code);
		if (code->length != wanted_length(code))
			continue;
		if (code->has_header)
			take_record(code, written);
		else
			take_header(code);
		code->length = 0;
	}
}

void jit_code_take(struct jit_code *code, const char *bytes, size_t length,
		   struct jit_period written)
{
	if (code->format == JIT_DUMP)
		take_jitdump(code, bytes, bytes + length, written);
	else
		take_perf_map(code, bytes, bytes + length, written);
}

void jit_code_restart(struct jit_code *code)
{
	code->history.rewritten = code->history.entry_count;
	code->length = code->unread = code->last_time = 0;
	code->has_header = code->is_damaged = false;
}

bool jit_code_has_impossible_times(const struct jit_code *code)
{
	return code->has_impossible_times;
}
