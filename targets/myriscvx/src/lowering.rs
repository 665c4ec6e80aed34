//! Inline assembly's constraints, interrupts, and the intrinsics that read control registers.

use dagsmith_desc::Machine;
use dagsmith_desc::lowering::{AddressSpace, Constraint, Lowering, Snippet, SpaceAccess};

use crate::instructions::{MRET, SRET};
use crate::registers::{FPR32, FPR32C, FPR64, FPR64C, GPRC};
use crate::{F, WORD64};

pub(crate) const LOWERING: Lowering = Lowering {
    constraints: &[
        ("f", Constraint::Class(&FPR32)),
        ("f", Constraint::Class(&FPR64)),
        ("cr", Constraint::Class(&GPRC)),
        ("cf", Constraint::Class(&FPR32C)),
        ("cf", Constraint::Class(&FPR64C)),
        ("I", Constraint::Number(|number| (-2048..2048).contains(&number))),
        ("J", Constraint::Number(|number| number == 0)),
        ("K", Constraint::Number(|number| (0..32).contains(&number))),
        ("A", Constraint::Memory),
        ("S", Constraint::Symbol),
    ],
    intrinsic,
    vector_parts: crate::abi::vector_parts,
    convention: crate::abi::numbered_convention,
    address_spaces: &[AddressSpace { numbers: 1..=u32::MAX, access: SpaceAccess::Flat }],
    interrupt_return: |_, kind| match kind {
        "machine" | "" => Some(&MRET),
        "supervisor" => Some(&SRET),
        _ => None,
    },
    clear_cache: |machine| match machine.options().triple.split('-').any(|word| word == "linux") {
        true => "__riscv_flush_icache",
        false => "__clear_cache",
    },
    ..Lowering::DEFAULT
};

fn intrinsic(machine: &Machine, name: &str) -> Option<Snippet> {
    // C numbers the rounding modes 1, 0, 3, 2, 4 in the machine's order, so one exchange goes both
    // ways. A 32-bit counter is read again if its upper half has changed meanwhile.
    let (text, constraints) = match (name, machine.has(WORD64), machine.has(F)) {
        ("llvm.readcyclecounter", true, _) => ("rdcycle $0", "=r"),
        ("llvm.readsteadycounter", true, _) => ("rdtime $0", "=r"),
        ("llvm.readcyclecounter", ..) => {
            ("1: rdcycleh $1\nrdcycle $0\nrdcycleh t1\nbne $1, t1, 1b", "=r,=r,~{t1}")
        }
        ("llvm.readsteadycounter", ..) => {
            ("1: rdtimeh $1\nrdtime $0\nrdtimeh t1\nbne $1, t1, 1b", "=r,=r,~{t1}")
        }
        ("llvm.get.rounding" | "llvm.flt.rounds", _, true) => {
            ("frrm $0\nsltiu t1, $0, 4\nxor $0, $0, t1", "=r,~{t1}")
        }
        ("llvm.set.rounding", _, true) => ("sltiu t1, $0, 4\nxor t1, $0, t1\nfsrm t1", "r,~{t1}"),
        ("llvm.riscv.pause", ..) => ("fence w, 0", ""),
        _ => return None,
    };
    Some(Snippet { text, constraints })
}
