//! Random C types, weighted towards the small aggregates where calling conventions have most rules.

use fastrand::Rng;

use super::Dialect;

/// A type that is not an aggregate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Integer { bits: u32, signed: bool },
    Pointer,
    Real(Precision),
    Complex(Precision),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Single,
    Double,
    Long,
}

/// A place in an object that holds a value: the path to it, and a literal for the value.
pub(super) struct Leaf {
    pub path: String,
    pub literal: String,
}

pub(super) enum Type {
    Scalar(Scalar),
    Record(Record),
}

pub(super) struct Record {
    pub is_union: bool,
    pub layout: Layout,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Natural,
    Packed,
    Aligned(u32),
}

pub(super) enum Member {
    Plain(Type),
    Array(Type, u32),
    /// Unnamed when the width is zero.
    BitField {
        bits: u32,
        signed: bool,
        width: u32,
    },
}

impl Precision {
    fn name(self) -> &'static str {
        match self {
            Precision::Single => "float",
            Precision::Double => "double",
            Precision::Long => "long double",
        }
    }

    /// A hexadecimal literal that is exact in this precision and uses nearly all of it.
    fn literal(self, rng: &mut Rng) -> String {
        let (digits, suffix) = match self {
            Precision::Single => (5, "f"),
            Precision::Double => (13, ""),
            Precision::Long => (15, "L"),
        };
        let fraction: String = (0..digits).map(|_| rng.digit(16)).collect();
        let sign = if rng.bool() { "-" } else { "" };
        format!("{sign}0x1.{fraction}p{}{suffix}", rng.i32(-20..20))
    }
}

impl Scalar {
    fn random(rng: &mut Rng, dialect: Dialect) -> Self {
        let integer = |bits, rng: &mut Rng| Scalar::Integer { bits, signed: rng.bool() };
        match rng.u32(0..32) {
            0 => Scalar::Bool,
            1 => Scalar::Pointer,
            2..=3 if dialect.has_int128 => integer(128, rng),
            2..=14 => integer(8 << rng.u32(0..4), rng),
            15..=20 => Scalar::Real(Precision::Single),
            21..=26 => Scalar::Real(Precision::Double),
            27..=28 => Scalar::Real(Precision::Long),
            29 => Scalar::Complex(Precision::Single),
            30 => Scalar::Complex(Precision::Double),
            _ => Scalar::Complex(Precision::Long),
        }
    }

    fn name(self) -> String {
        match self {
            Scalar::Bool => "_Bool".into(),
            Scalar::Pointer => "void *".into(),
            Scalar::Real(precision) => precision.name().into(),
            Scalar::Complex(precision) => format!("_Complex {}", precision.name()),
            Scalar::Integer { bits, signed } => {
                let base = ["char", "short", "int", "long long", "__int128"];
                let sign = if signed { "signed" } else { "unsigned" };
                format!("{sign} {}", base[bits.ilog2() as usize - 3])
            }
        }
    }

    fn fill(self, path: &str, rng: &mut Rng, leaves: &mut Vec<Leaf>) {
        let literal = match self {
            Scalar::Bool => rng.u8(0..2).to_string(),
            Scalar::Pointer => format!("(void *)(unsigned long){:#x}ull", rng.u64(..)),
            Scalar::Real(precision) => precision.literal(rng),
            Scalar::Complex(precision) => {
                format!("__builtin_complex({}, {})", precision.literal(rng), precision.literal(rng))
            }
            Scalar::Integer { bits: 128, .. } => {
                let name = self.name();
                let high = rng.u64(..);
                let low = rng.u64(..);
                format!("({name})((unsigned __int128){high:#x}ull << 64 | {low:#x}ull)")
            }
            Scalar::Integer { .. } => format!("({}){:#x}ull", self.name(), rng.u64(..)),
        };
        leaves.push(Leaf { path: path.into(), literal });
    }
}

impl Type {
    /// A parameter or result type.
    pub fn random(rng: &mut Rng, dialect: Dialect) -> Self {
        loop {
            let candidate = Self::nested(rng, dialect, 0);
            if !dialect.is_disputed(&candidate) {
                return candidate;
            }
        }
    }

    fn nested(rng: &mut Rng, dialect: Dialect, depth: usize) -> Self {
        const PERCENT_RECORDS_AT_DEPTH: [u32; 4] = [50, 20, 10, 0];
        if rng.u32(0..100) >= PERCENT_RECORDS_AT_DEPTH[depth] {
            return Type::Scalar(Scalar::random(rng, dialect));
        }
        let count = [0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 5][rng.usize(0..12)];
        let members = (0..count).map(|_| Member::random(rng, dialect, depth + 1)).collect();
        let layout = match rng.u32(0..16) {
            0..=1 => Layout::Packed,
            2 => Layout::Aligned(8 << rng.u32(0..2)),
            _ => Layout::Natural,
        };
        Type::Record(Record { is_union: rng.u32(0..7) == 0, layout, members })
    }

    /// The type that a variadic argument of this type has after the default promotions.
    pub fn promoted(self) -> Self {
        Type::Scalar(match self {
            Type::Scalar(Scalar::Bool | Scalar::Integer { bits: ..32, .. }) => {
                Scalar::Integer { bits: 32, signed: true }
            }
            Type::Scalar(Scalar::Real(Precision::Single)) => Scalar::Real(Precision::Double),
            other => return other,
        })
    }

    /// The type as a C type specifier.
    pub fn spelling(&self) -> String {
        let record = match self {
            Type::Scalar(scalar) => return scalar.name(),
            Type::Record(record) => record,
        };
        let keyword = if record.is_union { "union" } else { "struct" };
        let attribute = match record.layout {
            Layout::Natural => String::new(),
            Layout::Packed => " __attribute__((packed))".into(),
            Layout::Aligned(bytes) => format!(" __attribute__((aligned({bytes})))"),
        };
        let members = record.members.iter().enumerate();
        let members: String = members.map(|(index, member)| member.declaration(index)).collect();
        format!("{keyword}{attribute} {{ {members}}}")
    }

    /// Chooses a value for each part of the object at `path`; for a union, of one member.
    pub fn fill(&self, path: &str, rng: &mut Rng, leaves: &mut Vec<Leaf>) {
        match self {
            Type::Scalar(scalar) => scalar.fill(path, rng, leaves),
            Type::Record(Record { is_union, members, .. }) => {
                let active = rng.usize(0..members.len().max(1));
                for (index, member) in members.iter().enumerate() {
                    if !is_union || index == active {
                        member.fill(&format!("{path}.m{index}"), rng, leaves);
                    }
                }
            }
        }
    }
}

impl Member {
    fn random(rng: &mut Rng, dialect: Dialect, depth: usize) -> Self {
        match rng.u32(0..10) {
            0 => Member::Array(Type::nested(rng, dialect, depth), rng.u32(1..=3)),
            1 => {
                let bits = 8 << rng.u32(0..4);
                let width = if rng.u32(0..6) == 0 { 0 } else { rng.u32(1..=bits) };
                Member::BitField { bits, signed: rng.bool(), width }
            }
            _ => Member::Plain(Type::nested(rng, dialect, depth)),
        }
    }

    fn declaration(&self, index: usize) -> String {
        match *self {
            Member::Plain(ref ty) => format!("{} m{index}; ", ty.spelling()),
            Member::Array(ref ty, length) => format!("{} m{index}[{length}]; ", ty.spelling()),
            Member::BitField { bits, signed, width } => {
                let name = if width == 0 { String::new() } else { format!(" m{index}") };
                format!("{}{name} : {width}; ", Scalar::Integer { bits, signed }.name())
            }
        }
    }

    fn fill(&self, path: &str, rng: &mut Rng, leaves: &mut Vec<Leaf>) {
        match *self {
            Member::Plain(ref ty) => ty.fill(path, rng, leaves),
            Member::Array(ref ty, length) => {
                for index in 0..length {
                    ty.fill(&format!("{path}[{index}]"), rng, leaves);
                }
            }
            Member::BitField { width: 0, .. } => {}
            Member::BitField { signed, width, .. } => {
                let literal = if signed {
                    format!("{}ll", rng.i64(..) >> (64 - width))
                } else {
                    format!("{}ull", rng.u64(..) >> (64 - width))
                };
                leaves.push(Leaf { path: path.into(), literal });
            }
        }
    }
}
