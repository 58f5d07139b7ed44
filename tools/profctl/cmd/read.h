/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl read: streams raw samples. */
#ifndef PROFCTL_CMD_READ_H
#define PROFCTL_CMD_READ_H

int read_command(int argc, char **argv);

#endif
