/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An actor's consumer. It shares the caps with the others, and they change under it. */
#ifndef TESTS_STRESS_SESSION_H
#define TESTS_STRESS_SESSION_H

#include "actor.h"
#include "ledger.h"

struct session {
	struct client *client;
	struct ledger ledger;
};

/* Fails unless the code is 0, or one that a cap gives. */
bool is_capped(int code);

/* Hold little of any cap meanwhile, or two actors could wait for each other. */
#define persist(attempt) \
	while (is_capped(attempt)) \
	sleep_ns(10 * MS)

#define session_try(session, command, type, ...) \
	ledger_ioctl(&(session)->ledger, (session)->client, command, \
		     &(struct type){ .size = sizeof(struct type), __VA_ARGS__ })
#define session_add(session, ...) \
	session_try(session, DTP_IOC_ADD_PROBE, dtp_add_probe, __VA_ARGS__)

int session_try_open(struct session *session);
struct session session_open(void);
void session_setup(struct session *session, uint64_t ring_bytes, uint64_t layout_bytes);
void session_start(struct session *session);
void session_stop(struct session *session);

/* Reads the records and layouts that are due within that time, and releases held threads. */
void session_serve(struct session *session, int milliseconds);

/* Stops it if need be, checks the accounting identity, and closes it. */
void session_end(struct session *session, bool records_are_intact);

#endif
