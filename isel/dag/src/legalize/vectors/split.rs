//! Splitting and widening: how a vector lies in registers, and conversions between that form and lanes.
//!
//! Lane `i` of a vector whose lanes take `w` bits is lane `i % (128 / w)` of register
//! `i / (128 / w)`. So `<8 x i32>` is split into two registers, `<2 x i32>` is widened to one whose
//! upper half is undefined, and `<6 x i32>` is both. [`Packed`] is that list of registers.
//!
//! LLVM halves a vector until it is legal. Here a vector goes to all of its registers at once, and no
//! node stands for the split. [`VectorLegalizer::registers`] gives the registers of an operand, and
//! [`VectorLegalizer::each_register`] repeats an operation on each of them:
//!
//! ```text
//! v12i32 = add a, b        a is [a0, a1, a2], and b is [b0, b1, b2]
//!                          the result is [add<v4i32> a0, b0;  add<v4i32> a1, b1;  add<v4i32> a2, b2]
//! ```

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};

use super::convert::Fill;
use super::{Values, VectorLegalizer, shape_for};
use crate::graph::Value;
use crate::graph::vector::{REGISTER_BITS, VectorType};

/// A vector in registers.
#[derive(Clone)]
#[doc(alias = "SplitVector", alias = "WidenVector")]
pub(super) struct Packed {
    pub registers: Values,
    /// The bits of each lane.
    pub width: u32,
    /// How many lanes there are. The rest of the last register is undefined.
    pub count: usize,
}

/// The lane of a register that a scalar was taken from.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub vector: Value,
    pub index: u8,
    pub width: u8,
}

impl Packed {
    pub fn single(register: Value, width: u32, count: usize) -> Packed {
        Packed { registers: Values::from_elem(register, 1), width, count }
    }
}

pub(super) fn lanes_in_register(width: u32) -> usize {
    (REGISTER_BITS / width) as usize
}

impl VectorLegalizer<'_, '_> {
    /// The width of each lane, if operations on a `vector` are to use vector instructions.
    pub(super) fn working_width(&self, vector: VectorType) -> Option<u32> {
        let is_packed = self.computes_in_registers && vector.fits_registers(self.machine);
        is_packed.then(|| vector.lane_width())
    }

    /// The width at which the old vector, or some lane of it, is in registers already.
    pub(super) fn present_width(&self, old: Value) -> Option<u32> {
        let forms = &self.vectors[old.node().index()][old.result()];
        let of_lanes = || self.source_width(forms.lanes.as_ref()?);
        forms.registers.as_ref().map(|packed| packed.width).or_else(of_lanes)
    }

    /// The old vector in registers, with `width` bits to a lane. Only a mask has a choice of widths.
    pub(super) fn registers(&mut self, old: Value, width: u32) -> Packed {
        let forms = self.forms(old);
        if let Some(packed) =
            forms.registers.iter().chain(&forms.assembled).find(|it| it.width == width)
        {
            return packed.clone();
        }
        let resized =
            forms.registers.clone().and_then(|mask| self.resize_lanes(mask, width, Fill::Mask));
        let packed = resized.unwrap_or_else(|| {
            let lanes = Values::from_slice(self.lanes(old));
            self.pack(&lanes, width)
        });
        self.forms(old).assembled.insert(packed).clone()
    }

    /// Register number `index` of those that [`Self::registers`] gives.
    pub(super) fn register(&mut self, old: Value, width: u32, index: usize) -> Value {
        let forms = self.forms(old);
        match forms.registers.iter().chain(&forms.assembled).find(|it| it.width == width) {
            Some(packed) => packed.registers[index],
            None => self.registers(old, width).registers[index],
        }
    }

    /// What `build` makes of the first registers of `operands`, then of the second ones, and so on.
    /// This is where an operation on a wide vector is split.
    #[doc(alias = "SplitVectorResult")]
    pub(super) fn each_register(
        &mut self,
        operands: &[Packed],
        mut build: impl FnMut(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Packed> {
        let count = operands[0].registers.len();
        let mut registers = Values::new();
        while registers.len() < count {
            let index = registers.len();
            let both = self.in_both_halves(index + 1 < count, |this| {
                let pairs = operands.iter().map(|it| this.join(&it.registers[index..]));
                let own: Values = pairs.collect();
                build(this, &own)
            });
            match both {
                Some(halves) => registers.extend(halves),
                None => {
                    let own: Values = operands.iter().map(|it| it.registers[index]).collect();
                    registers.push(build(self, &own)?);
                }
            }
        }
        Some(Packed { registers, ..operands[0] })
    }

    /// The lanes of the old vector.
    pub(super) fn lanes(&mut self, old: Value) -> &[Value] {
        if self.forms(old).lanes.is_none() {
            let packed = self.forms(old).registers.clone().expect("a vector has a form");
            let lanes = self.unpack(&packed, self.type_of(old).lane);
            self.forms(old).lanes = Some(lanes);
        }
        self.forms(old).lanes.as_ref().expect("they were just made")
    }

    pub(super) fn source_of(&self, lane: Value) -> Option<Source> {
        *self.sources.get(lane.node().index()).filter(|_| lane.result() == 0)?
    }

    fn source_width(&self, lanes: &[Value]) -> Option<u32> {
        lanes.iter().find_map(|&lane| self.source_of(lane)).map(|source| source.width.into())
    }

    /// `lanes` in registers, `width` bits each. A mask is put together at the width that its lanes
    /// come from, and then resized.
    pub(super) fn pack(&mut self, lanes: &[Value], width: u32) -> Packed {
        let is_mask = self.dag.ty(lanes[0]) == Ty::i1;
        let present = self.source_width(lanes).filter(|&present| is_mask && present != width);
        let resized = present.and_then(|present| {
            let mask = self.pack_as(lanes, present);
            self.resize_lanes(mask, width, Fill::Mask)
        });
        resized.unwrap_or_else(|| self.pack_as(lanes, width))
    }

    fn pack_as(&mut self, lanes: &[Value], width: u32) -> Packed {
        let each = lanes_in_register(width);
        let mut registers = Values::new();
        for pair in lanes.chunks(2 * each) {
            match self.in_both_halves(pair.len() == 2 * each, |this| this.pack_halves(pair, width))
            {
                Some(halves) => registers.extend(halves),
                None => registers.extend(pair.chunks(each).map(|it| self.pack_register(it, width))),
            }
        }
        Packed { registers, width, count: lanes.len() }
    }

    /// The lanes of `packed`, as values of type `lane`. Those that nothing uses are dead nodes.
    pub(super) fn unpack(&mut self, packed: &Packed, lane: Ty) -> Values {
        let shape = shape_for(lane, packed.width);
        let each = lanes_in_register(packed.width);
        let unpack_lane = |position: usize| {
            let vector = packed.registers[position / each];
            let index = position % each;
            let mut value = self.extract(shape, vector, index);
            if !shape.lane().is_float() {
                value = self.dag.resize(value, lane.as_int(), Extend::Any);
                value = self.dag.bitcast(value, lane);
            }
            let node = value.node().index();
            self.sources.resize(self.sources.len().max(node + 1), None);
            self.sources[node] =
                Some(Source { vector, index: index as u8, width: packed.width as u8 });
            value
        };
        (0..packed.count).map(unpack_lane).collect()
    }

    /// One lane of a register, in the scalar type that holds such lanes.
    pub(super) fn extract(&mut self, shape: Ty, vector: Value, index: usize) -> Value {
        let index = self.dag.constant(self.word, index as i64);
        self.on_lanes(Op::extract_lane, shape, &[vector, index])
    }
}
