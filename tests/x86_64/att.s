# Spellings that no disassembler prints.
	.set pointer, %rsi
	add $1, %al; add $1, %ax; add $128, %eax; add $0xffffffff, %ecx; and $-16, %rsp; cmp $0xffff, %dx
	mov $0xffffffff, %rax; mov $-1, %rax; mov $1, %r9b; mov %ah, %bl; movzbl %ch, %eax; xchg %al, %ah
	MOV (pointer), %EAX; mov 4 + 4(%rax), %ebx; mov (, %rax, 4), %ecx; mov (%r13), %eax; mov (2 * 4)(%r12), %eax
	mov (%eax), %ecx; lea -1(%eax, %ebx), %ecx; mov %es:(%rdi), %al; mov %ds, %eax; mov %fs:0, %rax
	movzx %al, %ecx; movsx %ax, %rcx; movsx %eax, %rcx; movzb (%rax), %ecx
	sal %eax; shr $1, %ax; rcl $3, %ebx; sarq (%rax); shl %cl, %dl; shld %rax, %rbx
	imul $3, %eax; imul $300, %rbx; imul %ecx; divl (%rax); div %rcx, %rax
	xchg %eax, %eax; xchg %rax, %rbx; xchg (%rax), %ecx; test (%rax), %ecx; test $1, %ah
	push %rax; push $1; push $300; push (%rax); pop 8(%rsp); pushf; popf; enter $16, $0; leave
	cmovz %eax, %ebx; cmovnael (%rax), %ebx; setnz %ah; setc (%rax); bt $1, (%rax); btsq %rax, (%rbx)
	crc32 %al, %ebx; crc32w (%rax), %ebx; crc32b %al, %rbx; crc32 %rax, %rbx; popcnt %ax, %bx
	rep stosb; repz cmpsb; repnz scasb; rep; movsq; lodsl; rep nop; rep ret; rep bsf %eax, %ecx
	lock; cmpxchg16b (%rdi); xacquire lock incl (%rax)
	inb (%dx), %al; out %eax, $0x80; cbw; cdqe; cqo; int3; nopw 0(%rax, %rax, 1)
	fistpl (%rax); fistpll (%rax); fildl (%rax); fildq (%rax); fadd %st(1); faddp; fsubrp %st(2); fxch
	fstsw %ax; fnstsw; fstcw (%rax); finit; fstp %st; fld %st (1); fucomip; fcmovae %st(1), %st
	movd %rax, %xmm0; movd %xmm1, %rbx; movq %rax, %mm0; movq %mm1, %rax; movq (%rax), %mm0
	cvtsi2sd %eax, %xmm0; cvtsi2sdq (%rax), %xmm0; cvttsd2siq %xmm0, %rax; cvtsd2si (%rax), %eax
	pmovmskb %xmm0, %rax; pinsrw $1, %eax, %xmm0; pshufd $-1, %xmm0, %xmm1; pblendvb %xmm1, %xmm2
	cmpltps %xmm0, %xmm1; vcmpgt_oqpd %ymm0, %ymm1, %ymm2; pclmulhqlqdq %xmm0, %xmm1; sha256rnds2 %xmm1, %xmm2
	vpcmpnleub %zmm0, %zmm1, %k1{%k2}; vpcmpltq (%rax){1to8}, %zmm1, %k1; vmovdqu8 %zmm0, 64(%rax){%k1}
	vaddps {rz-sae}, %zmm0, %zmm1, %zmm2 {%k1} {z}; vpgatherdd 8(%rax, %zmm17, 4), %zmm0{%k1}
	{vex} vpdpbusd %ymm0, %ymm1, %ymm2; vpdpbusd %ymm0, %ymm1, %ymm2; {evex} vaddps %xmm0, %xmm1, %xmm2
	{vex3} vaddps %xmm0, %xmm1, %xmm2; {disp32} mov (%rax), %eax
1:	loop 1b; jrcxz 2f; jecxz 2f; jnge 1b; jpe 2f
2:	call far; call *%rax; jmp *8(%rax); call *far@GOTPCREL(%rip); mov far@GOTPCREL(%rip), %rax
	mov $far, %eax; mov far + 4(%rip), %ax; cmpw $1, far(%rip); movabs far, %rax; vpaddd far(%rip), %zmm0, %zmm1
	lea own@tlsld(%rip), %rdi; mov own@dtpoff + 4(%rax), %eax; mov %fs:own@tpoff, %eax
	movabs $far@GOTOFF, %rax
	.long far@GOTPCREL, far@PLT - .
	.quad own@dtpoff
