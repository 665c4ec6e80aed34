//! Rust's three kinds of assembly on x86-64, in both dialects and with each kind of operand.

use std::arch::{asm, global_asm, naked_asm};

static TABLE: [u64; 2] = [40, 2];

global_asm!(
    ".globl from_table",
    "from_table:",
    "lea rax, [rip + {table}]",
    "mov rax, qword ptr [rax + rdi * {size}]",
    "ret",
    table = sym TABLE,
    size = const 8,
);

global_asm!(".globl seven", "seven:", "movl $7, %eax", "retq", options(att_syntax));

unsafe extern "C" {
    safe fn from_table(index: usize) -> u64;
    safe fn seven() -> u32;
}

#[unsafe(naked)]
extern "C" fn sum(_: u64, _: u64) -> u64 {
    naked_asm!("lea rax, [rdi + rsi]", "ret")
}

fn is_zero(number: u64) -> bool {
    unsafe { asm!("test {0}, {0}", "jz {1}", in(reg) number, label { return true }) };
    false
}

fn main() {
    assert_eq!(sum(from_table(0), from_table(1)), 42);
    assert_eq!(seven(), 7);
    assert!(is_zero(0) && !is_zero(1));

    let called: u64;
    unsafe {
        asm!("call {}", sym sum, in("rdi") 1, in("rsi") 2, out("rax") called, clobber_abi("C"));
    }
    assert_eq!(called, 3);

    let mut word = 0x1234_u16;
    let mut byte = 5_u8;
    let mut float = 1.5_f64;
    unsafe {
        asm!("xchg {0:l}, {0:h}", inout(reg_abcd) word);
        asm!("2:", "dec {0}", "jnz 2b", inout(reg_byte) byte);
        asm!("addsd {0}, {0}", inout(xmm_reg) float, options(pure, nomem, nostack));
    }
    assert_eq!((word, byte, float), (0x3412, 0, 3.0));
    assert!(std::arch::x86_64::__cpuid(0).eax > 0);
}
