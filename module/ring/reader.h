/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* read(): whole records from all of a stream's rings, oldest first. */
#ifndef DTP_RING_READER_H
#define DTP_RING_READER_H

#include "ring/stream.h"

ssize_t dtp_read(struct dtp_stream *stream, char __user *buffer, size_t length, bool block);

#endif
