// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/conventions.h"

#include "base/memory.h"

#define WORD_BYTES 8
#define RESULT_REGISTER 0

/* Registers are by DWARF number. */
static const struct layout {
	GElf_Half machine;
	enum convention convention;
	uint8_t sp, stack_offset;
	uint8_t register_count, registers[ENTRY_ARGUMENTS];
} layouts[] = {
	{ EM_X86_64, CONVENTION_C, 7, 8, 6, { 5, 4, 1, 2, 8, 9 } },
	{ EM_X86_64, CONVENTION_GO, 7, 8, 9, { 0, 3, 2, 5, 4, 8, 9, 10, 11 } },
	{ EM_X86_64, CONVENTION_GO_STACK, 7, 8, 0, {} },
	{ EM_AARCH64, CONVENTION_C, 31, 0, 8, { 0, 1, 2, 3, 4, 5, 6, 7 } },
	{ EM_AARCH64, CONVENTION_GO, 31, 8, 10, { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 } },
	{ EM_AARCH64, CONVENTION_GO_STACK, 31, 8, 0, {} },
};

static const struct layout *find_layout(const GElf_Ehdr *header, enum convention convention)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].machine == header->e_machine && layouts[i].convention == convention)
			return header->e_ident[EI_CLASS] == ELFCLASS64 ? &layouts[i] : NULL;
	return NULL;
}

static struct point_argument word(struct dtp_fetch fetch)
{
	return (struct point_argument){ .fetch = fetch, .bytes = WORD_BYTES, .is_signed = true };
}

static struct point_argument unknown(const char *reason)
{
	return (struct point_argument){ .bytes = WORD_BYTES, .unsupported = reason };
}

static struct point_argument argument(const struct layout *layout, int number)
{
	if (!layout)
		return unknown("the function's calling convention is unknown");
	if (number < layout->register_count)
		return word((struct dtp_fetch){ .base = DTP_REG(layout->registers[number]) });
	return word((struct dtp_fetch){
		.base = DTP_REG(layout->sp),
		.offset = layout->stack_offset + (number - layout->register_count) * WORD_BYTES,
		.load_bytes = WORD_BYTES,
	});
}

static struct point_argument result(const struct layout *layout)
{
	if (!layout)
		return argument(layout, 0);
	if (!layout->register_count)
		return unknown("the function leaves its result on the stack");
	return word((struct dtp_fetch){ .base = DTP_REG(RESULT_REGISTER) });
}

void call_arguments_init(struct call_arguments *arguments, const GElf_Ehdr *header,
			 enum convention convention)
{
	const struct layout *layout = find_layout(header, convention);

	for (int i = 0; i < ENTRY_ARGUMENTS; i++)
		arguments->on_entry[i] = argument(layout, i);
	arguments->on_return[0] = word((struct dtp_fetch){});
	arguments->on_return[1] = result(layout);
	if (convention != CONVENTION_RESHAPED)
		return;
	arguments->on_return[1] = unknown(
		"the compiler made a copy of the function with other parameters; to read its registers, name the copy, as NAME.* does");
	for (int i = 0; i < ENTRY_ARGUMENTS; i++)
		arguments->on_entry[i] = arguments->on_return[1];
}
