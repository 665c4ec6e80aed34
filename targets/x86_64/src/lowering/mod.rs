//! The intrinsics that are one instruction.

mod address_spaces;
pub(crate) mod inline_asm;
mod processor;
mod staging;
mod wide_registers;

use dagsmith_desc::lowering::{FrameRecord, Lowering, Snippet};
use dagsmith_desc::{Machine, Ty};

#[rustfmt::skip]
pub(crate) const LOWERING: Lowering = Lowering {
    constraints: inline_asm::CONSTRAINTS,
    narrow_class: inline_asm::narrow_class,
    condition_output: inline_asm::condition_output,
    staging: Some(staging::STAGING),
    has_direct_memory_operands: true,
    convention: crate::abi::numbered_convention,
    cold_preserves_all: true,
    vector_parts: crate::abi::vector_parts,
    wide_vector_extension: crate::abi::wide_vector_extension,
    wide_registers: Some(&wide_registers::ZMM),
    address_spaces: address_spaces::ALL,
    fused_tls_call: true,
    from_intel_dialect: Some(crate::intel::translate),
    intrinsic,
    define_intrinsic: crate::intrinsics::define,
    double_word_cmpxchg: |machine| machine.has(crate::CX16).then_some(DOUBLE_WORD_CMPXCHG),
    long_double: |_| Ty::f80,
    frame_record: |_| FrameRecord { return_address: 8, frame_pointer: 0 },
    ..Lowering::DEFAULT
};

/// `rbx` may be the base pointer, so it holds its operand only for the one instruction.
const DOUBLE_WORD_CMPXCHG: Snippet = Snippet {
    text: "movq %rbx, %r11\nmovq %rsi, %rbx\nlock cmpxchg16b (%rdi)\nmovq %r11, %rbx",
    constraints: "={ax},={dx},{di},0,1,{si},{cx},~{r11},~{flags},~{memory}",
};

const EVERY_VECTOR: &str = "~{xmm0},~{xmm1},~{xmm2},~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},~{xmm8},~{xmm9},\
    ~{xmm10},~{xmm11},~{xmm12},~{xmm13},~{xmm14},~{xmm15}";

fn intrinsic(_: &Machine, name: &str) -> Option<Snippet> {
    // The two bits of a rounding mode are 0, 1, 2, 3 for C's 1, 3, 2, 0.
    let (text, constraints) = match name {
        "llvm.readcyclecounter" | "llvm.x86.rdtsc" => {
            ("rdtsc\nshlq $$32, %rdx\norq %rdx, %rax", "={ax},~{dx},~{flags}")
        }
        "llvm.x86.xgetbv" => {
            ("xgetbv\nshlq $$32, %rdx\norq %rdx, %rax", "={ax},{cx},~{dx},~{flags}")
        }
        "llvm.get.rounding" | "llvm.flt.rounds" => (
            "fnstcw $1\nmovzwl $1, %ecx\nshrl $$9, %ecx\nandl $$6, %ecx\nmovl $$0x2d, $0\nshrl %cl, $0\nandl $$3, $0",
            "=r,=*m,~{cx},~{flags}",
        ),
        // The buffer holds the frame pointer, where to resume, the stack pointer, and last the
        // base pointer. No other register survives.
        "llvm.eh.sjlj.setjmp" => (
            "leaq 1f(%rip), %rax\nmovq %rax, 8(%rdi)\nmovq %rbx, 32(%rdi)\nxorl %eax, %eax\n\
             jmp 2f\n1: movl $$1, %eax\n2:",
            "={ax},{di},~{di},~{si},~{dx},~{cx},~{bx},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15},\
             ~{xmm0},~{xmm1},~{xmm2},~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},~{xmm8},~{xmm9},~{xmm10},\
             ~{xmm11},~{xmm12},~{xmm13},~{xmm14},~{xmm15},~{flags},~{memory}",
        ),
        "llvm.eh.sjlj.longjmp" => (
            "movq (%rdi), %rbp\nmovq 16(%rdi), %rsp\nmovq 32(%rdi), %rbx\njmpq *8(%rdi)",
            "{di},~{memory}",
        ),
        "llvm.x86.avx.vzeroupper" => ("vzeroupper", EVERY_VECTOR),
        "llvm.x86.avx.vzeroall" => ("vzeroall", EVERY_VECTOR),
        "llvm.x86.sse2.clflush" => ("clflush ($0)", "r,~{memory}"),
        "llvm.x86.mmx.emms" => ("emms", ""),
        "llvm.x86.sse2.pause" => ("pause", ""),
        "llvm.x86.sse2.lfence" => ("lfence", ""),
        "llvm.x86.sse2.mfence" => ("mfence", ""),
        "llvm.x86.sse.sfence" => ("sfence", ""),
        "llvm.x86.sse.ldmxcsr" => ("ldmxcsr ($0)", "r"),
        "llvm.x86.sse.stmxcsr" => ("stmxcsr ($0)", "r"),
        _ => return processor::intrinsic(name),
    };
    Some(Snippet { text, constraints })
}
