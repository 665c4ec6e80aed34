//! The values in which vectors cross from block to block, and into and out of calls.

use dagsmith_desc::Ty;
use dagsmith_ir::Type;
use smallvec::SmallVec;

use super::{DagBuilder, Packed, Scalars, has_vectors, lanes_in_register};
use crate::Value;
use crate::build::types::scalar_count;

/// What a value crosses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::build) enum Crossing {
    /// The end of a block.
    Block,
    /// A call or inline assembly. A vector of 64 bits goes as a double does, and a mask as scalars.
    Call,
}

/// The scalars of a member that is no aggregate, and what carries them.
#[derive(Clone, Copy)]
struct Run {
    ty: Type,
    lane: Ty,
    count: usize,
    carrier: Carrier,
}

#[derive(Clone, Copy)]
enum Carrier {
    Scalars,
    Registers { width: u32 },
    Double,
}

type Runs = SmallVec<[Run; 4]>;

impl Run {
    /// The type of the values that carry it, and their number.
    fn carriers(self) -> (Ty, usize) {
        match self.carrier {
            Carrier::Scalars => (self.lane, self.count),
            Carrier::Registers { width } => {
                (Ty::v128, self.count.div_ceil(lanes_in_register(width)))
            }
            Carrier::Double => (Ty::f64, 1),
        }
    }
}

impl DagBuilder<'_> {
    fn runs(&mut self, ty: Type, crossing: Crossing) -> Runs {
        let mut runs = Runs::new();
        self.add_runs(ty, crossing, &mut runs);
        runs
    }

    fn add_runs(&mut self, ty: Type, crossing: Crossing, runs: &mut Runs) {
        let types = self.module.types();
        if ty.is_aggregate() && types.size_of(ty) != 0 {
            for index in 0..types.element_count(ty) {
                let element = types.element(ty, index).expect("the index is in range");
                self.add_runs(element, crossing, runs);
            }
        } else if ty.is_scalar() || ty.is_vector() {
            let (lane, count) = (self.lane_ty(ty), scalar_count(types, ty));
            let is_short = ty.is_vector() && types.bit_size(ty) == 64 && has_vectors(self.machine);
            let width = match crossing {
                Crossing::Block => self.working_width(ty),
                Crossing::Call => self.lane_width(ty),
            };
            let carrier = match (crossing, width) {
                (Crossing::Call, _) if lane == Ty::i1 => Carrier::Scalars,
                (Crossing::Call, _) if is_short => Carrier::Double,
                (_, Some(width)) => Carrier::Registers { width },
                (_, None) => Carrier::Scalars,
            };
            runs.push(Run { ty, lane, count, carrier });
        }
    }

    /// The types of the values that carry a `ty`.
    pub(in crate::build) fn carriers(&mut self, ty: Type, crossing: Crossing) -> SmallVec<[Ty; 4]> {
        let runs = self.runs(ty, crossing).into_iter().map(Run::carriers);
        runs.flat_map(|(ty, count)| std::iter::repeat_n(ty, count)).collect()
    }

    /// The values that carry `scalars`, which are a `ty`.
    #[inline]
    pub(in crate::build) fn carry(
        &mut self,
        ty: Type,
        mut scalars: &[Value],
        crossing: Crossing,
    ) -> Scalars {
        if ty.is_scalar() || !has_vectors(self.machine) {
            return scalars.into();
        }
        let mut carried = Scalars::new();
        for Run { ty, count, carrier, .. } in self.runs(ty, crossing) {
            let lanes = scalars.split_off(..count).expect("a value has all of its scalars");
            match carrier {
                Carrier::Scalars => carried.extend_from_slice(lanes),
                Carrier::Registers { width } => carried.extend(self.pack(lanes, width).registers),
                Carrier::Double => carried.extend(self.recast(lanes, ty, Type::DOUBLE)),
            }
        }
        carried
    }

    /// The scalars of a `ty`, from the values that carry it.
    #[inline]
    pub(in crate::build) fn receive(
        &mut self,
        ty: Type,
        mut carried: &[Value],
        crossing: Crossing,
    ) -> Scalars {
        if ty.is_scalar() || !has_vectors(self.machine) {
            return carried.into();
        }
        let mut scalars = Scalars::new();
        for run @ Run { lane, count, ty, carrier } in self.runs(ty, crossing) {
            let own =
                carried.split_off(..run.carriers().1).expect("a value has all of its carriers");
            scalars.extend(match carrier {
                Carrier::Scalars => own.into(),
                Carrier::Registers { width } => {
                    self.unpack(&Packed { registers: own.into(), width, count }, lane)
                }
                Carrier::Double => self.recast(own, Type::DOUBLE, ty),
            });
        }
        scalars
    }
}
