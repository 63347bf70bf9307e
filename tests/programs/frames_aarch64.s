/* What an arm64 vDSO has, and a call through the PLT. None is run. */
	.type	signs, %function
signs:
	.cfi_startproc
	hint	25 /* paciasp */
	.cfi_negate_ra_state
	stp	x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
in_signs:
	bl	elsewhere
	ldp	x29, x30, [sp], 32
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc

	nop
in_sigreturn:
	mov	x8, 139
	svc	0
