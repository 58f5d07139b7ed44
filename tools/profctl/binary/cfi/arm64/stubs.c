// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/arm64/stubs.h"

#include "binary/cfi/program.h"

#define INSTRUCTION 4UL
#define PLT_HEADER 32
#define MAX_VDSO_TEXT 16384

#define PUSH_X16_X30 0xa9bf7bf0
#define MOV_X8_SIGRETURN 0xd2801168
#define SVC 0xd4000001
#define NOP 0xd503201f

/* In the kernel's signal frame, x0 to x30, sp and the PC lie in a row from this offset. */
#define SIGNAL_REGS 312

/* 0, which is no instruction, outside the code. */
static uint32_t instruction_at(const struct span *code, uint64_t offset)
{
	uint32_t word = 0;

	if (offset < code->size && code->size - offset >= INSTRUCTION)
		memcpy(&word, code->bytes + offset, INSTRUCTION);
	return word;
}

static bool starts_a_frame(uint32_t word)
{
	return (word & 0xfc000000) == 0x94000000 || /* bl */
	       (word & 0xfffffc1f) == 0xd63f0000 || /* blr */
	       (word & 0xff00001f) == 0xd100001f || /* sub sp, ..., #size */
	       (word & 0xffe0001f) == 0xcb20001f || /* sub sp, ..., register */
	       (word & 0x3bc003e0) == 0x298003e0 || /* stp ..., [sp, #-size]! */
	       (word & 0x3b600fe0) == 0x38000fe0; /* str ..., [sp, #-size]! */
}

static bool is_frameless(const struct span *code)
{
	for (uint64_t at = 0; at < code->size; at += INSTRUCTION)
		if (starts_a_frame(instruction_at(code, at)))
			return false;
	return true;
}

/* A nop comes first, since a return address is looked up by the byte before it. */
static struct span find_sigreturn(const struct span *code)
{
	for (uint64_t at = 0; at < code->size; at += INSTRUCTION)
		if (instruction_at(code, at) == NOP &&
		    instruction_at(code, at + INSTRUCTION) == MOV_X8_SIGRETURN &&
		    instruction_at(code, at + 2 * INSTRUCTION) == SVC)
			return (struct span){ code->address + at, 3 * INSTRUCTION,
					      code->bytes + at };
	return (struct span){ 0 };
}

void arm64_stubs_init(struct arm64_stubs *stubs, Elf *elf)
{
	*stubs = (struct arm64_stubs){ .plt = span_of_section(elf, ".plt"),
				       .iplt = span_of_section(elf, ".iplt") };
	if (section_header(section_by_name(elf, ".text")).sh_size <= MAX_VDSO_TEXT) {
		struct span text = span_of_section(elf, ".text");

		stubs->sigreturn = find_sigreturn(&text);
		if (stubs->sigreturn.size && is_frameless(&text))
			stubs->frameless = text;
	}
}

struct rule arm64_frameless_rule(void)
{
	static const struct row unchanged = { .cfa = { LOCATION_REGISTER, .reg = ARCH_SP },
					      .return_column = ARCH_RETURN };

	return (struct rule){ .kind = RULE_GENERAL, .row = &unchanged };
}

/* No other function finds its return address in its caller's frame. */
static bool is_resolver_rule(const struct rule *rule)
{
	return rule->kind == RULE_OFFSETS && !rule->flags && !rule->fp_offset &&
	       rule->return_offset == WORD && rule->cfa_offset <= INT32_MAX - 2 * WORD;
}

/* glibc's lazy resolver counts its CFA from below the two words that the PLT's header pushed. */
static struct rule mend_resolver_rule(struct rule rule)
{
	rule.cfa_offset += 2 * WORD;
	rule.return_offset = -WORD;
	return rule.cfa_offset ? rule : arm64_frameless_rule();
}

/* glibc's assembly starts with a landing pad, and says what is special about it only after that. */
struct rule arm64_cfi_rule(struct cfi_section *cfi, uint64_t address, struct rule_cache *cache)
{
	struct rule rule = cfi_rule(cfi, address, cache);
	struct fde fde;

	if (rule.kind == RULE_GENERAL && fde_find(cfi, address + INSTRUCTION, &fde) &&
	    fde.start == address) {
		struct rule next = cfi_rule(cfi, address + INSTRUCTION, cache);

		if (next.kind == RULE_OUTERMOST || is_resolver_rule(&next))
			rule = next;
	}
	return is_resolver_rule(&rule) ? mend_resolver_rule(rule) : rule;
}

static struct rule signal_rule(struct rule_cache *cache)
{
	struct row row = { .cfa = { LOCATION_REGISTER, .reg = ARCH_SP },
			   .return_column = ROW_COLUMNS - 1 };

	for (int reg = 0; reg < ROW_COLUMNS; reg++)
		row.regs[reg] = (struct location){ LOCATION_CFA, .is_in_memory = true,
						   .offset = SIGNAL_REGS + reg * WORD };
	return (struct rule){ .kind = RULE_GENERAL,
			      .flags = RULE_SIGNAL | RULE_INTERRUPTS | RULE_SWITCHES,
			      .row = rule_cache_keep(cache, &row, sizeof(row)) };
}

/* Only the header, where there is one, pushes anything. It may start with a landing pad. */
static struct rule plt_rule(const struct span *plt, uint64_t offset)
{
	uint64_t push = instruction_at(plt, 0) == PUSH_X16_X30 ? 0 : INSTRUCTION;

	if (instruction_at(plt, push) != PUSH_X16_X30 || offset <= push || offset >= PLT_HEADER)
		return arm64_frameless_rule();
	return (struct rule){ .kind = RULE_OFFSETS,
			      .cfa_offset = 2 * WORD,
			      .return_offset = -WORD };
}

static bool holds(const struct span *code, uint64_t address)
{
	return address - code->address < code->size;
}

struct rule arm64_stubs_rule(const struct arm64_stubs *stubs, uint64_t address,
			     struct rule_cache *cache)
{
	if (holds(&stubs->plt, address))
		return plt_rule(&stubs->plt, address - stubs->plt.address);
	if (holds(&stubs->sigreturn, address))
		return signal_rule(cache);
	if (holds(&stubs->iplt, address) || holds(&stubs->frameless, address))
		return arm64_frameless_rule();
	return (struct rule){ .kind = RULE_NONE };
}
