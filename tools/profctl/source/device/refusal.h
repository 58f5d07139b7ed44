/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Why the module refused a request: the limit, its sysctl, and what to do. */
#ifndef PROFCTL_SOURCE_DEVICE_REFUSAL_H
#define PROFCTL_SOURCE_DEVICE_REFUSAL_H

#include "base/error.h"
#include "providers/probe.h"

/* code is the ioctl's errno, and becomes the error's. */
must_check struct error *refusal_of_setup(int code, const struct dtp_info *info,
					  uint64_t ring_bytes);
must_check struct error *refusal_of_probe(int code, const struct dtp_info *info,
					  const struct probe_request *probe);

/* For an interval under the least that the module allows. */
must_check struct error *refusal_of_interval(uint64_t interval_ns, uint64_t min_interval_ns);

/* What the module would refuse without saying which field, or let pass. NULL if nothing. */
must_check struct error *refusal_foreseen(const struct dtp_info *info,
					  const struct probe_request *probe);

must_check struct error *refusal_of_site(int code, const struct dtp_info *info);

#endif
