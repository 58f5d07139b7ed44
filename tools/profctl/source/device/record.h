/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module's records, turned into events. Nothing is copied but the fixed fields. */
#ifndef PROFCTL_SOURCE_DEVICE_RECORD_H
#define PROFCTL_SOURCE_DEVICE_RECORD_H

#include "source/event.h"
#include "unwind/unwind.h"

enum record_status {
	RECORD_EVENT,
	RECORD_UNKNOWN, /* from a later module; skip it */
	RECORD_CORRUPT,
};

/* What a sample holds for the source alone. It must not move: the state points at the pieces. */
struct user_side {
	uint64_t layout; /* 0 for none */
	struct thread_state state; /* with no chain; regs is NULL if there are none */
	struct stack_piece pieces[DTP_MAX_USER_PIECES];
};

/*
 * The caller has checked that record->size bytes, and at least a header, can be read. Only a sample
 * sets the user side.
 */
enum record_status record_decode(const struct dtp_record *record, struct event *event,
				 struct user_side *side);

#endif
