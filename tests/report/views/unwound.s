/*
 * An x86-64 program with unwind rules and no frame pointers. Each function has 0x100 bytes. From
 * 0x40 to 0xc0, `leaf` has `scale` inlined, and from 0x80 on that has `clamp` inlined.
 */
	.file	1 "/src/unwound.c"
	.file	2 "/src/maths.h"

.macro	begin name, line
	.globl	\name
	.type	\name, %function
	.size	\name, 0x100
\name:
	.cfi_startproc
	.loc	1 \line
	nop
.endm

.macro	finish
	.balign	0x100
	.cfi_endproc
.endm

	begin	_start, 1
	.cfi_undefined rip
	finish

	begin	outer, 10
	.cfi_def_cfa_offset 16
	finish

	begin	middle, 20
	.cfi_def_cfa_offset 24
	finish

	begin	leaf, 30
	.balign	0x40
	.loc	2 5
	nop
	.balign	0x40
	.loc	2 2
	nop
	.balign	0x40
	.loc	1 32
	nop
	finish

	.section .debug_abbrev
	/* Its number, its tag, whether it has children, and each attribute with its form. */
	.byte	1, 0x11, 1,  0x03, 0x08, 0x13, 0x0b, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0 /* unit */
	.byte	2, 0x2e, 1,  0x03, 0x08, 0x11, 0x01, 0x12, 0x06, 0, 0 /* function */
	.byte	3, 0x2e, 0,  0x03, 0x08, 0x20, 0x0b, 0, 0 /* inline function */
	.byte	4, 0x1d, 1,  0x31, 0x13, 0x11, 0x01, 0x12, 0x06, 0x58, 0x0b, 0x59, 0x0b, 0, 0 /* its use */
	.byte	0

.macro	subprogram name
	.byte	2
	.asciz	"\name"
	.quad	\name
	.long	0x100
.endm

.macro	inlined name, start, size, file, line
	.byte	4
	.long	.L\name - .Lunit
	.quad	\start
	.long	\size
	.byte	\file, \line
.endm

	.section .debug_info
.Lunit:
	.long	.Lend - .Lunit - 4
	.short	4
	.long	0
	.byte	8
	.byte	1
	.asciz	"/src/unwound.c"
	.byte	12
	.long	0
	.quad	_start
	.long	0x400
.irp	name, scale, clamp
.L\name:
	.byte	3
	.asciz	"\name"
	.byte	1
.endr
.irp	name, _start, outer, middle
	subprogram \name
	.byte	0
.endr
	subprogram leaf
	inlined	scale, leaf+0x40, 0x80, 1, 31
	inlined	clamp, leaf+0x80, 0x40, 2, 6
	.byte	0, 0, 0, 0
.Lend:

	.section .debug_aranges
	.long	44
	.short	2
	.long	0
	.byte	8, 0
	.long	0
	.quad	_start, 0x400, 0, 0
