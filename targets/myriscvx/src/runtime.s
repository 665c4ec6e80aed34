# The runtime's atomic operations keep interrupts out by clearing mstatus.MIE.
.globl __atomic_enter
__atomic_enter:
        csrrci a0, mstatus, 8
        andi a0, a0, 8
        ret

.globl __atomic_leave
__atomic_leave:
        csrs mstatus, a0
        ret
