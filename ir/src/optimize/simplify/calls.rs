//! Calls whose result is known, that were made already, or that a few instructions can do.

use smallvec::SmallVec;

use super::values::Expr;
use super::{Exits, Fate, Simplifier, fold, initializers};
use crate::optimize::analysis::alias::{Base, object_size, split_address};
use crate::optimize::analysis::effects::Transfer;
use crate::optimize::edit::{edges, intrinsic_call, transfer_call};
use crate::optimize::library;
use crate::{
    Align, BinaryOp, CastOp, FnFlags, Intrinsic, MemAccess, Op, TailKind, Type, Value, ValueKind,
};

impl Simplifier<'_> {
    pub(super) fn visit_call(&mut self, inst: Value) -> Fate {
        let cx = self.cx;
        let call = self.body.call(inst).expect("it is a call");
        if call.info.tail == TailKind::MustTail {
            self.apply_writes(inst);
            return Fate::Kept;
        }
        let fate = match call.intrinsic(cx.module) {
            Some(intrinsic) => match cx.transfer(self.body, inst) {
                Some(transfer) => self.visit_transfer(inst, transfer),
                None => self.fold_intrinsic(inst, intrinsic).into(),
            },
            None if cx.math_function(&call).is_some() => {
                self.fold_power(inst).or_else(|| self.fold_root(inst)).into()
            }
            None => self.fold_library_call(inst).into(),
        };
        if !matches!(fate, Fate::Kept) {
            return fate;
        }
        self.apply_writes(inst);
        self.use_summary(inst);
        let call = self.body.call(inst).expect("it is a call");
        let is_function_of_arguments = call.args.len() < 3
            && call.asm.is_none()
            && self.body.ty(inst) != Type::VOID
            && cx.effects(self.body, &call).memory.any().is_empty()
            && cx.is_duplicable(self.body, inst)
            && call.own_arg_attrs.iter().all(|attrs| attrs.ty.is_none());
        if is_function_of_arguments {
            self.reuse(Expr::of(self.body, inst)).into()
        } else {
            Fate::Kept
        }
    }

    /// Passes nothing for a parameter that the callee does not use, and takes its constant result.
    pub(super) fn use_summary(&mut self, inst: Value) {
        let Some(summary) = self.body.call(inst).and_then(|call| self.cx.summary_of(&call)) else {
            return;
        };
        for index in summary.unused.iter() {
            let poison = self.body.const_poison(self.body.ty(self.body.operands(inst)[index]));
            self.body.operands_mut(inst)[index] = poison;
            self.body.arg_attrs_mut(inst)[index].forget_promises();
        }
        if let Some(result) = summary.result {
            let result = result.value(self.body);
            self.replacements.set(inst, result);
        }
    }

    pub(super) fn never_returns(&self, inst: Value) -> bool {
        self.body.is(inst, Op::Call)
            && self.body.call(inst).is_some_and(|call| {
                call.info.tail != TailKind::MustTail
                    && self.cx.effects(self.body, &call).flags.contains(FnFlags::NORETURN)
            })
    }

    /// Ends the block here, in place of the `rest` of its instructions.
    pub(super) fn cut_off(&mut self, rest: &[Value]) {
        let block = self.editor.block;
        self.editor.emit(self.body, Op::Unreachable, Type::VOID, &[]);
        edges::drop_edges(self.body, block, rest[rest.len() - 1], None);
        for &inst in rest {
            self.editor.origin = inst;
            self.editor.remove(self.body);
        }
        self.exits[block.index()] = Exits::Nowhere;
        self.changes += 1;
    }

    fn fold_intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Option<Value> {
        let ty = self.body.ty(inst);
        let args: SmallVec<[Value; 4]> = self.body.call(inst)?.args.into();
        match intrinsic {
            Intrinsic::IsConstant => {
                let kind = self.body.kind(args[0]);
                let is_number =
                    matches!(kind, ValueKind::Int(_) | ValueKind::Float(_) | ValueKind::Zero);
                return is_number.then(|| self.body.const_int(ty, 1));
            }
            Intrinsic::Pow => return self.fold_power(inst),
            _ if let Some(name) = library::rounding_name(intrinsic) => {
                return self.narrow_rounding(name, args[0]);
            }
            Intrinsic::ObjectSize => return self.exact_object_size(args[0], ty),
            _ => {}
        }
        let numbers: SmallVec<[u64; 3]> =
            args.iter().map(|&arg| self.body.as_uint(arg)).collect::<Option<_>>()?;
        let operand_type = self.body.ty(*args.first()?);
        let bits = operand_type.int_bits()?;
        if let Some(result) = fold::intrinsic(intrinsic, &numbers, bits) {
            return Some(self.body.const_int(ty, result as i64));
        }
        let (result, overflows) = fold::checked(intrinsic, numbers[0], *numbers.get(1)?, bits)?;
        let members = [
            self.body.const_int(operand_type, result as i64),
            self.body.const_int(Type::I1, overflows.into()),
        ];
        Some(self.body.const_aggregate(ty, &members))
    }

    /// The bytes from `pointer` to the end of a local. Every other question waits for inlining.
    fn exact_object_size(&mut self, pointer: Value, ty: Type) -> Option<Value> {
        let (base @ Base::Value(_), offset) = split_address(self.cx, self.body, pointer) else {
            return None;
        };
        let rest = object_size(self.cx, self.body, base)?.checked_sub(offset.try_into().ok()?)?;
        (rest.checked_shr(ty.int_bits()?).unwrap_or(0) == 0)
            .then(|| self.body.const_int(ty, rest as i64))
    }

    /// A copy or a fill of up to a word is a load and a store.
    fn visit_transfer(&mut self, inst: Value, transfer: Transfer) -> Fate {
        let size = match transfer.size {
            Some(0) => return Fate::Removed,
            Some(size)
                if size.is_power_of_two() && size <= u64::from(self.cx.costs.word_bits / 8) =>
            {
                size
            }
            _ => return Fate::Kept,
        };
        let ty = Type::int(8 * size as u32);
        let call = self.body.call(inst).expect("it is a call");
        let [to, from] = [0, 1].map(|index| {
            MemAccess::plain(call.arg_attrs(self.cx.module, index).align.unwrap_or(Align::ONE))
        });
        let value = if transfer.is_fill {
            let Some(byte) = self.body.as_uint(transfer.from) else { return Fate::Kept };
            self.body.const_int(ty, i64::from_ne_bytes([byte as u8; 8]))
        } else {
            let load = self.body.create(Op::Load(from), ty, &[transfer.from], &[]);
            self.visit_load(load, from).unwrap_or_else(|| self.editor.insert(self.body, load))
        };
        let store = self.body.create(Op::Store(to), Type::VOID, &[value, transfer.to], &[]);
        if let Fate::Kept = self.visit_store(store, to) {
            self.editor.insert(self.body, store);
        }
        Fate::Removed
    }

    /// A square is a product, and exactly so.
    fn fold_power(&mut self, inst: Value) -> Option<Value> {
        let call = self.body.call(inst)?;
        let &[base, exponent] = call.args else { return None };
        let two = match self.body.ty(exponent) {
            Type::FLOAT => 2f32.to_bits().into(),
            Type::DOUBLE => 2f64.to_bits().into(),
            _ => return None,
        };
        let is_power = call.intrinsic(self.cx.module) == Some(Intrinsic::Pow)
            || self.cx.math_function(&call) == Some(b"pow");
        (is_power && self.body.kind(exponent) == ValueKind::Float(two))
            .then(|| self.binary(BinaryOp::FMul, base, base))
    }

    /// A `float` is rounded to the same whole number without being made a `double` first.
    fn narrow_rounding(&mut self, name: &str, wide: Value) -> Option<Value> {
        let module = self.cx.module;
        let narrow = *self.body.operands(wide).first()?;
        let is_extended =
            self.body.is(wide, Op::Cast(CastOp::FpExt)) && self.body.ty(narrow) == Type::FLOAT;
        let own_name = module.global(self.body.function()).name();
        let would_call_itself = own_name.strip_suffix(b"f") == Some(name.as_bytes());
        (is_extended && self.cx.program.is_hosted() && !would_call_itself).then_some(())?;
        let name = format!("llvm.{name}.f32");
        let rounded = intrinsic_call(module, self.body, name, Type::FLOAT, &[narrow]);
        self.editor.insert(self.body, rounded);
        Some(self.make(Expr::new(Op::Cast(CastOp::FpExt), self.body.ty(wide), &[rounded])))
    }

    /// The root of what cannot be negative leaves `errno` alone.
    fn fold_root(&mut self, inst: Value) -> Option<Value> {
        let argument = library::radicand(self.cx, self.body, inst)?;
        library::is_never_negative(self.cx, self.body, argument, library::MAX_DEPTH).then(|| {
            let root = library::square_root(self.cx.module, self.body, argument);
            self.editor.insert(self.body, root)
        })
    }

    /// `strlen` of a constant, and the checked copies of `_FORTIFY_SOURCE` that cannot fail.
    fn fold_library_call(&mut self, inst: Value) -> Option<Value> {
        let module = self.cx.module;
        let call = self.body.call(inst)?;
        let callee = module.global(call.direct?);
        let stem = match callee.name() {
            b"strlen" => "strlen",
            b"__memcpy_chk" => "memcpy",
            b"__memmove_chk" => "memmove",
            b"__memset_chk" => "memset",
            _ => return None,
        };
        let is_forbidden = call.flags(module).contains(FnFlags::NOBUILTIN)
            || self.cx.attrs.strings().any(|(key, _)| key.starts_with("no-builtin"));
        (callee.is_declaration() && !is_forbidden).then_some(())?;
        let ty = self.body.ty(inst);
        match *call.args {
            [text] if stem == "strlen" && ty.is_int() => {
                let ValueKind::Global { id, offset } = self.body.kind(text) else { return None };
                let length = initializers::string_length(self.cx, id, offset)?;
                Some(self.body.const_int(ty, length as i64))
            }
            [to, mut from, size, room]
                if stem != "strlen" && ty == Type::PTR && self.body.ty(to) == ty =>
            {
                let fits = self
                    .body
                    .as_uint(size)
                    .zip(self.body.as_uint(room))
                    .is_some_and(|(size, room)| size <= room);
                (self.body.ty(size).is_int() && (fits || self.body.as_int(room)? == -1))
                    .then_some(())?;
                match self.body.ty(from) {
                    Type::PTR if stem != "memset" => {}
                    byte if byte.is_int() && stem == "memset" => {
                        from = self.resize(CastOp::ZExt, from, Type::I8)
                    }
                    _ => return None,
                }
                let plain = transfer_call(module, self.body, stem, [to, from, size]);
                self.editor.insert(self.body, plain);
                self.apply_writes(plain);
                Some(to)
            }
            _ => None,
        }
    }
}
