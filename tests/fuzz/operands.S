/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A symbol of each kind that an operand can name, by the names in tests/unit/test_operand.c. */
	.text
	.globl _start, shared
_start:
#ifdef __x86_64__
	cmpq $0, shared@GOTPCREL(%rip)
#else
	adrp x0, :got:shared
	ldr x0, [x0, :got_lo12:shared]
#endif

	.data
var:	.skip 8
count.0: .skip 8
shared:	.skip 8

	.section .tdata, "awT"
	.balign 16
	.skip 4
own:	.skip 16
