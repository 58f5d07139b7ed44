/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Runs a held child just far enough that its probes can be found. */
#ifndef PROFCTL_CMD_CHILD_LOADER_H
#define PROFCTL_CMD_CHILD_LOADER_H

#include "cmd/child.h"

/*
 * Executes it under ptrace, and stops it once its libraries are mapped and before their
 * constructors run. child_release() then lets it go.
 */
must_check struct error *child_load(struct child *child);

#endif
