# Numbers, strings, expressions and padding.
	.text
	.globl _start
_start:	ret

	.data
first:	.byte 1, -1, 0x7f, 0b101, 017, 'a', '\n', '#', ';'
	.half 0xbeef; .short -2; .2byte 3
	.word 0xdeadbeef /* a comment
	   of two lines */
	.quad 0xffffffffffffffff, -9223372036854775807
	.ascii "a#b;c", "\t\"\\\101\x42"
	.asciz "", "two"
	.balign 8, 0xaa
	.float 1.5, -0.1
	.double 1e300, 0.1
	.long 1 + 2 * 3, (1 + 2) * 3, 1 | 2 + 4, 1 << 4 >> 2, -7 / 2, -7 % 2, ~5, !0, !9
	.long 2 < 3, 3 <= 2, 1 == 1, 1 != 1, 1 && 0, 1 || 0, 6 & 3 ^ 1
	.long last - first, (last - first) / 4 + LATER, . - first
	.quad first + 3, last, _start, nowhere
	.long constant - ., last - constant
	.irp number, 0, 127, 128, 624485
	.uleb128 \number
	.endr
	.irp number, -1, 63, 64, -123456
	.sleb128 \number
	.endr
	.zero 3
	.space 5, 0x11
	.fill 3, 2, 0x1234
	.fill 2, 8, -1
	.p2align 6, 1, 2
	.p2align 4
	.skip 5000
	.org first + 5400, 7
last:	.byte last - first == 5400
	.set counter, 1
	.byte counter
	counter = counter + 1
	.byte counter
	.equ LATER, 100
	.weak nowhere

	.section .rodata, "a"
constant:
	.pushsection .rodata.other, "a", @progbits
"with space":
	.byte 1
	.popsection
	.long "with space"
	.section .rodata.other
	.byte 2
	.previous
	.long alias, small, shared
	.set alias, constant + 2
	.local small
	.comm small, 6, 2
	.comm shared, 32, 16
