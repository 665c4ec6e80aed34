//! The types that a machine's signatures may use. A front end decides how an aggregate is passed
//! before any back end sees it, so the types on which clang 22 and gcc 12 disagree are left out.

use dagsmith_harness::{Machine, System};

use super::types::{Layout, Member, Record, Scalar, Type};

/// What C means on one machine.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub has_int128: bool,
    /// Whether a struct of one or two fields may travel in float registers.
    flattens_structs: bool,
    /// Whether a struct with a member that is not aligned travels in memory.
    minds_alignment: bool,
    /// Whether unions, and records of more than two fields, may travel in float registers too.
    classifies_records: bool,
    /// Whether gcc's `va_arg` may crash on a record that holds an `__int128`, whoever the caller is.
    misreads_wide_records: bool,
    is_variadic: bool,
}

impl Dialect {
    pub fn of(machine: Machine) -> Self {
        let is_soft = matches!(machine.system, System::Bare { abi: "ilp32" | "lp64", .. });
        Dialect {
            has_int128: !matches!(machine.arch(), "riscv32" | "mips" | "mipsel"),
            flattens_structs: !is_soft,
            minds_alignment: machine.arch() == "x86_64",
            classifies_records: matches!(machine.arch(), "x86_64" | "aarch64"),
            misreads_wide_records: machine.arch() == "x86_64",
            is_variadic: false,
        }
    }

    /// The disputed types among the arguments that `...` stands for.
    pub fn variadic(self) -> Self {
        Dialect { is_variadic: true, ..self }
    }

    pub fn is_disputed(self, ty: &Type) -> bool {
        let mut fields = Fields::default();
        fields.add(ty, false);
        // gcc aligns the stack for an empty argument; clang drops the argument.
        let moves_the_stack = fields.count == 0 && fields.is_aligned;
        let may_be_flattened = self.flattens_structs && fields.has_float && fields.count <= 2;
        // clang looks at the alignment of inner records, and gcc at that of plain scalars alone.
        let is_misaligned = self.minds_alignment
            && (fields.is_packed && fields.is_aligned || fields.packs_inner_bit_field);
        let is_misread = self.misreads_wide_records
            && self.is_variadic
            && fields.has_int128
            && matches!(ty, Type::Record(_));
        moves_the_stack
            || is_misaligned
            || is_misread
            || (may_be_flattened && fields.has_oddity)
            || (self.classifies_records && fields.has_float && fields.has_empty_bit_field)
    }
}

/// What flattening a type finds.
#[derive(Default)]
struct Fields {
    count: u32,
    has_float: bool,
    has_int128: bool,
    /// Whether a packed record holds another record that has a bit-field.
    packs_inner_bit_field: bool,
    bit_fields: u32,
    has_empty_bit_field: bool,
    /// Whether any part asks for more than its natural alignment.
    is_aligned: bool,
    is_packed: bool,
    /// A part that only one of the compilers looks through: a bit-field of no width, an empty
    /// union, or an array of empty records. Or a packed bit-field, which clang takes to be as wide
    /// as its type.
    has_oddity: bool,
}

impl Fields {
    fn add(&mut self, ty: &Type, is_repeated: bool) {
        match ty {
            Type::Scalar(scalar) => {
                self.count += if matches!(scalar, Scalar::Complex(_)) { 2 } else { 1 };
                self.has_float |= matches!(scalar, Scalar::Real(_) | Scalar::Complex(_));
                self.has_int128 |= matches!(scalar, Scalar::Integer { bits: 128, .. });
            }
            Type::Record(record) => {
                let before = self.count;
                for member in record.members.iter() {
                    self.add_member(record, member);
                }
                self.is_aligned |= matches!(record.layout, Layout::Aligned(_));
                self.is_packed |= record.layout == Layout::Packed;
                self.has_oddity |= self.count == before && (record.is_union || is_repeated);
            }
        }
    }

    fn add_member(&mut self, record: &Record, member: &Member) {
        let before = self.bit_fields;
        match *member {
            Member::Plain(ref ty) => self.add(ty, false),
            Member::Array(ref ty, length) => {
                for _ in 0..length {
                    self.add(ty, true);
                }
            }
            Member::BitField { width, .. } => {
                self.count += u32::from(width > 0);
                self.bit_fields += 1;
                self.has_empty_bit_field |= width == 0;
                self.has_oddity |= width == 0 || record.layout == Layout::Packed;
                return;
            }
        }
        self.packs_inner_bit_field |= record.layout == Layout::Packed && self.bit_fields > before;
    }
}
