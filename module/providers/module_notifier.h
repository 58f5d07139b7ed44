/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tells a reader, in order with its samples, when kernel modules come and go. */
#ifndef DTP_PROVIDERS_MODULE_NOTIFIER_H
#define DTP_PROVIDERS_MODULE_NOTIFIER_H

#include <linux/notifier.h>

#include "ring/stream.h"

struct dtp_module_notifier {
	struct notifier_block block;
	struct dtp_stream *stream; /* NULL unless started */
	atomic64_t lost; /* records that could not be written */
};

void dtp_module_notifier_start(struct dtp_module_notifier *notifier, struct dtp_stream *stream);
void dtp_module_notifier_stop(struct dtp_module_notifier *notifier);

#endif
