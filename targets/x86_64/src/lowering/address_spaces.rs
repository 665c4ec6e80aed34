//! The address spaces. In three of them an address counts from the base of a segment, which no
//! ordinary pointer can express, so each access carries the segment's prefix.

use dagsmith_desc::lowering::{AccessTemplate, AddressSpace, SpaceAccess};
use dagsmith_desc::{Op, Reg};

use crate::registers::{EFLAGS, RAX};

/// 270 and 271 are left out: their pointers have 32 bits.
#[rustfmt::skip]
pub(crate) const ALL: &[AddressSpace] = &[
    AddressSpace { numbers: 1..=255,   access: SpaceAccess::Flat },
    AddressSpace { numbers: 256..=256, access: SpaceAccess::Assembly(|op, bytes| access("gs", op, bytes)) },
    AddressSpace { numbers: 257..=257, access: SpaceAccess::Assembly(|op, bytes| access("fs", op, bytes)) },
    // The base of `ss` is zero in 64-bit mode.
    AddressSpace { numbers: 258..=258, access: SpaceAccess::Flat },
    AddressSpace { numbers: 272..=272, access: SpaceAccess::Flat },
];

fn access(segment: &str, op: Op, bytes: u32) -> Option<AccessTemplate> {
    let (suffix, modifier, accumulator) = match bytes {
        1 => ('b', 'b', "%al"),
        2 => ('w', 'w', "%ax"),
        4 => ('l', 'k', "%eax"),
        _ => ('q', 'q', "%rax"),
    };
    let memory = format!("%{segment}:($1)");
    let [result, value] = [0, 2].map(|operand| format!("${{{operand}:{modifier}}}"));
    let exchange_with = |mnemonic| format!("movq $2, $0\n{mnemonic}{suffix} {result}, {memory}");
    let update_with = |mnemonic| {
        format!(
            "mov{suffix} {memory}, {accumulator}\n1: movq %rax, $0\n{mnemonic}q $2, $0\n\
             lock\ncmpxchg{suffix} {result}, {memory}\njne 1b\nmovq %rax, $0"
        )
    };
    let (text, clobbers): (String, &[Reg]) = match op {
        Op::load | Op::atomic_load => (format!("mov{suffix} {memory}, {result}"), &[]),
        Op::store => (format!("mov{suffix} {value}, {memory}"), &[]),
        Op::atomic_store | Op::atomic_swap => (exchange_with("xchg"), &[]),
        Op::atomic_add => (exchange_with("lock\nxadd"), &[EFLAGS]),
        Op::atomic_and => (update_with("and"), &[RAX, EFLAGS]),
        Op::atomic_or => (update_with("or"), &[RAX, EFLAGS]),
        Op::atomic_xor => (update_with("xor"), &[RAX, EFLAGS]),
        Op::atomic_cmpxchg => (
            format!("movq $3, %rax\nlock\ncmpxchg{suffix} {value}, {memory}\nmovq %rax, $0"),
            &[RAX, EFLAGS],
        ),
        _ => return None,
    };
    Some(AccessTemplate { text, clobbers })
}
