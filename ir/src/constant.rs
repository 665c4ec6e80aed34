//! The constants that initialise variables and define aliases: trees, no deeper than
//! [`NESTING_DEPTH`](crate::limits::NESTING_DEPTH). A function body has flat constants of its own.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{BinaryOp, CastOp, FlagValue, GlobalId, Module, Op, Type, Types};

/// A constant and its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// The type.
    pub ty: Type,
    /// The value.
    pub kind: ConstantKind,
}

/// The value of a [`Constant`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstantKind {
    /// The bits of an integer or a float of at most 64 bits, zero-extended.
    Bits(u64),
    /// The bits of a wider integer or float, low word first, in as many words as the type needs.
    WideBits(Arc<[u64]>),
    /// `null` or `zeroinitializer`: a pointer, vector, array or struct whose bytes are all zero.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The address of a global.
    Global(GlobalId),
    /// `dso_local_equivalent`: the address of a function, or of a stub in this image that jumps to it.
    DsoLocalEquivalent(GlobalId),
    /// `no_cfi`: the address of a function's own code, never of an entry in a table of checked targets.
    NoCfi(GlobalId),
    /// The address of a block.
    BlockAddress(BlockAddress),
    /// An array of integers or floats of 1, 2, 4 or 8 bytes, each little-endian on every target.
    Data(Arc<[u8]>),
    /// Every element of a struct, a vector, or any other array.
    Aggregate(Arc<[Constant]>),
    /// An operation on constants; see [`Module::relocatable`].
    Expr(Arc<ConstExpr>),
}

/// An operation on constants, with the operands that the instruction has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstExpr {
    /// The operation.
    pub op: Op,
    /// Its operands.
    pub operands: Vec<Constant>,
}

impl ConstExpr {
    /// Whether an operand is an expression too.
    fn is_nested(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand.kind, ConstantKind::Expr(_)))
    }
}

/// The values of the nested expressions that a walk has met, by address. Bitcode shares the parts of
/// an expression, so a walk that forgot them could take time exponential in its size.
pub(crate) type Evaluated = FxHashMap<*const ConstExpr, Option<Relocatable>>;

/// A block whose address is taken. The function's [`Body::address_taken`](crate::Body::address_taken)
/// says which block it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockAddress {
    /// The function that holds the block.
    pub function: GlobalId,
    /// Tells that function's labels apart. It is the same in every run.
    pub label: u32,
}

/// An address that only the assembler or the linker knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A global's.
    Global(GlobalId),
    /// A block's.
    Block(BlockAddress),
}

/// The value `plus - minus + offset`, cut to the width of the constant that it stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relocatable {
    /// The address to add.
    pub plus: Option<Symbol>,
    /// The address to subtract.
    pub minus: Option<Symbol>,
    /// The number to add.
    pub offset: i64,
    /// Whether `plus` is a `dso_local_equivalent`, for which its entry in the PLT may stand.
    pub through_plt: bool,
}

/// The low `bits` bits of `value`, for `bits` from 1 up.
#[inline]
pub(crate) fn truncate(value: u64, bits: u32) -> u64 {
    value & (u64::MAX >> 64u32.saturating_sub(bits))
}

/// The low `bits` bits of `value` as a signed number, for `bits` from 1 up.
#[inline]
pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    let unused = 64u32.saturating_sub(bits);
    (value << unused) as i64 >> unused
}

/// The width of a scalar integer or float.
#[inline]
pub(crate) fn number_bits(ty: Type) -> Option<u32> {
    ty.int_bits().or_else(|| Some(ty.float_kind()?.bits()))
}

/// The size of an element, if constants of type `ty` can be [`ConstantKind::Data`].
pub(crate) fn data_width(types: &Types, ty: Type) -> Option<usize> {
    let bits = number_bits(types.element(ty, 0).filter(|_| ty.is_array())?)?;
    matches!(bits, 8 | 16 | 32 | 64).then_some(bits as usize / 8)
}

/// `words`, extended with `fill` or cut to exactly `bits` bits.
pub(crate) fn fit_words(words: &[u64], fill: u64, bits: u32) -> impl Iterator<Item = u64> {
    (0..bits.div_ceil(64))
        .map(move |at| truncate(words.get(at as usize).copied().unwrap_or(fill), bits - at * 64))
}

impl Constant {
    /// The integer `value`, sign-extended or cut to the integer type `ty`.
    pub fn int(ty: Type, value: i64) -> Self {
        Self::filled(ty, &[value as u64], (value >> 63) as u64)
    }

    /// The integer or float of type `ty` with these bits, low word first.
    pub fn from_words(ty: Type, words: &[u64]) -> Self {
        Self::filled(ty, words, 0)
    }

    pub(crate) fn filled(ty: Type, words: &[u64], fill: u64) -> Self {
        let bits = number_bits(ty).unwrap_or(64);
        let mut words = fit_words(words, fill, bits);
        let kind = match bits {
            ..=64 => ConstantKind::Bits(words.next().unwrap_or(0)),
            _ => ConstantKind::WideBits(words.collect()),
        };
        Self { ty, kind }
    }

    /// The value of `ty` whose bits are all zero.
    pub fn zero(ty: Type) -> Self {
        match number_bits(ty) {
            Some(_) => Self::from_words(ty, &[]),
            None => Self { ty, kind: ConstantKind::Zero },
        }
    }

    /// The address of a global in the default address space.
    pub fn global(id: GlobalId) -> Self {
        Self { ty: Type::PTR, kind: ConstantKind::Global(id) }
    }

    /// An array of `i8`. A C string must bring its own final zero.
    pub fn bytes(module: &Module, bytes: &[u8]) -> Self {
        let ty = module.types().array(Type::I8, bytes.len() as u64);
        Self { ty, kind: ConstantKind::Data(bytes.into()) }
    }

    /// The elements of [`ConstantKind::Data`], which have the type `ty`.
    pub(crate) fn data_elements(ty: Type, bytes: &[u8]) -> impl Iterator<Item = Self> {
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let width = number_bits(ty).unwrap_or(8).div_ceil(8) as usize;
        bytes.chunks(width).map(move |bytes| Self { ty, kind: ConstantKind::Bits(number(bytes)) })
    }

    /// The bits of an integer or a float of at most 64 bits.
    pub(crate) fn bits(&self) -> Option<u64> {
        if let ConstantKind::Bits(bits) = self.kind { Some(bits) } else { None }
    }

    /// Whether `elements` are those that a vector, an array or a struct of type `ty` needs.
    pub(crate) fn elements_fit(types: &Types, ty: Type, elements: &[Self]) -> bool {
        let fits =
            |(element, position): (&Self, u64)| types.element(ty, position) == Some(element.ty);
        let is_complete = elements.len() as u64 == types.element_count(ty);
        !ty.is_scalar() && types.is_sized(ty) && is_complete && elements.iter().zip(0..).all(fits)
    }

    /// The constant as the value of a module flag, if it is an integer.
    pub(crate) fn flag_value(&self) -> Option<FlagValue> {
        let value = self.bits()?;
        let bits = self.ty.int_bits()?;
        Some(FlagValue::Int(if bits == 1 { value as i64 } else { sign_extend(value, bits) }))
    }

    /// Whether every byte is zero or undefined, so that it may live in a zero-filled section.
    pub fn is_zero(&self) -> bool {
        match &self.kind {
            ConstantKind::Bits(bits) => *bits == 0,
            ConstantKind::WideBits(words) => words.iter().all(|&word| word == 0),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Data(bytes) => bytes.iter().all(|&byte| byte == 0),
            ConstantKind::Aggregate(elements) => elements.iter().all(Self::is_zero),
            ConstantKind::Global(_)
            | ConstantKind::DsoLocalEquivalent(_)
            | ConstantKind::NoCfi(_)
            | ConstantKind::BlockAddress(_)
            | ConstantKind::Expr(_) => false,
        }
    }

    /// Calls `visit` with every address that the constant mentions.
    pub fn for_each_symbol(&self, visit: &mut impl FnMut(Symbol)) {
        let parts = match &self.kind {
            &(ConstantKind::Global(id)
            | ConstantKind::DsoLocalEquivalent(id)
            | ConstantKind::NoCfi(id)) => return visit(Symbol::Global(id)),
            &ConstantKind::BlockAddress(address) => return visit(Symbol::Block(address)),
            ConstantKind::Aggregate(elements) => &**elements,
            ConstantKind::Expr(expr) => &expr.operands,
            _ => return,
        };
        for part in parts.iter() {
            part.for_each_symbol(visit);
        }
    }
}

impl Relocatable {
    fn number(offset: i64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// The value, if it involves no address.
    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }

    fn negated(self) -> Self {
        let offset = self.offset.wrapping_neg();
        Self { plus: self.minus, minus: self.plus, offset, through_plt: false }
    }

    fn add(mut self, mut other: Self) -> Option<Self> {
        if self.plus == other.minus {
            self.plus = None;
            other.minus = None;
        }
        if self.minus == other.plus {
            self.minus = None;
            other.plus = None;
        }
        if self.plus.and(other.plus).or(self.minus.and(other.minus)).is_some() {
            return None;
        }
        let offset = self.offset.wrapping_add(other.offset);
        let through_plt = if self.plus.is_some() { self.through_plt } else { other.through_plt };
        let plus = self.plus.or(other.plus);
        let through_plt = through_plt && plus.is_some();
        Some(Self { plus, minus: self.minus.or(other.minus), offset, through_plt })
    }
}

impl Module {
    /// A scalar constant of at most 64 bits in the form that an object file can hold, if it has one.
    /// This covers addresses with offsets, label differences and relative lookup tables.
    pub fn relocatable(&self, constant: &Constant) -> Option<Relocatable> {
        self.relocatable_with(constant, &mut Evaluated::default())
    }

    /// [`Module::relocatable`] for one of several constants that may share their parts.
    pub(crate) fn relocatable_with(
        &self,
        constant: &Constant,
        evaluated: &mut Evaluated,
    ) -> Option<Relocatable> {
        let bits = self.types().bit_size(constant.ty);
        if !constant.ty.is_scalar() || bits > 64 {
            return None;
        }
        let address = |symbol| Relocatable { plus: Some(symbol), ..Relocatable::default() };
        let mut value = match &constant.kind {
            &ConstantKind::Bits(bits) => Relocatable::number(bits as i64),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {
                Relocatable::number(0)
            }
            &(ConstantKind::Global(id) | ConstantKind::NoCfi(id)) => address(Symbol::Global(id)),
            &ConstantKind::DsoLocalEquivalent(id) => {
                Relocatable { through_plt: true, ..address(Symbol::Global(id)) }
            }
            &ConstantKind::BlockAddress(block) => address(Symbol::Block(block)),
            ConstantKind::Expr(expr) if !expr.is_nested() => {
                self.evaluate(expr, bits as u32, evaluated)?
            }
            ConstantKind::Expr(expr) => match evaluated.get(&Arc::as_ptr(expr)) {
                Some(&known) => known?,
                None => {
                    let value = self.evaluate(expr, bits as u32, evaluated);
                    evaluated.insert(Arc::as_ptr(expr), value);
                    value?
                }
            },
            _ => return None,
        };
        value.offset = sign_extend(value.offset as u64, bits as u32);
        Some(value)
    }

    /// The global that a constant points into and the offset, if that is all there is to it.
    pub fn global_offset(&self, constant: &Constant) -> Option<(GlobalId, i64)> {
        match self.relocatable(constant)? {
            Relocatable { plus: Some(Symbol::Global(id)), minus: None, offset, .. } => {
                Some((id, offset))
            }
            _ => None,
        }
    }

    fn evaluate(
        &self,
        expr: &ConstExpr,
        bits: u32,
        evaluated: &mut Evaluated,
    ) -> Option<Relocatable> {
        let mut operand =
            |index: usize| self.relocatable_with(expr.operands.get(index)?, evaluated);
        let first = operand(0)?;
        let from = self.types().bit_size(expr.operands[0].ty) as u32;
        match expr.op {
            Op::Cast(CastOp::Trunc | CastOp::Bitcast | CastOp::AddrSpaceCast) => Some(first),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) if bits <= from => Some(first),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::ZExt) => {
                Some(Relocatable::number(truncate(first.as_number()? as u64, from) as i64))
            }
            Op::Cast(CastOp::SExt) => first.as_number().map(Relocatable::number),
            Op::Binary(BinaryOp::Add) => first.add(operand(1)?),
            Op::Binary(BinaryOp::Sub) => first.add(operand(1)?.negated()),
            Op::Binary(op) => fold(op, first.as_number()?, operand(1)?.as_number()?, bits)
                .map(Relocatable::number),
            Op::GetElementPtr { source } => {
                let types = self.types();
                if expr.operands.len() < 2 {
                    return Some(first);
                }
                let stride = types.size_of(source);
                let start = operand(1)?;
                let mut sum = match stride {
                    1 => first.add(start)?,
                    _ => first
                        .add(Relocatable::number(start.as_number()?.wrapping_mul(stride as i64)))?,
                };
                let mut ty = source;
                for position in 2..expr.operands.len() {
                    let index = operand(position)?.as_number()? as u64;
                    let inner = types.element(ty, index)?;
                    sum.offset = sum.offset.wrapping_add(types.element_offset(ty, index) as i64);
                    ty = inner;
                }
                Some(sum)
            }
            _ => None,
        }
    }
}

/// An integer operation on sign-extended numbers of `bits` bits, unless it is undefined.
pub(crate) fn fold(op: BinaryOp, left: i64, right: i64, bits: u32) -> Option<i64> {
    let a = truncate(left as u64, bits);
    let b = truncate(right as u64, bits);
    let shift = (b < bits.into()).then_some(b);
    Some(match op {
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => a.checked_div(b)? as i64,
        BinaryOp::URem => a.checked_rem(b)? as i64,
        BinaryOp::SDiv => left.checked_div(right)?,
        BinaryOp::SRem => left.checked_rem(right)?,
        BinaryOp::Shl => left << shift?,
        BinaryOp::LShr => (a >> shift?) as i64,
        BinaryOp::AShr => left >> shift?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        _ => return None,
    })
}
