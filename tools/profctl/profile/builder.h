/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A sink that names the samples of a live source, and adds them to a profile. */
#ifndef PROFCTL_PROFILE_BUILDER_H
#define PROFCTL_PROFILE_BUILDER_H

#include "profile/profile.h"
#include "source/facts.h"
#include "target/user_names.h"

struct builder;

/* All four must outlast it. The sink passes module changes on to the kernel's symbols. */
struct builder *builder_create(struct profile *profile, struct kernel_symbols *kernel,
			       struct user_names *user, struct facts facts);
void builder_destroy(struct builder *builder);

struct sink builder_sink(struct builder *builder);

/* Positions in the profile, for what the sink does not take. */
uint32_t builder_thread(struct builder *builder, const struct sample *sample);
uint32_t builder_user_place(struct builder *builder, const struct sample *sample, uint64_t address);

/* Gives the places that had no name their function, if its name has come since. */
void builder_rename(struct builder *builder);

#endif
