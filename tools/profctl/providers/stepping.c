// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/stepping.h"

#include <string.h>
#include <unistd.h>

#define VEX2 0xc5
#define VEX3 0xc4

/*
 * The kernel takes a vector instruction for the plain one with the same opcode byte. So it skips
 * vzeroupper and vpbroadcastb, as if they were jumps. Moves, conversions and arithmetic are safe.
 */
static bool is_safe_vector_opcode(uint8_t opcode)
{
	return (opcode >= 0x10 && opcode <= 0x15) || (opcode >= 0x28 && opcode <= 0x2e) ||
	       (opcode >= 0x51 && opcode <= 0x5f);
}

/* A refusal waits for every held thread on 6.12, so the usual ones are foreseen too. */
bool x86_is_safe_to_step(const uint8_t code[STEPPING_BYTES])
{
	/* Segment and lock prefixes; EVEX; traps and hlt. */
	static const uint8_t unfit[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0, 0x62, 0xcc, 0xcd, 0xf4 };

	if (code[0] == VEX2 || code[0] == VEX3)
		return is_safe_vector_opcode(code[code[0] == VEX2 ? 2 : 3]);
	/* It takes an exchange of r8 with rax for a nop. */
	if ((code[0] & 0xf1) == 0x41 && code[1] == 0x90)
		return false;
	/* An operand-size prefix may come first. */
	return !memchr(unfit, code[code[0] == 0x66], sizeof(unfit));
}

bool is_safe_to_step(int fd, uint64_t offset)
{
	uint8_t code[STEPPING_BYTES] = {};

	if (pread(fd, code, sizeof(code), (off_t)offset) <= 0)
		return false;
#ifdef __x86_64__
	return x86_is_safe_to_step(code);
#else
	return true;
#endif
}
