/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The one loop that feeds a sink from a source. It runs until either of them ends the stream, the
 * time is up, all the targets have exited, or SIGINT, SIGTERM or SIGHUP comes.
 */
#ifndef PROFCTL_SOURCE_SESSION_H
#define PROFCTL_SOURCE_SESSION_H

#include "base/notice.h"
#include "source/source.h"
#include "source/targets.h"

/* Signals belong to the process, so there can be only one. The caller sets the first group. */
struct session {
	struct targets *targets; /* may be NULL */
	struct event_source *source; /* the session destroys it */
	struct sink sink;
	uint64_t duration_ns; /* 0 for no limit */
	uint64_t period_ns; /* 0 for no periods */
	/*
	 * Gets the sink's context at the end of each period, and whenever else the loop wakes. By
	 * then the sink has had every earlier event. It may set is_over. May be NULL.
	 */
	struct error *(*wake)(void *context, bool period_has_ended);
	struct notifier exits; /* hears how each target ended, unless it is zeroed */
	/*
	 * Unless this is set, a second signal ends the process on the spot, even in a blocked
	 * write. A command's own Ctrl-C handling must not cost its recording.
	 */
	bool outlives_signals;

	bool is_over;
	int events, timer; /* an epoll descriptor, and a timerfd in it */
	uint64_t period_end, deadline; /* on CLOCK_MONOTONIC; UINT64_MAX for never */
};

/* Takes over the signals, so fork the targets first. Call session_deinit() either way. */
must_check struct error *session_init(struct session *session);
void session_deinit(struct session *session);

/* Wakes the loop for as long as the descriptor is readable. */
must_check struct error *session_watch(struct session *session, int fd);

/* Starts the source and the clock. Commands wait until targets_release(). */
must_check struct error *session_start(struct session *session);

/* Returns when the sink has had its last event, or with the first error. */
must_check struct error *session_run(struct session *session);

/* The first signal that came, or 0. */
int session_signal(void);

/* Whether a command is still running, and nobody has asked for its end. */
bool session_has_busy_command(struct session *session);

/* Waits until that is no longer so. It needs no source. */
void session_wait_for_commands(struct session *session);

/*
 * Ends the one command, if it still runs, with our own signal or else SIGTERM. Returns the exit
 * status to pass on. From here on, Ctrl-C ends the process.
 */
int session_end_command(struct session *session, const struct notifier *notifier);

#endif
