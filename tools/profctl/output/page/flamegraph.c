// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include "base/memory.h"
#include "output/embed.h"
#include "output/page/data.h"

EMBED(page_markup, "page/page.html");
EMBED(page_style, "page/page.css");

/* In the order in which they make one script. */
EMBED(page_data, "page/data.js");
EMBED(page_state, "page/state.js");
EMBED(page_sums, "page/sums.js");
EMBED(page_words, "page/words.js");
EMBED(page_colours, "page/colours.js");
EMBED(page_layout, "page/layout.js");
EMBED(page_flame, "page/flame.js");
EMBED(page_timeline, "page/timeline.js");
EMBED(page_picker, "page/picker.js");
EMBED(page_functions, "page/functions.js");
EMBED(page_main, "page/main.js");

static void print_page(FILE *out, const struct profile *const *profiles, size_t count)
{
	static const char *const scripts[] = { page_data,      page_state,    page_sums,
					       page_words,     page_colours,  page_layout,
					       page_flame,     page_timeline, page_picker,
					       page_functions, page_main };

	fprintf(out, "%s<style>\n%s</style>\n", page_markup, page_style);
	fputs("<script id=\"profiles\" type=\"application/json\">[", out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ",\n" : "", out);
		page_data_print(out, profiles[i]);
	}
	fputs("]</script>\n<script>\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++)
		fputs(scripts[i], out);
	fputs("</script>\n", out);
}

void flamegraph_write(FILE *out, const struct profile *profile)
{
	print_page(out, &profile, 1);
}

void flamegraph_write_diff(FILE *out, const struct profile *before, const struct profile *after)
{
	print_page(out, (const struct profile *[]){ before, after }, 2);
}
