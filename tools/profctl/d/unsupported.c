// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/unsupported.h"

#include <string.h>

#include "base/memory.h"

struct word_group {
	const char *construct;
	const char *words; /* with a space between each */
};

static const struct word_group keywords[] = {
	{ "loops and jumps", "for while do switch case default break continue goto return" },
	{ "structs and unions", "struct union offsetof" },
	{ "translators", "translator xlate" },
	{ "provider definitions", "provider" },
	{ "floating-point numbers", "float double" },
};

static const struct word_group builtins[] = {
	{ "the action", "tracemem freopen ftruncate pcap" },
	{ "the destructive action", "stop raise panic chill breakpoint copyout copyoutstr" },
	{ "speculation, as in", "speculation speculate commit discard" },
	{ "reading memory, as in",
	  "copyin copyinto alloca bcopy progenyof mutex_owned mutex_owner "
	  "mutex_type_adaptive mutex_type_spin rw_read_held rw_write_held rw_iswriter msgsize "
	  "msgdsize ddi_pathname d_path inet_ntoa inet_ntoa6 inet_ntop" },
	{ "the subroutine", "getmajor getminor json" },
	{ "the variable", "args curpsinfo curlwpsinfo curcpu uregs fds cwd root chip pset lgrp" },
};

bool has_word(const char *words, const char *name)
{
	while (*words) {
		size_t length = strcspn(words, " ");

		if (strncmp(words, name, length) == 0 && !name[length])
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

void unsupported_keyword(struct compiler *compiler, struct location at, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (has_word(keywords[i].words, name))
			compile_unsupported(
				compiler, at,
				compile_text(compiler, "%s ('%s')", keywords[i].construct, name));
}

void unsupported_builtin(struct compiler *compiler, struct location at, const char *name)
{
	if (strchr(name, '`'))
		compile_unsupported(compiler, at,
				    compile_text(compiler, "kernel variables (%s)", name));
	if (strstr(name, "->"))
		compile_unsupported(compiler, at,
				    compile_text(compiler, "struct members (%s)", name));
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (has_word(builtins[i].words, name))
			compile_unsupported(
				compiler, at,
				compile_text(compiler, "%s '%s'", builtins[i].construct, name));
}
