/* The app of binaries.s as an optimizer leaves it: tree::walk has become the cold part of eval. */
.irp	name, _start, main, parse.constprop.0, eval.isra.0.part.1, emit.llvm.1234, eval.cold
	.type	\name, %function
	.size	\name, 0x100
\name:
	.skip	0x100
.endr
