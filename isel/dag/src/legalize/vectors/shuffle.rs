//! Finds operators that put the bytes of one or two registers in a wanted order.
//!
//! A candidate is judged by evaluating it on numbered bytes, so it is chosen by its meaning alone.

use dagsmith_desc::eval::Operation;
use dagsmith_desc::{Op, Ty};
use smallvec::SmallVec;

use super::{VectorLegalizer, ints};
use crate::graph::Value;

const BYTES: usize = Ty::v128.bytes() as usize;

/// For each byte of the result: 1 to 16 for a byte of the first source, 17 to 32 for one of the
/// second, and zero if any value will do.
#[derive(Clone, Copy)]
pub(super) struct Wanted([u8; BYTES]);

/// For each lane of the result, its number among the lanes of both sources.
type Lanes = SmallVec<[Option<u32>; BYTES]>;

impl Wanted {
    pub(super) const NOTHING: Wanted = Wanted([0; BYTES]);
    /// The first source as it is.
    pub(super) const FIRST: Wanted =
        Wanted([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]);

    /// Asks for lane `from` of a source in lane `index`.
    pub(super) fn set(&mut self, width: u32, index: u32, source: usize, from: u32) {
        let size = width as usize / 8;
        for byte in 0..size {
            self.0[index as usize * size + byte] =
                (source * BYTES + from as usize * size + byte + 1) as u8;
        }
    }

    /// Asks for the bytes that this asks for, but each from its own place in the first source.
    pub(super) fn in_place(self) -> Wanted {
        self.map(|place, _| Some(place))
    }

    /// Changes each wanted byte, given its place and its number from zero.
    fn map(self, change: impl Fn(u8, u8) -> Option<u8>) -> Wanted {
        let changed = |place: usize| change(place as u8, self.0[place].checked_sub(1)?);
        Wanted(std::array::from_fn(|place| changed(place).map_or(0, |byte| byte + 1)))
    }

    /// What is wanted of one source, as if that were the first.
    fn of_source(self, source: u8) -> Wanted {
        self.map(|_, byte| (byte / BYTES as u8 == source).then_some(byte % BYTES as u8))
    }

    /// Ones in the bytes that matter.
    fn mask(self) -> u128 {
        u128::from_le_bytes(self.0.map(|byte| if byte == 0 { 0 } else { 0xff }))
    }

    fn is_met_by(self, bytes: u128) -> bool {
        bytes & self.mask() == u128::from_le_bytes(self.0)
    }

    /// The wanted bytes as a move of lanes of `width` bits, if they are one.
    fn lanes(self, width: u32) -> Option<Lanes> {
        let size = width / 8;
        let lane = |bytes: &[u8]| {
            let wanted = bytes.iter().zip(1..).filter(|(byte, _)| **byte != 0);
            let mut starts = wanted.map(|(&byte, place)| u32::from(byte).wrapping_sub(place));
            let first = starts.next();
            let is_whole = |start: u32| start.is_multiple_of(size) && starts.all(|it| it == start);
            first.is_none_or(is_whole).then_some(first.map(|start| start / size))
        };
        self.0.chunks(size as usize).map(lane).collect()
    }
}

/// The numbered bytes of a source.
fn numbered(source: usize) -> u128 {
    u128::from_le_bytes(Wanted::FIRST.0.map(|byte| byte + (source * BYTES) as u8))
}

/// An operator on one or both sources.
struct Move {
    op: Op,
    shape: Ty,
    number: Option<i64>,
}

/// The operand of `permute` that gives `lanes` out of `among`. Free lanes follow the pattern of the
/// first wanted one, since some machines only reverse.
pub(super) fn order(lanes: &[Option<u32>], among: u32) -> Option<i64> {
    let flip = lanes.iter().zip(0..).find_map(|(lane, index)| Some((*lane)? ^ index)).unwrap_or(0);
    let field = |(lane, index): (&Option<u32>, u32)| {
        i64::from(lane.unwrap_or(index ^ flip) % among) << (index * among.ilog2())
    };
    (lanes.len() <= 8).then(|| lanes.iter().zip(0..).map(field).sum())
}

/// The operand of `mix_lanes`: a one for each of `lanes` that the second source has.
fn from_second(lanes: &[Option<u32>]) -> Option<i64> {
    let count = lanes.len() as u32;
    let bit = |(lane, index): (&Option<u32>, u32)| i64::from(*lane >= Some(count)) << index;
    (count <= 8).then(|| lanes.iter().zip(0..).map(bit).sum())
}

/// The moves that may give `wanted`, widest lanes first.
fn candidates(wanted: Wanted) -> impl Iterator<Item = Move> {
    use Op::*;
    let of_lanes = [64, 32, 16, 8].into_iter().filter_map(move |width| {
        let lanes = wanted.lanes(width)?;
        let shape = ints(width);
        let (index, lane) =
            lanes.iter().zip(0..).find_map(|(lane, index)| Some((index, (*lane)?)))?;
        let count = shape.lanes();
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let numbered = [
            (permute, order(&lanes, count)),
            (splat_lane, Some((lane % count).into())),
            (permute_low, order(low, count / 2)),
            (permute_high, order(high, count / 2)),
            (shuffle, order(&lanes, count)),
            (mix_lanes, from_second(&lanes)),
            (transpose, Some((lane % 2).into())),
            (slide, Some(((lane + count - index) % count).into())),
        ];
        let numbered = numbered.into_iter().filter(|(_, number)| number.is_some());
        let plain = [zip_low, zip_high, unzip_even, unzip_odd].map(|op| (op, None));
        let mut moves: SmallVec<[(Op, Option<i64>); 12]> =
            plain.into_iter().chain(numbered).collect();
        // These two keep their operand, and are never more expensive than the others.
        moves.sort_by_key(|&(op, _)| !matches!(op, permute | splat_lane));
        Some(moves.into_iter().map(move |(op, number)| Move { op, shape, number }))
    });
    let first = wanted.0.iter().zip(1..).find(|(byte, _)| **byte != 0);
    let distance = first.map_or(0, |(&byte, place)| 8 * (i64::from(byte) - place));
    let op = if distance > 0 { srl_by } else { shl_by };
    let shift = Move { op, shape: Ty::v2i64, number: Some(distance.abs()) };
    let swaps = [16, 32, 64].map(|width| Move { op: bswap, shape: ints(width), number: None });
    std::iter::once(shift).chain(of_lanes.flatten()).chain(swaps)
}

impl VectorLegalizer<'_, '_> {
    /// A register with the `wanted` bytes of `sources`.
    pub(super) fn shuffle(&mut self, wanted: Wanted, sources: [Value; 2]) -> Option<Value> {
        let [first, second] = [0, 1].map(|source| wanted.of_source(source));
        match (first.mask(), second.mask()) {
            (_, 0) => return self.rearrange(first, sources[0]),
            (0, _) => return self.rearrange(second, sources[1]),
            _ => {}
        }
        let moved = self.in_one_move(wanted, sources, &[[0, 1], [1, 0]]);
        moved.or_else(|| self.shuffle_lower_halves(wanted, sources)).or_else(|| {
            let [x, y] = [self.rearrange(first, sources[0])?, self.rearrange(second, sources[1])?];
            let mask = self.vector_constant(first.mask());
            self.blend(mask, x, y)
        })
    }

    /// Joins two vectors that each fill half a register, where one move then gives any order.
    fn shuffle_lower_halves(&mut self, wanted: Wanted, sources: [Value; 2]) -> Option<Value> {
        const HALF: u8 = BYTES as u8 / 2;
        let joined = wanted.map(|_, byte| match byte / HALF {
            0 => Some(byte),
            2 => Some(byte - HALF),
            _ => None,
        });
        (joined.mask() == wanted.mask() && self.has_rule(Op::lookup, Ty::v16i8)).then_some(())?;
        let both = self.covered(Op::zip_low, Ty::v2i64, &sources)?;
        self.rearrange(joined, both)
    }

    /// A register with the `wanted` bytes of `x`.
    pub(super) fn rearrange(&mut self, wanted: Wanted, x: Value) -> Option<Value> {
        if wanted.is_met_by(numbered(0)) {
            return Some(x);
        } else if let Some(moved) = self.in_one_move(wanted, [x; 2], &[[0, 0]]) {
            return Some(moved);
        } else if let Some(op) = self.byte_lookup() {
            let indices = u128::from_le_bytes(wanted.0.map(|byte| byte.saturating_sub(1)));
            let indices = self.vector_constant(indices);
            return self.covered(op, Ty::v16i8, &[x, indices]);
        } else if let Some(lanes) = wanted.lanes(16) {
            return self.rearrange_halves(&lanes, x);
        }
        // It may be a move of 16-bit lanes whose bytes change places.
        let unswapped = Wanted(std::array::from_fn(|place| wanted.0[place ^ 1]));
        unswapped.lanes(16)?;
        let words = self.rearrange(unswapped, x)?;
        self.funnel(Ty::v8i16, [words; 2], 8)
    }

    /// An operator that takes any bytes of a register by their numbers.
    pub(super) fn byte_lookup(&self) -> Option<Op> {
        [Op::lookup, Op::pick_lanes].into_iter().find(|&op| self.has_rule(op, Ty::v16i8))
    }

    /// One operator on `sources`, taken in one of `orders`; or else one lane that is moved alone.
    fn in_one_move(
        &mut self,
        wanted: Wanted,
        sources: [Value; 2],
        orders: &[[usize; 2]],
    ) -> Option<Value> {
        for Move { op, shape, number } in candidates(wanted) {
            if !self.has_rule_with(op, shape, number) {
                continue;
            }
            let operation = Operation { op, ty: Ty::v128, suffix: shape, from: Ty::v128 };
            let vectors = op.arity() - usize::from(number.is_some());
            for order in orders {
                let mut operands = [number.unwrap_or(0) as u128; 3];
                for at in 0..vectors {
                    operands[at] = numbered(order[at]);
                }
                if operation.apply_to_vectors(operands).is_some_and(|it| wanted.is_met_by(it)) {
                    let operands = &order.map(|source| sources[source])[..vectors];
                    return match number {
                        Some(number) => self.covered_with(op, shape, operands, number),
                        None => self.covered(op, shape, operands),
                    };
                }
            }
        }
        [64, 32, 16, 8]
            .into_iter()
            .find_map(|width| self.move_one_lane(wanted, sources, ints(width)))
    }

    fn move_one_lane(&mut self, wanted: Wanted, sources: [Value; 2], shape: Ty) -> Option<Value> {
        let lanes = wanted.lanes(shape.lane().bits())?;
        let count = shape.lanes();
        (self.register == Ty::v128).then_some(())?;
        (0..2).find_map(|base| {
            let wanted = lanes.iter().zip(0..).filter_map(|(lane, index)| Some((index, (*lane)?)));
            let mut strays = wanted.filter(|&(index, lane)| lane != base * count + index);
            let (index, lane) = strays.next().filter(|_| strays.next().is_none())?;
            let held =
                self.extract(shape, sources[(lane / count) as usize], (lane % count) as usize);
            self.covered_with(Op::insert_lane, shape, &[sources[base as usize], held], index.into())
        })
    }

    /// Brings into each half the two pairs of 16-bit lanes that it needs, and orders them there.
    fn rearrange_halves(&mut self, lanes: &[Option<u32>], x: Value) -> Option<Value> {
        let mut pairs = [None; 4];
        let mut inside = [None; 8];
        for (index, lane) in lanes.iter().enumerate() {
            let (Some(lane), half) = (lane, &mut pairs[index / 4 * 2..][..2]) else { continue };
            let place = half.iter().position(|pair| pair.is_none_or(|pair| pair == lane / 2))?;
            half[place] = Some(lane / 2);
            inside[index] = Some(2 * place as u32 + lane % 2);
        }
        let steps = [
            (Op::permute, Ty::v4i32, &pairs[..]),
            (Op::permute_low, Ty::v8i16, &inside[..4]),
            (Op::permute_high, Ty::v8i16, &inside[4..]),
        ];
        steps.into_iter().try_fold(x, |x, (op, shape, lanes)| {
            let stays =
                lanes.iter().zip(0..).all(|(lane, index)| lane.is_none_or(|it| it == index));
            if stays { Some(x) } else { self.covered_with(op, shape, &[x], order(lanes, 4)?) }
        })
    }
}
