/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Functions of this very program to put sites on. A child of fork() has them too. */
#ifndef TESTS_STRESS_TARGET_H
#define TESTS_STRESS_TARGET_H

#include "../abi/client.h"

enum site_kind {
	AT_ENTRY,
	AT_RETURN,
	AT_HOLD
};

/* Reaches AT_ENTRY once, and AT_RETURN once unless the callback, if any, never returns. */
void target_call(void (*callback)(void));
void target_hold(void);

/* By default, for probe 1 in this process. */
struct dtp_add_site site_request(enum site_kind kind, struct dtp_add_site request);
int place_site(struct client *client, struct dtp_add_site request);
#define try_site(client, kind, ...) \
	place_site(client, site_request(kind, (struct dtp_add_site){ __VA_ARGS__ }))

#endif
