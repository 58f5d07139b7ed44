/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The file that record writes and report reads, when neither is given one. */
#ifndef PROFCTL_SOURCE_RECORDING_NAME_H
#define PROFCTL_SOURCE_RECORDING_NAME_H

#define DEFAULT_RECORDING_NAME "profctl.rec"

#endif
