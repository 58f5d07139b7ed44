/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Finds the lines and inlined calls of a live run's frames. DWARF can take seconds to read, and it
 * is anyone's, so a child process does that: the run never waits for it, and survives its crash.
 */
#ifndef PROFCTL_FRAMES_LOCATOR_H
#define PROFCTL_FRAMES_LOCATOR_H

#include "frames/store.h"
#include "target/file.h"

struct locator;

/* It forks, so there must be no other thread yet. NULL if that fails. */
struct locator *locator_create(struct store *store);

/*
 * For struct files' on_read. The child may get to a file only when it has gone, so this holds it.
 */
void locator_offer(void *locator, const struct mapped_file *file, uint32_t pid);

/* Takes NULL, as do all the rest. */
void locator_destroy(struct locator *locator);

/* For a frame in a file that that process has mapped. */
void locator_ask(struct locator *locator, uint32_t frame, uint32_t pid);

/* Sends the questions, and gives the store the places that have come. Never waits. */
void locator_catch_up(struct locator *locator);

/* Waits a short while for the rest. Returns false if that was not enough. */
bool locator_finish(struct locator *locator);

/* For a store that is forgetting: keeps the frames that wait for an answer. */
void locator_keep(struct locator *locator);

#endif
