/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profile-N: a pinned timer on every online CPU that the filter allows. */
#ifndef DTP_PROVIDERS_PROFILE_H
#define DTP_PROVIDERS_PROFILE_H

#include "providers/probe.h"

extern const struct dtp_provider dtp_profile_provider;

#endif
