/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ioctls: their arguments are copied, checked and handed to the consumer. */
#ifndef DTP_CORE_IOCTL_H
#define DTP_CORE_IOCTL_H

#include "core/consumer.h"

long dtp_ioctl(struct dtp_consumer *consumer, unsigned int number, void __user *argument);

#endif
