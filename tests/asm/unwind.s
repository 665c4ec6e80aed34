# Unwind and line tables over code that the linker shortens.
	.file 1 "first.c"
	.file 2 "second.h"
	.text
	.globl _start
	.type _start, @function
_start:	.cfi_startproc
	.loc 1 10 3
	addi sp, sp, -32
	.cfi_def_cfa_offset 32
	sd ra, 24(sp)
	.cfi_offset ra, -8
	sd s0, 16(sp)
	.cfi_rel_offset s0, 16
	.loc 2 500 0
	call leaf
	.cfi_remember_state
	.cfi_adjust_cfa_offset 16
	.rept 20
	call leaf
	.endr
	.loc 1 9 1
	.cfi_def_cfa s0, 0
	.rept 200
	call leaf
	.endr
	.cfi_restore_state
	.loc 1 11 1
	.cfi_register ra, t0
	nop
	.cfi_restore ra
	.cfi_undefined 9
	.loc 1 12 1
	ret
	.cfi_endproc
	.size _start, . - _start

leaf:	.cfi_startproc
	.cfi_signal_frame
	.loc 2 1 1
	ret
	.cfi_endproc
