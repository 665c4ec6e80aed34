//! `__mulsc3`, `__divdc3` and their like, which clang calls for complex products and quotients.
//!
//! `float/complex.c` computes them. How a complex number is returned is the one part of their
//! signatures that clang decides, and not the back end, so each gets a wrapper in IR.

use dagsmith_desc::{Machine, Ty};
use object::elf::{EM_ARM, EM_MIPS, EM_PPC, EM_RISCV, EM_X86_64};

/// Each type of a part: its name in IR, GCC's name for it, and GCC's for a pair of them.
const PARTS: [(Ty, &str, &str, &str); 5] = [
    (Ty::f16, "half", "hf", "hc"),
    (Ty::f32, "float", "sf", "sc"),
    (Ty::f64, "double", "df", "dc"),
    (Ty::f80, "x86_fp80", "xf", "xc"),
    (Ty::f128, "fp128", "tf", "tc"),
];

/// How IR returns a complex number.
#[derive(Clone, Copy)]
enum Returned {
    /// As a struct of two parts, which the convention puts in registers or in memory.
    Pair,
    /// As one value of this type, which has the same bytes.
    Packed(&'static str),
    /// Through an `sret` argument.
    Memory,
}

/// What clang does for the target's architecture, or for the neutral CPU of its stand-in. Nothing
/// where that is not known, or where it makes no such call: the function is then not supplied.
fn returned(machine: &Machine, part: Ty) -> Option<Returned> {
    let target = machine.target();
    let architecture = target.front_end.clang_triple.split('-').next()?;
    let has_soft_floats = machine.abi().library.callee_saved_float_bits == 0;
    Some(match (architecture, target.object.machine, part) {
        ("aarch64" | "arm64", _, Ty::f16) => Returned::Pair,
        (_, _, Ty::f16) => return None,
        ("x86_64", EM_X86_64, Ty::f32) => Returned::Packed("<2 x float>"),
        ("x86_64", EM_X86_64, Ty::f128) => Returned::Memory,
        ("x86_64", EM_X86_64, _) => Returned::Pair,
        (_, _, Ty::f80) => return None,
        ("riscv64", EM_RISCV, Ty::f32) if has_soft_floats => Returned::Packed("i64"),
        ("riscv32" | "riscv64", EM_RISCV, _) | ("mips" | "mipsel", EM_MIPS, _) => Returned::Pair,
        (_, EM_ARM | EM_MIPS | EM_PPC, _) | ("sparc", _, Ty::f128) => return None,
        ("mipsel" | "riscv32" | "sparcel", ..) => Returned::Memory,
        ("avr" | "msp430" | "mips" | "sparc" | "powerpc" | "ppc", ..) => Returned::Pair,
        ("riscv64" | "aarch64" | "arm64" | "mips64el" | "x86_64", ..) => Returned::Pair,
        _ if architecture.starts_with("armeb") || architecture.starts_with("thumbeb") => {
            Returned::Pair
        }
        _ if architecture.starts_with("arm") || architecture.starts_with("thumb") => {
            Returned::Memory
        }
        _ => return None,
    })
}

/// The IR of the wrappers, a paragraph for each.
pub(super) fn wrappers(machine: &Machine) -> String {
    let mut source = String::new();
    for (ty, part, mode, complex_mode) in PARTS {
        let Some(returned) = returned(machine, ty) else { continue };
        let pair = format!("{{ {part}, {part} }}");
        let operands = format!("{part} %a, {part} %b, {part} %c, {part} %d");
        for operation in ["mul", "div"] {
            let name = format!("__{operation}{complex_mode}3");
            let call = format!("call void @__complex_{operation}{mode}(ptr %result, {operands})");
            let by_value = |ty: &str| {
                format!(
                    "define {ty} @{name}({operands}) nounwind {{\n  %result = alloca {ty}\n  {call}\n  \
                     %value = load {ty}, ptr %result\n  ret {ty} %value\n}}\n\n"
                )
            };
            source += &match returned {
                Returned::Pair => by_value(&pair),
                Returned::Packed(ty) => by_value(ty),
                Returned::Memory => format!(
                    "define void @{name}(ptr sret({pair}) %result, {operands}) nounwind {{\n  \
                     {call}\n  ret void\n}}\n\n"
                ),
            };
        }
    }
    source
}
