/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profile-N: a pinned timer on every online CPU that the filter allows. */
#ifndef DTP_PROFILE_H
#define DTP_PROFILE_H

#include "probe.h"

extern const struct dtp_source dtp_profile_source;

#endif
