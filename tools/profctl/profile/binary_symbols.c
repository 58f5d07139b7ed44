// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a binary's symbol tables add to a recording. */
#include <gelf.h>

#include "base/names.h"
#include "binary/sections.h"
#include "profile/binaries.h"

#define MAX_TABLE_BYTES (1024 * MIB)

/* Returns true to stop. */
typedef bool visitor(const GElf_Sym *symbol, const char *name, void *context);

static bool visit_table(const struct object *file, GElf_Word type, visitor *visit, void *context)
{
	Elf_Scn *table = file ? section_by_type(object_elf(file), type) : NULL;
	Elf_Data *data = table ? section_read(table, MAX_TABLE_BYTES) : NULL;
	size_t strings = data ? section_header(table).sh_link : 0;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(object_elf(file), strings, symbol.st_name);

		if (name && symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
		    visit(&symbol, name, context))
			return true;
	}
	return false;
}

static bool visit_all(const struct binary *binary, visitor *visit, void *context)
{
	return visit_table(binary->code, SHT_SYMTAB, visit, context) ||
	       visit_table(binary->debug, SHT_SYMTAB, visit, context) ||
	       visit_table(binary->code, SHT_DYNSYM, visit, context);
}

static bool take_size(const GElf_Sym *symbol, const char *name, void *context)
{
	GElf_Sym *wanted = context;

	(void)name;
	wanted->st_size = symbol->st_size;
	return symbol->st_value == wanted->st_value;
}

uint64_t binary_function_size(const struct binary *binary, uint64_t address)
{
	GElf_Sym wanted = { .st_value = address };

	return visit_all(binary, take_size, &wanted) ? wanted.st_size : 0;
}

struct comparison {
	struct names functions;
	uint64_t bias;
};

/* Names can repeat, but the kernel moves by whole pages. */
static bool take_bias(const GElf_Sym *symbol, const char *name, void *context)
{
	struct comparison *comparison = context;
	const struct profile_function *function = names_find(&comparison->functions, name);

	if (!function || (function->start - symbol->st_value) % 4096)
		return false;
	comparison->bias = function->start - symbol->st_value;
	return true;
}

uint64_t binary_bias(const struct binary *binary, const struct profile *profile, uint32_t module)
{
	struct comparison comparison = {};

	if (profile->modules[module].kind != CODE_KERNEL || (!binary->code && !binary->debug))
		return 0;
	names_init(&comparison.functions);
	for (size_t i = 0; i < profile->function_count; i++) {
		struct profile_function *function = &profile->functions[i];

		if (function->module == module &&
		    !names_find(&comparison.functions, function->name))
			names_add(&comparison.functions, function->name, function);
	}
	visit_all(binary, take_bias, &comparison);
	names_deinit(&comparison.functions);
	return comparison.bias;
}
