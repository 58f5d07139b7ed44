/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The habits of hand-written assembly, with no CFI, and then GMP's own. */
	.text

/* The old stack pointer is kept in the aligned frame, as in FFmpeg. */
sp_in_frame:
	push	%rbx
	mov	%rsp, %rax
	and	$-64, %rsp
	sub	$128, %rsp
	mov	%rax, 96(%rsp)
	mov	$3, %ebx
1:	call	sp_behind_fp
	xor	%eax, %eax
	dec	%ebx
	jnz	1b
	mov	96(%rsp), %rsp
	pop	%rbx
	ret

/* rbp points to it, as in libjpeg-turbo. */
sp_behind_fp:
	push	%rbp
	mov	%rsp, %rax
	sub	$8, %rsp
	and	$-32, %rsp
	mov	%rax, (%rsp)
	mov	%rsp, %rbp
	lea	-64(%rbp), %rsp
	push	%r12
	call	sp_in_register
	pop	%r12
	mov	%rbp, %rsp
	pop	%rsp
	pop	%rbp
	ret

sp_in_register:
	push	%r13
	mov	%rsp, %r13
	and	$-32, %rsp
	call	unaligned
	call	sp_in_scratch
	mov	%r13, %rsp
	pop	%r13
	ret

sp_in_scratch:
	mov	%rsp, %r11
	and	$-64, %rsp
	sub	$64, %rsp
	mov	%r11, %rsp
	ret

unaligned:
	call	1f
	call	1f
	ret
1:	push	%rbp
	xor	%ebp, %ebp
	pop	%rbp
	ret

multiply:
	push	%rbx
	lea	number(%rip), %rbx
	mov	%rbx, %rdi
	call	__gmpz_init@PLT
	mov	%rbx, %rdi
	mov	$7, %esi
	mov	$2000, %edx
	call	__gmpz_ui_pow_ui@PLT
	mov	%rbx, %rdi
	mov	%rbx, %rsi
	mov	$1000003, %edx
	call	__gmpz_tdiv_q_ui@PLT
	pop	%rbx
	ret

/* It runs on into main(), which would return. */
never_returns:
	push	%rbx
	call	sp_in_frame
	call	multiply
	call	finish
	call	abort@PLT

	.globl	main
main:
	push	%rbx
	call	begin
	call	never_returns
	pop	%rbx
	ret

begin:
	int3
	ret

finish:
	.cfi_startproc
	int3
	.cfi_endproc

	.lcomm	number, 16
	.section .note.GNU-stack, "", @progbits
