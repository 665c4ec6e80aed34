//! Registers of 256 bits, as pairs of the 128-bit registers that the rest of the phase deals in.
//!
//! An operator with a shape works on each half of a `v256` alone, as the instructions do. So whatever
//! computes one register can compute two neighbours at once, on their *join*. Its result is taken apart
//! again, and the next join finds the whole, so the nodes for the halves die unless something else
//! needs them.
//!
//! ```text
//! v8i32 = add a, b       t1: v256 = add<v4i32> a, b       the vector is [bottom_half t1, top_half t1]
//! v8i32 = shl _, 3       t2: v256 = shl_by<v4i32> t1, 3   the join of those two is t1
//! ```
//!
//! Where the machine lacks an operator for `v256`, the halves are computed one by one.

use dagsmith_desc::{Op, Ty};
use smallvec::smallvec;

use super::assemble::Sorted;
use super::shuffle::order;
use super::split::{Source, lanes_in_register};
use super::{Values, VectorLegalizer, ints, shape_for};
use crate::graph::Value;

impl VectorLegalizer<'_, '_> {
    /// What `build` makes with `v256` for its registers, if there `is_pair` and the machine has such.
    pub(super) fn in_wide_registers(
        &mut self,
        is_pair: bool,
        build: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        (is_pair && self.machine.is_legal(Ty::v256)).then_some(())?;
        let outer = std::mem::replace(&mut self.register, Ty::v256);
        let built = build(self);
        self.register = outer;
        built
    }

    /// As [`Self::in_wide_registers`], but gives the halves.
    pub(super) fn in_both_halves(
        &mut self,
        is_pair: bool,
        build: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Values> {
        self.in_wide_registers(is_pair, build).map(|whole| self.split_up(whole))
    }

    /// The `v128` registers in `register`.
    pub(super) fn split_up(&mut self, register: Value) -> Values {
        match self.dag[register] {
            node if node.ty != Ty::v256 => smallvec![register],
            node if node.op == Op::join_halves => smallvec![node.operand(0), node.operand(1)],
            _ => {
                [Op::bottom_half, Op::top_half].map(|op| self.dag.op(op, Ty::v128, &[register]))[..]
                    .into()
            }
        }
    }

    /// The `v256` of the first two of `registers`.
    pub(super) fn join(&mut self, registers: &[Value]) -> Value {
        let [low, high] = [registers[0], registers[1]];
        match (self.as_half(low), self.as_half(high), self.as_bits(low), self.as_bits(high)) {
            (Some((whole, 0)), Some((same, 1)), ..) if whole == same => whole,
            (.., Some(low), Some(high)) => self.constant_halves(low, high),
            _ if [low, high].iter().all(|&it| self.dag[it].op == Op::undef) => {
                self.dag.undef(Ty::v256)
            }
            _ => self.dag.op(Op::join_halves, Ty::v256, &[low, high]),
        }
    }

    /// Register number `index` of the old vector, counted in registers of the type `ty`.
    pub(super) fn whole_register(&mut self, ty: Ty, old: Value, width: u32, index: usize) -> Value {
        if ty != Ty::v256 {
            return self.register(old, width, index);
        }
        let halves = [0, 1].map(|half| self.register(old, width, 2 * index + half));
        self.join(&halves)
    }

    /// The `v256` that `register` is a half of, and which half.
    fn as_half(&self, register: Value) -> Option<(Value, u32)> {
        let node = &self.dag[register];
        let half = [Op::bottom_half, Op::top_half].iter().position(|&op| op == node.op)?;
        Some((node.operand(0), half as u32))
    }

    /// The bits of `register`, if it is a constant.
    fn as_bits(&self, register: Value) -> Option<u128> {
        let (whole, half) = self.as_half(register).unwrap_or((register, 0));
        let node = &self.dag[whole];
        let words = match node.op {
            Op::constant => &[node.number() as u64; 2],
            Op::wide_constant => &self.dag.words(node)[2 * half as usize..],
            _ => return None,
        };
        Some(u128::from(words[0]) | u128::from(words[1]) << 64)
    }

    fn constant_halves(&mut self, low: u128, high: u128) -> Value {
        if low == high {
            return self.dag.register_constant(self.machine, Ty::v256, low, u128::MAX);
        }
        self.dag.wide_constant(Ty::v256, &[low, low >> 64, high, high >> 64].map(|it| it as u64))
    }

    /// The `v256` of `lanes`, if they are moved there from registers in a few steps.
    pub(super) fn pack_halves(&mut self, lanes: &[Value], width: u32) -> Option<Value> {
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let [low, high] = [low, high].map(|half| self.sort_lanes(half, width));
        let is_moved = |half: &Sorted| half.scalars.is_empty() && !half.moved.is_empty();
        (is_moved(&low) && is_moved(&high)).then_some(())?;
        let shape = shape_for(self.dag.ty(lanes[0]), width);
        let wanted = self.lanes_of_one(&low, &high, width);
        let stays_in_half = |lanes: &[Option<u32>]| {
            let each = lanes.len() as u32 / 2;
            lanes
                .iter()
                .zip(0..)
                .all(|(lane, index)| lane.is_none_or(|it| it / each == index / each))
        };
        match wanted {
            Some((whole, lanes)) if stays_in_half(&lanes) => {
                self.alike(low, &high, shape).or_else(|| self.pick_bytes(whole, &lanes, width))
            }
            Some((whole, lanes)) => {
                self.across(whole, &lanes, width).or_else(|| self.alike(low, &high, shape))
            }
            None => self.alike(low, &high, shape),
        }
    }

    /// Both halves by the same moves, if they differ only in the registers that they come from.
    fn alike(&mut self, mut low: Sorted, high: &Sorted, shape: Ty) -> Option<Value> {
        let place = |&(index, source): &(u32, Source)| (index, source.index);
        let is_alike = (low.bits, low.constant) == (high.bits, high.constant)
            && low.moved.iter().map(place).eq(high.moved.iter().map(place));
        is_alike.then_some(())?;
        for ((_, source), (_, other)) in low.moved.iter_mut().zip(&high.moved) {
            source.vector = self.join(&[source.vector, other.vector]);
        }
        self.assemble(low, shape)
    }

    /// The one `v256` that all lanes come from, and for each lane its number there.
    fn lanes_of_one(
        &self,
        low: &Sorted,
        high: &Sorted,
        width: u32,
    ) -> Option<(Value, Vec<Option<u32>>)> {
        (low.constant | high.constant == 0).then_some(())?;
        let each = lanes_in_register(width) as u32;
        let (whole, _) = self.as_half(low.moved[0].1.vector)?;
        let mut lanes = vec![None; 2 * each as usize];
        for (sorted, first) in [(low, 0), (high, each)] {
            for &(index, source) in &sorted.moved {
                let (_, half) = self.as_half(source.vector).filter(|it| it.0 == whole)?;
                lanes[(first + index) as usize] = Some(half * each + u32::from(source.index));
            }
        }
        Some((whole, lanes))
    }

    /// The `lanes` of `whole`, each of which stays in its half.
    fn pick_bytes(&mut self, whole: Value, lanes: &[Option<u32>], width: u32) -> Option<Value> {
        let op = self.byte_lookup()?;
        let size = width / 8;
        let bytes =
            lanes.iter().flat_map(|lane| (0..size).map(move |it| lane.unwrap_or(0) * size + it));
        let indices = self.indices(bytes.map(|byte| byte % Ty::v128.bytes()), 8);
        self.covered(op, Ty::v16i8, &[whole, indices])
    }

    /// The `lanes` of `whole`, if they move in groups of 64 or 32 bits.
    fn across(&mut self, whole: Value, lanes: &[Option<u32>], width: u32) -> Option<Value> {
        let permuted = regrouped(lanes, width, 64).and_then(|lanes| {
            self.covered_with(Op::permute_across, Ty::v2i64, &[whole], order(&lanes, 4)?)
        });
        permuted.or_else(|| {
            let lanes = regrouped(lanes, width, 32)?;
            let indices = self.indices(lanes.iter().map(|lane| lane.unwrap_or(0)), 32);
            self.covered(Op::pick_across, ints(32), &[whole, indices])
        })
    }

    /// The constant `v256` whose lanes of `width` bits are `numbers`.
    fn indices(&mut self, numbers: impl Iterator<Item = u32>, width: u32) -> Value {
        let mut halves = [0u128; 2];
        for (number, at) in numbers.zip((0..).step_by(width as usize)) {
            halves[at / 128] |= u128::from(number) << (at % 128);
        }
        self.constant_halves(halves[0], halves[1])
    }
}

/// A move of lanes of `from` bits as one of lanes of `to` bits, if it is one.
fn regrouped(lanes: &[Option<u32>], from: u32, to: u32) -> Option<Vec<Option<u32>>> {
    let size = Some(to / from).filter(|&size| size > 0)?;
    let group = |lanes: &[Option<u32>]| {
        let mut starts =
            lanes.iter().zip(0..).filter_map(|(lane, at)| Some((*lane)?.wrapping_sub(at)));
        let first = starts.next();
        let is_whole = |start: u32| start.is_multiple_of(size) && starts.all(|it| it == start);
        first.is_none_or(is_whole).then_some(first.map(|start| start / size))
    };
    lanes.chunks(size as usize).map(group).collect()
}
