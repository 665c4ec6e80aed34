//! The constraints of inline assembly, and the letters that choose how an operand is written.

use dagsmith_desc::lowering::Constraint::{self, Class, Memory, Number, Pair, Register, Symbol};
use dagsmith_desc::{Machine, Operand, RegClass, Style, Ty};

use crate::registers::*;

#[rustfmt::skip]
pub(super) const CONSTRAINTS: &[(&str, Constraint)] = &[
    ("a", Register(RAX)), ("b", Register(RBX)), ("c", Register(RCX)), ("d", Register(RDX)),
    ("S", Register(RSI)), ("D", Register(RDI)), ("A", Pair([RAX, RDX])),
    ("q", Class(&GR64)), ("q", Class(&GR32)), ("l", Class(&GR64)), ("l", Class(&GR32)),
    ("jr", Class(&GR64)), ("jr", Class(&GR32)), ("jR", Class(&GR64)), ("jR", Class(&GR32)),
    ("Q", Class(&GR_HIGH)), ("R", Class(&GR_LEGACY)),
    ("x", Class(&FR32)), ("x", Class(&FR64)), ("x", Class(&VR)), ("x", Class(&YR)),
    ("v", Class(&FR32)), ("v", Class(&FR64)), ("v", Class(&VR)), ("v", Class(&YR)),
    ("Y2", Class(&FR32)), ("Y2", Class(&FR64)), ("Y2", Class(&VR)),
    ("Yi", Class(&FR32)), ("Yi", Class(&FR64)), ("Yi", Class(&VR)),
    ("Yt", Class(&FR32)), ("Yt", Class(&FR64)), ("Yt", Class(&VR)),
    ("Yz", Register(XMM0)),
    ("X", Number(|_| true)), ("X", Symbol), ("X", Class(&GR64)), ("X", Class(&GR32)),
    ("X", Class(&FR32)), ("X", Class(&FR64)), ("X", Class(&VR)), ("X", Class(&YR)),
    ("X", Memory),
    ("I", Number(|number| (0..32).contains(&number))),
    ("J", Number(|number| (0..64).contains(&number))),
    ("K", Number(|number| i8::try_from(number).is_ok())),
    ("L", Number(|number| matches!(number, 0xff | 0xffff | 0xffff_ffff | -1))),
    ("M", Number(|number| (0..4).contains(&number))),
    ("N", Number(|number| u8::try_from(number).is_ok())),
    ("O", Number(|number| (0..128).contains(&number))),
    ("e", Number(|number| i32::try_from(number).is_ok())),
    ("Z", Number(|number| u32::try_from(number).is_ok())),
    ("Ws", Symbol),
];

pub(super) fn narrow_class(class: &'static RegClass, ty: Ty) -> &'static RegClass {
    match ty.bits() {
        _ if !class.types[0].is_int() => class,
        ..=8 => &GR8,
        9..=16 => &GR16,
        17..=32 => &GR32,
        _ => class,
    }
}

pub(super) fn condition_output(condition: &str, number: usize) -> Option<String> {
    let mut known = "a ae b be c e g ge l le o p s z".split(' ');
    known.any(|it| it == condition.strip_prefix('n').unwrap_or(condition)).then(|| {
        format!("set{condition} ${{{number}:b}}\n\tmovzbl ${{{number}:b}}, ${{{number}:k}}")
    })
}

pub(crate) fn operand_modifier(
    machine: &Machine,
    letter: char,
    operand: &Operand,
    usual: String,
) -> Option<String> {
    let reg = operand.reg().and_then(|reg| reg.physical());
    let Some(reg) = reg.filter(|_| usual.starts_with('%')) else {
        return match (letter, usual.ends_with(')')) {
            ('a', _) if matches!(operand, Operand::Symbol(_)) => Some(usual + "(%rip)"),
            ('P' | 'p', _) => Some(usual.trim_end_matches("(%rip)").into()),
            ('A', true) => Some(format!("*{usual}")),
            // The upper eight bytes.
            ('H', true) if usual.starts_with('(') => Some(format!("8{usual}")),
            ('H', true) => Some(format!("8+{usual}")),
            ('b' | 'h' | 'w' | 'k' | 'q' | 'x' | 't' | 'g', true) => Some(usual),
            ('b' | 'h' | 'w' | 'k' | 'q', false) => Some(format!("${usual}")),
            ('x', false) => Some(usual),
            _ => None,
        };
    };
    let name = |class: &RegClass| {
        class.members.contains(reg).then(|| machine.reg_name(class, reg, Style::default()))
    };
    let name = match letter {
        'A' => return Some(format!("*{usual}")),
        'P' => return Some(usual),
        'V' => return Some(usual[1..].into()),
        'h' => return Some(format!("%{}h", &name(&GR_HIGH)?[1..2])),
        'x' | 't' | 'g' => return name(&VR).and_then(|name| vector_name(letter, name)),
        // Where an operand may be in either kind of register, a size is for the general ones.
        'b' | 'w' | 'k' | 'q' if VR.members.contains(reg) => return Some(usual),
        'b' => name(&GR8)?,
        'w' => name(&GR16)?,
        'k' => name(&GR32)?,
        'q' => name(&GR64)?,
        _ => return None,
    };
    Some(format!("%{name}"))
}

/// The vector register `name`, which has no `%`, at the width that `letter` asks for.
pub(super) fn vector_name(letter: char, name: &str) -> Option<String> {
    let first = ['x', 'y', 'z'][['x', 't', 'g'].iter().position(|&known| known == letter)?];
    Some(format!("%{first}{}", &name[1..]))
}
