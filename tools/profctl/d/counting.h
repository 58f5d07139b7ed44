/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Finds the clauses that do the same for every repeat of a sample; see source/repeats.h. */
#ifndef PROFCTL_D_COUNTING_H
#define PROFCTL_D_COUNTING_H

#include "d/program.h"

/* Whether it only counts, by keys and under a predicate that depend on neither time nor state. */
bool clause_only_counts(const struct clause *clause);

#endif
