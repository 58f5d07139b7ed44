// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rows of profctl top and its keys, on made-up profiles. */
#include "unit.h"

#include "base/buffer.h"
#include "base/units.h"
#include "output/top/text.h"

#define test_on_view(test) cmocka_unit_test_setup_teardown(test, open_view, close_view)

#define FROM "; from 1970-01-01 00:00:00 UTC"

static struct top_view view;
static struct store store;

static struct top_window *create_window(void)
{
	return xcalloc(1, sizeof(struct top_window));
}

static void show(struct top_window *window)
{
	static const struct run run = { .interval_ns = NS_PER_MS,
					.target = "the whole system",
					.online_cpus = 1,
					.end_time = 2 * NS_PER_SECOND };

	top_window_close(window, &store, &run, &(struct selection){});
	top_view_show(&view, window);
}

static uint32_t add_frame(char *frame)
{
	struct code_module module = { .name = strsep(&frame, "`"), .path = "" };
	struct code_function function = { frame, 0x10, store_add_module(&store, &module) };

	return store_add_frame(
		&store, &(struct frame){ .function = store_add_function(&store, &function) });
}

/* The frames are MODULE`FUNCTION, the leaf first, with | between. */
static void add(struct top_window *window, int count, uint32_t pid, const char *comm,
		const char *frames)
{
	struct thread thread = { .pid = pid, .tid = pid, .cgroup = "" };
	struct event sample = { .weight_ns = NS_PER_MS, .periods = 1 };
	uint32_t ids[8];
	struct stack stack = { .frames = ids };
	char *copy = xstrdup(frames);

	for (char *rest = copy; rest;)
		ids[stack.user.depth++] = add_frame(strsep(&rest, "|"));
	memcpy(thread.comm, comm, strnlen(comm, sizeof(thread.comm) - 1));
	sample.stack = store_add_stack(&store, &stack);
	sample.thread = store_add_thread(&store, &thread);
	sample.context = strncmp(frames, "vmlinux", 7) ? DTP_CONTEXT_USER : DTP_CONTEXT_KERNEL;
	while (count--)
		ARRAY_APPEND(window, event, sample);
	free(copy);
}

static struct top_window *create_usual(void)
{
	struct top_window *window = create_window();

	add(window, 4, 7, "app", "libc`copy|app`parse|app`main");
	add(window, 1, 7, "app", "libc`copy|app`walk|app`walk|app`walk|app`main");
	add(window, 3, 7, "app", "app`parse|app`main");
	add(window, 2, 9, "dd", "vmlinux`zero|libc`copy|dd`main");
	return window;
}

static int open_view(void **state)
{
	(void)state;
	store_init(&store);
	top_view_init(&view);
	show(create_usual());
	return 0;
}

static int close_view(void **state)
{
	(void)state;
	top_view_deinit(&view);
	store_deinit(&store);
	return 0;
}

static void type(const char *keys)
{
	while (*keys)
		top_view_press(&view, (unsigned char)*keys++);
}

static void assert_text(char *text, const char *expected)
{
	assert_string_equal(text, expected);
	free(text);
}

static char *table(void)
{
	struct buffer text;

	buffer_init(&text);
	top_view_scroll(&view, 20);
	top_text_print(text.stream, &view);
	return buffer_finish(&text);
}

/* Each is NAME SELF/TOTAL, after a > if it is selected. */
static void assert_rows(const char *expected)
{
	struct buffer text;

	buffer_init(&text);
	for (size_t i = 0; i < view.shown; i++) {
		const struct top_row *row = &view.rows.items[i];

		fprintf(text.stream, "%s%s%s %d/%d", i ? ", " : "", i == view.selected ? ">" : "",
			row->label.name, (int)row->self.samples, (int)row->total.samples);
	}
	assert_text(buffer_finish(&text), expected);
}

static void the_table_has_shares_and_counts_recursion_once(void **state)
{
	struct top_window *window = create_usual();
	struct event loss = { .type = EVENT_LOSS,
			      .loss = { .dropped = 3, .missed = 2, .throttled = 1 } };

	(void)state;
	ARRAY_APPEND(window, event, loss);
	show(window);
	assert_text(table(), "1000 Hz, 16 samples in 2.0 s: 50% user, 12% kernel; "
			     "3 dropped, 2 missed, 1 throttled\n"
			     "Functions of the whole system, by self" FROM "\n"
			     "  SELF  TOTAL SAMPLES  MODULE   FUNCTION\n"
			     " 37.5%  37.5%       6  [lost]   [lost]\n"
			     " 31.2%  43.8%       5  libc     copy\n"
			     " 18.8%  43.8%       3  app      parse\n"
			     " 12.5%  12.5%       2  vmlinux  zero\n"
			     "  0.0%  50.0%       0  app      main\n"
			     "  0.0%  12.5%       0  dd       main\n"
			     "  0.0%   6.2%       0  app      walk\n\n");
}

static void keys_sort_and_group(void **state)
{
	(void)state;
	type("s");
	assert_rows(">main 0/8, copy 5/7, parse 3/7, zero 2/2, main 0/2, walk 0/1");
	type("s");
	assert_rows(">copy 5/7, main 0/8, main 0/2, parse 3/7, walk 0/1, zero 2/2");
	type("sm");
	assert_rows(">libc 5/7, app 3/8, vmlinux 2/2, dd 0/2");
	type("p");
	assert_rows(">app 8/8, dd 2/2");
}

static void typed_text_filters_and_is_no_command(void **state)
{
	(void)state;
	type("/q \xe4\xb8\xad");
	assert_rows("");
	type("\177\177\177PAR\n");
	assert_rows(">parse 3/7");
	assert_false(view.done || view.paused);
	type("\033/vmlin\n");
	assert_rows(">zero 2/2");
	type("/");
	for (int i = 0; i < 2 * TOP_FILTER_BYTES; i++)
		type("x");
	type("\n\njk\033q");
	assert_true(view.done && view.shown == 6);
}

static void callers_follow_one_chain_and_lead_back(void **state)
{
	(void)state;
	type("\n");
	assert_rows(">parse 4/4, main 0/2, walk 1/1");
	type("jj\n\n");
	assert_text(top_text_subject(&view), "Callers of walk > walk > copy, by total" FROM);
	assert_rows(">walk 1/1");
	type("\n\n");
	assert_rows("");
	type("\n\033\033\033\033");
	assert_rows("parse 4/4, main 0/2, >walk 1/1");
	type("\033/walk\n\n");
	assert_rows(">main 0/1, walk 0/1");
	type("\033");
	assert_rows(">walk 0/1");
}

static void a_process_or_a_module_opens_into_its_functions(void **state)
{
	(void)state;
	type("pj\n");
	assert_rows(">zero 2/2, copy 0/2, main 0/2");
	type("j\n");
	assert_text(top_text_subject(&view), "Callers of copy in dd (pid 9), by total" FROM);
	assert_rows(">main 0/2");
	type("m\n");
	assert_rows(">copy 5/7");
	type("\n");
	assert_rows(">parse 4/4, main 0/2, walk 1/1");
}

static void the_selection_and_the_trail_outlast_a_window(void **state)
{
	struct top_window *next = create_window();

	(void)state;
	add(next, 9, 7, "app", "app`parse|app`other");
	add(next, 1, 7, "app", "app`fresh");
	type("jj");
	add(next, 2, 9, "dd", "vmlinux`zero");
	show(next);
	assert_rows("parse 9/9, >zero 2/2, fresh 1/1, other 0/9");
	type("k\n");
	show(create_usual());
	assert_rows(">main 3/7");
}

static void a_pause_keeps_the_window(void **state)
{
	(void)state;
	type(" ");
	show(create_window());
	type("p");
	assert_rows(">app 8/8, dd 2/2");
	type(" ");
	show(create_window());
	assert_text(table(),
		    "1000 Hz, 0 samples in 2.0 s: 0% user, 0% kernel; 0 dropped, 0 missed\n"
		    "Processes of the whole system, by self" FROM "\n"
		    "  SELF  TOTAL SAMPLES  PID  COMMAND\n\n");
}

static void the_selection_stays_in_sight(void **state)
{
	static const struct {
		int key;
		size_t selected, first;
	} rows[] = { { TOP_KEY_UP, 0, 0 },   { TOP_KEY_PAGE_DOWN, 2, 1 }, { TOP_KEY_END, 5, 4 },
		     { TOP_KEY_DOWN, 5, 4 }, { TOP_KEY_PAGE_UP, 3, 3 },	  { TOP_KEY_HOME, 0, 0 } };

	(void)state;
	for (each_row(row, rows)) {
		top_view_press(&view, row->key);
		top_view_scroll(&view, 2);
		assert_int_equal(view.selected, row->selected);
		assert_int_equal(view.first, row->first);
	}
}

static void any_key_is_safe_before_the_first_window(void **state)
{
	(void)state;
	top_view_deinit(&view);
	top_view_init(&view);
	for (int key = 0; key <= TOP_KEY_END; key++) {
		top_view_press(&view, key);
		view.typing = view.helping = false;
	}
	assert_rows("");
}

static void hostile_names_stay_text_and_keep_their_columns(void **state)
{
	static const char *const comms[] = { "a;b 12",	"#x",	    "",	     "a\nb",
					     "\033[2J", "\xe4\xb8", "x (1)", "fifteen-letters" };
	struct top_window *window = create_window();

	(void)state;
	for (each_row(comm, comms))
		add(window, 1, comm - comms + 1, *comm,
		    "\xe4\xb8\xad\xe6\x96\x87`f<void (*)()>|\033]0;`</script>\n|`");
	show(window);
	assert_text(table(),
		    "1000 Hz, 8 samples in 2.0 s: 100% user, 0% kernel; 0 dropped, 0 missed\n"
		    "Functions of the whole system, by self" FROM "\n"
		    "  SELF  TOTAL SAMPLES  MODULE     FUNCTION\n"
		    "100.0% 100.0%       8  \xe4\xb8\xad\xe6\x96\x87       f<void (*)()>\n"
		    "  0.0% 100.0%       0  [unknown]  0x10\n"
		    "  0.0% 100.0%       0  \\x1b]0;    </script>\\x0a\n\n");
	type("p");
	assert_rows("> 1/1, #x 1/1, \\x1b[2J 1/1, \\xe4\\xb8 1/1, a;b 12 1/1, a\\x0ab 1/1, "
		    "fifteen-letters 1/1, x (1) 1/1");
	type("/x (\n\n");
	assert_text(top_text_subject(&view), "Functions in x (1) (pid 7), by self" FROM);
}

static void a_wide_character_is_not_cut_in_half(void **state)
{
	char name[] = "f", owner[] = "\xe4\xb8\xad\xe6\x96\x87";
	const struct top_row row = { .label = { TOP_FUNCTIONS, name, owner } };

	(void)state;
	assert_text(top_text_row(&(struct top_columns){ .owner_width = 3 }, &row),
		    "  0.0%   0.0%       0  \xe4\xb8\xad   f");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_on_view(the_table_has_shares_and_counts_recursion_once),
		test_on_view(keys_sort_and_group),
		test_on_view(typed_text_filters_and_is_no_command),
		test_on_view(callers_follow_one_chain_and_lead_back),
		test_on_view(a_process_or_a_module_opens_into_its_functions),
		test_on_view(the_selection_and_the_trail_outlast_a_window),
		test_on_view(a_pause_keeps_the_window),
		test_on_view(the_selection_stays_in_sight),
		test_on_view(any_key_is_safe_before_the_first_window),
		test_on_view(hostile_names_stay_text_and_keep_their_columns),
		cmocka_unit_test(a_wide_character_is_not_cut_in_half),
	};

	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
