# Branches of every length, addresses, and alignment in code that the linker shortens.
	.text
	.globl _start
_start:
1:	beqz a0, 1f
	bne a0, a1, 1b
	j 1b
1:	bnez a0, middle
	blt a0, a1, far
	beqz a1, far
	j far
	call callee
	tail callee
	.rept 100
	add t0, t1, t2
	.endr
middle:	lla a0, value
	lui a1, %hi(value + 4)
	lw a1, %lo(value + 4)(a1)
2:	auipc a2, %pcrel_hi(value)
	sw a1, %pcrel_lo(2b)(a2)
	.p2align 4
aligned:
	bgeu a0, a1, _start
	.option push
	.option norvc
	.option norelax
	lui a3, %hi(0x12345fff)
	addi a3, a3, %lo(0x12345fff)
	addi a0, a0, 1
	call callee
	.option pop
	addi a0, a0, 1
	.rept 1100
	sub t0, t1, t2
	.endr
far:	bgez a0, _start
	jal callee
	ret
callee:	ret
last:	ret

	.data
value:	.word far - _start, aligned - middle, callee
	.half middle - _start
	.word far - .
