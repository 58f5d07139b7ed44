// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Linkers differ in the order and size of stubs, so counting them gives wrong names. Each jumps
 * through a slot of the GOT, though, and the slot's relocation says whose it is.
 */
#include "binary/plt.h"

#include <endian.h>
#include <string.h>

#include "base/memory.h"
#include "base/table.h"

#define MAX_SECTION_BYTES (16 * MIB)
#define STUB_ALIGNMENT 8
#define STUB_BYTES 16

struct plt {
	const struct machine *machine;
	const struct symbol_table *symbols;
	struct table slots; /* by address: the relocation's info and addend */
	uint64_t ebx; /* the base of i386's position-independent stubs, or 0 if it is not known */
};

struct machine {
	GElf_Half number;
	uint32_t jump_slot, global_data, ifunc;
	/* Gets STUB_BYTES of code. Returns the slot that it jumps through, or 0. */
	uint64_t (*decode)(const struct plt *plt, const uint8_t *code, uint64_t address);
};

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return le32toh(word);
}

static uint64_t decode_x86_64(const struct plt *plt, const uint8_t *code, uint64_t address)
{
	size_t at = word_at(code) == 0xfa1e0ff3 ? 4 : 0; /* endbr64 */

	(void)plt;
	if (code[at] == 0x41 && code[at + 1] == 0xbb) /* mold's mov $index, %r11d */
		at += 6;
	else if (code[at] == 0xf2) /* bnd */
		at++;
	if (code[at] != 0xff || code[at + 1] != 0x25) /* jmp *offset(%rip) */
		return 0;
	return address + at + 6 + (int32_t)word_at(code + at + 2);
}

static uint64_t decode_i386(const struct plt *plt, const uint8_t *code, uint64_t address)
{
	size_t at = word_at(code) == 0xfb1e0ff3 ? 4 : 0; /* endbr32 */

	(void)address;
	if (code[at] == 0xff && code[at + 1] == 0x25) /* jmp *address */
		return word_at(code + at + 2);
	if (code[at] == 0xff && code[at + 1] == 0xa3 && plt->ebx) /* jmp *offset(%ebx) */
		return (uint32_t)(plt->ebx + word_at(code + at + 2));
	return 0;
}

static uint64_t decode_arm64(const struct plt *plt, const uint8_t *code, uint64_t address)
{
	size_t at = word_at(code) == 0xd503245f ? 4 : 0; /* bti c */
	uint64_t adrp = word_at(code + at), ldr = word_at(code + at + 4);
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;

	(void)plt;
	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	return ((((address + at) >> 12) + (pages ^ sign) - sign) << 12) + (ldr >> 10 & 0xfff) * 8;
}

static const struct machine machines[] = {
	{ EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, decode_x86_64 },
	{ EM_386, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE, decode_i386 },
	{ EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, decode_arm64 },
};

static const struct machine *find_machine(Elf *elf)
{
	GElf_Ehdr header;

	for (size_t i = 0; i < ARRAY_SIZE(machines) && gelf_getehdr(elf, &header); i++)
		if (machines[i].number == header.e_machine)
			return &machines[i];
	return NULL;
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static void add_slot(struct plt *plt, const GElf_Rela *relocation)
{
	struct table_key key = table_key(&relocation->r_offset, 1);
	uint64_t *value = table_find(&plt->slots, &key) ?: table_add(&plt->slots, &key);

	value[0] = relocation->r_info;
	value[1] = relocation->r_addend;
}

static void add_slots(struct plt *plt, Elf_Scn *section)
{
	Elf_Data *data = section_read(section, MAX_SECTION_BYTES);
	const struct machine *machine = plt->machine;
	GElf_Rela relocation;

	for (int i = 0; data && get_relocation(data, i, &relocation); i++) {
		uint32_t type = GELF_R_TYPE(relocation.r_info);

		if (type == machine->jump_slot || type == machine->global_data ||
		    type == machine->ifunc)
			add_slot(plt, &relocation);
	}
}

/* The relocation of the stub that starts here, or NULL if none does. */
static const uint64_t *find_slot(const struct plt *plt, const Elf_Data *data, uint64_t base,
				 size_t at)
{
	uint8_t code[STUB_BYTES] = {};
	struct table_key key;
	uint64_t slot;

	if (at >= data->d_size)
		return NULL;
	memcpy(code, (const char *)data->d_buf + at,
	       data->d_size - at < STUB_BYTES ? data->d_size - at : STUB_BYTES);
	slot = plt->machine->decode(plt, code, base + at);
	key = table_key(&slot, 1);
	return slot ? table_find(&plt->slots, &key) : NULL;
}

static bool name_stub(const struct plt *plt, const uint64_t *slot, struct function *stub)
{
	GElf_Sym symbol;

	if (GELF_R_TYPE(slot[0]) == plt->machine->ifunc) {
		stub->kind = FUNCTION_IFUNC_STUB;
		stub->resolver = slot[1];
		return stub->resolver;
	}
	stub->kind = FUNCTION_STUB;
	stub->name = symbol_table_get(plt->symbols, GELF_R_SYM(slot[0]), &symbol);
	return stub->name && *stub->name;
}

static void add_stubs(struct functions *functions, const struct plt *plt, Elf_Scn *section)
{
	Elf_Data *data = section_read(section, MAX_SECTION_BYTES);
	uint64_t base = section_header(section).sh_addr;

	for (size_t at = 0; data && at + STUB_ALIGNMENT <= data->d_size; at += STUB_ALIGNMENT) {
		const uint64_t *slot = find_slot(plt, data, base, at);
		struct function stub = { .start = base + at, .size = STUB_BYTES };

		if (!slot || !name_stub(plt, slot, &stub))
			continue;
		if (at + STUB_BYTES > data->d_size ||
		    find_slot(plt, data, base, at + STUB_ALIGNMENT))
			stub.size = STUB_ALIGNMENT;
		functions_add(functions, stub);
	}
}

void plt_add_stubs(struct functions *functions, Elf *elf, const struct symbol_table *dynamic)
{
	static const char *const relocations[] = { ".rela.plt", ".rela.dyn", ".rel.plt",
						   ".rel.dyn" };
	struct plt plt = { .machine = find_machine(elf), .symbols = dynamic };

	if (!plt.machine)
		return;
	table_init(&plt.slots, 2);
	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++)
		add_slots(&plt, section_by_name(elf, relocations[i]));
	/* Linkers disagree on what %ebx holds in this section. */
	add_stubs(functions, &plt, section_by_name(elf, ".plt.got"));
	plt.ebx = dynamic_value(elf, DT_PLTGOT);
	add_stubs(functions, &plt, section_by_name(elf, ".plt"));
	add_stubs(functions, &plt, section_by_name(elf, ".plt.sec"));
	add_stubs(functions, &plt, section_by_name(elf, ".iplt"));
	table_deinit(&plt.slots);
}
