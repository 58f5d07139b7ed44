// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#define SPIN spin_in_b
#define SPIN_AT_INIT spin_at_init_of_b
#include "spinner.h"
