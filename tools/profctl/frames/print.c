// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "frames/print.h"

#include <inttypes.h>
#include <string.h>

#include "source/event.h"

void symbol_print(FILE *out, struct symbol symbol, void (*escape)(FILE *, const char *, size_t))
{
	/* A mark such as [guest] is its own module. */
	if (symbol.module && !(symbol.name && is_mark_address(symbol.address))) {
		escape(out, symbol.module, strlen(symbol.module));
		fputc('`', out);
	}
	if (!symbol.name) {
		fprintf(out, "0x%" PRIx64, symbol.address);
		return;
	}
	escape(out, symbol.name, strlen(symbol.name));
	if (symbol.offset)
		fprintf(out, "+0x%" PRIx64, symbol.offset);
}
