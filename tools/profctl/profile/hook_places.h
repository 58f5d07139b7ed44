/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Names for the hooks' hits that came while their process's mappings were not known. */
#ifndef PROFCTL_PROFILE_HOOK_PLACES_H
#define PROFCTL_PROFILE_HOOK_PLACES_H

#include "profile/profile.h"

/* Gives each unknown callee and call site the place of another hit with its pid and address. */
void hook_places_share(struct profile *profile);

#endif
