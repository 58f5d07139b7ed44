// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "output/top/screen.h"
#include "output/top/text.h"
#include "source/device/live.h"
#include "source/session.h"

#define NOTICE_WINDOWS 3

struct top {
	const struct flags *flags;
	struct targets targets;
	struct store store;
	struct session session;
	struct run run; /* of the window that is filling */
	struct top_window *window; /* that one */
	struct top_view view;
	bool has_screen;
	uint64_t windows; /* that have been shown */
	char *notice; /* the latest, which the screen held back */
	uint64_t notice_until; /* a number of windows */
	char *ending; /* how the target ended */
};

static void take_notice(void *context, const char *message)
{
	struct top *top = context;

	if (!top->has_screen) {
		warnx("%s", message);
		return;
	}
	free(top->notice);
	top->notice = xstrdup(message);
	top->notice_until = top->windows + NOTICE_WINDOWS;
}

static void take_ending(void *context, const char *message)
{
	((struct top *)context)->ending = xstrdup(message);
}

static bool take_event(void *context, const struct event *event)
{
	ARRAY_APPEND(((struct top *)context)->window, event, *event);
	return true;
}

static void keep_windows(void *context)
{
	struct top *top = context;

	top_window_keep(top->window, &top->store);
	top_window_keep(top->view.window, &top->store);
}

/* A reader such as head(1) closes the pipe when it has enough. */
static struct error *print_table(struct top *top)
{
	top_view_scroll(&top->view, top->flags->top);
	top_text_print(stdout, &top->view);
	if (!fflush(stdout) && !ferror(stdout))
		return NULL;
	top->view.done = true;
	return errno == EPIPE ? NULL : error_from_errno(errno, "cannot write output");
}

static struct error *turn(struct top *top)
{
	struct event_source *source = top->session.source;

	source->ops->complete_names(source, false);
	top->run.end_time = source_now(source);
	top->run.wall_offset_ns = source->run.wall_offset_ns;
	top_window_close(top->window, &top->store, &top->run, &top->flags->selection);
	top_view_show(&top->view, top->window);
	top->window = xcalloc(1, sizeof(*top->window));
	top->run.start_time = top->run.end_time;
	if (!top->view.paused)
		top->view.done |= ++top->windows == top->flags->count;
	return top->has_screen ? NULL : print_table(top);
}

static void draw(struct top *top)
{
	if (top->has_screen)
		top_screen_draw(&top->view, top->windows < top->notice_until ? top->notice : NULL);
}

static struct error *wake(void *context, bool window_is_full)
{
	struct top *top = context;
	struct error *error = NULL;

	if (top->has_screen)
		top_terminal_take_input(&top->view);
	if (window_is_full || top->ending)
		error = turn(top);
	top->session.is_over |= top->view.done;
	if (!top->session.is_over)
		draw(top);
	return error;
}

static struct error *open_screen(struct top *top)
{
	int signal_fd = top->flags->plain ? -1 : top_terminal_open();

	top->has_screen = signal_fd >= 0;
	if (!top->has_screen)
		return NULL;
	top_screen_start_colors();
	draw(top);
	return session_watch(&top->session, signal_fd) ?:
							 session_watch(&top->session, STDIN_FILENO);
}

static struct error *sample(struct top *top)
{
	struct session *session = &top->session;
	uint32_t pid = targets_first_pid(&top->targets);
	const struct probe_request request = flags_request(top->flags, pid ? &pid : NULL);
	const struct live_options options = { .requests = &request,
					      .request_count = 1,
					      .ring_bytes = top->flags->ring_bytes,
					      .collect_ns = top->flags->window_ns / 2,
					      .names_kernel_code = true,
					      .finds_places = !top->flags->selection.hides_inlines,
					      .notifier = { take_notice, top } };
	struct error *error = live_create(&session->source, &top->store, &options);

	if (error)
		return error;
	top->run.target_pid = pid;
	top->run.is_wall = top->flags->wall;
	top->run.interval_ns = request.interval_ns;
	top->run.start_time = source_now(session->source);
	draw(top);
	return session_start(session) ?: session_run(session);
}

/* A screen that ends by itself would take its last table with it. */
static struct error *close_screen(struct top *top, struct error *error)
{
	bool ran_out = top->ending || (top->flags->count && top->windows == top->flags->count);

	top_terminal_close();
	top->view.selected = 0;
	if (!error && top->has_screen && ran_out && top->view.window)
		error = print_table(top);
	if (top->notice)
		warnx("%s", top->notice);
	if (top->ending)
		warnx("%s", top->ending);
	return error;
}

static struct error *run_session(struct top *top)
{
	struct error *error;

	top->session = (struct session){
		.targets = &top->targets,
		.sink = { .event = take_event, .keep = keep_windows, .context = top },
		.period_ns = top->flags->window_ns,
		.wake = wake,
		.exits = { take_ending, top },
	};
	error = session_init(&top->session) ?: open_screen(top);
	error = close_screen(top, error ?: sample(top));
	session_deinit(&top->session);
	return error;
}

int top_command(const struct flags *flags)
{
	char *target = flags_target(flags);
	struct top top = { .flags = flags, .run.target = target };
	struct error *error = flags_attach(flags, &top.targets);

	signal(SIGPIPE, SIG_IGN);
	store_init(&top.store);
	top_view_init(&top.view);
	top.window = xcalloc(1, sizeof(*top.window));
	error = error ?: run_session(&top);
	top_window_destroy(top.window);
	top_view_deinit(&top.view);
	store_deinit(&top.store);
	targets_deinit(&top.targets);
	free(target);
	free(top.notice);
	free(top.ending);
	return command_finish(error);
}
