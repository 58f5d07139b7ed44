/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The texts of Ruby's objects. Each is for the caller to free, and NULL if it cannot be verified.
 */
#ifndef PROFCTL_RUNTIMES_RUBY_NAMES_H
#define PROFCTL_RUNTIMES_RUBY_NAMES_H

#include "runtimes/sample.h"

char *ruby_string(struct runtime_sample *sample, uint64_t string);

/* An iseq's path is a string, or an array of that and the real path. */
char *ruby_path(struct runtime_sample *sample, uint64_t path);

char *ruby_id_name(struct runtime_sample *sample, uint64_t id);

/* Array#each or File.open; the name alone if the class has none. Never NULL. */
char *ruby_method_name(struct runtime_sample *sample, uint64_t owner, const char *name);

#endif
