/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns tickets into layouts, without ever waiting for the target's mmap lock. */
#ifndef DTP_SURVEY_H
#define DTP_SURVEY_H

#include "spaces.h"

/* Tries each ticket once. Returns when to try again, in ns, for any issued before that time; or 0.
 */
u64 dtp_survey(struct dtp_spaces *spaces, u64 before);

/* Returns when each ticket issued so far has been served or given up. */
void dtp_survey_settle(struct dtp_spaces *spaces);

#endif
