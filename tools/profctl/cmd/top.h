/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl top: what is hot right now. */
#ifndef PROFCTL_CMD_TOP_H
#define PROFCTL_CMD_TOP_H

int top_command(int argc, char **argv);

#endif
