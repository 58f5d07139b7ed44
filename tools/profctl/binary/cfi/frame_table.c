// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/frame_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "binary/cfi/arm64/stubs.h"
#include "binary/cfi/go.h"
#include "binary/cfi/program.h"
#include "binary/cfi/x86_64/i386.h"
#include "binary/cfi/x86_64/paths.h"
#include "binary/cfi/x86_64/stubs.h"

struct frame_table {
	struct rule_cache cache;
	struct cfi_section *eh_frame, *debug_frame;
	bool is_i386;
	struct go_table go;
	struct x86_64_stubs x86_64;
	struct bare_code bare;
	struct arm64_stubs arm64;
};

static bool is_native(Elf *elf, GElf_Ehdr *header)
{
	return elf && gelf_getehdr(elf, header) && header->e_machine == ARCH_MACHINE &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

static bool is_i386(Elf *elf, GElf_Ehdr *header)
{
	return ARCH_IS_X86 && elf && gelf_getehdr(elf, header) && header->e_machine == EM_386;
}

struct frame_table *frame_table_create(Elf *elf, Elf *debug)
{
	struct frame_table *table = xcalloc(1, sizeof(*table));
	GElf_Ehdr header;

	rule_cache_init(&table->cache);
	table->is_i386 = is_i386(elf, &header);
	if (table->is_i386) {
		table->eh_frame = cfi_open_eh_frame(elf);
		table->debug_frame = cfi_open_debug_frame(elf);
		i386_stubs_init(&table->x86_64, elf, header.e_entry);
	}
	if (!is_native(elf, &header))
		return table;
	table->eh_frame = cfi_open_eh_frame(elf);
	if (ARCH_IS_X86)
		x86_64_stubs_init(&table->x86_64, elf, header.e_entry);
	else
		arm64_stubs_init(&table->arm64, elf);
	go_table_init(&table->go, elf);
	if (table->go.function_count)
		return table;
	table->debug_frame = cfi_open_debug_frame(elf);
	if (!table->debug_frame && is_native(debug, &header))
		table->debug_frame = cfi_open_debug_frame(debug);
	return table;
}

void frame_table_keep_bare_code(struct frame_table *table, Elf *elf)
{
	GElf_Ehdr header;

	if (table->is_i386)
		bare_code_init(&table->bare, elf, NULL);
	else if (ARCH_IS_X86 && is_native(elf, &header) && !table->go.is_go)
		bare_code_init(&table->bare, elf, table->eh_frame);
}

void frame_table_destroy(struct frame_table *table)
{
	if (!table)
		return;
	cfi_close(table->eh_frame);
	cfi_close(table->debug_frame);
	bare_code_deinit(&table->bare);
	rule_cache_deinit(&table->cache);
	free(table);
}

size_t frame_table_bytes(const struct frame_table *table)
{
	return table->bare.bytes + table->cache.arena_bytes +
	       (table->cache.mask + 1) * sizeof(*table->cache.slots);
}

static struct rule debug_frame_rule(struct frame_table *table, uint64_t address)
{
	struct rule rule = cfi_rule(table->debug_frame, address, &table->cache);

	return table->go.is_go ? go_complete_rule(rule) : rule;
}

/* glibc's CFI for memcpy() and its like misses pushes, so a leaf's instructions come first. */
static struct rule find_i386_rule(struct frame_table *table, uint64_t pc, bool is_return)
{
	const uint64_t address = pc - is_return;
	struct rule rule = x86_64_stubs_rule(&table->x86_64, address), other;

	if (rule_is_unknown(&rule))
		rule = i386_cfi_rule(table->eh_frame, address, &table->cache);
	if (rule_is_unknown(&rule))
		rule = i386_cfi_rule(table->debug_frame, address, &table->cache);
	/* A newer kernel's CFI for a trampoline does not cover the byte before it. */
	if (rule_is_unknown(&rule) && is_return) {
		other = i386_cfi_rule(table->eh_frame, pc, &table->cache);
		rule = other.flags & RULE_SIGNAL ? other : rule;
	}
	if (rule.flags || rule.kind == RULE_OUTERMOST || (is_return && !rule_is_unknown(&rule)))
		return rule;
	other = bare_code_rule(&table->bare, pc, is_return, &table->cache);
	return rule_is_unknown(&other) ? rule : other;
}

/* Asks each source of rules in turn, the most reliable first. */
static struct rule find_rule(struct frame_table *table, uint64_t pc, bool is_return)
{
	const uint64_t address = pc - is_return;
	struct rule_cache *cache = &table->cache;
	struct rule rule = ARCH_IS_X86 ? x86_64_stubs_rule(&table->x86_64, address) :
					 arm64_stubs_rule(&table->arm64, address, cache);

	if (rule_is_unknown(&rule))
		rule = ARCH_IS_X86 ? cfi_rule(table->eh_frame, address, cache) :
				     arm64_cfi_rule(table->eh_frame, address, cache);
	if (rule_is_unknown(&rule))
		rule = go_table_rule(&table->go, address);
	if (rule_is_unknown(&rule))
		rule = debug_frame_rule(table, address);
	if (rule_is_unknown(&rule) && ARCH_IS_X86)
		rule = x86_64_clone_rule(table->eh_frame, address, cache);
	if (rule_is_unknown(&rule) && ARCH_IS_X86)
		rule = x86_64_musl_rule(bare_code_find(&table->bare, address), address, cache);
	if (rule_is_unknown(&rule) && ARCH_IS_X86)
		rule = bare_code_rule(&table->bare, pc, is_return, cache);
	return rule;
}

static __attribute__((noinline)) const struct rule *learn_rule(struct frame_table *table,
							       uint64_t pc, bool is_return)
{
	struct rule *rule = rule_cache_add(&table->cache, pc - is_return);

	*rule = table->is_i386 ? find_i386_rule(table, pc, is_return) :
				 find_rule(table, pc, is_return);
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

uint64_t frame_table_function_start(const struct frame_table *table, uint64_t address)
{
	struct fde fde;

	return fde_find(table->eh_frame, address, &fde) ? fde.start : 0;
}

bool frame_table_function(const struct frame_table *table, uint64_t address,
			  struct cfi_function *function)
{
	struct fde fde;

	if (!fde_find(table->eh_frame, address, &fde))
		return false;
	*function = (struct cfi_function){ .start = fde.start,
					   .end = fde.start + fde.size,
					   .has_landing_pads = fde.has_lsda };
	if (fde_next(table->eh_frame, &fde))
		function->next_start = fde.start;
	return true;
}
