/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tells a reader, in order with its samples, when kernel modules come and go. */
#ifndef DTP_MODWATCH_H
#define DTP_MODWATCH_H

#include <linux/notifier.h>

#include "stream.h"

struct dtp_modwatch {
	struct notifier_block notifier;
	struct dtp_stream *stream; /* NULL unless watching */
	atomic64_t lost;
};

void dtp_modwatch_start(struct dtp_modwatch *watch, struct dtp_stream *stream);
void dtp_modwatch_stop(struct dtp_modwatch *watch);

#endif
