// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* In order: searching the paths from an address, finding an entry, and making a rule of a path. */
#include "binary/cfi/x86_64/paths.h"

#include <dwarf.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "binary/cfi/program.h"
#include "binary/cfi/x86_64/emulation.h"
#include "binary/cfi/x86_64/i386.h"

#define MAX_INSTRUCTIONS 16000 /* for each kind of path */
#define MAX_FORKS 128
#define MAX_CALLEES_DEEP 3
#define MAX_ENTRY_DISTANCE 8192
#define MAX_ENTRIES 256
#define BYTES_TO_ALIGN \
	64 /* decoding that starts anywhere has found the true instructions by then */
#define CALL_ALIGNMENT 16
#define CALL_BYTES 5
#define CALL_OPCODE 0xe8
#define LEA_OPCODE 0x8d

/* x86-64's numbers, whatever this machine is. */
#define SYSCALL_SIGRETURN 15
#define SYSCALL_EXIT 60
#define SYSCALL_EXIT_GROUP 231

struct path {
	uint64_t pc;
	struct symbolic aligned; /* a stack pointer that must have been a multiple of 16 */
	bool may_have_left; /* its function, by a call that never returns */
	struct emulation state;
};

struct search {
	struct bare_code *code;
	int *budget; /* of instructions */
	int depth; /* of callees */
	uint64_t goal; /* the PC, for a search from an entry; 0 for a search for a return */
	bool goal_is_return;

	struct table seen; /* the stack pointer, by PC */
	ARRAY(struct path, fork);

	bool has_found;
	struct path found;
	bool fits_entry; /* a call or a return was where it would be if the search began at an entry
			  */
	bool may_tail_call; /* likewise, a jump through a register */
	bool jumps_to_argument; /* and that one holds an argument, or what an argument points to */
};

enum outcome {
	GOES_ON,
	DEAD_END,
	FINISHED,
	REFUTED, /* no path can be believed */
};

struct instruction {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool run(struct search *search, struct path path);

static bool decode(const struct bare_code *code, uint64_t address, struct instruction *out)
{
	const struct span *span = bare_code_find(code, address);
	ZydisDecoder decoder;

	if (code->is_i386)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return span && ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			       &decoder, span->bytes + (address - span->address),
			       span->size - (address - span->address), &out->is, out->operands));
}

static struct path path_from(const struct bare_code *code, uint64_t pc)
{
	struct path path = { .pc = pc };

	emulation_init(&path.state, code->is_i386);
	return path;
}

static struct path path_from_entry(const struct bare_code *code, uint64_t pc)
{
	struct path path = path_from(code, pc);

	path.aligned = symbolic_plus(path.state.regs[X86_SP], path.state.word);
	return path;
}

/* Both are false for a stack pointer that has no known distance from the aligned one. */
static bool is_aligned(const struct path *path, struct symbolic sp)
{
	int64_t distance;

	return symbolic_distance(sp, path->aligned, &distance) && !(distance % CALL_ALIGNMENT);
}

static bool is_misaligned(const struct path *path, struct symbolic sp)
{
	return symbolic_distance(sp, path->aligned, &(int64_t){ 0 }) && !is_aligned(path, sp);
}

static bool has_nothing_pushed(const struct path *path)
{
	return symbolic_equal(path->state.regs[X86_SP], symbolic_register(X86_SP));
}

static bool is_from_registers(struct symbolic value)
{
	return value.kind == SYMBOLIC_RELATIVE && value.base < X86_REGISTERS;
}

/* A function that aligns its stack keeps the old pointer in a register, or in its frame. */
static bool may_be_cfa(struct symbolic cfa)
{
	if (!is_from_registers(cfa))
		return false;
	if (cfa.loads)
		return cfa.loads == 1 && (cfa.base == X86_SP || cfa.base == X86_FP);
	return cfa.base != X86_SP || cfa.offsets[0] > 0;
}

static enum outcome leave_function(struct search *search, const struct path *path)
{
	struct symbolic sp = path->state.regs[X86_SP], cfa = symbolic_plus(sp, path->state.word);

	if (search->goal) {
		search->fits_entry |= has_nothing_pushed(path);
		return DEAD_END;
	}
	/*
	 * After a call that never returns comes another function, whose return is a word out of
	 * line.
	 */
	if (is_misaligned(path, cfa))
		return DEAD_END;
	if (!may_be_cfa(cfa) ||
	    !symbolic_equal(emulation_load(&path->state, sp), symbolic_load(sp)) ||
	    !is_from_registers(path->state.regs[X86_FP]))
		return DEAD_END;
	search->found = *path;
	search->has_found = true;
	return FINISHED;
}

/* Whether a path that began at an entry can go on to pop just what it has pushed, and return. */
static bool reaches_return(const struct search *search, struct path path)
{
	struct search rest = { search->code, search->budget, .depth = search->depth + 1 };

	return run(&rest, path) && has_nothing_pushed(&rest.found);
}

static bool is_seen_to_return(const struct search *search, uint64_t function)
{
	const struct table_key key = table_key(&function, 1);
	const uint64_t *known;
	bool returns;

	if (!bare_code_find(search->code, function))
		return false;
	known = table_find(&search->code->returns, &key);
	if (known || search->depth == MAX_CALLEES_DEEP)
		return known && *known;
	returns = reaches_return(search, path_from_entry(search->code, function));
	/* A deeper search has less to go on, so its failure is not the last word. */
	if ((returns || (!search->depth && *search->budget > 0)) &&
	    !table_find(&search->code->returns, &key))
		*table_add(&search->code->returns, &key) = returns;
	return returns;
}

static void note_goal(struct search *search, const struct path *path, bool is_return)
{
	if (path->pc != search->goal || is_return != search->goal_is_return || search->has_found)
		return;
	search->found = *path;
	search->has_found = true;
}

/* Code that calls its own helpers often leaves the stack unaligned. The callee is 0 if unknown. */
static enum outcome call(struct search *search, struct path *path, uint64_t callee)
{
	const struct symbolic sp = path->state.regs[X86_SP];
	const bool returns = is_seen_to_return(search, callee);

	if (search->code->is_i386) {
		if (!returns)
			emulation_lose_sp(&path->state);
		return GOES_ON;
	}
	if (!returns && is_misaligned(path, sp))
		return DEAD_END;
	if (is_aligned(path, sp)) {
		search->fits_entry = true;
		path->may_have_left = false;
	}
	note_goal(search, path, true);
	path->may_have_left |= !returns;
	if (!returns && !search->goal)
		path->aligned = sp;
	return GOES_ON;
}

/* Two depths of the stack at one instruction mean a loop that pushes, which we cannot count. */
static enum outcome visit(struct search *search, const struct path *path)
{
	const struct symbolic sp = path->state.regs[X86_SP];
	const struct table_key key = table_key(&path->pc, 1);
	const struct symbolic *seen = (void *)table_find(&search->seen, &key);
	int64_t distance;

	if (seen)
		return symbolic_distance(sp, *seen, &distance) && distance ? REFUTED : DEAD_END;
	if (--*search->budget < 0)
		return REFUTED;
	/* What pops more than it has pushed did not start at an entry. */
	if (search->goal && symbolic_distance(sp, symbolic_register(X86_SP), &distance) &&
	    distance > 0)
		return REFUTED;
	memcpy(table_add(&search->seen, &key), &sp, sizeof(sp));
	note_goal(search, path, false);
	return GOES_ON;
}

/* A loop is gone round before it is left, so that visit() sees what it does to the stack. */
static void branch(struct search *search, struct path *path, uint64_t target)
{
	uint64_t later = target < path->pc ? path->pc : target;

	if (search->fork_count < MAX_FORKS) {
		ARRAY_APPEND(search, fork, *path);
		search->forks[search->fork_count - 1].pc = later;
	}
	if (later != target)
		path->pc = target;
}

/*
 * To a function with CFI, or through the GOT, it is a tail call. Through a register, who knows? But
 * what follows a switch's jump is often one of its cases, which can bear out an entry.
 */
static enum outcome jump(struct search *search, struct path *path, const ZydisDecodedOperand *to)
{
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RIP)
		return leave_function(search, path);
	if (to->type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		const struct symbolic target = emulation_value(&path->state, to);

		if (has_nothing_pushed(path)) {
			search->may_tail_call = true;
			search->jumps_to_argument |=
				is_from_registers(target) && X86_ARGUMENTS & 1U << target.base;
		} else if (search->goal && !search->fits_entry) {
			search->fits_entry = reaches_return(search, *path);
		}
		return DEAD_END;
	}
	path->pc += to->imm.value.s;
	if (bare_code_find(search->code, path->pc))
		return GOES_ON;
	return search->code->is_i386 ? DEAD_END : leave_function(search, path);
}

static bool traps(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_INT3 ||
	       mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT ||
	       mnemonic == ZYDIS_MNEMONIC_SYSENTER;
}

static bool stops(const struct path *path, ZydisMnemonic mnemonic)
{
	const struct symbolic rax = path->state.regs[X86_RAX];
	const int32_t number = rax.offsets[0];

	if (mnemonic != ZYDIS_MNEMONIC_SYSCALL || rax.kind != SYMBOLIC_CONSTANT)
		return traps(mnemonic);
	return number == SYSCALL_SIGRETURN || number == SYSCALL_EXIT ||
	       number == SYSCALL_EXIT_GROUP;
}

static enum outcome execute(struct search *search, struct path *path)
{
	struct instruction next;
	uint64_t target = 0;

	if (!decode(search->code, path->pc, &next) || stops(path, next.is.mnemonic))
		return DEAD_END;
	path->pc += next.is.length;
	if (next.is.meta.category == ZYDIS_CATEGORY_RET)
		return next.is.operand_count_visible ? DEAD_END : leave_function(search, path);
	if (next.is.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		return jump(search, path, next.operands);
	if (!emulation_step(&path->state, &next.is, next.operands))
		return DEAD_END;
	if (next.is.operand_count_visible && next.operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		target = path->pc + next.operands->imm.value.s;
	if (next.is.meta.category == ZYDIS_CATEGORY_CALL)
		return call(search, path, target);
	if (next.is.meta.category == ZYDIS_CATEGORY_COND_BR && target)
		branch(search, path, target);
	return GOES_ON;
}

/* Returns whether search->found can be believed. */
static bool run(struct search *search, struct path path)
{
	enum outcome outcome;

	table_init(&search->seen, sizeof(struct symbolic) / sizeof(uint64_t));
	do {
		outcome = visit(search, &path) ?: execute(search, &path);
		if (outcome == DEAD_END && search->fork_count) {
			path = search->forks[--search->fork_count];
			outcome = GOES_ON;
		}
	} while (outcome == GOES_ON);
	table_deinit(&search->seen);
	free(search->forks);
	return search->has_found && outcome != REFUTED;
}

/* The function that the call before a return address names, or 0. */
static uint64_t callee_before(const struct span *span, uint64_t pc)
{
	const size_t at = pc - span->address;
	int32_t distance;

	if (at < CALL_BYTES || span->bytes[at - CALL_BYTES] != CALL_OPCODE)
		return 0;
	memcpy(&distance, span->bytes + at - sizeof(distance), sizeof(distance));
	return pc + distance;
}

static bool find_return(struct bare_code *code, uint64_t pc, bool is_return,
			struct emulation *state)
{
	struct search search = { code, .budget = &(int){ MAX_INSTRUCTIONS } };
	struct path path = path_from(code, pc);

	if (is_return)
		call(&search, &path, callee_before(bare_code_find(code, pc - 1), pc));
	if (!run(&search, path))
		return false;
	*state = search.found.state;
	if (emulation_may_be_stale(state, state->regs[X86_SP], UINT16_MAX))
		emulation_lose_sp(state);
	return true;
}

static bool may_end_function(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_RET ||
	       instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
	       instruction->meta.category == ZYDIS_CATEGORY_CALL || traps(instruction->mnemonic);
}

/*
 * The places up to an address where a function may start, in a ring. Returns how many there were.
 */
static size_t list_entries(const struct bare_code *code, uint64_t address,
			   uint64_t entries[MAX_ENTRIES])
{
	const struct span *span = bare_code_find(code, address);
	uint64_t at = address - MIN(address - span->address, MAX_ENTRY_DISTANCE);
	const uint64_t first = at == span->address ? at : at + BYTES_TO_ALIGN;
	struct instruction next;
	size_t count = 0;

	for (bool may_start = true; at <= address; at += next.is.length) {
		if (!decode(code, at, &next))
			next.is = (ZydisDecodedInstruction){ .length = 1 };
		if (next.is.mnemonic == ZYDIS_MNEMONIC_NOP)
			continue;
		if (may_start && at >= first)
			entries[count++ % MAX_ENTRIES] = at;
		may_start = may_end_function(&next.is);
	}
	return count;
}

/* Whether the code nearby calls an address, or loads it as it would a pointer to a function. */
static bool is_referred_to(const struct span *span, uint64_t address)
{
	const size_t middle = address - span->address;
	int32_t number;

	for (size_t at = MAX(middle, MAX_ENTRY_DISTANCE + 2) - MAX_ENTRY_DISTANCE;
	     at + sizeof(number) <= MIN(span->size, middle + MAX_ENTRY_DISTANCE); at++) {
		const bool is_relative =
			span->bytes[at - 1] == CALL_OPCODE || span->bytes[at - 2] == LEA_OPCODE;

		memcpy(&number, span->bytes + at, sizeof(number));
		if (address - number == (is_relative ? span->address + at + sizeof(number) : 0))
			return true;
	}
	return false;
}

/* A function that only hands over to a callback makes no call, and has no return. */
static bool began_at_entry(const struct search *search, uint64_t start)
{
	return search->fits_entry || (search->jumps_to_argument &&
				      is_referred_to(bare_code_find(search->code, start), start));
}

/* Only what comes after the PC can show that the path to it stayed in one function. */
static bool stayed_in_function(const struct search *search)
{
	struct search rest = { search->code, search->budget, .goal = search->goal };

	return !search->found.may_have_left ||
	       (run(&rest, search->found) && (rest.fits_entry || rest.may_tail_call));
}

static bool is_popped(const struct emulation *state, struct symbolic address)
{
	int64_t distance;

	return symbolic_distance(address, state->regs[X86_SP], &distance) && distance < 0;
}

/* The stack comes first: a register that this path has left alone may have changed on another. */
static struct symbolic saved_value(const struct emulation *state, int reg, struct symbolic entry_sp)
{
	const struct symbolic first = symbolic_register(reg);
	int64_t distance;

	for (unsigned int i = 0; i < state->store_count; i++)
		if (symbolic_equal(state->stores[i].value, first) &&
		    !is_popped(state, state->stores[i].address) &&
		    symbolic_distance(state->stores[i].address, symbolic_register(X86_SP),
				      &distance))
			return symbolic_load(symbolic_plus(entry_sp, distance));
	return symbolic_equal(state->regs[reg], first) ?
		       first :
		       (struct symbolic){ .kind = SYMBOLIC_UNKNOWN };
}

/* Turns what a function has done since its entry into what a return would do to undo it. */
static void undo(const struct emulation *done, struct emulation *state)
{
	/* The frame pointer is safer, since another path may have called alloca(). */
	const int base = symbolic_equal(emulation_load(done, done->regs[X86_FP]),
					symbolic_register(X86_FP)) ?
				 X86_FP :
				 X86_SP;
	struct symbolic entry_sp;
	int64_t depth;

	emulation_init(state, false);
	emulation_lose_sp(state);
	if (!symbolic_distance(symbolic_register(X86_SP), done->regs[base], &depth))
		return;
	entry_sp = symbolic_plus(symbolic_register(base), depth);
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		state->regs[reg] = saved_value(done, reg, entry_sp);
	state->regs[X86_SP] = entry_sp;
}

static bool find_entry(struct bare_code *code, uint64_t pc, bool is_return, struct emulation *state)
{
	uint64_t entries[MAX_ENTRIES];
	size_t count = list_entries(code, pc - is_return, entries);
	int budget = MAX_INSTRUCTIONS;

	for (size_t i = 1; i <= MIN(count, MAX_ENTRIES) && budget > 0; i++) {
		struct search search = { code, &budget, .goal = pc, .goal_is_return = is_return };
		const uint64_t entry = entries[(count - i) % MAX_ENTRIES];

		if (run(&search, path_from_entry(code, entry)) && began_at_entry(&search, entry) &&
		    stayed_in_function(&search)) {
			undo(&search.found.state, state);
			return true;
		}
	}
	return false;
}

static struct location location_of(const struct emulation *state, struct symbolic value,
				   struct rule_cache *cache)
{
	const uint8_t base = state->word == WORD ? value.base : i386_own_number(value.base);
	uint8_t code[32] = { DW_OP_breg0 + base, 0 }, *end = code + 2;

	if (!is_from_registers(value))
		return (struct location){ .kind = LOCATION_UNDEFINED };
	if (!value.loads)
		return (struct location){ LOCATION_REGISTER, .reg = value.base,
					  .offset = value.offsets[0] };
	for (int i = 0; i <= value.loads; i++) {
		if (i)
			*end++ = DW_OP_deref;
		*end++ = DW_OP_const4s;
		end = mempcpy(end, &value.offsets[i], sizeof(*value.offsets));
		*end++ = DW_OP_plus;
	}
	return (struct location){ LOCATION_EXPRESSION, .expression_size = end - code,
				  .expression = rule_cache_keep(cache, code, end - code) };
}

static struct location saved_location(const struct emulation *state, int reg, struct symbolic cfa,
				      struct rule_cache *cache)
{
	const struct symbolic value = state->regs[reg];
	const int64_t offset = (int64_t)value.offsets[cfa.loads] - cfa.offsets[cfa.loads];

	if (reg != X86_FP && emulation_may_be_stale(state, value, 1U << reg))
		return (struct location){ .kind = LOCATION_UNDEFINED };
	if (offset < 0 && offset >= INT32_MIN && value.kind == SYMBOLIC_RELATIVE &&
	    symbolic_equal(value, symbolic_load(symbolic_plus(cfa, offset))))
		return (struct location){ LOCATION_CFA, .is_in_memory = true,
					  .offset = (int32_t)offset };
	return location_of(state, value, cache);
}

/*
 * From the registers as they will be when the function returns. If sp is lost, the rule fails: a
 * function that has realigned its stack has a frame record that would mislead.
 */
static struct rule rule_of(const struct emulation *state, struct rule_cache *cache)
{
	const struct symbolic cfa = symbolic_plus(state->regs[X86_SP], state->word);
	struct row row = { .cfa = location_of(state, cfa, cache),
			   .regs[X86_REGISTERS] = { LOCATION_CFA, .is_in_memory = true,
						    .offset = -state->word },
			   .return_column = X86_REGISTERS };
	struct rule rule;

	for (int reg = 0; reg < X86_REGISTERS; reg++)
		if (state->preserved & 1U << reg && reg != X86_SP &&
		    !symbolic_equal(state->regs[reg], symbolic_register(reg)))
			row.regs[reg] = saved_location(state, reg, cfa, cache);
	rule = state->word == WORD ? row_rule(&row, cache) : i386_row_rule(&row, cache);
	if (rule.kind == RULE_OFFSETS && rule.fp_offset == -FRAME_RECORD)
		rule.flags |= RULE_KEEPS_FP;
	return rule;
}

struct rule bare_code_rule(struct bare_code *code, uint64_t pc, bool is_return,
			   struct rule_cache *cache)
{
	struct emulation state;

	if (!bare_code_find(code, pc - is_return))
		return (struct rule){ .kind = RULE_NONE };
	if (find_return(code, pc, is_return, &state) ||
	    (!code->is_i386 && find_entry(code, pc, is_return, &state)))
		return rule_of(&state, cache);
	return (struct rule){ .kind = RULE_NONE };
}

struct rule generated_code_rule(struct span span, uint64_t pc)
{
	struct bare_code code = { &span, .count = 1 };
	struct rule rule = { .kind = RULE_NONE };
	struct emulation state;
	struct rule_cache cache;

	table_init(&code.returns, 1);
	rule_cache_init(&cache);
	if (find_return(&code, pc, false, &state)) {
		/* Generated code need not preserve any other. */
		for (int reg = 0; reg < X86_REGISTERS; reg++)
			if (reg != X86_SP && reg != X86_FP)
				state.regs[reg] = symbolic_register(reg);
		rule = rule_of(&state, &cache);
	}
	rule_cache_deinit(&cache);
	table_deinit(&code.returns);
	return rule.kind == RULE_OFFSETS ? rule : (struct rule){ .kind = RULE_NONE };
}
