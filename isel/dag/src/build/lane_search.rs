//! The vector intrinsics that count, pick or gather lanes, which vectorised loops end with.

use dagsmith_desc::Op;
use dagsmith_desc::cc::Extend;
use dagsmith_ir::{self as ir, Intrinsic};

use super::DagBuilder;
use super::values::Scalars;
use crate::{Memory, Value};

impl DagBuilder<'_> {
    /// Builds `intrinsic`, if it is of that kind.
    pub(super) fn search_lanes(
        &mut self,
        inst: ir::Value,
        args: &[ir::Value],
        intrinsic: Intrinsic,
    ) -> Option<Scalars> {
        Some(match intrinsic {
            Intrinsic::CountTrailingLanes => {
                let (ty, lanes) = (self.ty(self.body.ty(inst)), self.scalars(args[0]));
                let mut count = self.dag.constant(ty, lanes.len() as i64);
                for (index, &lane) in lanes.iter().enumerate().rev() {
                    let (is_set, here) = (
                        self.compare_with(Op::setne, lane, 0),
                        self.dag.constant(ty, index as i64),
                    );
                    count = self.select(is_set, here, count);
                }
                Scalars::from_elem(count, 1)
            }
            Intrinsic::LastActive => {
                let (lanes, mask, otherwise) =
                    (self.scalars(args[0]), self.scalars(args[1]), self.value(args[2]));
                let last = lanes
                    .into_iter()
                    .zip(mask)
                    .fold(otherwise, |last, (lane, is_on)| self.select(is_on, lane, last));
                Scalars::from_elem(last, 1)
            }
            Intrinsic::PartialReduceAdd => {
                let (mut sums, terms) = (self.scalars(args[0]), self.scalars(args[1]));
                for (term, index) in terms.into_iter().zip((0..sums.len()).cycle()) {
                    sums[index] = self.binary(Op::add, sums[index], term);
                }
                sums
            }
            Intrinsic::VectorCompress => {
                let [lanes, mask, rest] = [args[0], args[1], args[2]].map(|arg| self.scalars(arg));
                self.compress(&lanes, &mask, &rest)
            }
            _ => return None,
        })
    }

    /// Writes the lanes that are on over the start of `rest`. The others go to a place past its end.
    fn compress(&mut self, lanes: &[Value], mask: &[Value], rest: &[Value]) -> Scalars {
        let (ty, count) = (self.dag.ty(lanes[0]), lanes.len() as i64);
        let stride = ty.bytes().next_power_of_two();
        let memory = Memory::aligned(stride.min(self.machine.abi().c.stack_align));
        let table = self.temporary(u64::from(stride) * (count as u64 + 1), memory.align);
        let places: Scalars =
            (0..=count).map(|index| self.offset(table, index * i64::from(stride))).collect();
        rest.iter().zip(&places).for_each(|(&lane, &place)| self.store(lane, place, memory));
        let mut next = table;
        for (&lane, &is_on) in lanes.iter().zip(mask) {
            let place = self.select(is_on, next, places[lanes.len()]);
            self.store(lane, place, memory);
            let taken = self.resize(is_on, self.pointer, Extend::Zero);
            let step = self.with_number(Op::shl, taken, stride.ilog2().into());
            next = self.binary(Op::add, next, step);
        }
        places[..lanes.len()].iter().map(|&place| self.load(ty, place, memory)).collect()
    }
}
