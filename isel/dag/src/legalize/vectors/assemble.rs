//! Makes one vector register of lanes that come from anywhere.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use smallvec::SmallVec;

use super::shuffle::Wanted;
use super::split::Source;
use super::{VectorLegalizer, ints, shape_for};
use crate::graph::known_bits::low_bits;
use crate::graph::vector::{REGISTER_BITS, repeat};
use crate::graph::{Dag, Memory, Value};

/// The lanes of a register by where they come from, each with its index. The others are free.
#[derive(Default)]
pub(super) struct Sorted {
    pub moved: SmallVec<[(u32, Source); 16]>,
    pub scalars: SmallVec<[(u32, Value); 16]>,
    /// The constant lanes in their places, and ones where they are.
    pub bits: u128,
    pub constant: u128,
}

impl VectorLegalizer<'_, '_> {
    /// A register whose first lanes, of `width` bits each, are `lanes`.
    pub(super) fn pack_register(&mut self, lanes: &[Value], width: u32) -> Value {
        let sorted = self.sort_lanes(lanes, width);
        let shape = shape_for(self.dag.ty(lanes[0]), width);
        self.assemble(sorted, shape).unwrap_or_else(|| self.pack_in_memory(lanes, width))
    }

    pub(super) fn sort_lanes(&self, lanes: &[Value], width: u32) -> Sorted {
        let mut sorted = Sorted::default();
        for (&lane, index) in lanes.iter().zip(0..) {
            let node = &self.dag[lane];
            match (node.op, self.source_of(lane).filter(|it| u32::from(it.width) == width)) {
                // An undefined lane of a mask must still choose one side as a whole.
                (Op::undef, _) if node.ty != Ty::i1 => {}
                (Op::undef | Op::constant | Op::float_constant, _) => {
                    sorted.bits |=
                        u128::from(node.number() as u64 & low_bits(width)) << (index * width);
                    sorted.constant |= u128::from(low_bits(width)) << (index * width);
                }
                (_, Some(source)) => sorted.moved.push((index, source)),
                _ => sorted.scalars.push((index, lane)),
            }
        }
        sorted
    }

    pub(super) fn assemble(&mut self, mut sorted: Sorted, shape: Ty) -> Option<Value> {
        let width = shape.lane().bits();
        let mut vector = self.gather(&sorted.moved, width);
        if vector.is_none() && !sorted.moved.is_empty() {
            (self.register == Ty::v128).then_some(())?;
            for (index, source) in sorted.moved {
                sorted
                    .scalars
                    .push((index, self.extract(shape, source.vector, source.index.into())));
            }
        }
        let constants = (sorted.constant != 0).then(|| {
            self.dag.register_constant(self.machine, self.register, sorted.bits, sorted.constant)
        });
        let inserts = self.has_rule_with(Op::insert_lane, shape, Some(1));
        if vector.is_none() && constants.is_some() && (inserts || sorted.scalars.is_empty()) {
            return self.insert_all(constants, &sorted.scalars, shape);
        }
        vector = Some(match (vector, &sorted.scalars[..]) {
            (None, []) => self.dag.undef(self.register),
            (None, [(_, first), rest @ ..])
                if !rest.is_empty() && rest.iter().all(|it| it.1 == *first) =>
            {
                self.splat(shape, *first)?
            }
            (None, scalars) if !inserts => self.zip_scalars(scalars, shape)?,
            (_, scalars) => self.insert_all(vector, scalars, shape)?,
        });
        let Some(constants) = constants else { return vector };
        let kept = self.vector_constant(!sorted.constant);
        self.blend(kept, vector?, constants)
    }

    /// A register with the `moved` lanes in their places, if there are any and shuffles can do it.
    fn gather(&mut self, moved: &[(u32, Source)], width: u32) -> Option<Value> {
        let mut vectors = SmallVec::<[Value; 4]>::new();
        for (_, source) in moved {
            if !vectors.contains(&source.vector) {
                vectors.push(source.vector);
            }
        }
        let mut vector = *vectors.first()?;
        let mut wanted = Wanted::NOTHING;
        for (position, &next) in vectors.iter().enumerate() {
            for (index, source) in moved.iter().filter(|(_, source)| source.vector == next) {
                wanted.set(width, *index, position.min(1), source.index.into());
            }
            if position > 0 || vectors.len() == 1 {
                vector = self.shuffle(wanted, [vector, next])?;
                wanted = wanted.in_place();
            }
        }
        Some(vector)
    }

    fn insert_all(
        &mut self,
        mut vector: Option<Value>,
        scalars: &[(u32, Value)],
        shape: Ty,
    ) -> Option<Value> {
        for &(index, scalar) in scalars {
            let first = (vector.is_none() && index == 0).then(|| self.first_lane(shape, scalar));
            let old = vector.unwrap_or_else(|| self.dag.leaf(Op::undef, Ty::v128, 0));
            vector = Some(first.flatten().or_else(|| self.insert(shape, old, scalar, index))?);
        }
        vector
    }

    fn insert(&mut self, shape: Ty, vector: Value, scalar: Value, index: u32) -> Option<Value> {
        let held = self.in_holder(shape, scalar);
        self.covered_with(Op::insert_lane, shape, &[vector, held], index.into()).or_else(|| {
            let new = self.first_lane(shape, scalar)?;
            let mut wanted = Wanted::FIRST;
            wanted.set(shape.lane().bits(), index, 1, 0);
            self.shuffle(wanted, [vector, new])
        })
    }

    /// Joins neighbouring lanes, then neighbouring pairs, and so on.
    fn zip_scalars(&mut self, scalars: &[(u32, Value)], shape: Ty) -> Option<Value> {
        let mut parts = SmallVec::<[Option<Value>; 16]>::from_elem(None, shape.lanes() as usize);
        for &(index, scalar) in scalars {
            parts[index as usize] = Some(self.first_lane(shape, scalar)?);
        }
        while parts.len() > 1 {
            let shape = ints(REGISTER_BITS / parts.len() as u32);
            let join = |pair: &[Option<Value>]| match *pair {
                [low, Some(high)] => {
                    self.covered(Op::zip_low, shape, &[low.unwrap_or(high), high]).map(Some)
                }
                _ => Some(pair[0]),
            };
            parts = parts.chunks(2).map(join).collect::<Option<_>>()?;
        }
        parts[0]
    }

    pub(super) fn first_lane(&mut self, shape: Ty, scalar: Value) -> Option<Value> {
        let held = self.in_holder(shape, scalar);
        self.covered(Op::first_lane, shape, &[held])
    }

    fn splat(&mut self, shape: Ty, scalar: Value) -> Option<Value> {
        let held = self.in_holder(shape, scalar);
        self.covered(Op::splat, shape, &[held]).or_else(|| {
            let vector = self.first_lane(shape, scalar)?;
            let mut wanted = Wanted::NOTHING;
            for index in 0..shape.lanes() {
                wanted.set(shape.lane().bits(), index, 0, 0);
            }
            self.shuffle(wanted, [vector; 2])
        })
    }

    fn in_holder(&mut self, shape: Ty, scalar: Value) -> Value {
        self.as_lane_of(self.machine.lane_holder(shape), scalar)
    }

    /// `scalar` as a `ty` whose low bits are its lane.
    fn as_lane_of(&mut self, ty: Ty, scalar: Value) -> Value {
        match self.dag.ty(scalar) {
            own if own == ty => scalar,
            Ty::i1 => self.dag.resize(scalar, ty, Extend::Sign),
            own => {
                let bits = self.dag.bitcast(scalar, own.as_int());
                self.dag.resize(bits, ty, Extend::Any)
            }
        }
    }

    /// Stores each lane and loads them all. The stores are dead if the register is.
    fn pack_in_memory(&mut self, lanes: &[Value], width: u32) -> Value {
        let lane = shape_for(self.dag.ty(lanes[0]), width).lane();
        let memory = Memory::aligned(Ty::v128.bytes().min(self.machine.abi().c.stack_align));
        let slot = self.temporary(Ty::v128.bytes().into(), memory.align);
        let mut chain = Dag::ENTRY;
        for (&value, offset) in lanes.iter().zip((0..).step_by(lane.bytes() as usize)) {
            let value = self.as_lane_of(lane, value);
            let address = self.dag.offset(slot, offset);
            chain = self.dag.store(lane, value, address, chain, memory.at(offset));
        }
        self.dag.load(Ty::v128, slot, chain, memory).value()
    }

    pub(super) fn vector_constant(&mut self, bits: u128) -> Value {
        self.dag.register_constant(self.machine, self.register, bits, u128::MAX)
    }

    /// The 64 bits that `x` repeats, if it is such a constant.
    pub(super) fn as_repeating(&self, x: Value) -> Option<i64> {
        let words = (self.dag[x].op == Op::wide_constant).then(|| self.dag.words(&self.dag[x]));
        let half = words
            .filter(|words| words.iter().all(|&it| it == words[0]))
            .map(|words| words[0] as i64);
        half.or(self.dag.as_constant(x))
    }

    /// The low `width` bits of `lane` in every lane.
    pub(super) fn repeated(&mut self, width: u32, lane: u64) -> Value {
        self.vector_constant(repeat(width, lane))
    }
}
