/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl status and profctl stop: for the recording that start began. */
#ifndef PROFCTL_CMD_BACKGROUND_H
#define PROFCTL_CMD_BACKGROUND_H

int status_command(int argc, char **argv);
int stop_command(int argc, char **argv);

#endif
