// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t signal_fd = -1;

static void take_signal(int number)
{
	int saved_errno = errno;

	(void)number;
	if (interrupted)
		_exit(EXIT_SUCCESS);
	interrupted = true;
	eventfd_write(signal_fd, 1);
	errno = saved_errno;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = take_signal, .sa_flags = SA_RESTART };

	sigemptyset(&action.sa_mask);
	sigaddset(&action.sa_mask, SIGINT);
	sigaddset(&action.sa_mask, SIGTERM);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

static bool add(const struct watch *watch, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return fd >= 0 && epoll_ctl(watch->fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool add_all(const struct watch *watch, const struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++)
		if (!add(watch, targets->items[i].pidfd))
			return false;
	signal_fd = eventfd(0, EFD_CLOEXEC);
	return add(watch, signal_fd);
}

struct error *watch_init(struct watch *watch, const struct targets *targets)
{
	watch->fd = epoll_create1(EPOLL_CLOEXEC);
	if (watch->fd < 0 || !add_all(watch, targets))
		return error_from_errno(errno, "cannot watch for signals and exits");
	catch_signals();
	return NULL;
}

void watch_deinit(struct watch *watch)
{
	int fd = signal_fd;

	signal_fd = -1;
	if (fd >= 0)
		close(fd);
	if (watch->fd >= 0)
		close(watch->fd);
}

struct error *watch_wait(const struct watch *watch)
{
	struct pollfd request = { .fd = watch->fd, .events = POLLIN };

	if (TEMP_FAILURE_RETRY(poll(&request, 1, -1)) < 0)
		return error_from_errno(errno, "cannot wait for signals and exits");
	return NULL;
}

bool watch_interrupted(void)
{
	return interrupted;
}
