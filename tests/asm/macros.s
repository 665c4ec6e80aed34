# Macros, loops and conditions.
	.macro pair first:req, second=7
	.byte \first, \second
	.endm
	.macro all name, rest:vararg
\name\()_label:
	.half \rest
	.endm
	.macro down n
	.if \n == 0
	.exitm
	.endif
	.byte \n
	down (\n-1)
	.endm
	.macro spin reg
again\@: addi \reg, \reg, -1
	bnez \reg, again\@
	.endm
	.macro outer name
	.macro \name value
	.byte \value * 10
	.endm
	.endm

	.text
	.globl _start
_start:	spin a0
	spin t3
	.irp reg, a0, a1, s11
	sd \reg, 8(sp)
	.endr

	.data
	pair 1
	pair 2, 3
	pair 4 5
	pair second=8, first=9
	pair 1 + 2, "3 + 4"
	all list, 1, 2, 3
	.long list_label
	down 5
	outer inner
	inner 4
	.purgem pair
	.set i, 0
	.rept 3
	.rept 2; .byte i; .endr
	.set i, i + 1
	.endr
	.irpc digit, 135
	.byte \digit
	.endr
	.if i > 5
	.error "not read"
	.if nonsense (
	.endif
	.elseif i == 3
	.byte 0xe1
	.else
	.byte 0xe2
	.endif
	.ifdef i; .byte 1; .endif
	.ifndef missing; .byte 2; .endif
	.ifc a b,a b; .byte 3; .endif
	.ifnb; .byte 4; .else; .byte 5; .endif
