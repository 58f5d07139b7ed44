// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/directive.h"

bool directive_starts(const struct lexer *lexer, const char *byte)
{
	if (*byte != '#')
		return false;
	while (byte > lexer->source->text && (byte[-1] == ' ' || byte[-1] == '\t'))
		byte--;
	return byte == lexer->source->text || byte[-1] == '\n';
}

void directive_read(struct lexer *lexer)
{
	compile_unsupported(lexer->compiler, lexer_location(lexer, lexer->next),
			    "#pragma and other directives");
}
