// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/binaries.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/sections.h"
#include "profile/totals.h"

struct binary *module_find_binary(struct binaries *binaries, const struct profile *profile,
				  uint32_t index)
{
	const struct profile_module *module = &profile->modules[index];

	return binaries_find(binaries, &module->build_id, module->path,
			     module->kind == CODE_KERNEL ? profile->header.kernel_release : NULL);
}

uint64_t module_bias(struct binary *binary, const struct profile *profile, uint32_t index)
{
	struct names starts;
	uint64_t bias = 0;

	if (profile->modules[index].kind != CODE_KERNEL)
		return 0;
	names_init(&starts);
	for (size_t i = 0; i < profile->function_count; i++) {
		struct profile_function *function = &profile->functions[i];

		if (function->module == index && !names_find(&starts, function->name))
			names_add(&starts, function->name, &function->start);
	}
	binary_bias(binary, &starts, &bias);
	names_deinit(&starts);
	return bias;
}

char *module_why_no_code(const struct profile_module *module, const struct binary *binary)
{
	const struct build_id *id = &module->build_id;
	const char *other = binary_other_build(binary);

	if (module->kind == CODE_JIT)
		return xstrdup("JIT code has no file, and a recording holds no code");
	if (module->kind == CODE_KERNEL && !id->size)
		return xstrdup(
			"this kernel code was recorded without a build-id to find its image by");
	if (module->kind == CODE_KERNEL)
		return xasprintf("no kernel image with build-id %s; name a vmlinux with --binaries "
				 "(loadable modules are not read)",
				 build_id_hex(id).text);
	if (!id->size)
		return xstrdup("it has no build-id in this recording to find its file by");
	if (id->is_derived && other)
		return xasprintf("%s is another build; name the one that ran with --binaries",
				 other);
	if (id->is_derived)
		return xstrdup(
			"no file has the code that ran; name it or its folder with --binaries");
	if (other)
		return xasprintf(
			"%s is another build; name the one with build-id %s with --binaries", other,
			build_id_hex(id).text);
	return xasprintf("no file with build-id %s; name it or its folder with --binaries",
			 build_id_hex(id).text);
}

char *module_why_no_sources(const struct profile_module *module, const struct binary *binary)
{
	if (section_by_name(object_elf(binary_code(binary)), ".debug_info") ||
	    section_by_name(object_elf(binary_debug_file(binary)), ".debug_info"))
		return xstrdup("its debug info is damaged, too large, or covers no code");
	if (!binary_code(binary))
		return module_why_no_code(module, binary);
	if (module->build_id.is_derived)
		return xstrdup("no debug info; build with -g, or name the unstripped program or "
			       "the file in its debug link with --binaries");
	return xasprintf("no debug info for build-id %s; build with -g, or name its debug file "
			 "with --binaries",
			 build_id_hex(&module->build_id).text);
}

static bool is_loadable(const struct profile_module *module)
{
	return module->kind == CODE_KERNEL && *module->name && strcmp(module->name, "vmlinux") != 0;
}

void module_report_no_sources(struct binaries *binaries, const struct profile_module *module,
			      const struct binary *binary)
{
	char *name = text_escaped(module_display_name(module));
	char *reason = module_why_no_sources(module, binary);
	char *line = xasprintf("%s: no source lines: %s", name, reason);

	binaries_report_once(
		binaries,
		is_loadable(module) ?
			"loadable kernel modules: no source lines: their DWARF is not read" :
			line);
	free(line);
	free(reason);
	free(name);
}
