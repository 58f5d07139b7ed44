/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl start: record, in the background. */
#ifndef PROFCTL_CMD_BACKGROUND_START_H
#define PROFCTL_CMD_BACKGROUND_START_H

int start_command(int argc, char **argv);

#endif
