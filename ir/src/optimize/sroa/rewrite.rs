//! Replaces the accesses of promoted locals by reads and writes of their pieces' variables.

use smallvec::SmallVec;

use super::slices::members;
use super::variables::Variables;
use super::{Locals, Pointer, Slice};
use crate::BinaryOp::{LShr, Mul, Or, Shl};
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::effects::Transfer;
use crate::optimize::edit::{Editor, Replacements};
use crate::{Align, BinaryOp, Body, Intrinsic, MemAccess, Module, Op, Type, Value};

struct Rewriter<'a> {
    module: &'a Module,
    body: &'a mut Body,
    locals: &'a Locals,
    editor: Editor,
    variables: Variables,
    replacements: Replacements,
}

pub(super) fn apply(cx: Context, body: &mut Body, flow: &Flow, locals: &Locals) {
    let mut rewriter = Rewriter {
        module: cx.module,
        variables: Variables::new(body, locals),
        body,
        locals,
        editor: Editor::new(),
        replacements: Replacements::default(),
    };
    for block in flow.order() {
        let old = rewriter.editor.open(rewriter.body, block);
        for &inst in &old {
            rewriter.editor.origin = inst;
            match rewriter.replace(cx, inst) {
                Some(()) => rewriter.editor.remove(rewriter.body),
                None => rewriter.editor.keep(rewriter.body),
            }
        }
        rewriter.editor.close(old);
    }
    let Rewriter { variables, mut replacements, .. } = rewriter;
    variables.finish(body, flow, &mut replacements);
    replacements.apply(body);
}

impl<'a> Rewriter<'a> {
    /// Does the work of `inst`, if it is about a promoted local.
    fn replace(&mut self, cx: Context, inst: Value) -> Option<()> {
        let locals = self.locals;
        match (self.body.op(inst)?, self.body.operands(inst)) {
            (Op::Alloca { .. } | Op::GetElementPtr { .. }, _) => _ = locals.pointer(inst)?,
            (Op::Load(_), &[pointer]) => {
                let value = self.load(locals.pointer(pointer)?, self.body.ty(inst));
                if value != inst {
                    self.replacements.set(inst, value);
                }
            }
            (Op::Store(_), &[value, pointer]) => self.store(locals.pointer(pointer)?, value),
            (Op::Call, &[first, ..]) => match cx.intrinsic(self.body, inst)? {
                Intrinsic::LifetimeStart => self.reset(locals.pointer(first)?),
                Intrinsic::LifetimeEnd => _ = locals.pointer(first)?,
                _ => self.transfer(inst, cx.transfer(self.body, inst)?)?,
            },
            _ => return None,
        }
        Some(())
    }

    /// The pieces that overlap `size` bytes at `pointer`, each with its variable.
    fn pieces(
        &self,
        pointer: Pointer,
        size: u64,
    ) -> impl Iterator<Item = (usize, Slice)> + use<'a> {
        let local = &self.locals.all[pointer.local as usize];
        let start = pointer.offset as u64;
        let first = local.slices.partition_point(|piece| piece.end <= start);
        let pieces = local.slices[first..].iter().copied();
        let pieces = pieces.take_while(move |piece| size > 0 && piece.start < start + size);
        (local.first_variable + first..).zip(pieces)
    }

    fn reset(&mut self, pointer: Pointer) {
        let size = self.locals.all[pointer.local as usize].size;
        for (variable, piece) in self.pieces(Pointer { offset: 0, ..pointer }, size) {
            self.variables.write(self.editor.block, variable, self.body.const_undef(piece.ty));
        }
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        self.editor.convert(self.module, self.body, value, ty)
    }

    fn shift(&mut self, op: BinaryOp, value: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return value;
        }
        let ty = self.body.ty(value);
        let amount = self.body.const_int(ty, 8 * bytes as i64);
        self.editor.emit(self.body, Op::Binary(op), ty, &[value, amount])
    }

    /// How many bytes of the integer for `whole` are less significant than `part`.
    fn bytes_below(&self, whole: Slice, part: Slice) -> u64 {
        match self.module.data_layout().is_big_endian() {
            true => whole.end - part.end,
            false => part.start - whole.start,
        }
    }

    /// The `part` of a `value` that has the bytes `whole`.
    fn extract(&mut self, value: Value, whole: Slice, part: Slice) -> Value {
        if (whole.start, whole.end) == (part.start, part.end) {
            return self.convert(value, part.ty);
        }
        let bits = self.convert(value, integer_for(whole));
        let shifted = self.shift(LShr, bits, self.bytes_below(whole, part));
        self.convert(shifted, part.ty)
    }

    fn slice(&self, pointer: Pointer, ty: Type) -> Slice {
        let start = pointer.offset as u64;
        Slice { start, end: start + self.module.types().store_size(ty), ty }
    }

    fn load(&mut self, pointer: Pointer, ty: Type) -> Value {
        if ty.is_aggregate() {
            let mut whole = self.body.const_undef(ty);
            for member in members(self.module.types(), ty) {
                let value = self.load(pointer.moved(member.offset), member.ty);
                whole = self.editor.emit(self.body, Op::InsertValue, ty, &[whole, value]);
                self.body.set_indices(whole, &member.path);
            }
            return whole;
        }
        let wanted = self.slice(pointer, ty);
        let mut result = None;
        for (variable, piece) in self.pieces(pointer, wanted.end - wanted.start) {
            let stand_in = (piece == wanted).then_some(self.editor.origin);
            let value = self.variables.read(self.body, self.editor.block, variable, stand_in);
            let mut part =
                Slice { start: piece.start.max(wanted.start), end: piece.end.min(wanted.end), ty };
            if part == wanted {
                return self.extract(value, piece, part);
            }
            part.ty = integer_for(part);
            let bits = self.extract(value, piece, part);
            let bits = self.convert(bits, integer_for(wanted));
            let bits = self.shift(Shl, bits, self.bytes_below(wanted, part));
            let join = |low| {
                self.editor.emit(self.body, Op::Binary(Or), integer_for(wanted), &[low, bits])
            };
            result = Some(result.map_or(bits, join));
        }
        let bits = result.expect("each byte that is accessed is in a piece");
        self.convert(bits, ty)
    }

    fn store(&mut self, pointer: Pointer, value: Value) {
        let ty = self.body.ty(value);
        if ty.is_aggregate() {
            for member in members(self.module.types(), ty) {
                let part = self.editor.emit(self.body, Op::ExtractValue, member.ty, &[value]);
                self.body.set_indices(part, &member.path);
                self.store(pointer.moved(member.offset), part);
            }
            return;
        }
        let whole = self.slice(pointer, ty);
        for (variable, piece) in self.pieces(pointer, whole.end - whole.start) {
            let part = self.extract(value, whole, piece);
            self.variables.write(self.editor.block, variable, part);
            self.variables.describe(self.body, self.editor.origin, variable, part);
        }
    }

    /// Does a copy or a fill piece by piece. All is read before anything is written.
    fn transfer(&mut self, inst: Value, transfer: Transfer) -> Option<()> {
        let [to, from] = [transfer.to, transfer.from].map(|it| self.locals.pointer(it));
        let guide = to.or(from)?;
        let call = self.body.call(inst)?;
        let [to_align, from_align] =
            [0, 1].map(|index| call.arg_attrs(self.module, index).align.unwrap_or(Align::ONE));
        let mut values: SmallVec<[(u64, Value); 8]> = SmallVec::new();
        for (_, piece) in self.pieces(guide, transfer.size?) {
            let offset = piece.start - guide.offset as u64;
            let value = match from {
                _ if transfer.is_fill => self.repeated(transfer.from, piece),
                Some(from) => self.load(from.moved(offset), piece.ty),
                None => {
                    let address = self.editor.offset(self.module, self.body, transfer.from, offset);
                    let load = Op::Load(MemAccess::plain(from_align.at_offset(offset)));
                    self.editor.emit(self.body, load, piece.ty, &[address])
                }
            };
            values.push((offset, value));
        }
        for (offset, value) in values {
            if let Some(to) = to {
                self.store(to.moved(offset), value);
            } else {
                let address = self.editor.offset(self.module, self.body, transfer.to, offset);
                let store = Op::Store(MemAccess::plain(to_align.at_offset(offset)));
                self.editor.emit(self.body, store, Type::VOID, &[value, address]);
            }
        }
        Some(())
    }

    /// The value of `piece` in which every byte is `byte`.
    fn repeated(&mut self, byte: Value, piece: Slice) -> Value {
        if self.body.as_uint(byte) == Some(0) && piece.ty.address_space().is_none_or(|it| it == 0) {
            return self.body.const_zero(piece.ty);
        }
        let ty = integer_for(piece);
        let words =
            vec![u64::from_ne_bytes([1; 8]); (piece.end - piece.start).div_ceil(8) as usize];
        let ones = self.body.const_words(ty, &words);
        let wide = self.convert(byte, ty);
        let bits = self.editor.emit(self.body, Op::Binary(Mul), ty, &[wide, ones]);
        self.convert(bits, piece.ty)
    }
}

impl Pointer {
    fn moved(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes as i64, ..self }
    }
}

fn integer_for(slice: Slice) -> Type {
    Type::int(8 * (slice.end - slice.start) as u32)
}
