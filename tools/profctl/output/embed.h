/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Text files that are built into the program. */
#ifndef PROFCTL_OUTPUT_EMBED_H
#define PROFCTL_OUTPUT_EMBED_H

/* Defines a string with the contents of a file of this folder. build.mk lists what needs which. */
#define EMBED(name, file) \
	__asm__(".pushsection .rodata\n" #name ":\n" \
		".incbin \"tools/profctl/output/" file "\"\n" \
		".byte 0\n" \
		".popsection"); \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses) */ \
		__attribute__((visibility("hidden")))

#endif
