/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The pid provider's probes: the entries and returns of a file's functions. */
#ifndef PROFCTL_PROVIDERS_PID_FUNCTIONS_H
#define PROFCTL_PROVIDERS_PID_FUNCTIONS_H

#include "providers/user/index.h"

#define ENTRY_ARGUMENTS 10
#define RETURN_ARGUMENTS 2

/* In order of offset, then kind. Each of a function's names has its own, the best name first. */
struct spec_list pid_probes(struct probe_index *index);

/* For a name that none of those has: a reason, if there is such a symbol; else NULL. */
const char *pid_why_no_function(struct probe_index *index, const char *function);

struct code_map *pid_code_map(struct probe_index *index);

#endif
