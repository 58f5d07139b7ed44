// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/cfi_limits.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "binary/cfi/cfi_program.h"
#include "binary/cfi/frame_index.h"

#define MAX_ENTRY_BYTES MIB
#define MAX_AUGMENTATION 8

/* Entries can overlap or share. Sound ones are passed twice at most, and each time with a CIE. */
#define MAX_PASSES 8

struct inspection {
	const unsigned char *ident;
	Elf_Data *data;
	bool is_eh_frame;
	uint64_t bytes_passed;
	uint8_t *seen; /* a bit for each offset at which a modest FDE starts; may be NULL */
	/* The last CIE, which most FDEs share. */
	Dwarf_Off cie;
	size_t pointer_size;
	bool has_augmentation;
};

static bool size_of_encoding(uint8_t encoding, size_t *size)
{
	static const uint8_t sizes[] = {
		[DW_EH_PE_absptr] = 8, [DW_EH_PE_uleb128] = SIZE_LEB128,
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8,
	};
	uint8_t format = encoding & 7;

	if (format >= sizeof(sizes) || (encoding & 0x70) >= DW_EH_PE_aligned)
		return false;
	*size = sizes[format];
	return true;
}

static bool take_letter(struct inspection *inspection, char letter, struct cfi_bytes *data)
{
	size_t size;

	if (strchr("SBG", letter))
		return true;
	if (data->at == data->end)
		return false;
	if (letter == 'R')
		return size_of_encoding(*data->at++, &inspection->pointer_size);
	if (letter == 'P')
		return size_of_encoding(*data->at++, &size) && cfi_skip_pointer(data, size);
	return letter == 'L' && cfi_skip_pointer(data, 1);
}

/* Without knowing every letter, there is no telling where libdw will look for instructions. */
static bool take_augmentation(struct inspection *inspection, const Dwarf_CIE *cie)
{
	struct cfi_bytes data = { cie->augmentation_data, cie->initial_instructions };
	const char *letter = cie->augmentation;

	inspection->pointer_size = sizeof(uint64_t);
	inspection->has_augmentation = *letter;
	if (!*letter)
		return true;
	if (*letter != 'z' || !data.at || strlen(letter) > MAX_AUGMENTATION)
		return false;
	while (*++letter)
		if (!take_letter(inspection, *letter, &data))
			return false;
	return true;
}

static bool take_program(struct inspection *inspection, struct cfi_bytes program)
{
	size_t size = program.end - program.at;

	inspection->bytes_passed += size;
	return size <= MAX_ENTRY_BYTES &&
	       inspection->bytes_passed <= MAX_PASSES * inspection->data->d_size &&
	       cfi_skip_program(&program, inspection->pointer_size);
}

/* Returns 0 for an entry, 1 at the end, and -1 for damage, which it may move *next past. */
static int read_entry(const struct inspection *inspection, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	*next = offset;
	if (offset >= inspection->data->d_size)
		return 1;
	return dwarf_next_cfi(inspection->ident, inspection->data, inspection->is_eh_frame, offset,
			      next, entry);
}

static bool take_cie(struct inspection *inspection, Dwarf_Off offset, const Dwarf_CIE *cie)
{
	inspection->cie = offset;
	return take_augmentation(inspection, cie) &&
	       take_program(inspection, (struct cfi_bytes){ cie->initial_instructions,
							    cie->initial_instructions_end });
}

static bool take_fde(struct inspection *inspection, const Dwarf_FDE *fde)
{
	struct cfi_bytes bytes = { fde->start, fde->end };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (fde->CIE_pointer != inspection->cie &&
	    (read_entry(inspection, fde->CIE_pointer, &next, &entry) || !dwarf_cfi_cie_p(&entry) ||
	     !take_cie(inspection, fde->CIE_pointer, &entry.cie)))
		return false;
	for (int i = 0; i < 2; i++)
		if (!cfi_skip_pointer(&bytes, inspection->pointer_size))
			return false;
	return (!inspection->has_augmentation || cfi_skip_block(&bytes)) &&
	       take_program(inspection, bytes);
}

static bool take_all(struct inspection *inspection)
{
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next;; offset = next) {
		int result = read_entry(inspection, offset, &next, &entry);

		if (result > 0 || next <= offset)
			return true;
		if (result || dwarf_cfi_cie_p(&entry))
			continue;
		if (!take_fde(inspection, &entry.fde))
			return false;
		if (inspection->seen)
			setbit(inspection->seen, offset);
	}
}

/* The index can point anywhere. One that was rewritten may point outside, where libdw won't go. */
static bool take_indexed(struct inspection *inspection, const struct span *index, uint64_t address)
{
	for (size_t i = 0, count = frame_index_count(index); i < count; i++) {
		Dwarf_Off offset = frame_index_description(index, i) - address, next;
		Dwarf_CFI_Entry entry;

		if (offset >= inspection->data->d_size ||
		    (inspection->seen && isset(inspection->seen, offset)))
			continue;
		if (read_entry(inspection, offset, &next, &entry) || dwarf_cfi_cie_p(&entry) ||
		    !take_fde(inspection, &entry.fde))
			return false;
	}
	return !frame_index_is_odd(index);
}

static struct inspection inspection_of(Elf *elf, Elf_Data *data, bool is_eh_frame)
{
	return (struct inspection){ .ident = (const unsigned char *)elf_getident(elf, NULL),
				    .data = data,
				    .is_eh_frame = is_eh_frame,
				    .cie = DW_CIE_ID_64 };
}

static struct span span_of(uint64_t address, const Elf_Data *data)
{
	return data && data->d_buf ? (struct span){ address, data->d_size, data->d_buf } :
				     (struct span){};
}

/* What libdw takes: the first .eh_frame, and the last index that comes before it. */
static Elf_Scn *find_sections(Elf *elf, Elf_Scn **index)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; names && (section = elf_nextscn(elf, section));) {
		const char *name = elf_strptr(elf, names, section_header(section).sh_name) ?: "";

		if (!strcmp(name, ".eh_frame"))
			return section;
		if (!strcmp(name, ".eh_frame_hdr"))
			*index = section;
	}
	return NULL;
}

static bool sections_are_modest(Elf *elf, Elf_Scn *section, Elf_Scn *index_section)
{
	GElf_Shdr header = section_header(section), index_header = section_header(index_section);
	struct inspection inspection;
	struct span index;
	bool is_modest;

	if (header.sh_size > MAX_TABLE_BYTES || index_header.sh_size > MAX_TABLE_BYTES)
		return false;
	inspection = inspection_of(elf, elf_rawdata(section, NULL), true);
	index = span_of(index_header.sh_addr, elf_rawdata(index_section, NULL));
	if (!inspection.data || !inspection.data->d_buf)
		return false;
	inspection.seen = xcalloc(inspection.data->d_size / NBBY + 1, 1);
	is_modest = take_all(&inspection) && take_indexed(&inspection, &index, header.sh_addr);
	free(inspection.seen);
	return is_modest;
}

/* With no section to say where it ends, libdw reads on to the end of the file. */
static bool segment_is_modest(Elf *elf)
{
	struct inspection inspection;
	uint64_t address, offset;
	GElf_Phdr segment;
	struct span index;
	size_t size;

	if (!segment_next(elf, PT_GNU_EH_FRAME, &(int){ 0 }, &segment) ||
	    elf_getdata_rawchunk(elf, MAX_TABLE_BYTES, 1, ELF_T_BYTE))
		return false;
	index = span_of(segment.p_vaddr,
			elf_getdata_rawchunk(elf, segment.p_offset, segment.p_filesz, ELF_T_BYTE));
	if (!frame_index_count(&index) || !elf_rawfile(elf, &size))
		return false;
	address = frame_index_section(&index);
	offset = address - segment.p_vaddr + segment.p_offset;
	inspection = inspection_of(
		elf, elf_getdata_rawchunk(elf, offset, size - offset, ELF_T_BYTE), true);
	return inspection.data && take_indexed(&inspection, &index, address);
}

bool eh_frame_is_modest(Elf *elf)
{
	Elf_Scn *index = NULL, *section = find_sections(elf, &index);

	return section ? sections_are_modest(elf, section, index) : segment_is_modest(elf);
}

bool debug_frame_is_modest(Elf *elf)
{
	Elf_Scn *section =
		section_by_name(elf, ".debug_frame") ?: section_by_name(elf, ".zdebug_frame");
	struct inspection inspection =
		inspection_of(elf, section_read(section, MAX_TABLE_BYTES), false);

	return inspection.data && take_all(&inspection);
}
