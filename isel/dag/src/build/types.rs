//! How an IR type falls into *leaves*: the scalars and vectors in it, each of which is one node.

use dagsmith_desc::Ty;
use dagsmith_ir::{FloatKind, Type, TypeKind, Types};
use smallvec::SmallVec;

use super::DagBuilder;

/// One scalar or vector of a value.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub ty: Ty,
    /// Where it lies in memory.
    pub offset: u64,
}

pub(super) type Leaves = SmallVec<[Leaf; 4]>;

/// How many leaves a value of type `ty` has.
pub(super) fn leaf_count(types: &Types, ty: Type) -> usize {
    match types.kind(ty) {
        TypeKind::Vector { .. } => 1,
        TypeKind::Array { element, length } => leaf_count(types, element) * length as usize,
        TypeKind::Struct(record) => {
            record.fields.iter().map(|&field| leaf_count(types, field)).sum()
        }
        _ => ty.is_scalar().into(),
    }
}

/// The position of the first leaf of the member that `indices` select.
pub(super) fn first_leaf(types: &Types, mut ty: Type, indices: &[u32]) -> usize {
    let mut first = 0;
    for &index in indices {
        let inner = types.element(ty, index.into()).expect("the index is verified");
        first += match types.kind(ty) {
            TypeKind::Struct(record) => {
                record.fields[..index as usize].iter().map(|&field| leaf_count(types, field)).sum()
            }
            _ => leaf_count(types, inner) * index as usize,
        };
        ty = inner;
    }
    first
}

impl DagBuilder<'_> {
    /// The DAG's type for a scalar or a vector.
    #[inline(always)]
    pub(super) fn ty(&mut self, ty: Type) -> Ty {
        match ty.int_bits() {
            Some(bits @ ..=Ty::MAX_OPERAND_BITS) => Ty::int(bits),
            _ if ty == Type::PTR => self.pointer,
            _ => self.other_ty(ty),
        }
    }

    /// The type of what is neither an integer nor an ordinary pointer.
    fn other_ty(&mut self, ty: Type) -> Ty {
        match ty.float_kind() {
            Some(FloatKind::Half) => Ty::f16,
            Some(FloatKind::BFloat) => Ty::bf16,
            Some(FloatKind::Float) => Ty::f32,
            Some(FloatKind::Double) => Ty::f64,
            Some(FloatKind::Fp128) => Ty::f128,
            Some(FloatKind::Fp80) if self.machine.is_legal(Ty::f80) => Ty::f80,
            _ if ty.is_vector() => self.vector_ty(ty),
            _ if ty.is_pointer() => Ty::int(self.module.types().bit_size(ty) as u32),
            _ => self.refuse_type(ty),
        }
    }

    fn vector_ty(&mut self, ty: Type) -> Ty {
        let types = self.module.types();
        let lanes = types.lanes(ty).expect("it is a vector");
        let lane = self.lane_ty(ty);
        if self.dag.is_short_of_vector_types() {
            self.fail("a block has too many different types of odd vectors");
            return self.dag.vector_of(Ty::i8, 1);
        }
        self.dag.vector_of(lane, lanes)
    }

    /// The DAG's type for a scalar, or for a lane of a vector.
    #[inline]
    pub(super) fn lane_ty(&mut self, ty: Type) -> Ty {
        self.ty(self.module.types().scalar(ty))
    }

    #[cold]
    pub(super) fn refuse_type(&mut self, ty: Type) -> Ty {
        let name = self.module.type_name(ty);
        let limit = Ty::MAX_OPERAND_BITS;
        self.fail(match ty.is_int() {
            true => {
                format!("`{name}` is too wide: code is generated for up to {limit} bits")
            }
            false => format!("{} has no values of type `{name}`", self.machine.target().name),
        });
        if ty.is_float() { Ty::f64 } else { self.word }
    }

    /// The leaves of `ty`, in order.
    pub(super) fn leaves(&mut self, ty: Type) -> Leaves {
        let mut leaves = Leaves::new();
        self.add_leaves(ty, 0, &mut leaves);
        leaves
    }

    fn add_leaves(&mut self, ty: Type, offset: u64, leaves: &mut Leaves) {
        let types = self.module.types();
        if ty.is_scalar() || ty.is_vector() {
            leaves.push(Leaf { ty: self.ty(ty), offset });
        } else if ty.is_aggregate() && types.size_of(ty) != 0 {
            for index in 0..types.element_count(ty) {
                let element = types.element(ty, index).expect("the index is in range");
                self.add_leaves(element, offset + types.element_offset(ty, index), leaves);
            }
        }
    }
}
