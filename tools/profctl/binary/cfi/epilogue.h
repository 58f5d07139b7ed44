/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A rule for x86-64 code that has no CFI. It follows the code from the PC to a return, and so
 * learns where the function itself will find its return address and its caller's registers.
 */
#ifndef PROFCTL_BINARY_CFI_EPILOGUE_H
#define PROFCTL_BINARY_CFI_EPILOGUE_H

#include "binary/cfi/bare_code.h"
#include "binary/cfi/rule.h"

/* RULE_NONE if no return can be reached, or the stack pointer is lost on the way. */
struct rule epilogue_rule(const struct bare_code *code, uint64_t pc, bool is_return);

#endif
