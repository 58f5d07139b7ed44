// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/x86_64/stubs.h"

#include <sys/param.h>

#include "base/memory.h"
#include "binary/cfi/program.h"

#define PLT_ENTRY 16
#define MAX_ENTRY_BYTES 128
#define MAX_CLONE_GAP 12
#define CALL_BYTES 5

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_FROM_GOT "\xff\x35"
#define CALL "\xe8"
#define RET "\xc3"
#define JMP_R12 "\x41\xff\xe4"
#define JMP_EDI "\xff\xe7"
#define MOV_ESP_EAX "\x89\xe0"
#define MOV_RSP_RDI "\x48\x89\xe7"
#define XOR_EBP "\x31\xed"
#define XOR_RBP "\x48\x31\xed"
#define SUB_8_RSP "\x48\x83\xec\x08"
#define ADD_8_RSP "\x48\x83\xc4\x08"
#define ALIGN_RSP "\x48\x83\xe4\xf0"
#define SYSCALL "\x0f\x05"

/* After musl's system call: test %eax, %eax; jnz; and then, in the new thread, up to a hlt. */
#define MUSL_CLONE_TEST "\x85\xc0\x75\x0f"
#define MUSL_CLONE_CHILD XOR_EBP "\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c" SYSCALL "\xf4"
#define MUSL_SIGRETURN "\x90\x48\xc7\xc0\x0f\x00\x00\x00" SYSCALL
#define SIGNAL_REGISTERS_AT 40 /* in the ucontext */

static const struct instruction {
	const char *start;
	uint8_t size, pushed;
} plt_instructions[] = {
	{ ENDBR64, 4, 0 },	 { PUSH_FROM_GOT, 6, WORD }, { "\x68", 5, WORD }, /* push $index */
	{ "\x41\x53", 2, WORD }, /* push %r11 */
	{ "\x41\xbb", 6, 0 }, /* mov $index, %r11d */
	{ "\xff\x25", 6, 0 }, /* jmp *slot(%rip) */
	{ "\xe9", 5, 0 }, /* jmp header */
	{ "\xf2", 1, 0 }, /* the bnd prefix */
	{ "\x66\x90", 2, 0 }, /* padding, where entries take 8 bytes */
	{ "\xcc", 1, 0 },
};

static bool has_at(const struct span *code, size_t at, const char *bytes)
{
	size_t size = strlen(bytes);

	return at < code->size && size <= code->size - at && !memcmp(code->bytes + at, bytes, size);
}

static size_t first_instruction(const struct span *code)
{
	return has_at(code, 0, ENDBR64) ? strlen(ENDBR64) : 0;
}

static const struct instruction *plt_instruction(const struct span *plt, size_t at)
{
	for (size_t i = 0; i < ARRAY_SIZE(plt_instructions); i++)
		if (has_at(plt, at, plt_instructions[i].start))
			return &plt_instructions[i];
	return NULL;
}

/* An entry runs straight through, so its pushes up to the PC give the depth of the stack. */
static struct rule plt_rule(const struct span *plt, size_t offset)
{
	size_t at = offset - offset % PLT_ENTRY;
	/* The usual header is entered with an index already pushed; mold's is not. */
	int pushed = !at && has_at(plt, first_instruction(plt), PUSH_FROM_GOT) ? WORD : 0;
	const struct instruction *next;

	for (; (next = plt_instruction(plt, at)) && at < offset; at += next->size)
		pushed += next->pushed;
	return next && at == offset ? rule_after_pushing(pushed) : (struct rule){ RULE_NONE };
}

/* _init and _fini only align the stack, from their first instruction to their last. */
static struct rule init_rule(const struct span *code, size_t offset)
{
	size_t first = first_instruction(code);

	if (!has_at(code, first, SUB_8_RSP) ||
	    !has_at(code, code->size - strlen(ADD_8_RSP RET), ADD_8_RSP RET))
		return (struct rule){ RULE_NONE };
	return rule_after_pushing(offset <= first || offset == code->size - 1 ? 0 : WORD);
}

static size_t size_through(const struct span *code, const char *bytes, size_t size)
{
	for (size_t at = 0; at < code->size; at++)
		if (has_at(code, at, bytes))
			return at + size;
	return 0;
}

/*
 * A library's entry point may be any function, so the code must look the part. glibc's loader
 * hands over its stack and at last jumps to the program; others clear rbp and make one call.
 */
static size_t entry_size(const struct span *code)
{
	size_t first = first_instruction(code);

	if (has_at(code, first, MOV_RSP_RDI CALL))
		return size_through(code, JMP_R12, strlen(JMP_R12));
	if (has_at(code, first, XOR_EBP) || has_at(code, first, XOR_RBP))
		return size_through(code, ALIGN_RSP CALL, strlen(ALIGN_RSP) + CALL_BYTES) ?:
			       size_through(code, CALL, CALL_BYTES);
	return 0;
}

void x86_64_stubs_init(struct x86_64_stubs *stubs, Elf *elf, uint64_t entry)
{
	struct span code = span_at_address(elf, entry, MAX_ENTRY_BYTES);

	*stubs = (struct x86_64_stubs){
		.plts = { span_of_section(elf, ".plt"), span_of_section(elf, ".plt.got"),
			  span_of_section(elf, ".plt.sec"), span_of_section(elf, ".iplt") },
		.init = span_of_section(elf, ".init"),
		.fini = span_of_section(elf, ".fini"),
		.entry = entry,
		.entry_size = entry_size(&code),
	};
}

void i386_stubs_init(struct x86_64_stubs *stubs, Elf *elf, uint64_t entry)
{
	struct span code = span_at_address(elf, entry, MAX_ENTRY_BYTES);

	*stubs = (struct x86_64_stubs){ .entry = entry };
	if (has_at(&code, 0, MOV_ESP_EAX))
		stubs->entry_size = size_through(&code, JMP_EDI, strlen(JMP_EDI));
}

struct rule x86_64_stubs_rule(const struct x86_64_stubs *stubs, uint64_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(stubs->plts); i++)
		if (address - stubs->plts[i].address < stubs->plts[i].size)
			return plt_rule(&stubs->plts[i], address - stubs->plts[i].address);
	if (address - stubs->init.address < stubs->init.size)
		return init_rule(&stubs->init, address - stubs->init.address);
	if (address - stubs->fini.address < stubs->fini.size)
		return init_rule(&stubs->fini, address - stubs->fini.address);
	if (address - stubs->entry < stubs->entry_size)
		return (struct rule){ .kind = RULE_OUTERMOST };
	return (struct rule){ .kind = RULE_NONE };
}

/* The nearest rule in one direction. Each byte that it passes comes off *reach. */
static struct rule nearest_rule(struct cfi_section *cfi, uint64_t address, int direction,
				int *reach, struct rule_cache *cache)
{
	struct rule rule = { .kind = RULE_NONE };

	while (rule.kind == RULE_NONE && (*reach)-- > 0)
		rule = cfi_rule(cfi, address += direction, cache);
	return rule;
}

/* The gap lies between a function that has pushed nothing and the new thread's entry point. */
struct rule x86_64_clone_rule(struct cfi_section *cfi, uint64_t address, struct rule_cache *cache)
{
	int reach = MAX_CLONE_GAP;
	struct rule rule;

	if (nearest_rule(cfi, address, 1, &reach, cache).kind != RULE_OUTERMOST)
		return (struct rule){ .kind = RULE_NONE };
	rule = nearest_rule(cfi, address, -1, &reach, cache);
	if (rule.kind != RULE_OFFSETS || rule.flags || rule.cfa_offset != WORD)
		return (struct rule){ .kind = RULE_NONE };
	rule.flags = RULE_CLONE;
	return rule;
}

/* How far into those bytes an address is; -1 if it is not in a copy of them. */
static int offset_in(const struct span *code, uint64_t address, const char *bytes, size_t size)
{
	const size_t at = address - code->address, first = at - MIN(at, size - 1);
	const uint8_t *found =
		memmem(code->bytes + first, MIN(at + size, code->size) - first, bytes, size);

	return found ? (int)(code->bytes + at - found) : -1;
}

#define OFFSET_IN(code, address, bytes) offset_in(code, address, bytes, sizeof(bytes) - 1)

static struct rule signal_rule(struct rule_cache *cache)
{
	/* The DWARF numbers of the registers in a struct sigcontext, and last the PC's. */
	static const uint8_t order[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
	struct row row = { .cfa = { LOCATION_REGISTER, .reg = ARCH_SP },
			   .return_column = ARCH_RETURN,
			   .is_signal = true };

	for (int i = 0; i < (int)ARRAY_SIZE(order); i++)
		row.regs[order[i]] = (struct location){ LOCATION_CFA, .is_in_memory = true,
							.offset = SIGNAL_REGISTERS_AT + i * WORD };
	return row_rule(&row, cache);
}

struct rule x86_64_musl_rule(const struct span *code, uint64_t address, struct rule_cache *cache)
{
	struct rule rule = rule_after_pushing(0);
	int offset;

	if (!code)
		return (struct rule){ .kind = RULE_NONE };
	if (OFFSET_IN(code, address, MUSL_SIGRETURN) >= 0)
		return signal_rule(cache);
	offset = OFFSET_IN(code, address, MUSL_CLONE_TEST MUSL_CLONE_CHILD);
	if (offset < 0)
		return (struct rule){ .kind = RULE_NONE };
	rule.flags = RULE_CLONE;
	return offset < (int)strlen(MUSL_CLONE_TEST) ? rule :
						       (struct rule){ .kind = RULE_OUTERMOST };
}
