//! Printing types and constants.

use super::{Printer, put};
use crate::constant::sign_extend;
use crate::{
    BlockAddress, ConstExpr, Constant, ConstantKind, FloatKind, GlobalId, Op, StructType, Type,
    TypeKind,
};

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        match self.module.types().kind(ty) {
            _ if self.out.len() > self.room => {}
            TypeKind::Vector { element, lanes } => {
                put!(self, "<{lanes} x ");
                self.ty(element);
                self.put(">");
            }
            TypeKind::Array { element, length } => {
                put!(self, "[{length} x ");
                self.ty(element);
                self.put("]");
            }
            TypeKind::Struct(StructType { name: Some(name), .. }) => {
                self.structs.insert(ty);
                self.name("%", name);
            }
            TypeKind::Struct(structure) => self.fields(structure),
            TypeKind::Function(function) => {
                self.ty(function.result);
                self.put(" (");
                self.list(function.params.iter().copied(), Self::ty);
                self.close_params(function.variadic, function.params.len());
            }
            _ => put!(self, "{ty:?}"),
        }
    }

    /// Ends a list of `count` parameters.
    pub(super) fn close_params(&mut self, variadic: bool, count: usize) {
        self.put_if(variadic && count > 0, ", ");
        self.put(if variadic { "...)" } else { ")" });
    }

    pub(super) fn fields(&mut self, structure: &StructType) {
        if structure.opaque {
            return self.put("opaque");
        }
        self.put(if structure.packed { "<{ " } else { "{ " });
        self.list(structure.fields.iter().copied(), Self::ty);
        self.put(if structure.packed { " }>" } else { " }" });
    }

    /// Prints the elements of a constant of type `ty` in its brackets.
    pub(super) fn elements<T>(
        &mut self,
        ty: Type,
        elements: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        let [open, close] = match self.module.types().kind(ty) {
            TypeKind::Vector { .. } => ["<", ">"],
            TypeKind::Struct(structure) if structure.packed => ["<{ ", " }>"],
            TypeKind::Struct(_) => ["{ ", " }"],
            _ => ["[", "]"],
        };
        self.put(open);
        self.list(elements, print);
        self.put(close);
    }

    pub(super) fn typed_constant(&mut self, constant: &Constant) {
        self.ty(constant.ty);
        self.put(" ");
        self.constant(constant);
    }

    pub(super) fn constant(&mut self, constant: &Constant) {
        let ty = constant.ty;
        match &constant.kind {
            &ConstantKind::Bits(bits) => self.number(ty, &[bits]),
            ConstantKind::WideBits(words) => self.number(ty, words),
            ConstantKind::Zero => self.zero(ty),
            ConstantKind::Undef => self.put("undef"),
            ConstantKind::Poison => self.put("poison"),
            &ConstantKind::Global(id) => self.global_name(id),
            &ConstantKind::DsoLocalEquivalent(id) => {
                self.put("dso_local_equivalent ");
                self.global_name(id);
            }
            &ConstantKind::NoCfi(id) => {
                self.put("no_cfi ");
                self.global_name(id);
            }
            &ConstantKind::BlockAddress(address) => self.block_address(address),
            ConstantKind::Data(bytes) => match self.module.types().element(ty, 0) {
                Some(Type::I8) | None => {
                    self.put("c");
                    self.string(bytes);
                }
                Some(element) => {
                    let elements = Constant::data_elements(element, bytes);
                    self.elements(ty, elements, |printer, it| printer.typed_constant(&it));
                }
            },
            ConstantKind::Aggregate(elements) => {
                self.elements(ty, &**elements, Self::typed_constant)
            }
            ConstantKind::Expr(expr) => self.expr(ty, expr),
        }
    }

    pub(super) fn zero(&mut self, ty: Type) {
        self.put(match ty {
            Type::TOKEN => "none",
            _ if ty.is_pointer() => "null",
            _ => "zeroinitializer",
        });
    }

    pub(super) fn global_name(&mut self, id: GlobalId) {
        self.name("@", self.module.global(id).name());
    }

    pub(super) fn block_address(&mut self, address: BlockAddress) {
        self.put("blockaddress(");
        self.global_name(address.function);
        put!(self, ", %{})", super::locals::label_name(address));
    }

    fn expr(&mut self, ty: Type, expr: &ConstExpr) {
        self.put(expr.op.name());
        self.predicate(expr.op);
        self.put(" (");
        if let Op::GetElementPtr { source } = expr.op {
            self.ty(source);
            self.put(", ");
        }
        self.list(&expr.operands, Self::typed_constant);
        if let Op::Cast(_) = expr.op {
            self.put(" to ");
            self.ty(ty);
        }
        self.put(")");
    }

    pub(super) fn predicate(&mut self, op: Op) {
        match op {
            Op::ICmp(predicate) => put!(self, " {}", predicate.name()),
            Op::FCmp(predicate) => put!(self, " {}", predicate.name()),
            _ => {}
        }
    }

    /// Prints the integer or float of type `ty` that has these bits, low word first.
    pub(super) fn number(&mut self, ty: Type, words: &[u64]) {
        let word = |position: usize| words.get(position).copied().unwrap_or(0);
        let low = word(0);
        let high = word(1);
        match (ty.float_kind(), ty.int_bits().unwrap_or(64)) {
            (Some(FloatKind::Half), _) => put!(self, "0xH{low:04X}"),
            (Some(FloatKind::BFloat), _) => put!(self, "0xR{low:04X}"),
            (Some(FloatKind::Float), _) => self.double(widened(low as u32)),
            (Some(FloatKind::Double), _) => self.double(low),
            (Some(FloatKind::Fp80), _) => put!(self, "0xK{high:04X}{low:016X}"),
            (Some(FloatKind::Fp128), _) => put!(self, "0xL{low:016X}{high:016X}"),
            (Some(FloatKind::DoubleDouble), _) => put!(self, "0xM{low:016X}{high:016X}"),
            (None, 1) => put!(self, "{}", low != 0),
            (None, bits @ ..=64) => put!(self, "{}", sign_extend(low, bits)),
            (None, bits @ ..=128) => {
                let value = i128::from(high) << 64 | i128::from(low);
                put!(self, "{}", value << (128 - bits) >> (128 - bits));
            }
            (None, _) => {
                self.put("u0x0");
                for word in words.iter().rev().skip_while(|&&word| word == 0) {
                    put!(self, "{word:016X}");
                }
            }
        }
    }

    /// Prints in decimal only what is short, and so certainly exact.
    fn double(&mut self, bits: u64) {
        let value = f64::from_bits(bits);
        if value.abs() < 1e9 && (value * 64.0).fract() == 0.0 {
            put!(self, "{value:?}");
        } else {
            put!(self, "0x{bits:016X}");
        }
    }
}

/// The bits of the double that stands for a float in the text form. A NaN keeps its payload.
fn widened(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if value.is_nan() {
        return u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29;
    }
    f64::from(value).to_bits()
}
