/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl with no command name: compiles D programs, then runs them or lists their probes. */
#ifndef PROFCTL_CMD_SCRIPT_H
#define PROFCTL_CMD_SCRIPT_H

int script_command(int argc, char **argv);

#endif
