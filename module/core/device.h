/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* /dev/dtrace/profile */
#ifndef DTP_CORE_DEVICE_H
#define DTP_CORE_DEVICE_H

int dtp_device_init(void);
void dtp_device_exit(void);

#endif
