/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The build-ids of the running kernel and its modules. */
#ifndef PROFCTL_TARGET_KERNEL_KERNEL_NOTES_H
#define PROFCTL_TARGET_KERNEL_KERNEL_NOTES_H

#include "binary/object.h"

/* The module is as in struct symbol. Gives an empty one if there is none. */
struct build_id kernel_build_id(const char *module);

#endif
