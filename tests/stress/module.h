/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module as a whole. */
#ifndef TESTS_STRESS_MODULE_H
#define TESTS_STRESS_MODULE_H

#define MODULE "dtrace_profile"
#define SPINNER "spinner_a"

/* Only turns a hang into a failure. */
#define PATIENCE_SECONDS 300

#define EVERY_CAPTURE \
	(DTP_CAPTURE_KERNEL_STACK | DTP_CAPTURE_USER_STACK | DTP_CAPTURE_TASK | \
	 DTP_CAPTURE_USER_REGS | DTP_CAPTURE_USER_BYTES | DTP_CAPTURE_LAYOUT)
#define EVERY_SITE_CAPTURE (EVERY_CAPTURE & ~DTP_CAPTURE_KERNEL_STACK)

/* Exits unless this is a test guest. */
void require_guest(void);

/* Both give 0 or the errno. */
int try_load(const char *name);
int try_unload(const char *name);

/* Waits for the last close. Nothing else may use the module or change CPUs meanwhile. */
void assert_caps_unused(void);

#endif
