    .file 1 "a.c"
    .option arch, +m, +c
    .equ LIMIT, 3 * (2 + 1) << 2
    .macro twice reg, by=1
    .rept 2
    addi \reg, \reg, \by
    .endr
    .endm
    .section .text.f,"axG",@progbits,f,comdat
    .globl f
    .type f, @function
    .p2align 2
f:  .cfi_startproc
    .loc 1 3 5
    twice sp, -16
    .cfi_def_cfa_offset 32
    .cfi_offset ra, -8
1:  auipc a0, %pcrel_hi(table + 4)
    lw a1, %pcrel_lo(1b)(a0)
    .if LIMIT > 8
    li a2, 0x12345678
    .else
    la a2, table
    .endif
    .irp reg, a3, a4
    beqz \reg, 2f
    .endr
    call g
2:  ret
    .cfi_endproc
    .size f, . - f
    .pushsection .rodata.str,"aMS",@progbits,1
    .asciz "a\n\x41"
    .popsection
    .data
table:
    .word f, 2b - 1b, 'a'
    .uleb128 end - table
    .balign 8, 0xff
    .fill 2, 2, 7
    .org table + 64
    .double 1.5
end:
    .comm pool, 16, 8
    .weak g
    .set alias, table + 1
