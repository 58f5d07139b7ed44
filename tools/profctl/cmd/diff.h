/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl diff: what grew and what shrank from one recording to another. */
#ifndef PROFCTL_CMD_DIFF_H
#define PROFCTL_CMD_DIFF_H

int diff_command(int argc, char **argv);

#endif
