/* Start-up code for the scripts beside this file. */
#define EXIT_PORT -8

  .section .vectors, "a"
  .word _estack, reset

  .text
  .globl reset
reset:
  la sp, _estack
  la a0, _sdata
  la a1, _edata
  la a2, _sidata
1:
  bgeu a0, a1, 2f
  lw a3, 0(a2)
  sw a3, 0(a0)
  addi a0, a0, 4
  addi a2, a2, 4
  j 1b
2:
  call start
  sw a0, EXIT_PORT(zero)
