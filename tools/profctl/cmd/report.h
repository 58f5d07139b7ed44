/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl report: what is hot in a recording, as a table or for a viewer. */
#ifndef PROFCTL_CMD_REPORT_H
#define PROFCTL_CMD_REPORT_H

int report_command(int argc, char **argv);

#endif
