//! How a vector is split into the parts that a convention's table places.

use crate::{ByteOrder, Machine, Ty};

/// The widest [`VectorParts::Integer`].
pub const MAX_VECTOR_INTEGER_BITS: u32 = 16_384;

/// The parts in which a vector crosses a call. Where a lane takes more bits than it has, the others
/// are undefined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[doc(alias = "getVectorTypeBreakdown")]
pub enum VectorParts {
    /// Each lane is a part.
    Lanes,
    /// The lanes fill registers from their low end.
    Registers {
        /// The type of each register: `v128` or `v256`, or `f64` for the low half of a `v128`.
        ty: Ty,
        /// The bits that each lane takes: 8, 16, 32 or 64.
        lane_bits: u32,
    },
    /// The lanes are joined into one integer, in the order of memory.
    Integer {
        /// The bits that each lane takes.
        lane_bits: u32,
    },
}

impl VectorParts {
    /// The type of the parts of a vector of `count` lanes of type `lane`, and their number.
    pub fn parts(self, lane: Ty, count: u32) -> (Ty, u32) {
        match self {
            // A lane of `i1` is no `bool`, which a table may extend.
            VectorParts::Lanes if lane == Ty::i1 => (Ty::i8, count),
            VectorParts::Lanes => (lane, count),
            VectorParts::Registers { ty, lane_bits } => (ty, count.div_ceil(ty.bits() / lane_bits)),
            VectorParts::Integer { lane_bits } => (Ty::int(lane_bits * count), 1),
        }
    }

    /// Whether a vector register can hold lanes of this type as they are.
    pub fn holds(lane: Ty) -> bool {
        matches!(lane.bits(), 8 | 16 | 32 | 64)
    }

    /// One register of type `ty`, if widening the `count` integers of type `lane` fills it exactly.
    pub fn promoted(ty: Ty, lane: Ty, count: u32) -> Option<VectorParts> {
        let lane_bits = ty.bits() / count;
        let fills = count.is_power_of_two() && (lane.bits().max(8)..=64).contains(&lane_bits);
        (lane.is_int() && count > 1 && fills).then_some(VectorParts::Registers { ty, lane_bits })
    }

    /// What a target gets unless it says otherwise: vector registers wherever they hold the lanes.
    pub fn by_default(machine: &Machine, lane: Ty, count: u32) -> VectorParts {
        let has_registers =
            machine.is_legal(Ty::v128) && machine.target().hooks.byte_order == ByteOrder::Little;
        if !has_registers || count == 1 || !VectorParts::holds(lane) {
            return VectorParts::Lanes;
        }
        let ty = if lane.bits() * count == 64 { Ty::f64 } else { Ty::v128 };
        VectorParts::Registers { ty, lane_bits: lane.bits() }
    }
}

impl Machine {
    /// The type of its widest vector registers, or `v128` if it has none.
    #[inline]
    pub fn widest_vector(&self) -> Ty {
        if self.is_legal(Ty::v256) { Ty::v256 } else { Ty::v128 }
    }

    /// The type of the registers that a vector of `bits` bits fills best.
    pub fn vector_register_for(&self, bits: u64) -> Ty {
        if bits.is_multiple_of(Ty::v256.bits().into()) { self.widest_vector() } else { Ty::v128 }
    }
}

impl crate::Target {
    /// `-name` for each feature that brings registers which the simulator does not have.
    pub fn without_wide_vectors(&self) -> impl Iterator<Item = String> {
        let wide = self.classes.iter().filter(|class| class.types.contains(&Ty::v256));
        let needed = wide.fold(crate::Features::empty(), |all, class| all | class.requires.all);
        self.features().filter(move |it| needed.contains(it.bit)).map(|it| format!("-{}", it.name))
    }
}
