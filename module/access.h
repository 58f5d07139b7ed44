/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Who may do what. Each check is of the calling task, in the initial user namespace. */
#ifndef DTP_ACCESS_H
#define DTP_ACCESS_H

#include <linux/capability.h>
#include <linux/security.h>

#include "consumer.h"

/* To open the device, or to make it do more work. Lockdown can begin at any time. */
static inline int dtp_access_sampling(void)
{
	return perfmon_capable() ? security_locked_down(LOCKDOWN_PERF) : -EPERM;
}

/* For questions, where a "no" is not worth an audit record. */
static inline bool dtp_access_is_admin(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

/* Registers, stack bytes and files hold secrets, so a passed descriptor does not pass them on. */
static inline int dtp_access_raw_data(const struct dtp_consumer *consumer)
{
	return consumer->opener_is_admin && capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

/* To have more records made. */
static inline int dtp_access_control(const struct dtp_consumer *consumer)
{
	if (atomic_read(&consumer->secrecy) == DTP_RAW && dtp_access_raw_data(consumer))
		return -EPERM;
	return dtp_access_sampling();
}

/* To read or map them. Either can outlast this check, so the answer binds later probes. */
static inline int dtp_access_records(struct dtp_consumer *consumer)
{
	return dtp_access_is_admin() ? 0 : dtp_consumer_decide(consumer, DTP_SHARED);
}

#endif
