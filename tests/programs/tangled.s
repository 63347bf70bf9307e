/* x86-64 code that never runs, with what is awkward to list. */
.macro	function name
	.type	\name, @function
\name:
.endm

	.text
	.globl	_start
function _start
	call	skips_prefix
	jmp	parted
	.size	_start, . - _start

function skips_prefix
	je	1f
	lock
1:	incl	(%rdi)
	.byte	0x06
	ret
	.size	skips_prefix, . - skips_prefix

function parted
	jne	parted.cold
	ret
	.size	parted, . - parted

function parted.cold
	ud2
	.size	parted.cold, . - parted.cold

/* More jumps across one another than there are lanes. */
function braid
.irp	i, 1, 2, 3, 4, 5, 6, 7, 8
	je	\i\()f
.endr
.irp	i, 1, 2, 3, 4, 5, 6, 7, 8
\i:	nop
.endr
	jmp	8b
	.size	braid, . - braid
