/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Hands a mapped file to the reader. */
#ifndef DTP_MAPPED_FILE_H
#define DTP_MAPPED_FILE_H

#include <linux/dtrace_profile.h>
#include <linux/path.h>

/* In the reader's own context, since a filesystem can take any time to answer. */
int dtp_mapped_file(const struct path *path, struct dtp_mapped_file *request);

#endif
