; What the runtime of `dagsmith link` cannot have in C. Each paragraph is an object.

; A vector without a handler leads to address 0, which starts the program again.
.globl _start
.section .vectors, "ax", @progbits
_start: jmp 1f
.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34
        .weak __vector_\n
        jmp __vector_\n
.endr
1:      clr r1
        out __SREG__, r1
        ldi r28, lo8(__stack_top-1)
        ldi r29, hi8(__stack_top-1)
        out __SP_H__, r29
        out __SP_L__, r28
        call __run_main

; libgcc's divisions keep more registers than C does. This is r24 / r22 to r24, the rest to r25.
.globl __udivmodqi4
__udivmodqi4:
        clr r25
        ldi r23, 8
1:      lsl r24
        rol r25
        cp r25, r22
        brlo 2f
        sub r25, r22
        inc r24
2:      dec r23
        brne 1b
        ret

; The rest has the sign of the dividend, which T keeps. Bit 7 of r0 is the quotient's.
.globl __divmodqi4
__divmodqi4:
        bst r24, 7
        mov r0, r24
        eor r0, r22
        sbrc r24, 7
        neg r24
        sbrc r22, 7
        neg r22
        call __udivmodqi4
        brtc 1f
        neg r25
1:      sbrc r0, 7
        neg r24
        ret

; r25:r24 / r23:r22 to r23:r22, the rest to r25:r24. It also changes r21, r26 and r27.
.globl __udivmodhi4
__udivmodhi4:
        clr r26
        clr r27
        ldi r21, 16
1:      lsl r24
        rol r25
        rol r26
        rol r27
        cp r26, r22
        cpc r27, r23
        brlo 2f
        sub r26, r22
        sbc r27, r23
        inc r24
2:      dec r21
        brne 1b
        movw r22, r24
        movw r24, r26
        ret

.globl __divmodhi4
__divmodhi4:
        bst r25, 7
        mov r0, r25
        eor r0, r23
        sbrc r25, 7
        rcall 1f
        sbrc r23, 7
        rcall 2f
        call __udivmodhi4
        sbrc r0, 7
        rcall 2f
        brtc 3f
1:      neg r25
        neg r24
        sbci r25, 0
3:      ret
2:      neg r23
        neg r22
        sbci r23, 0
        ret

; r25..r22 / r21..r18 to r21..r18, the rest to r25..r22. It also changes X and Z, and counts in r1.
.globl __udivmodsi4
__udivmodsi4:
        ldi r26, 32
        mov r1, r26
        clr r26
        clr r27
        movw r30, r26
1:      lsl r22
        rol r23
        rol r24
        rol r25
        rol r26
        rol r27
        rol r30
        rol r31
        cp r26, r18
        cpc r27, r19
        cpc r30, r20
        cpc r31, r21
        brlo 2f
        sub r26, r18
        sbc r27, r19
        sbc r30, r20
        sbc r31, r21
        inc r22
2:      dec r1
        brne 1b
        movw r18, r22
        movw r20, r24
        movw r22, r26
        movw r24, r30
        ret

.globl __divmodsi4
__divmodsi4:
        bst r25, 7
        mov r0, r25
        eor r0, r21
        sbrc r25, 7
        rcall 1f
        sbrc r21, 7
        rcall 2f
        call __udivmodsi4
        sbrc r0, 7
        rcall 2f
        brtc 3f
1:      com r25
        com r24
        com r23
        neg r22
        sbci r23, -1
        sbci r24, -1
        sbci r25, -1
3:      ret
2:      com r21
        com r20
        com r19
        neg r18
        sbci r19, -1
        sbci r20, -1
        sbci r21, -1
        ret

; A jmp_buf holds the registers that calls preserve, the stack pointer and the return address.
.globl setjmp, longjmp
setjmp: movw r26, r24
.irp n, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,28,29
        st X+, r\n
.endr
        pop r31
        pop r30
        in r0, __SP_L__
        st X+, r0
        in r0, __SP_H__
        st X+, r0
        st X+, r30
        st X, r31
        clr r24
        clr r25
        ijmp
longjmp:
        movw r26, r24
        movw r24, r22
        cpi r24, 1
        cpc r25, r1
        adc r24, r1
.irp n, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,28,29
        ld r\n, X+
.endr
        ld r30, X+
        ld r31, X+
        in r0, __SREG__
        cli
        out __SP_H__, r31
        out __SREG__, r0
        out __SP_L__, r30
        ld r30, X+
        ld r31, X
        ijmp

; The runtime's atomic operations keep interrupts out.
.globl __atomic_enter
__atomic_enter:
        in r24, __SREG__
        cli
        ret

.globl __atomic_leave
__atomic_leave:
        out __SREG__, r24
        ret
