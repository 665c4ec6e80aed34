//! Calls of intrinsics against their signatures, whose letters `intrinsic.rs` explains.

use super::{Verifier, ensure};
use crate::{Call, Intrinsic, Result, Type, Types};

impl Verifier<'_> {
    pub(super) fn intrinsic(&self, call: &Call<'_>, intrinsic: Intrinsic) -> Result<()> {
        let signature = intrinsic.signature().as_bytes();
        let (letters, is_open) = match signature[2..].strip_suffix(b".") {
            Some(fixed) => (fixed, true),
            None => (&signature[2..], false),
        };
        let result = (signature[0], self.types.function_type(call.info.ty).result);
        let args = letters.iter().zip(call.args).map(|(&letter, &arg)| (letter, self.body.ty(arg)));
        let mut all = args.chain([result]);
        let is_capital = |letter: u8| b"IFVA".contains(&letter);
        let main = all.clone().find(|it| is_capital(it.0)).map_or(Type::VOID, |it| it.1);
        let count_fits =
            call.args.len() == letters.len() || (is_open && call.args.len() > letters.len());
        let name = intrinsic.name();
        ensure!(
            count_fits && all.all(|(letter, ty)| fits(self.types, letter, ty, main)),
            "`llvm.{name}` cannot have the type `{}`",
            self.module.type_name(call.info.ty)
        );
        for (position, (&letter, &arg)) in letters.iter().zip(call.args).enumerate() {
            let is_valid = letter != b'k' || self.body.as_uint(arg).is_some();
            ensure!(is_valid, "argument {} of `llvm.{name}` must be a constant", position + 1);
        }
        self.subvector(call, intrinsic, result.1)
    }

    /// Checks that a part that is extracted or inserted lies inside its vector.
    fn subvector(&self, call: &Call<'_>, intrinsic: Intrinsic, result: Type) -> Result<()> {
        let body = self.body;
        let types = self.types;
        let (whole, part, index) = match (intrinsic, call.args) {
            (Intrinsic::VectorExtract, &[whole, index]) => (body.ty(whole), result, index),
            (Intrinsic::VectorInsert, &[_, part, index]) => (result, body.ty(part), index),
            (Intrinsic::PartialReduceAdd, &[sums, terms]) => {
                let whole = body.ty(terms);
                let part = body.ty(sums);
                let divides = types
                    .lanes(whole)
                    .zip(types.lanes(part))
                    .is_some_and(|(all, some)| all.is_multiple_of(some));
                ensure!(
                    divides && types.scalar(whole) == types.scalar(part),
                    "the terms do not fit their sums"
                );
                return Ok(());
            }
            _ => return Ok(()),
        };
        let end = body
            .as_uint(index)
            .zip(types.lanes(part))
            .map(|(at, lanes)| at.saturating_add(lanes.into()));
        let is_inside = end.zip(types.lanes(whole)).is_some_and(|(end, lanes)| end <= lanes.into());
        ensure!(
            is_inside && types.scalar(whole) == types.scalar(part),
            "the part does not fit its vector"
        );
        Ok(())
    }
}

/// Whether `ty` may stand for `letter`, where `main` stands for the capital.
fn fits(types: &Types, letter: u8, ty: Type, main: Type) -> bool {
    let lane = types.scalar(ty);
    let is_parallel = || types.lanes(ty) == types.lanes(main);
    let is_pair = |second: u8| {
        let field = |position| types.element(ty, position).unwrap_or(Type::VOID);
        ty.is_struct()
            && types.element_count(ty) == 2
            && field(0) == main
            && fits(types, second, field(1), main)
    };
    match letter {
        b'v' => ty == Type::VOID,
        b'p' => ty.is_pointer(),
        b'b' => ty == Type::I1,
        b'1' => ty == Type::I8,
        b'4' => ty == Type::I32,
        b'8' => ty == Type::I64,
        b'M' => ty == Type::METADATA,
        b'n' | b'k' => ty.is_int(),
        b'I' => ty == main && lane.is_int(),
        b'F' => ty == main && lane.is_float(),
        b'V' => ty == main && ty.is_vector(),
        b'A' => ty == main && types.is_sized(ty),
        b'i' => lane.is_int() && is_parallel(),
        b'f' => lane.is_float() && is_parallel(),
        b'm' => lane == Type::I1 && is_parallel(),
        b'q' => lane.is_pointer() && is_parallel(),
        b'e' => main.is_vector() && ty == types.scalar(main),
        b'o' => is_pair(b'm'),
        b'x' => is_pair(b'i'),
        b'2' => is_pair(b'F'),
        _ => true,
    }
}
