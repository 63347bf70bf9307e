/* The binaries of world.script. None of this code runs, and it assembles for any machine. */

/* 0x100 bytes. If it has lines, there are four, of 0x40 bytes each. */
.macro	function name, file=0, line=0
	.globl	\name
	.type	\name, %function
	.size	\name, 0x100
\name:
.irp	i, 0, 1, 2, 3
.if	\file
	.loc	\file (\line + \i)
.endif
	nop
	.balign	0x40
.endr
.endm

.ifdef	app
	.file	1 "/src/app/main.c"
	.file	2 "/src/app/eval.c"
	function _start
	function main, 1, 10
	function parse, 1, 20
	function eval, 2, 30
	function emit, 2, 40
	function _ZN4tree4walkEi, 2, 50
	.weak	emit_alias
	.type	emit_alias, %function
	.set	emit_alias, emit
.endif

.ifdef	libwork
	function compress
	function checksum
	.skip	0x100
	/* Each starts 8 bytes after the one around it, and ends 8 bytes before. */
.irp	depth, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	.type	nest\depth, %function
	.size	nest\depth, 0x100 - 16 * \depth
nest\depth:
	.skip	8
.endr
	.balign	0x100
	.skip	0x100
.endif

.ifdef	plugin
	function plugin_open
	function plugin_run
.endif
