/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl doctor: says whether this machine can sample, and what to do if not. */
#ifndef PROFCTL_CMD_DOCTOR_H
#define PROFCTL_CMD_DOCTOR_H

int doctor_command(int argc, char **argv);

#endif
