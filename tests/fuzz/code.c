// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "code.h"

#include "fuzz.h"

#include <dwarf.h>
#include <fcntl.h>

#include "binary/cfi/arch.h"
#include "binary/cfi/frame_table.h"
#include "binary/object.h"
#include "binary/sections.h"

#define REGION_BITS 32
#define MADE_FUNCTION 0x1000
#define MAX_INSTRUCTIONS 256
#define DAMAGE_BYTES 6

/* Those that tests/unit/unwind.mk builds. The static one has libc's CFI, signal frame and all. */
static struct program {
	const char *name;
	struct object *object;
	struct frame_table *table;
	uint64_t *landmarks;
	size_t count, capacity;
} programs[CODE_REGIONS - 2] = {
	{ .name = "static" },	   { .name = "plain" },		 { .name = "lld" },
	{ .name = "debug-frame" }, { .name = "frame-pointers" }, { .name = "go" },
};

static void add_landmark(struct program *program, uint64_t address)
{
	program->landmarks =
		xgrow(program->landmarks, &program->capacity, program->count + 1, sizeof(address));
	program->landmarks[program->count++] = address;
}

static void find_landmarks(struct program *program, Elf *elf)
{
	struct symbol_table symbols = symbol_table_full(elf);
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (section_header(section).sh_flags & SHF_EXECINSTR)
			add_landmark(program, section_header(section).sh_addr);
	for (size_t i = 0; symbol_table_get(&symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value)
			add_landmark(program, symbol.st_value);
}

static void load(struct program *program)
{
	char *name = xasprintf("../../unit/unwind/%s", program->name);

	program->object = object_open(open(fixture_path(name), O_RDONLY | O_CLOEXEC));
	require(program->object);
	program->table = frame_table_create(object_elf(program->object), NULL);
	frame_table_keep_bare_code(program->table, object_elf(program->object));
	find_landmarks(program, object_elf(program->object));
	free(name);
}

/* The least that passes for an ELF file. Its .eh_frame has a CIE and an FDE. */
struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	struct {
		uint32_t length, id;
		uint8_t version, augmentation[4], code_factor, data_factor, return_column;
		uint8_t augmentation_length, encoding, instructions[6];
	} cie;
	struct {
		uint32_t length, cie, start, size;
		uint8_t augmentation_length, instructions[MAX_INSTRUCTIONS + 7];
	} fde;
};

#define SECTION(type, name, first, size) \
	{ \
		.sh_name = (name), .sh_type = (type), .sh_offset = offsetof(struct image, first), \
		.sh_size = (size) \
	}

static const struct image blank = {
	.header = { .e_ident = { 0177, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		    .e_type = ET_EXEC,
		    .e_machine = ARCH_MACHINE,
		    .e_version = EV_CURRENT,
		    .e_shoff = offsetof(struct image, sections),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_shentsize = sizeof(Elf64_Shdr),
		    .e_shnum = ARRAY_SIZE(blank.sections),
		    .e_shstrndx = 1 },
	.sections = { [1] = SECTION(SHT_STRTAB, 0, names, sizeof(blank.names)),
		      [2] = SECTION(SHT_PROGBITS, 1, cie, sizeof(blank.cie) + sizeof(blank.fde)) },
	.names = "\0.eh_frame",
	.cie = { .length = sizeof(blank.cie) - sizeof(uint32_t),
		 .version = 1,
		 .augmentation = "zRS",
		 .code_factor = 1,
		 .data_factor = -WORD & 0x7f,
		 .return_column = ARCH_RETURN,
		 .augmentation_length = 1,
		 .encoding = DW_EH_PE_udata4,
		 .instructions = { DW_CFA_def_cfa, ARCH_SP, WORD, DW_CFA_offset | ARCH_RETURN,
				   1 } },
	.fde = { .length = sizeof(blank.fde) - sizeof(uint32_t),
		 .cie = sizeof(blank.cie) + sizeof(uint32_t),
		 .start = MADE_FUNCTION,
		 .size = 0x80 },
};

/* Pairs of bytes say where in the CIE or the FDE's head to put what. */
static void damage(struct image *image, const uint8_t *pairs, size_t length)
{
	size_t size = sizeof(image->cie) + offsetof(typeof(image->fde), instructions);

	for (size_t i = 0; i + 1 < length; i += 2)
		((uint8_t *)image)[offsetof(struct image, cie) + pairs[i] % size] = pairs[i + 1];
}

/* One length in four makes it a signal frame. For the rest, the S is cut out. */
static struct frame_table *make_file(struct code *code, const uint8_t *instructions, size_t length)
{
	struct image *image = code->image =
		memcpy(xcalloc(1, sizeof(blank)), &blank, sizeof(blank));

	require(length <= MAX_INSTRUCTIONS);
	memcpy(image->fde.instructions, instructions, length);
	if (length % 4)
		memmove(&image->cie.augmentation[2], &image->cie.augmentation[3],
			(uint8_t *)&image->fde - &image->cie.augmentation[3]);
	if (length % 8 >= DAMAGE_BYTES)
		damage(image, instructions + length - DAMAGE_BYTES, DAMAGE_BYTES);
	code->elf = elf_memory(code->image, sizeof(*image));
	return frame_table_create(code->elf, NULL);
}

void code_init(struct code *code, const uint8_t *instructions, size_t length)
{
	for (size_t i = 0; i < CODE_REGIONS; i++) {
		uint64_t start = (i + 1) << REGION_BITS;

		code->regions[i] = (struct code_region){ .start = start,
							 .end = start + (1 << 24),
							 .bias = start };
	}
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		if (!programs[i].object)
			load(&programs[i]);
		code->regions[i].table = programs[i].table;
	}
	code->regions[CODE_REGIONS - 2].is_generated = true;
	code->regions[CODE_REGIONS - 1].table = make_file(code, instructions, length);
}

void code_deinit(struct code *code)
{
	frame_table_destroy(code->regions[CODE_REGIONS - 1].table);
	elf_end(code->elf);
	free(code->image);
}

uint64_t code_address(const struct code *code, size_t region, size_t landmark, uint64_t offset)
{
	uint64_t start = code->regions[region].start + offset;

	if (region >= ARRAY_SIZE(programs))
		return start + MADE_FUNCTION;
	return start + programs[region].landmarks[landmark % programs[region].count];
}
