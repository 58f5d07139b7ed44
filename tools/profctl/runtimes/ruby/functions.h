/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the walk's current control frame runs. Each returns NULL if that cannot be verified. */
#ifndef PROFCTL_RUNTIMES_RUBY_FUNCTIONS_H
#define PROFCTL_RUNTIMES_RUBY_FUNCTIONS_H

#include "runtimes/script.h"

/* A block, a file or the like, by its label. Positions are in words of bytecode. */
struct script_function *ruby_iseq(struct runtime_sample *sample);

/* The same, with its class. */
struct script_function *ruby_method(struct runtime_sample *sample);

/* Its details are the address of its C function, or NULL. */
struct script_function *ruby_c_method(struct runtime_sample *sample);

#endif
