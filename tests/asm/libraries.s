# What the assembly of libraries and kernels uses: subsections, counts that only layout knows, alternate macros.
	.option norelax
	.text
	.globl _start
_start:	addi a0, a0, 1
	.subsection 2
two:	.word 0x00200013
	.previous
1:	addi a0, a0, 2
	lla a0, 3f
2:	.pushsection .text, 1
3:	.word 0x00100013, 0x00100013, 0x00100013
4:	.popsection
	.text 3
	.word 0x00300013
last:	.text
	ret

	.data 1
	.byte 0x11
	.data
	.long 2b - 1b, 4b - 3b, two - .
	.skip (6f - 5f) * 2, 0x22
	.fill 6f - 5f, 2, 0x3344
5:	.byte 1, 2, 3
6:	.balign 2
	.balignw 16, 0x5566
	.byte 7
	.balign 4
	.p2alignl 5, 0x778899aa
	.p2alignl 7, 0x778899aa, 4
	.octa 0x0102030405060708090a0b0c0d0e0f10, 5, -2
	.dc.b 1; .dc.w 2; .dc.l 3; .dc.a two
	.ds.l 2; .dcb.w 2, 0x1234
	.string16 "ab"; .string32 "c"
	.float16 1.5; .float inf, -inf, 1e-40; .double 4.9e-324
7:	.quad 0
	.reloc 7b, R_RISCV_64, two + 4
	.weakref maybe, absent
	.quad maybe
	.eqv FOUR, 4
	.byte FOUR

	.macro join a, b
	.byte 0x\a\()\b, 1\()2
	.endm
	join 1, 2
	JOIN 3, 4
	.altmacro
	.macro numbered n, text
	LOCAL here
here:	.byte n, text
value&n: .long here - value\n
	.endm
	.set i, 0
	.rept 3
	numbered %i * 2, <5, 6>
	.set i, i + 1
	.endr
	.noaltmacro
	.long value4 - value0
	.balign 8
