// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "target/clocks.h"

#define PATIENCE_MS 2000
#define EXIT_SIGNALLED 128

static volatile sig_atomic_t first_signal, is_from_terminal, outlives_signals;
static volatile sig_atomic_t signal_fd = -1; /* an eventfd that counts the signals */
static struct sigaction inherited_interrupt;

/*
 * timeout(1) and its like send their signal twice: to the process, and then to its group. A hang-up
 * comes from the shell and from the kernel, and is nobody's request for haste.
 */
static void take_signal(int number, siginfo_t *info, void *context)
{
	static uint64_t first_time;
	int saved_errno = errno;
	uint64_t now = clocks_read(CLOCK_MONOTONIC);

	(void)context;
	if (!first_signal) {
		first_signal = number;
		first_time = now;
		is_from_terminal = number == SIGINT && info->si_code == SI_KERNEL;
	} else if (!outlives_signals && number != SIGHUP &&
		   (info->si_code == SI_KERNEL || now - first_time >= NS_PER_SECOND)) {
		signal(number, SIG_DFL);
		raise(number);
	}
	eventfd_write(signal_fd, 1);
	errno = saved_errno;
}

/* Under nohup, a hang-up must stay ignored. */
static void catch_signals(void)
{
	struct sigaction action = { .sa_sigaction = take_signal,
				    .sa_flags = SA_RESTART | SA_SIGINFO };
	struct sigaction hangup;

	sigemptyset(&action.sa_mask);
	sigaddset(&action.sa_mask, SIGINT);
	sigaddset(&action.sa_mask, SIGTERM);
	sigaddset(&action.sa_mask, SIGHUP);
	sigaction(SIGINT, &action, &inherited_interrupt);
	sigaction(SIGTERM, &action, NULL);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

int session_signal(void)
{
	return first_signal;
}

struct error *session_watch(struct session *session, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (session->events < 0 || fd < 0 || epoll_ctl(session->events, EPOLL_CTL_ADD, fd, &event))
		return error_from_errno(errno, "cannot watch for signals, exits and the clock");
	return NULL;
}

struct error *session_init(struct session *session)
{
	static struct targets none;
	struct error *error;

	session->targets = session->targets ?: &none;
	session->period_end = session->deadline = UINT64_MAX;
	session->events = epoll_create1(EPOLL_CLOEXEC);
	session->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	signal_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	error = session_watch(session, session->timer) ?: session_watch(session, signal_fd);
	for (size_t i = 0; !error && i < session->targets->count; i++)
		error = session_watch(session, session->targets->items[i].pidfd);
	outlives_signals = session->outlives_signals;
	if (!error)
		catch_signals();
	return error;
}

void session_deinit(struct session *session)
{
	int signals = signal_fd;

	source_destroy(session->source);
	session->source = NULL;
	signal_fd = -1;
	close(signals);
	close(session->timer);
	close(session->events);
}

static uint64_t after(uint64_t span_ns)
{
	return span_ns ? clocks_read(CLOCK_MONOTONIC) + span_ns : UINT64_MAX;
}

static bool has_passed(uint64_t time)
{
	return clocks_read(CLOCK_MONOTONIC) >= time;
}

/* A period starts when the last has been dealt with, so that a late one leaves no sliver. */
static void begin_period(struct session *session)
{
	struct itimerspec alarm = {};
	uint64_t time;

	session->period_end = after(session->period_ns);
	time = MIN(session->period_end, session->deadline);
	if (time != UINT64_MAX)
		alarm.it_value = (struct timespec){ (time_t)(time / NS_PER_SECOND),
						    (long)(time % NS_PER_SECOND) };
	timerfd_settime(session->timer, TFD_TIMER_ABSTIME, &alarm, NULL);
}

struct error *session_start(struct session *session)
{
	struct error *error = session->source->ops->start(session->source);

	session->deadline = after(session->duration_ns);
	begin_period(session);
	return error;
}

static bool is_asked_to_end(const struct session *session)
{
	return first_signal || has_passed(session->deadline);
}

static struct error *step(struct session *session)
{
	struct event_source *source = session->source;
	bool ended = false, period_has_ended;
	struct error *error = source->ops->pump(source, &session->sink, session->events, &ended);

	if (error)
		return error;
	targets_reap(session->targets, &session->exits);
	session->is_over |=
		ended || is_asked_to_end(session) || targets_all_ended(session->targets);
	period_has_ended = has_passed(session->period_end);
	if (session->wake)
		error = session->wake(session->sink.context, period_has_ended);
	if (period_has_ended)
		begin_period(session);
	return error;
}

/* Once sampling has begun, a failure still leaves the sink with all that can be had. */
struct error *session_run(struct session *session)
{
	struct error *error = NULL;

	while (!error && !session->is_over)
		error = step(session);
	return error_first(error, session->source->ops->finish(session->source, &session->sink));
}

static bool is_readable(int fd, int timeout_ms)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&request, 1, timeout_ms)) > 0;
}

bool session_has_busy_command(struct session *session)
{
	targets_reap(session->targets, &session->exits);
	return targets_have_children(session->targets) && !is_asked_to_end(session);
}

void session_wait_for_commands(struct session *session)
{
	session->period_ns = 0;
	begin_period(session);
	while (session_has_busy_command(session))
		is_readable(session->events, -1);
}

/* Only a signal after the notice counts, since timeout(1) and its like send theirs twice. */
static void wait_or_kill(const struct target *command, const struct notifier *notifier)
{
	struct pollfd fds[] = { { .fd = command->pidfd, .events = POLLIN },
				{ .fd = signal_fd, .events = POLLIN } };
	eventfd_t earlier_signals;

	if (is_readable(command->pidfd, PATIENCE_MS))
		return;
	eventfd_read(signal_fd, &earlier_signals);
	notice(notifier, "waiting for pid %d to end; another signal, such as Ctrl-C, kills it",
	       command->pid);
	TEMP_FAILURE_RETRY(poll(fds, 2, -1));
	kill(command->pid, SIGKILL);
	is_readable(command->pidfd, -1);
}

int session_end_command(struct session *session, const struct notifier *notifier)
{
	struct target *command = session->targets->items;
	bool is_cut_short = false;
	int status;

	targets_reap(session->targets, &session->exits);
	if (targets_have_children(session->targets)) {
		is_cut_short = !first_signal;
		/* The terminal has sent its Ctrl-C to the command too. */
		if (!is_from_terminal)
			kill(command->pid, first_signal ?: SIGTERM);
		wait_or_kill(command, notifier);
		targets_reap(session->targets, &session->exits);
	}
	sigaction(SIGINT, &inherited_interrupt, NULL);
	status = command ? command->status : 0;
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	/* A command that dies of our own SIGTERM, when the time is up, has not failed. */
	return is_cut_short && WTERMSIG(status) == SIGTERM ? 0 : EXIT_SIGNALLED + WTERMSIG(status);
}
