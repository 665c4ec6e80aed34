//! Turns the lanes of a vector into the [`VectorParts`] in which it crosses a call, and back.

use dagsmith_desc::cc::{Extend, VectorParts};
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::Type;

use super::{DagBuilder, Packed, Scalars};
use crate::Value;
use crate::calls::members;

impl DagBuilder<'_> {
    /// The parts of the aggregate or vector `ty`, whose scalars are `scalars`.
    pub(in crate::build) fn split_members(&mut self, ty: Type, mut scalars: &[Value]) -> Scalars {
        let types = self.module.types();
        let mut parts = Scalars::new();
        for member in members(types, ty) {
            let count = types.lanes(member).unwrap_or(1) as usize;
            let own = scalars.split_off(..count).expect("a value has all of its scalars");
            if member.is_vector() {
                parts.extend(self.split_vector(member, own));
            } else {
                parts.push(own[0]);
            }
        }
        parts
    }

    /// The scalars of the aggregate or vector `ty`, whose parts are `parts`.
    pub(in crate::build) fn join_members(&mut self, ty: Type, mut parts: &[Value]) -> Scalars {
        let types = self.module.types();
        let mut scalars = Scalars::new();
        for member in members(types, ty) {
            match types.lanes(member) {
                Some(count) => scalars.extend(self.join_vector(member, count, &mut parts)),
                None => scalars.extend(parts.split_off_first().copied()),
            }
        }
        scalars
    }

    fn split_vector(&mut self, ty: Type, lanes: &[Value]) -> Scalars {
        let lane = self.lane_ty(ty);
        let count = lanes.len() as u32;
        let layout = self.machine.vector_parts(lane, count);
        let (part, _) = layout.parts(lane, count);
        match layout {
            VectorParts::Lanes => self.convert_lanes(lanes, part),
            VectorParts::Integer { lane_bits } => {
                let wide = self.convert_lanes(lanes, Ty::int(lane_bits));
                self.regroup(&wide, part, 1)
            }
            VectorParts::Registers { lane_bits, .. } if lane_bits == part.bits() => {
                self.convert_lanes(lanes, part)
            }
            VectorParts::Registers { .. } if part == Ty::f64 && lane.bits() * count == 64 => {
                self.recast(lanes, ty, Type::DOUBLE)
            }
            VectorParts::Registers { lane_bits, .. } => {
                // A mask can be packed at any width as it is.
                let is_ready = lane == Ty::i1 || lane.bits() == lane_bits;
                let lanes = if is_ready {
                    lanes.into()
                } else {
                    self.convert_lanes(lanes, Ty::int(lane_bits))
                };
                let registers = self.pack(&lanes, lane_bits).registers;
                match part {
                    Ty::v128 => registers.into_iter().collect(),
                    _ => Scalars::from_elem(self.extract(Ty::v2f64, registers[0], 0), 1),
                }
            }
        }
    }

    /// The `count` lanes of the vector `ty`, from the first of `parts`, which it takes.
    fn join_vector(&mut self, ty: Type, count: u32, parts: &mut &[Value]) -> Scalars {
        let lane = self.lane_ty(ty);
        let layout = self.machine.vector_parts(lane, count);
        let (part, part_count) = layout.parts(lane, count);
        let own = parts.split_off(..part_count as usize).expect("a value has all of its parts");
        let lanes = match layout {
            VectorParts::Lanes => own.into(),
            VectorParts::Integer { lane_bits } => {
                self.regroup(own, Ty::int(lane_bits), count as usize)
            }
            VectorParts::Registers { lane_bits, .. } if lane_bits == part.bits() => own.into(),
            VectorParts::Registers { .. } if part == Ty::f64 && lane.bits() * count == 64 => {
                self.recast(own, Type::DOUBLE, ty)
            }
            VectorParts::Registers { lane_bits, .. } => {
                let mut packed =
                    Packed { registers: own.into(), width: lane_bits, count: count as usize };
                if part != Ty::v128 {
                    packed.registers[0] = self.on_lanes(Op::first_lane, Ty::v2f64, own);
                }
                // The bits above a lane are undefined, so even lanes of `i1` are no mask yet.
                let held = if lane.bits() == lane_bits { lane } else { Ty::int(lane_bits) };
                self.unpack(&packed, held)
            }
        };
        self.convert_lanes(&lanes, lane)
    }

    /// Each of `lanes` as a `ty`, with the same low bits.
    fn convert_lanes(&mut self, lanes: &[Value], ty: Ty) -> Scalars {
        let convert = |&lane: &Value| {
            if self.dag.ty(lane) == ty {
                return lane;
            }
            let bits = self.bitcast(lane, self.dag.ty(lane).as_int());
            let bits = self.resize(bits, ty.as_int(), Extend::Any);
            self.bitcast(bits, ty)
        };
        lanes.iter().map(convert).collect()
    }
}
