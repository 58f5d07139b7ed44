/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl annotate: one function's samples by basic block and instruction. */
#ifndef PROFCTL_CMD_ANNOTATE_H
#define PROFCTL_CMD_ANNOTATE_H

int annotate_command(int argc, char **argv);

#endif
