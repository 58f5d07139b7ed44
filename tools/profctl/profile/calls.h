/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Hits as calls, which always nest, whichever hits are missing. */
#ifndef PROFCTL_PROFILE_CALLS_H
#define PROFCTL_PROFILE_CALLS_H

#include "profile/profile.h"

/* What code built with -finstrument-functions calls, with the callee and the call site. */
#define ENTER_HOOK "__cyg_profile_func_enter"
#define EXIT_HOOK "__cyg_profile_func_exit"

bool probe_is_hook(const struct profile_probe *probe);

/* Fills the profile's calls: by pid, then tid, then each call before those inside it. */
void calls_pair(struct profile *profile);

/* For a call that comes later in that order. */
static inline bool call_is_inside(const struct profile_call *call, const struct profile_call *outer)
{
	return call->pid == outer->pid && call->tid == outer->tid && call->opened < outer->closed;
}

/* Where a hit is, as totals name it; for a hook, that is the callee. The caller frees the first. */
char *hit_function(const struct profile *profile, const struct profile_hit *hit);
const char *hit_module(const struct profile *profile, const struct profile_hit *hit);

/* As in "main+0x24", for the caller to free; NULL if the hit has none. */
char *hit_call_site(const struct profile *profile, const struct profile_hit *hit);

#endif
