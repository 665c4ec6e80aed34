//! Where x86-64 departs from the default hooks, and what it tells a C compiler.

use dagsmith_desc::{BranchTargets, Features, Hooks, Inst, Machine, Reg, Ty};

use crate::instructions::*;
use crate::registers::*;

pub(crate) const HOOKS: Hooks = Hooks {
    word: Ty::i64,
    gdb: Some(&crate::gdb::ARCHITECTURE),
    function_align: |_| 16,
    strict_align: |_| false,
    load_latency: |_| 1,
    max_atomic_bits: |_| 64,
    max_float_constant_cost: 0,
    stack_guard_offset: Some(0x28),
    system_guard_offset,
    guard_load,
    stack_probes: Some(&crate::frame::STACK_PROBES),
    protected_intrinsic,
    register_alias,
    branch_targets: Some(&BRANCH_TARGETS),
    red_zone_use: Some(red_zone_use),
    push_and_pop: Some(crate::frame::PUSH_AND_POP),
    assembles_all_features: true,
    clear_upper_halves: Some(&VZEROUPPER),
    register_stack: Some(&REGISTER_STACK),
    narrow_writes_clear: true,
    shorten_with_flags: crate::frame::shorten_with_flags,
    program_counter: Some(RIP),
    lowering: crate::lowering::LOWERING,
    cpu_macros,
    os_macros: |_, macros| {
        macros.extend(["__ELF__=1", "__linux__=1", "__unix__=1"].map(String::from))
    },
    validate,
    ..Hooks::DEFAULT
};

static BRANCH_TARGETS: BranchTargets = BranchTargets {
    request: "cf-protection-branch",
    call_mark: &ENDBR64,
    jump_mark: &ENDBR64,
    untracked: &[
        (&JMP_R, &JMP_R_NOTRACK),
        (&JMP_M, &JMP_M_NOTRACK),
        (&CALL_R, &CALL_R_NOTRACK),
        (&CALL_M, &CALL_M_NOTRACK),
        (&TAIL_R, &JMP_R_NOTRACK),
    ],
    tail_call_register: None,
};

/// `__builtin_setjmp` and `__builtin_longjmp` under CET. The fourth word of the buffer holds the
/// shadow stack's pointer, to which `longjmp` pops, at most 255 entries at a time. Where there is no
/// shadow stack, `rdsspq` leaves its zero alone.
fn protected_intrinsic(name: &str) -> Option<&'static str> {
    let text = match name {
        "llvm.eh.sjlj.setjmp" => {
            "leaq 1f(%rip), %rax\nmovq %rax, 8(%rdi)\nmovq %rbx, 32(%rdi)\n\
             xorl %eax, %eax\nrdsspq %rax\nmovq %rax, 24(%rdi)\nxorl %eax, %eax\njmp 2f\n\
             1: endbr64\nmovl $$1, %eax\n2:"
        }
        "llvm.eh.sjlj.longjmp" => {
            "xorl %ecx, %ecx\nrdsspq %rcx\ntestq %rcx, %rcx\nje 2f\n\
             movq 24(%rdi), %rax\nsubq %rcx, %rax\njbe 2f\nshrq $$3, %rax\n\
             1: movl $$255, %ecx\ncmpq %rcx, %rax\ncmovbq %rax, %rcx\n\
             incsspq %rcx\nsubq %rcx, %rax\njne 1b\n\
             2: movq (%rdi), %rbp\nmovq 16(%rdi), %rsp\nmovq 32(%rdi), %rbx\njmpq *8(%rdi)"
        }
        _ => return None,
    };
    Some(text)
}

/// Only these C libraries keep a guard in the thread's control block.
fn system_guard_offset(machine: &Machine) -> Option<i64> {
    if machine.is_for("fuchsia") {
        return Some(0x10);
    }
    let has_slot = ["linux", "android", "hurd", "kfreebsd"].iter().any(|name| machine.is_for(name));
    machine.target().hooks.stack_guard_offset.filter(|_| has_slot)
}

fn guard_load(segment: &str, is_symbol: bool) -> Option<&'static str> {
    match (segment, is_symbol) {
        ("fs" | "", false) => Some("movq %fs:${1:c}, $0"),
        ("fs" | "", true) => Some("movq %fs:${1:c}(%rip), $0"),
        ("gs", false) => Some("movq %gs:${1:c}, $0"),
        ("gs", true) => Some("movq %gs:${1:c}(%rip), $0"),
        _ => None,
    }
}

/// The second bytes and second words of the general registers, and the AVX views of the SSE ones.
fn register_alias(name: &str) -> Option<Reg> {
    let numbered = |number: &str, regs: &[Reg]| regs.get(number.parse::<usize>().ok()?).copied();
    if let Some(number) = name.strip_prefix("ymm").or(name.strip_prefix("zmm")) {
        return numbered(number, VR.order);
    }
    if let Some(numbered_name) = name.strip_suffix("bh").or(name.strip_suffix("wh"))
        && let Some(number) = numbered_name.strip_prefix('r')
    {
        return numbered(
            number,
            &[RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15],
        );
    }
    Some(match name {
        "ah" | "hax" => RAX,
        "bh" | "hbx" => RBX,
        "ch" | "hcx" => RCX,
        "dh" | "hdx" => RDX,
        "sih" | "hsi" => RSI,
        "dih" | "hdi" => RDI,
        "bph" | "hbp" => RBP,
        _ => return None,
    })
}

fn red_zone_use(inst: &'static Inst) -> u32 {
    let passes_through = || CROSSINGS.contains(&inst) || STORED_EXTENDED.contains(&inst);
    if inst.expand.is_some() && passes_through() { RED_ZONE_BYTES } else { 0 }
}

fn feature_names(machine: &Machine) -> impl Iterator<Item = &'static str> {
    machine
        .target()
        .features()
        .filter(|feature| machine.has(feature.bit))
        .map(|feature| feature.name)
}

fn cpu_macros(machine: &Machine, macros: &mut Vec<String>) {
    macros.extend(["__x86_64__=1", "__amd64__=1"].map(String::from));
    macros.extend(
        feature_names(machine)
            .map(|name| format!("__{}__=1", name.to_uppercase().replace('.', "_"))),
    );
}

pub(crate) fn front_end_flags(machine: &Machine, flags: &mut Vec<String>) {
    flags.extend(feature_names(machine).map(|name| format!("-m{name}")));
}

fn validate(machine: &Machine) -> Result<(), String> {
    if machine.has(Features::MEDIUM_CODE) {
        Err("x86-64 has only the small code model".into())
    } else if let Some(name) = machine.options().disabled_insts.first() {
        Err(format!("`{name}` cannot be disabled: x86-64 leaves out instructions only by -mattr"))
    } else {
        Ok(())
    }
}
