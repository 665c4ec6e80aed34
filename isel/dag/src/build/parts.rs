//! The parts in which a vector or an aggregate leaves a DAG: for another block, a call, or inline
//! assembly. Each part is a scalar or a vector register.

use dagsmith_desc::cc::VectorParts;
use dagsmith_desc::{Machine, Op, Ty};
use dagsmith_ir::Type;
use dagsmith_mir::Properties;
use smallvec::SmallVec;

use super::DagBuilder;
use super::values::Nodes;
use crate::graph::vector::{VectorType, has_vector_registers};
use crate::graph::{Dag, Value};
use crate::options::Optional;

/// What a value crosses, which decides its parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Boundary {
    Block,
    Call,
    InlineAsm,
}

/// How one vector is split.
#[derive(Clone, Copy)]
struct Breakdown {
    vector: VectorType,
    parts: VectorParts,
    /// Lanes of `i1` in registers are all ones or zeros. Otherwise only their lowest bit counts.
    is_mask: bool,
}

impl DagBuilder<'_> {
    /// How a leaf of type `ty` is split, if it is a vector.
    fn breakdown(&self, ty: Ty, boundary: Boundary) -> Option<Breakdown> {
        let vector @ VectorType { lane, lanes } = self.dag.vector_type(ty)?;
        let machine = self.machine;
        let is_mask = boundary == Boundary::Block && lane == Ty::i1;
        let parts = match boundary {
            Boundary::Call => machine.vector_parts(lane, lanes),
            Boundary::InlineAsm => for_inline_asm(machine, vector),
            Boundary::Block
                if vector.fits_registers(machine)
                    && !self.options.disabled.contains(Optional::VECTORS) =>
            {
                let lane_bits = vector.lane_width();
                let ty = machine.vector_register_for(u64::from(lane_bits) * u64::from(lanes));
                VectorParts::Registers { ty, lane_bits }
            }
            Boundary::Block => VectorParts::Lanes,
        };
        Some(Breakdown { vector, parts, is_mask })
    }

    fn note_passed(&mut self, breakdown: Breakdown, boundary: Boundary) {
        if boundary == Boundary::Call && breakdown.parts().0 == Ty::v256 {
            self.cx.function.properties |= Properties::PASSES_WIDE_VECTORS;
        }
    }

    /// The types of the parts of a `ty`.
    pub(super) fn part_types(&mut self, ty: Type, boundary: Boundary) -> SmallVec<[Ty; 4]> {
        let mut types = SmallVec::new();
        for leaf in self.leaves(ty) {
            let (part, count) =
                self.breakdown(leaf.ty, boundary).map_or((leaf.ty, 1), Breakdown::parts);
            types.extend(std::iter::repeat_n(part, count as usize));
        }
        types
    }

    /// The parts of a value whose leaves are `nodes`.
    #[doc(alias = "getCopyToParts")]
    pub(super) fn split_parts(&mut self, nodes: &[Value], boundary: Boundary) -> Nodes {
        let mut parts = Nodes::new();
        for &node in nodes {
            match self.breakdown(self.dag.ty(node), boundary) {
                Some(breakdown) => {
                    self.note_passed(breakdown, boundary);
                    parts.extend(breakdown.split(self.dag, node));
                }
                None => parts.push(node),
            }
        }
        parts
    }

    /// The leaves of a `ty`, from its `parts`.
    #[doc(alias = "getCopyFromParts")]
    pub(super) fn join_parts(
        &mut self,
        ty: Type,
        mut parts: &[Value],
        boundary: Boundary,
    ) -> Nodes {
        let mut nodes = Nodes::new();
        for leaf in self.leaves(ty) {
            let breakdown = self.breakdown(leaf.ty, boundary);
            if let Some(breakdown) = breakdown {
                self.note_passed(breakdown, boundary);
            }
            let count = breakdown.map_or(1, |it| it.parts().1 as usize);
            let own = parts.split_off(..count).expect("a value has all of its parts");
            nodes.push(breakdown.map_or(own[0], |it| it.join(self.dag, leaf.ty, own)));
        }
        nodes
    }
}

/// An operand of inline assembly is one register, in which the lanes are as narrow as in memory.
fn for_inline_asm(machine: &Machine, vector: VectorType) -> VectorParts {
    match vector {
        _ if vector.bits() == Ty::v256.bits().into() && vector.fits_registers(machine) => {
            VectorParts::Registers { ty: machine.widest_vector(), lane_bits: vector.lane.bits() }
        }
        VectorType { lanes: 1, .. } if vector.bits() == 64 && has_vector_registers(machine) => {
            VectorParts::Registers { ty: Ty::f64, lane_bits: 64 }
        }
        VectorType { lane, lanes } => VectorParts::by_default(machine, lane, lanes),
    }
}

impl Breakdown {
    /// The type of each part, and their number.
    fn parts(self) -> (Ty, u32) {
        self.parts.parts(self.vector.lane, self.vector.lanes)
    }

    /// The vector whose lanes are as wide as the parts have them.
    fn widened(self, dag: &mut Dag, lane_bits: u32) -> Ty {
        let VectorType { lane, lanes } = self.vector;
        let is_ready = self.is_mask || lane.bits() == lane_bits;
        dag.vector_of(if is_ready { lane } else { Ty::int(lane_bits) }, lanes)
    }

    fn split(self, dag: &mut Dag, vector: Value) -> Nodes {
        let (part, count) = self.parts();
        let lane_bits = match self.parts {
            VectorParts::Integer { lane_bits } => lane_bits,
            VectorParts::Registers { lane_bits, .. } if lane_bits < part.bits() => lane_bits,
            _ => {
                let lane = |index| {
                    let lane = dag.extract_element(vector, index);
                    dag.with_same_bits(lane, part)
                };
                return (0..count).map(lane).collect();
            }
        };
        let ty = self.widened(dag, lane_bits);
        let wide = dag.with_same_bits(vector, ty);
        if part.is_vector() {
            return (0..count).map(|index| dag.extract_part(part, wide, index)).collect();
        }
        let each = part.bits() / lane_bits;
        let piece = |index| {
            let lanes = dag.subvector(wide, index * each, each);
            dag.bitcast(lanes, part)
        };
        (0..count).map(piece).collect()
    }

    fn join(self, dag: &mut Dag, ty: Ty, parts: &[Value]) -> Value {
        let (part, _) = self.parts();
        let lane_bits = match self.parts {
            VectorParts::Integer { lane_bits } => lane_bits,
            VectorParts::Registers { lane_bits, .. } if lane_bits < part.bits() => lane_bits,
            _ => {
                let lane = |&part: &Value| dag.with_same_bits(part, self.vector.lane);
                let lanes: Nodes = parts.iter().map(lane).collect();
                return dag.build_vector(&lanes);
            }
        };
        let wide_ty = self.widened(dag, lane_bits);
        let wide = if part.is_vector() {
            dag.op(Op::build_parts, wide_ty, parts)
        } else {
            let whole = if let [only] = *parts { only } else { dag.build_vector(parts) };
            let all = parts.len() as u32 * part.bits() / lane_bits;
            let padded = dag.vector_of(dag.lane_ty(wide_ty), all);
            let padded = dag.bitcast(whole, padded);
            dag.subvector(padded, 0, self.vector.lanes)
        };
        dag.with_same_bits(wide, ty)
    }
}
