// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A breakpoint on a byte that starts no instruction would change the program. So the walk follows
 * branches from the function's start, and passes over what it does not reach. Only a function with
 * a jump table or landing pads has its gaps decoded too, and then every instruction and branch must
 * agree on the boundaries. If such a function also names an address inside itself, the gaps may be
 * data, and an exit there counts only if the CFI shows an epilogue before it.
 */
#include "providers/code/routine.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "providers/code/instruction.h"

#define MAX_PARTS 64
#define MAX_CODE_BYTES (16 * MIB)
#define NEARBY 4 /* instructions */

#define UNREADABLE "has code that cannot be decoded"
#define MIXED "may have data among its instructions"

enum mark {
	MARK_UNSEEN,
	MARK_START,
	MARK_INSIDE,
	MARK_DATA
};

struct part {
	struct code_piece piece;
	uint8_t *bytes, *marks;
};

struct addresses {
	uint64_t *items;
	size_t count;
};

struct walk {
	struct code_map *map;
	struct routine routine; /* its arrays are in the scratch arena */
	struct arena scratch;
	struct part parts[MAX_PARTS];
	size_t part_count, code_bytes;
	struct addresses pending, references;
	bool has_table, is_in_gaps, has_unproven_exit, calls_setjmp;
	size_t reached_calls; /* how many were found before the gaps */
};

/* Instructions that follow each other. */
struct run {
	uint64_t start;
	unsigned int since_shrinking, since_switch;
	enum instruction_kind last; /* that was no nop */
};

static void give_up(struct walk *walk, const char *obstacle)
{
	walk->routine.obstacle = walk->routine.obstacle ?: obstacle;
}

static void push(struct walk *walk, struct addresses *list, uint64_t address)
{
	*arena_append(&walk->scratch, list->items, list->count) = address;
}

static bool piece_holds(const struct code_piece *piece, uint64_t address)
{
	return address >= piece->start && address < piece->end;
}

static struct part *part_at(struct walk *walk, uint64_t address)
{
	for (size_t i = 0; i < walk->part_count; i++)
		if (piece_holds(&walk->parts[i].piece, address))
			return &walk->parts[i];
	return NULL;
}

static bool load(struct walk *walk, struct part *part)
{
	const struct object *object = walk->map->linkage->object;
	uint64_t size = part->piece.end - part->piece.start;
	uint64_t offset = object_file_offset(object, part->piece.start);

	if (!offset || size > MAX_CODE_BYTES - walk->code_bytes)
		return false;
	walk->code_bytes += size;
	part->bytes = arena_alloc(&walk->scratch, size);
	part->marks = arena_alloc(&walk->scratch, size);
	return object_read(object, offset, part->bytes, size);
}

static void add_part(struct walk *walk, const struct code_piece *piece)
{
	struct part part = { .piece = *piece };

	if (piece->encloses_another)
		give_up(walk, "has another function inside it");
	else if (walk->part_count == MAX_PARTS || !load(walk, &part))
		give_up(walk, UNREADABLE);
	else
		walk->parts[walk->part_count++] = part;
}

static bool decode(const struct walk *walk, const struct part *part, uint64_t address,
		   struct instruction *instruction)
{
	struct span code = { address, part->piece.end - address,
			     part->bytes + (address - part->piece.start) };

	return instruction_decode(instruction, walk->map->linkage->header.e_machine, code);
}

static bool jumps_back(struct walk *walk, const struct code_piece *piece)
{
	struct part part = { .piece = *piece };
	struct instruction instruction;

	if (!load(walk, &part))
		return false;
	for (uint64_t at = piece->start; at < piece->end && decode(walk, &part, at, &instruction);
	     at += instruction.length)
		if (instruction.kind == INSTRUCTION_JUMP &&
		    instruction.target != walk->routine.start && part_at(walk, instruction.target))
			return true;
	return false;
}

/* A stripped file does not say which of its pieces are the cold parts of others. */
static bool is_own_part(struct walk *walk, const struct code_piece *piece, uint64_t target)
{
	if (piece->is_named)
		return piece->is_fragment;
	return code_map_frame(walk->map, target) == FRAME_BUILT || target != piece->start ||
	       jumps_back(walk, piece);
}

/* On arm64 it takes all 32 bits to make a return, or a jump to a function's very start. */
static bool is_surely_code(const struct walk *walk, const struct run *run,
			   const struct routine_exit *exit)
{
	if (walk->map->linkage->header.e_machine == EM_AARCH64 &&
	    (exit->kind != EXIT_TAIL_CALL || exit->target == exit->callee))
		return true;
	return code_map_frame(walk->map, run->start) == FRAME_BUILT &&
	       code_map_frame(walk->map, exit->address) == FRAME_NONE;
}

static void add_exit(struct walk *walk, const struct run *run,
		     const struct instruction *instruction, struct routine_exit exit)
{
	exit.is_conditional = instruction->is_conditional;
	exit.destination = instruction->destination;
	if (instruction->is_unsteppable)
		give_up(walk, "leaves by an instruction that the kernel cannot step");
	if (walk->is_in_gaps && !is_surely_code(walk, run, &exit))
		walk->has_unproven_exit = true;
	*arena_append(&walk->scratch, walk->routine.exits, walk->routine.exit_count) = exit;
}

/* Compilers send what cannot happen to the end of the function, where the next may start. */
static bool leads_nowhere(struct walk *walk, const struct instruction *jump, uint64_t address)
{
	struct code_piece next;

	return jump->target == part_at(walk, address)->piece.end &&
	       (!code_map_find(walk->map, jump->target, &next) ||
		(jump->is_conditional && code_map_frame(walk->map, address) == FRAME_BUILT));
}

static bool is_in_plt(const struct walk *walk, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	Elf *elf = object_elf(walk->map->linkage->object);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		GElf_Shdr section = section_header(section_by_name(elf, names[i]));

		if (address - section.sh_addr < section.sh_size)
			return true;
	}
	return false;
}

static void take_direct_jump(struct walk *walk, const struct run *run,
			     const struct instruction *jump, uint64_t address)
{
	struct routine_exit exit = { EXIT_TAIL_CALL, .address = address, .target = jump->target };
	struct code_piece piece;

	if (jump->target == walk->routine.start) {
		exit.kind = EXIT_RESTART;
	} else if (part_at(walk, jump->target)) {
		push(walk, &walk->pending, jump->target);
		return;
	} else if (leads_nowhere(walk, jump, address)) {
		return;
	} else if (!code_map_find(walk->map, jump->target, &piece) ||
		   (!piece.is_named && is_in_plt(walk, jump->target))) {
		exit.callee = 0;
	} else if (piece.stub_for) {
		exit.callee = code_map_export(walk->map, piece.stub_for);
		exit.target = exit.callee ?: exit.target;
	} else if (is_own_part(walk, &piece, jump->target)) {
		add_part(walk, &piece);
		push(walk, &walk->pending, jump->target);
		return;
	} else {
		exit.callee = piece.start;
	}
	add_exit(walk, run, jump, exit);
}

/* Some compilers leave epilogues out of the CFI, so the instructions before are asked as well. */
static void take_indirect_jump(struct walk *walk, const struct run *run,
			       const struct instruction *jump, uint64_t address)
{
	walk->has_table |= jump->destination.base != DTP_REG_PC;
	if (jump->is_switch || (run->since_switch < NEARBY - 1 && run->since_shrinking >= NEARBY))
		return;
	if (code_map_frame(walk->map, address) != FRAME_BUILT || run->since_shrinking < NEARBY)
		add_exit(walk, run, jump,
			 (struct routine_exit){ EXIT_INDIRECT, .address = address });
}

static void take_call(struct walk *walk, const struct instruction *call, uint64_t address)
{
	struct routine *routine = &walk->routine;
	struct code_piece callee;

	if (call->target != routine->start && part_at(walk, call->target))
		give_up(walk, "calls into its own code");
	if (code_map_find(walk->map, call->target, &callee))
		walk->calls_setjmp |= callee.is_setjmp;
	if (address + call->length < part_at(walk, address)->piece.end)
		*arena_append(&walk->scratch, routine->calls, routine->call_count) =
			(struct routine_call){ address, address + call->length };
}

static void mark(struct walk *walk, struct part *part, uint64_t address, size_t size,
		 enum mark first, enum mark rest)
{
	for (uint64_t at = address; at < address + size && at < part->piece.end; at++) {
		uint8_t *byte = &part->marks[at - part->piece.start];

		if (*byte != MARK_UNSEEN && (*byte != MARK_DATA || first != MARK_DATA))
			give_up(walk, MIXED);
		*byte = at == address ? first : rest;
	}
}

/* Go has no data in its functions but literals, and takes the addresses of its instructions. */
static void take_reference(struct walk *walk, const struct instruction *instruction)
{
	struct part *part = part_at(walk, instruction->reference);

	if (!part || instruction->reference == walk->routine.start ||
	    (instruction->is_absolute && walk->map->linkage->header.e_type != ET_EXEC))
		return;
	if (instruction->literal_bytes)
		mark(walk, part, instruction->reference, instruction->literal_bytes, MARK_DATA,
		     MARK_DATA);
	else if (!part->piece.is_go)
		push(walk, &walk->references, instruction->reference);
}

/* Returns whether control can go on to the next instruction. */
static bool take(struct walk *walk, struct run *run, const struct instruction *instruction,
		 uint64_t address)
{
	take_reference(walk, instruction);
	run->since_shrinking = instruction->shrinks_stack ? 0 : run->since_shrinking + 1;
	run->since_switch = instruction->prepares_switch ? 0 : run->since_switch + 1;
	if (instruction->kind != INSTRUCTION_NOP)
		run->last = instruction->kind;
	switch (instruction->kind) {
	case INSTRUCTION_CALL:
		take_call(walk, instruction, address);
		return true;
	case INSTRUCTION_JUMP:
		if (instruction->target)
			take_direct_jump(walk, run, instruction, address);
		else
			take_indirect_jump(walk, run, instruction, address);
		return instruction->is_conditional;
	case INSTRUCTION_RETURN:
		add_exit(walk, run, instruction,
			 (struct routine_exit){ EXIT_RETURN, .address = address });
		return false;
	default:
		return instruction->kind != INSTRUCTION_TRAP;
	}
}

/* Compiled code ends so only after a call that never returns, or on a path that cannot happen. */
static void run_off_the_end(struct walk *walk, const struct run *run, uint64_t end)
{
	if (!walk->is_in_gaps && run->last != INSTRUCTION_CALL &&
	    run->last != INSTRUCTION_SYSCALL && code_map_frame(walk->map, end - 1) != FRAME_BUILT &&
	    !part_at(walk, end - 1)->piece.is_go)
		give_up(walk, "runs on into the code after it");
}

static void follow_run(struct walk *walk, uint64_t address)
{
	struct run run = { address, NEARBY, NEARBY, INSTRUCTION_NOP };
	struct part *part = part_at(walk, address);
	struct instruction instruction;

	for (; address < part->piece.end; address += instruction.length) {
		enum mark seen = part->marks[address - part->piece.start];

		if (seen == MARK_START || seen == MARK_DATA)
			return;
		if (!decode(walk, part, address, &instruction)) {
			give_up(walk, UNREADABLE);
			return;
		}
		mark(walk, part, address, instruction.length, MARK_START, MARK_INSIDE);
		if (walk->routine.obstacle || !take(walk, &run, &instruction, address))
			return;
	}
	run_off_the_end(walk, &run, address);
}

static void follow(struct walk *walk, uint64_t address)
{
	push(walk, &walk->pending, address);
	for (size_t i = 0; i < walk->pending.count && !walk->routine.obstacle; i++)
		follow_run(walk, walk->pending.items[i]);
	walk->pending = (struct addresses){};
}

/* Only a table or a landing pad may lead to a cold part. Its FDE follows the function's own. */
static void add_unreached_part(struct walk *walk)
{
	struct code_piece next;

	if (code_map_find(walk->map, walk->parts[0].piece.next_described, &next) &&
	    !part_at(walk, next.start) &&
	    (next.is_named ? next.is_fragment :
			     next.start < walk->routine.start && !is_in_plt(walk, next.start) &&
				     is_own_part(walk, &next, next.start)))
		add_part(walk, &next);
}

static void follow_gaps(struct walk *walk)
{
	bool has_hidden_code = walk->has_table;

	for (size_t i = 0; i < walk->part_count; i++)
		has_hidden_code |= walk->parts[i].piece.has_landing_pads;
	if (!has_hidden_code)
		return;
	walk->is_in_gaps = true;
	add_unreached_part(walk);
	for (const struct part *part = walk->parts; part < walk->parts + walk->part_count; part++)
		for (uint64_t at = part->piece.start; at < part->piece.end; at++)
			if (!walk->routine.obstacle && !part->marks[at - part->piece.start])
				follow(walk, at);
}

/* Data after a call that never returns would have been taken for code. */
static void check_references(struct walk *walk)
{
	for (size_t i = 0; i < walk->references.count; i++)
		for (size_t j = 0; j < walk->reached_calls; j++)
			if (walk->routine.calls[j].landing == walk->references.items[i])
				give_up(walk, MIXED);
	if (walk->references.count && walk->has_unproven_exit)
		give_up(walk, MIXED);
}

static void *keep(struct walk *walk, const void *items, size_t count, size_t size)
{
	return count ? memcpy(arena_alloc(&walk->map->arena, count * size), items, count * size) :
		       NULL;
}

/* After longjmp(), control can reach a landing although its call never returned. */
static void keep_results(struct walk *walk, struct routine *routine)
{
	*routine = walk->routine;
	if (walk->references.count)
		routine->call_count = walk->reached_calls;
	if (walk->calls_setjmp)
		routine->call_count = 0;
	for (size_t i = 0; i < walk->part_count; i++)
		*arena_append(&walk->scratch, routine->parts, routine->part_count) =
			(struct routine_part){ walk->parts[i].piece.start,
					       walk->parts[i].piece.end };
	routine->exits = keep(walk, routine->exits, routine->exit_count, sizeof(*routine->exits));
	routine->calls = keep(walk, routine->calls, routine->call_count, sizeof(*routine->calls));
	routine->parts = keep(walk, routine->parts, routine->part_count, sizeof(*routine->parts));
}

const struct routine *routine_read(struct code_map *map, uint64_t start)
{
	struct routine *routine = arena_alloc(&map->arena, sizeof(*routine));
	struct walk walk = { .map = map, .routine.start = start };
	struct code_piece piece;

	if (code_map_find(map, start, &piece) && piece.start == start)
		add_part(&walk, &piece);
	else
		give_up(&walk, "has no known end");
	follow(&walk, start);
	walk.reached_calls = walk.routine.call_count;
	follow_gaps(&walk);
	check_references(&walk);
	if (walk.routine.obstacle)
		*routine = (struct routine){ .start = start, .obstacle = walk.routine.obstacle };
	else
		keep_results(&walk, routine);
	arena_deinit(&walk.scratch);
	return routine;
}

bool routine_holds(const struct routine *routine, uint64_t address)
{
	for (size_t i = 0; i < routine->part_count; i++)
		if (address >= routine->parts[i].start && address < routine->parts[i].end)
			return true;
	return false;
}
