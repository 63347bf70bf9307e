/* A function for each kind of unwind rule. The label `in_NAME` is where its rule is in force. None is run. */
.macro	begin name
	.type	\name, @function
\name:
	.cfi_startproc
	nop
.endm

.macro	finish name
in_\name:
	nop
	ret
	.cfi_endproc
	.size	\name, . - \name
.endm

	.globl	_start
	begin	_start
	call	elsewhere@PLT
	finish	_start
	.skip	80, 0x90

	/* As glibc's _start has it, with CET. */
	.globl	landing
	begin	landing
	.skip	3, 0x90
	.cfi_undefined rip
	finish	landing
	.skip	80, 0x90

	begin	plain
	.cfi_def_cfa_offset 4000
	.cfi_offset rbp, -24
	.cfi_remember_state
	nop
	.cfi_def_cfa rbp, 16
	.skip	300, 0x90
	.cfi_restore rbp
	nop
	.cfi_restore_state
	finish	plain

	/* As gcc has it: the CFA is at rbp-8, and rbp at rbp+0. */
	begin	realigned
	.cfi_escape 0x0f, 3, 0x76, 0x78, 0x06,  0x10, 6, 2, 0x76, 0
	finish	realigned

	/* As OpenSSL has it: the CFA is 8 more than the word at rsp+40. */
	begin	stashed
	.cfi_escape 0x0f, 5, 0x77, 40, 0x06, 0x23, 8
	.cfi_offset rbp, -16
	finish	stashed

	begin	other_base
	.cfi_def_cfa r10, 0
	finish	other_base

	begin	moved_fp
	.cfi_register rbp, r9
	finish	moved_fp

	begin	moved_ra
	.cfi_register rip, rdi
	finish	moved_ra

	/* The CFA is rsp + rax. */
	begin	computed
	.cfi_escape 0x0f, 5, 0x77, 8, 0x70, 0, 0x22
	finish	computed

	/* It restores a state that it never remembered. */
	begin	senseless
	.cfi_escape 0x0b
	finish	senseless

in_bare:
	ret
