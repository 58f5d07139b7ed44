/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A D program that runs on a made-up machine. */
#ifndef TESTS_FUZZ_SESSION_H
#define TESTS_FUZZ_SESSION_H

#include "fuzz.h"

#include "d/run/runner.h"
#include "source/device/resolver.h"

#define SESSION_CPUS 4
#define KERNEL_TEXT 0xffffffff81000000 /* as in tests/feed/proc/kallsyms */

struct recording;

struct session {
	struct event_source source; /* first, so that a pointer to it is one to the whole */
	struct store store;
	struct resolver *resolver;
	struct drain out;
	struct runner *runner;
	struct sink sink;
};

/* For the program's requests, with the made-up machine's kernel. */
struct resolver *session_resolver_create(struct store *store, const struct program *program);

/* Fires BEGIN. Returns false if the program has ended already; it must be ended either way. */
bool session_begin(struct session *session, const struct program *program);

/* Fires END, prints the aggregations, and leaves only the output's checksum. */
void session_end(struct session *session);

/* For programs that must compile. They get the probes of the recording, unless that is NULL. */
struct program *session_compile(const char *text, struct recording *recording);

#endif
