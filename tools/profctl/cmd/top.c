// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "cmd/top_source.h"
#include "cmd/watch.h"
#include "output/top/screen.h"
#include "output/top/text.h"

#define NOTICE_WINDOWS 3

struct top {
	const struct flags *flags;
	char *target; /* in words */
	struct targets targets;
	struct watch watch;
	struct top_source source;
	struct top_view view;
	int timer_fd;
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

static struct error *watch_also(const struct top *top, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(top->watch.fd, EPOLL_CTL_ADD, fd, &event))
		return error_from_errno(errno, "cannot wait for the clock and the keys");
	return NULL;
}

/* Set afresh for each window, so that a late one is not followed by a sliver. */
static struct error *set_timer(const struct top *top)
{
	uint64_t ns = top->flags->window_ns;
	const struct itimerspec time = { .it_value = { (time_t)(ns / NS_PER_SECOND),
						       (long)(ns % NS_PER_SECOND) } };

	if (timerfd_settime(top->timer_fd, 0, &time, NULL))
		return error_from_errno(errno, "cannot set a timer");
	return NULL;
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
	struct profile *profile;
	struct error *error = top_source_turn(&top->source, &profile);

	top_view_show(&top->view, profile);
	if (!top->view.paused)
		top->view.done |= ++top->windows == top->flags->count;
	if (!error && !top->has_screen)
		error = print_table(top);
	return error ?: set_timer(top);
}

static struct error *step(struct top *top)
{
	uint64_t expiries;
	struct error *error;

	if (top->has_screen)
		top_screen_draw(&top->view, top->windows < top->notice_until ? top->notice : NULL);
	error = top_source_pump(&top->source, top->watch.fd);
	if (error)
		return error;
	if (top->has_screen)
		top_terminal_take_input(&top->view);
	top->ending = targets_reap(&top->targets);
	top->view.done |= watch_interrupted() || top->ending;
	if (top->ending || read(top->timer_fd, &expiries, sizeof(expiries)) > 0)
		return turn(top);
	return NULL;
}

static struct error *open_screen(struct top *top)
{
	int signal_fd = top->flags->plain ? -1 : top_terminal_open();

	top->has_screen = signal_fd >= 0;
	if (!top->has_screen)
		return NULL;
	top_screen_start_colors();
	top_screen_draw(&top->view, NULL);
	return watch_also(top, signal_fd) ?: watch_also(top, STDIN_FILENO);
}

static struct error *sample(struct top *top)
{
	const struct flags *flags = top->flags;
	uint32_t pid = flags->pid ? top->targets.items[0].pid : 0;
	const struct top_wishes wishes = { flags_request(flags, pid ? &pid : NULL),
					   flags->ring_bytes,
					   top->target,
					   { take_notice, top } };
	struct error *error = top_source_init(&top->source, &wishes) ?: set_timer(top);

	while (!error && !top->view.done)
		error = step(top);
	top_source_deinit(&top->source);
	return error;
}

/* A screen that ends by itself would take its last table with it. */
static struct error *close_screen(struct top *top, struct error *error)
{
	bool ran_out = top->ending || (top->flags->count && top->windows == top->flags->count);

	top_terminal_close();
	top->view.selected = 0;
	if (!error && top->has_screen && ran_out && top->view.profile)
		error = print_table(top);
	if (top->notice)
		warnx("%s", top->notice);
	if (top->ending)
		warnx("%s", top->ending);
	return error;
}

static struct error *watch_and_sample(struct top *top)
{
	struct error *error = watch_init(&top->watch, &top->targets);

	top->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	error = error ?: watch_also(top, top->timer_fd) ?: open_screen(top);
	error = close_screen(top, error ?: sample(top));
	if (top->timer_fd >= 0)
		close(top->timer_fd);
	watch_deinit(&top->watch);
	return error;
}

static struct error *run(const struct flags *flags)
{
	const char *pid = flags->pid;
	struct top top = { .flags = flags, .target = flags_target(flags) };
	struct error *error = pid ? targets_attach(&top.targets, pid) : NULL;

	signal(SIGPIPE, SIG_IGN);
	top_view_init(&top.view);
	error = error ?: watch_and_sample(&top);
	top_view_deinit(&top.view);
	targets_deinit(&top.targets);
	free(top.target);
	free(top.notice);
	free(top.ending);
	return error;
}

int top_command(const struct flags *flags)
{
	return command_finish(run(flags));
}
