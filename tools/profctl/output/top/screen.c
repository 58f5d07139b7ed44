// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#define NCURSES_WIDECHAR 1
#include "output/top/screen.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/text.h"
#include "output/top/text.h"

#define HEADER_LINES 3
#define LEAST_LINES_FOR_HEADER 6
#define LEAST_COLUMNS_FOR_OWNER 50

static const char hints[] =
	"? help  q quit  Enter callers  / filter  s sort  f m p group  Space pause";

static bool has_color;

void top_screen_start_colors(void)
{
	const char *no_color = getenv("NO_COLOR");

	if ((no_color && *no_color) || !has_colors())
		return;
	has_color = start_color() == OK && use_default_colors() == OK;
	init_pair(CODE_KERNEL, COLOR_CYAN, -1);
	init_pair(CODE_JIT, COLOR_GREEN, -1);
}

/* What the locale cannot show becomes a question mark. */
static wchar_t take_character(const char **text)
{
	const char *start = (*text)++;
	wchar_t character;
	size_t length;

	while ((**text & 0xc0) == 0x80)
		(*text)++;
	length = *text - start;
	if (mbrtowc(&character, start, length, &(mbstate_t){}) != length || wcwidth(character) < 0)
		return L'?';
	return character;
}

/* Fills the line, and cuts the text at its end. */
static void draw(int line, attr_t style, const char *text)
{
	int room = COLS;

	if (move(line, 0) == ERR)
		return;
	attrset(style);
	while (*text && *text != '\n' && room) {
		wchar_t character = take_character(&text);

		if (wcwidth(character) > room)
			break;
		addnwstr(&character, 1);
		room -= wcwidth(character);
	}
	while (room--)
		addch(' ');
}

static void draw_and_free(int line, attr_t style, char *text)
{
	draw(line, style, text);
	free(text);
}

static attr_t row_style(const struct top_row *row, bool is_selected)
{
	if (is_selected)
		return A_REVERSE;
	if (has_color && (row->kind == CODE_KERNEL || row->kind == CODE_JIT))
		return COLOR_PAIR(row->kind);
	return A_NORMAL;
}

static void draw_rows(const struct top_view *view, const struct top_columns *columns, int line)
{
	if (!view->shown)
		draw(line, A_NORMAL, "  No samples here.");
	for (size_t i = view->first; i < view->shown && i < view->first + view->page; i++) {
		const struct top_row *row = &view->rows.items[i];

		draw_and_free(line++, row_style(row, i == view->selected),
			      top_text_row(columns, row));
	}
}

/* On a tiny terminal the rows matter most. */
static void draw_table(struct top_view *view, int lines)
{
	int header = LINES >= LEAST_LINES_FOR_HEADER ? HEADER_LINES : 0;
	struct top_columns columns;

	top_view_scroll(view, lines - header);
	columns = top_text_columns(view, COLS >= LEAST_COLUMNS_FOR_OWNER ? COLS / 4 : 0);
	if (header) {
		draw_and_free(0, A_NORMAL, top_text_summary(view));
		draw_and_free(1, A_BOLD, top_text_subject(view));
		draw_and_free(2, A_UNDERLINE, top_text_heading(&columns));
	}
	draw_rows(view, &columns, header);
}

static void draw_help(void)
{
	int line = 0;

	draw(line++, A_BOLD, "Keys");
	for (const char *text = top_keys_help; *text; text = strchr(text, '\n') + 1)
		draw(line++, A_NORMAL, text);
	draw(++line, A_NORMAL,
	     "SELF is the share of samples in the code itself; TOTAL adds what it calls.");
	draw(++line, A_NORMAL, "In colour, kernel code is cyan and generated code is green.");
}

static char *status(const struct top_view *view, const char *notice)
{
	char *text = text_escaped(view->typing ? view->filter : notice ?: hints), *line;

	if (view->helping)
		line = xstrdup("Press any key to go back.");
	else if (view->typing)
		line = xasprintf("Filter: %s_", text);
	else
		line = xasprintf("%s%s", view->paused ? "PAUSED  " : "", text);
	free(text);
	return line;
}

void top_screen_draw(struct top_view *view, const char *notice)
{
	bool has_status = LINES > 1 || view->typing;

	attrset(A_NORMAL);
	erase();
	if (view->helping)
		draw_help();
	else if (view->profile)
		draw_table(view, LINES - has_status);
	else
		draw(0, A_NORMAL, "Sampling...");
	if (has_status)
		draw_and_free(LINES - 1, A_BOLD, status(view, notice));
	refresh();
}
