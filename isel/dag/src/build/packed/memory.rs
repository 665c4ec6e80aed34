//! Loads and stores of vector registers. A narrow vector, or the end of a wide one, is accessed as
//! a float, which the same registers hold.

use std::ops::Range;

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::Type;
use smallvec::SmallVec;

use super::{DagBuilder, Packed, Scalars};
use crate::{Memory, Value};

/// One access.
struct Piece {
    ty: Ty,
    lanes: Range<usize>,
    offset: i64,
}

impl DagBuilder<'_> {
    /// The accesses that cover the first lanes of a `ty`, each at least two of them.
    fn pieces(&self, ty: Type, width: u32) -> SmallVec<[Piece; 2]> {
        let count = self.module.types().lanes(ty).unwrap_or(0) as usize;
        let (mut pieces, mut done) = (SmallVec::new(), 0);
        for ty in [Ty::v128, Ty::f64, Ty::f32] {
            let each = (ty.bits() / width) as usize;
            let is_usable =
                each > 1 && ty.shape().is_none_or(|it| self.has_rule(Op::first_lane, it));
            while is_usable && done + each <= count {
                let offset = done as i64 * i64::from(width / 8);
                pieces.push(Piece { ty, lanes: done..done + each, offset });
                done += each;
            }
        }
        pieces
    }

    /// Appends the first lanes of the `ty` at `address` to `scalars`, and gives how many they are.
    pub(in crate::build) fn load_packed(
        &mut self,
        ty: Type,
        (base, offset): (Value, i64),
        memory: Memory,
        scalars: &mut Scalars,
    ) -> usize {
        let Some(width) = self.working_width(ty) else { return 0 };
        let (lane, before) = (self.lane_ty(ty), scalars.len());
        for piece in self.pieces(ty, width) {
            let address = self.offset(base, offset + piece.offset);
            let mut bits = self.load(piece.ty, address, memory.at(offset + piece.offset));
            if let Some(shape) = piece.ty.shape() {
                bits = self.on_lanes(Op::first_lane, shape, &[bits]);
            }
            scalars.extend(self.unpack(&Packed::single(bits, width, piece.lanes.len()), lane));
        }
        scalars.len() - before
    }

    /// Stores the first of `lanes`, and gives how many they are. Scalars are not worth packing.
    pub(in crate::build) fn store_packed(
        &mut self,
        ty: Type,
        lanes: &[Value],
        (base, offset): (Value, i64),
        memory: Memory,
    ) -> usize {
        let Some(width) = self.working_width(ty) else { return 0 };
        let is_constant =
            |&lane: &Value| matches!(self.dag[lane].op, Op::constant | Op::float_constant);
        let is_whole = memory.volatile
            || self.present_width(lanes).is_some()
            || lanes.iter().all(|&lane| lane == lanes[0]) && lanes.len() > 2
            || lanes.iter().all(is_constant) && lanes.len() >= super::lanes_in_register(width);
        let pieces = if is_whole { self.pieces(ty, width) } else { SmallVec::new() };
        for piece in &pieces {
            let register = self.pack_register(&lanes[piece.lanes.clone()], width);
            let bits = piece.ty.shape().map_or(register, |shape| self.first_float(shape, register));
            let address = self.offset(base, offset + piece.offset);
            self.store(bits, address, memory.at(offset + piece.offset));
        }
        pieces.last().map_or(0, |piece| piece.lanes.end)
    }

    fn first_float(&mut self, shape: Ty, register: Value) -> Value {
        match self.dag[register] {
            node if (node.op, node.suffix) == (Op::first_lane, shape) => node.operand(0),
            _ => self.extract(shape, register, 0),
        }
    }

    /// A register with `byte` in every lane.
    pub(in crate::build) fn splat_byte(&mut self, byte: Value) -> Value {
        self.pack_register(&[byte; Ty::v16i8.lanes() as usize], 8)
    }
}
