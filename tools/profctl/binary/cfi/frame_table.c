// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/frame_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "binary/cfi/arm64.h"
#include "binary/cfi/cfi.h"
#include "binary/cfi/cfi_limits.h"
#include "binary/cfi/debug_frame.h"
#include "binary/cfi/epilogue.h"
#include "binary/cfi/frame_index.h"
#include "binary/cfi/go.h"
#include "binary/cfi/stubs.h"

struct frame_table {
	struct rule_cache cache;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct span index; /* .eh_frame_hdr */
	Dwarf *dwarf; /* owns debug_frame */
	struct stubs stubs;
	struct arm64_stubs arm64_stubs;
	struct go_table go;
	struct bare_code bare;
};

static bool is_native(Elf *elf, GElf_Ehdr *header)
{
	return elf && gelf_getehdr(elf, header) && header->e_machine == ARCH_MACHINE &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

static void open_debug_frame(struct frame_table *table, Elf *elf)
{
	GElf_Ehdr header;

	if (table->dwarf || !is_native(elf, &header))
		return;
	table->dwarf = debug_frame_open(elf);
	if (table->dwarf && debug_frame_is_modest(elf))
		table->debug_frame = dwarf_getcfi(table->dwarf);
}

struct frame_table *frame_table_create(Elf *elf, Elf *debug)
{
	struct frame_table *table = xcalloc(1, sizeof(*table));
	GElf_Ehdr header;

	rule_cache_init(&table->cache);
	if (!is_native(elf, &header))
		return table;
	table->eh_frame = eh_frame_is_modest(elf) ? dwarf_getcfi_elf(elf) : NULL;
	table->index = span_of_section(elf, ".eh_frame_hdr");
	if (ARCH_IS_X86)
		stubs_init(&table->stubs, elf, header.e_entry);
	else
		arm64_stubs_init(&table->arm64_stubs, elf);
	go_table_init(&table->go, elf);
	if (table->go.function_count)
		return table;
	open_debug_frame(table, elf);
	open_debug_frame(table, debug);
	return table;
}

void frame_table_keep_bare_code(struct frame_table *table, Elf *elf)
{
	GElf_Ehdr header;

	if (ARCH_IS_X86 && is_native(elf, &header) && !table->go.is_go)
		bare_code_init(&table->bare, elf, &table->index);
}

void frame_table_destroy(struct frame_table *table)
{
	if (!table)
		return;
	if (table->eh_frame)
		dwarf_cfi_end(table->eh_frame);
	dwarf_end(table->dwarf);
	bare_code_deinit(&table->bare);
	rule_cache_deinit(&table->cache);
	free(table);
}

static bool is_unknown(const struct rule *rule)
{
	return rule->kind == RULE_NONE && !rule->flags;
}

static struct rule debug_frame_rule(struct frame_table *table, uint64_t address)
{
	struct rule rule = cfi_rule(table->debug_frame, address, &table->cache);

	return table->go.is_go ? go_complete_rule(rule) : rule;
}

/* glibc's assembly starts with a landing pad, and says what is special about it only after that. */
static struct rule arm64_cfi_rule(struct frame_table *table, uint64_t address)
{
	struct rule rule = cfi_rule(table->eh_frame, address, &table->cache);
	uint64_t second = address + ARCH_CODE_UNIT;

	if (rule.kind == RULE_GENERAL && frame_table_function_start(table, second) == address) {
		struct rule next = cfi_rule(table->eh_frame, second, &table->cache);

		if (next.kind == RULE_OUTERMOST || arm64_is_resolver_rule(&next))
			rule = next;
	}
	return arm64_is_resolver_rule(&rule) ? arm64_mend_resolver_rule(rule) : rule;
}

static struct rule best_rule(struct frame_table *table, uint64_t address)
{
	struct rule rule = ARCH_IS_X86 ? stubs_rule(&table->stubs, address) :
					 arm64_stubs_rule(&table->arm64_stubs, address);

	if (is_unknown(&rule))
		rule = ARCH_IS_X86 ? cfi_rule(table->eh_frame, address, &table->cache) :
				     arm64_cfi_rule(table, address);
	if (is_unknown(&rule))
		rule = go_table_rule(&table->go, address);
	if (is_unknown(&rule))
		rule = debug_frame_rule(table, address);
	if (is_unknown(&rule))
		rule = cfi_clone_rule(table->eh_frame, address, &table->cache);
	return rule;
}

static __attribute__((noinline)) const struct rule *learn_rule(struct frame_table *table,
							       uint64_t pc, bool is_return)
{
	struct rule *rule = rule_cache_add(&table->cache, pc - is_return);

	*rule = best_rule(table, pc - is_return);
	if (is_unknown(rule))
		*rule = epilogue_rule(&table->bare, pc, is_return);
	return rule;
}

const struct rule *frame_table_rule(struct frame_table *table, uint64_t pc, bool is_return)
{
	const struct cached_rule *slot = rule_cache_slot(&table->cache, pc + !is_return);

	return slot->key == pc + !is_return ? &slot->rule : learn_rule(table, pc, is_return);
}

struct rule_cache *frame_table_cache(struct frame_table *table)
{
	return &table->cache;
}

/* The index has no ends, so libdw says whether the address lies in a gap. */
uint64_t frame_table_function_start(const struct frame_table *table, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!table->eh_frame || dwarf_cfi_addrframe(table->eh_frame, address, &frame))
		return 0;
	free(frame);
	return frame_index_find(&table->index, address);
}
