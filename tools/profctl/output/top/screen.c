// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/top/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/text.h"
#include "output/top/text.h"

#define NCURSES_WIDECHAR 1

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
	init_pair(CODE_SCRIPT, COLOR_GREEN, -1);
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
	if (has_color && row->kind != CODE_UNKNOWN && row->kind != CODE_USER)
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
	else if (view->window)
		draw_table(view, LINES - has_status);
	else
		draw(0, A_NORMAL, "Sampling...");
	if (has_status)
		draw_and_free(LINES - 1, A_BOLD, status(view, notice));
	refresh();
}

#define ESCAPE_DELAY_MS 50

static const int awaited_signals[] = { SIGINT, SIGTERM, SIGTSTP, SIGWINCH };
static const int fatal_signals[] = { SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
				     SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS };

static struct {
	SCREEN *screen;
	int signal_fd;
	sigset_t old_mask;
	struct termios old_modes;
	char farewell[256]; /* what endwin() would send, which a signal handler may not call */
	size_t farewell_length;
} terminal;

static void restore_and_die(int number)
{
	if (terminal.screen && tcgetpgrp(STDIN_FILENO) == getpgrp()) {
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal.old_modes);
		(void)!write(STDOUT_FILENO, terminal.farewell, terminal.farewell_length);
	}
	raise(number);
}

static void prepare_farewell(void)
{
	static const char *const names[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *text = tigetstr(names[i]) ?: "";
		size_t length = strlen(text);

		if (strstr(text, "$<") ||
		    length >= sizeof(terminal.farewell) - terminal.farewell_length)
			continue;
		memcpy(terminal.farewell + terminal.farewell_length, text, length + 1);
		terminal.farewell_length += length;
	}
}

static void catch_fatal_signals(void)
{
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND }, old;

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (!sigaction(fatal_signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &action, NULL);
}

static int await_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(awaited_signals); i++)
		sigaddset(&set, awaited_signals[i]);
	sigprocmask(SIG_BLOCK, &set, &terminal.old_mask);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static bool has_terminal(void)
{
	const char *type = getenv("TERM");

	return type && *type && strcmp(type, "dumb") != 0 && isatty(STDOUT_FILENO) &&
	       !tcgetattr(STDIN_FILENO, &terminal.old_modes);
}

static void set_modes(void)
{
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
}

int top_terminal_open(void)
{
	if (!has_terminal())
		return -1;
	setlocale(LC_CTYPE, "");
	terminal.screen = newterm(NULL, stdout, stdin);
	if (!terminal.screen)
		return -1;
	terminal.signal_fd = await_signals();
	if (terminal.signal_fd < 0 || !tigetstr("cup")) {
		top_terminal_close();
		return -1;
	}
	prepare_farewell();
	catch_fatal_signals();
	atexit(top_terminal_close); /* running out of memory exits on the spot */
	set_modes();
	return terminal.signal_fd;
}

void top_terminal_close(void)
{
	SCREEN *screen = terminal.screen;

	if (!screen)
		return;
	endwin();
	terminal.screen = NULL;
	delscreen(screen);
	if (terminal.signal_fd >= 0)
		close(terminal.signal_fd);
	sigprocmask(SIG_SETMASK, &terminal.old_mask, NULL);
}

/* ncurses' own handler gives the terminal back, stops, and takes it again. */
static void suspend(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(SIGTSTP);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

/* A stopped job gets no SIGWINCH, so this does not wait for one. */
static void follow_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
		return;
	if (is_term_resized(size.ws_row, size.ws_col))
		resizeterm(size.ws_row, size.ws_col);
}

static void take_signals(struct top_view *view)
{
	struct signalfd_siginfo info;

	while (read(terminal.signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTSTP)
			suspend();
		else if (info.ssi_signo != SIGWINCH)
			view->done = true;
	}
}

/* Returns 0 for a key that means nothing. */
static int translate(int key)
{
	static const int keys[KEY_MAX + 1] = {
		[KEY_UP] = TOP_KEY_UP,		 [KEY_DOWN] = TOP_KEY_DOWN,
		[KEY_LEFT] = TOP_KEY_LEFT,	 [KEY_RIGHT] = TOP_KEY_RIGHT,
		[KEY_PPAGE] = TOP_KEY_PAGE_UP,	 [KEY_NPAGE] = TOP_KEY_PAGE_DOWN,
		[KEY_HOME] = TOP_KEY_HOME,	 [KEY_END] = TOP_KEY_END,
		[KEY_ENTER] = TOP_KEY_ENTER,	 ['\r'] = TOP_KEY_ENTER,
		[KEY_BACKSPACE] = TOP_KEY_ERASE, ['\b'] = TOP_KEY_ERASE,
	};

	if (key > KEY_MAX)
		return 0;
	return keys[key] ?: key < TOP_KEY_UP ? key : 0;
}

static bool has_hung_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

void top_terminal_take_input(struct top_view *view)
{
	int key;

	take_signals(view);
	follow_size();
	while (!view->done && (key = getch()) != ERR) {
		if (key == CTRL('L'))
			clearok(curscr, true);
		else if (translate(key))
			top_view_press(view, translate(key));
	}
	view->done |= has_hung_up();
}
