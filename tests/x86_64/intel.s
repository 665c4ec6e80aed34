# Intel's syntax, in a file.
	.intel_syntax noprefix
	.equ STEP, 8
	mov eax, STEP * 2; add rsp, 0xff; mov rax, qword ptr [rdi + STEP * rcx - 16]; mov BYTE PTR [rax + rsp], 1
	lea rax, [rip + table + 4]; mov eax, DWORD PTR table[rip]; mov ecx, DWORD PTR -4[rbp]; mov rax, fs:0x28
	mov eax, offset table; mov eax, [rax][rbx * 2]; mov eax, [rsp + 2 * (3 + 1)]
	movzx eax, byte ptr [rdi]; movsx rax, word ptr [rdi]; movsxd rax, dword ptr [rdi]; movzx eax, ah
	shl qword ptr [rax], cl; inc word ptr [rax]; push qword ptr [rax]; imul eax, ebx, 5; enter 16, 0
	crc32 eax, byte ptr [rdi]; cvtsi2sd xmm0, qword ptr [rax]; cvtsd2si eax, qword ptr [rax]
	fld qword ptr [rax]; fild dword ptr [rax]; fstp tbyte ptr [rax]; fistp qword ptr [rax]; fnstcw word ptr [rax]
	fsub st, st(1); fsub st(1), st; fdivp st(1), st; fsubrp st(2), st; fdivr dword ptr [rax]
	movaps xmm0, xmmword ptr [rip + table]; vcvtpd2ps xmm0, ymmword ptr [rax]; vinserti128 ymm0, ymm1, xmm2, 1
	vpaddd zmm0 {k1} {z}, zmm1, dword ptr [rax] {1to16}; vaddps zmm0, zmm1, zmm2, {rn-sae}
	vpgatherdd ymm0, dword ptr [rax + ymm1 * 4], ymm2; kmovw k1, eax
	rep movsb; stosd; cdq; lock xadd dword ptr [rdi], eax
1:	jnz 1b; call table; call rax; jmp qword ptr [rax + 8]; loop 1b
2:	ret
	.att_syntax
	mov %rax, %rbx
