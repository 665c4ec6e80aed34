//! Keeps vectors in 128-bit registers, on a machine that has a class for them.
//!
//! The rest of the builder sees every vector as its lanes. A vector in registers has lanes too:
//! `extract_lane` nodes, which are dead unless scalar code uses them, and each of which remembers
//! its [`Source`]. *Packing* lanes looks at those sources. So it gives back the register itself
//! where nothing has moved, finds a shuffle where something has, and only then inserts scalars.
//!
//! A wide vector takes several registers, and a narrow one the low lanes of one. A vector of `i1`
//! is a *mask*, whose lanes are all ones or zeros at any width. An operator on lanes is made only
//! if a rule covers it: whatever gives `None` here is done lane by lane instead.

mod assemble;
mod carry;
mod convert;
mod inst;
mod memory;
mod operators;
mod parts;
mod shuffle;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Machine, Op, Ty};
use dagsmith_ir::Type;
use smallvec::SmallVec;

pub(super) use self::carry::Crossing;
use self::convert::Fill;
use super::DagBuilder;
use super::values::Scalars;
use crate::{Node, Optional, Value};

/// The width of a vector register.
const BITS: u32 = Ty::v128.bits();

/// The bytes of a vector register that a lane's node stands for.
#[derive(Clone, Copy)]
pub(super) struct Source {
    vector: Value,
    index: u8,
    width: u8,
}

/// A vector in registers.
#[derive(Clone)]
struct Packed {
    registers: SmallVec<[Value; 2]>,
    /// The bits of each lane.
    width: u32,
    /// How many lanes there are. The rest of the last register is undefined.
    count: usize,
}

impl Packed {
    fn single(register: Value, width: u32, count: usize) -> Packed {
        Packed { registers: SmallVec::from_elem(register, 1), width, count }
    }
}

/// Whether `machine` keeps vectors in registers. All shapes see the same bits only if the first
/// byte in memory is the lowest.
#[inline]
pub(super) fn has_vectors(machine: &Machine) -> bool {
    machine.is_legal(Ty::v128) && !crate::calls::is_big_endian(machine)
}

/// The shape of integers of `width` bits.
fn ints(width: u32) -> Ty {
    Ty::int(width).shape().expect("a lane has 8, 16, 32 or 64 bits")
}

/// The shape that moves lanes of type `lane`, each in `width` bits.
fn shape_for(lane: Ty, width: u32) -> Ty {
    lane.shape().unwrap_or(ints(width))
}

fn lanes_in_register(width: u32) -> usize {
    (BITS / width) as usize
}

impl DagBuilder<'_> {
    /// The width of each lane, if values of type `ty` can be in vector registers. A mask gets the
    /// width at which it fills one.
    fn lane_width(&self, ty: Type) -> Option<u32> {
        let types = self.module.types();
        let count = types.lanes(ty).filter(|&count| count > 1 && has_vectors(self.machine))?;
        match types.bit_size(types.scalar(ty)) {
            1 => Some(1 << (BITS / count).clamp(8, 64).ilog2()),
            width @ (8 | 16 | 32 | 64) => Some(width as u32),
            _ => None,
        }
    }

    /// The same, if operations on it are to use vector instructions too.
    fn working_width(&self, ty: Type) -> Option<u32> {
        self.lane_width(ty).filter(|_| !self.options.disabled.contains(Optional::VECTORS))
    }

    fn source_of(&self, lane: Value) -> Option<Source> {
        *self.tables.sources.get(lane.node().index()).filter(|_| lane.result() == 0)?
    }

    /// The width at which `lanes` are in registers already.
    fn present_width(&self, lanes: &[Value]) -> Option<u32> {
        lanes.iter().find_map(|&lane| self.source_of(lane)).map(|source| source.width.into())
    }

    /// `lanes` in registers, `width` bits each.
    fn pack(&mut self, lanes: &[Value], width: u32) -> Packed {
        let present = self.present_width(lanes).filter(|&present| present != width);
        let resized = present.and_then(|present| {
            let mask = self.pack_as(lanes, present);
            self.resize_lanes(mask, width, Fill::Mask)
        });
        resized.unwrap_or_else(|| self.pack_as(lanes, width))
    }

    fn pack_as(&mut self, lanes: &[Value], width: u32) -> Packed {
        let groups = lanes.chunks(lanes_in_register(width));
        let registers = groups.map(|group| self.pack_register(group, width)).collect();
        Packed { registers, width, count: lanes.len() }
    }

    /// The lanes of `packed`, as values of type `lane`.
    fn unpack(&mut self, packed: &Packed, lane: Ty) -> Scalars {
        let (shape, each) = (shape_for(lane, packed.width), lanes_in_register(packed.width));
        let unpack_lane = |position: usize| {
            let (vector, index) = (packed.registers[position / each], position % each);
            let mut value = self.extract(shape, vector, index);
            if !shape.lane().is_float() {
                value = self.resize(value, lane.as_int(), Extend::Any);
                value = self.bitcast(value, lane);
            }
            let (sources, node) = (&mut self.tables.sources, value.node().index());
            sources.resize(sources.len().max(node + 1), None);
            sources[node] = Some(Source { vector, index: index as u8, width: packed.width as u8 });
            value
        };
        (0..packed.count).map(unpack_lane).collect()
    }

    /// One lane in its holder. If no rule covers that, the legalizer goes through memory.
    fn extract(&mut self, shape: Ty, vector: Value, index: usize) -> Value {
        let index = self.dag.constant(self.word, index as i64);
        self.on_lanes(Op::extract_lane, shape, &[vector, index])
    }

    fn on_lanes(&mut self, op: Op, shape: Ty, operands: &[Value]) -> Value {
        let ty = op.types_on_lanes(self.machine, shape).0;
        self.dag.add(Node::new(op, ty).with_suffix(shape), operands).value()
    }

    fn has_rule(&self, op: Op, shape: Ty) -> bool {
        self.machine.rules().supports_lanes(op, shape, None)
    }

    /// `op` on lanes, if a rule covers it as it stands. A constant goes second where it may.
    fn covered(&mut self, op: Op, shape: Ty, operands: &[Value]) -> Option<Value> {
        self.has_rule(op, shape).then(|| match (operands, op.swapped()) {
            (&[x, y], Some(swapped)) if self.dag[x].op == Op::constant => {
                self.on_lanes(swapped, shape, &[y, x])
            }
            _ => self.on_lanes(op, shape, operands),
        })
    }

    /// The same for an operator whose last operand is `number`.
    fn covered_with(&mut self, op: Op, shape: Ty, others: &[Value], number: i64) -> Option<Value> {
        let fits = self.word.wrap(number) == number;
        (fits && self.machine.rules().supports_lanes(op, shape, Some(number))).then(|| {
            let mut operands = Scalars::from_slice(others);
            operands.push(self.dag.constant(self.word, number));
            self.on_lanes(op, shape, &operands)
        })
    }

    /// What `build` makes of the first registers of `operands`, then of the second ones, and so on.
    fn each_register(
        &mut self,
        operands: &[Packed],
        mut build: impl FnMut(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Packed> {
        let registers = (0..operands[0].registers.len()).map(|index| {
            let own: Scalars = operands.iter().map(|operand| operand.registers[index]).collect();
            build(self, &own)
        });
        Some(Packed { registers: registers.collect::<Option<_>>()?, ..operands[0] })
    }
}
