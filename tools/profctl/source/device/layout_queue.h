/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Moves layouts from the module's queue into the spaces. */
#ifndef PROFCTL_SOURCE_DEVICE_LAYOUT_QUEUE_H
#define PROFCTL_SOURCE_DEVICE_LAYOUT_QUEUE_H

#include "source/device/device.h"

struct spaces;

/* Takes as many as the sync counted. */
must_check struct error *layout_queue_drain(struct device *device, const struct dtp_sync *sync,
					    struct spaces *spaces);

#endif
