/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* kern.dtrace.profile.* */
#ifndef DTP_CORE_SYSCTL_H
#define DTP_CORE_SYSCTL_H

int dtp_sysctl_init(void);
void dtp_sysctl_exit(void);

#endif
