/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Turns this machine's addresses into named frames. An address is named while its sample is the
 * current one, since code comes and goes. The store gets a copy of the name, so nothing needs to be
 * kept of a program that has gone.
 */
#ifndef PROFCTL_FRAMES_NAMER_H
#define PROFCTL_FRAMES_NAMER_H

#include "frames/locator.h"
#include "target/kernel/kernel.h"
#include "target/layout.h"

struct namer;

/* Both must outlast it, as must the layouts' processes and binaries. */
struct namer *namer_create(struct store *store, struct kernel_symbols *kernel);
void namer_destroy(struct namer *namer);

/* From here on, it is asked about each new frame in a user's file. It must outlast the namer. */
void namer_set_locator(struct namer *namer, struct locator *locator);

/* time is the sample's. */
uint32_t namer_kernel_frame(struct namer *namer, uint64_t address, bool is_return, uint64_t time);

/* The region is what the layout's finder gave for the frame. Without one, the frame is bare. */
uint32_t namer_user_frame(struct namer *namer, const struct layout *layout,
			  const struct code_region *region, uint64_t address, bool is_return,
			  uint64_t time);

/*
 * A name can come after its frame: from debuginfod, or in a line that a JIT compiler has yet to
 * write. This renames the frames whose names have come.
 */
void namer_catch_up(struct namer *namer);

/* For a store that is forgetting: keeps the frames that may yet be renamed. */
void namer_keep(struct namer *namer);

#endif
