//! The calls to libgcc and libm that stand in for instructions.

use dagsmith_desc::{Op, Ty};
use smallvec::SmallVec;

use super::value::Words;
use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::{Dag, LibraryArg, Node, Value, library_call};

/// GCC's name for the machine mode of `ty`.
fn mode(ty: Ty) -> &'static str {
    match ty {
        Ty::i16 => "hi",
        Ty::i32 => "si",
        Ty::i64 => "di",
        Ty::i128 => "ti",
        Ty::f32 => "sf",
        Ty::f64 => "df",
        Ty::f80 => "xf",
        _ => "tf",
    }
}

impl Legalizer<'_, '_> {
    /// Calls a function that has no side effects. Its integer arguments are `signed`, or none is.
    fn call(&mut self, name: String, returns: Ty, signed: bool, operands: &[Typed]) -> Typed {
        let parts: SmallVec<[SmallVec<[Value; 4]>; 3]> = operands
            .iter()
            .map(|&operand| self.words(operand).iter().map(|word| word.raw).collect())
            .collect();
        let arguments: SmallVec<[LibraryArg; 3]> = operands
            .iter()
            .zip(&parts)
            .map(|(operand, parts)| LibraryArg { ty: operand.ty, signed, parts })
            .collect();
        let (cx, dag) = self.b.for_adding();
        match library_call(cx, dag, Dag::ENTRY, name, &arguments, returns) {
            Ok(result) => {
                let words: Words = result.parts.iter().map(|&part| self.legal(part)).collect();
                self.join(returns, &words)
            }
            Err(message) => {
                self.fail(message);
                self.undef(returns)
            }
        }
    }

    /// The width up to which libgcc has integer functions.
    pub(super) fn widest_library_integer(&self) -> u32 {
        super::widest_library_integer(self.machine)
    }

    /// A multiplication, division or remainder.
    pub(super) fn integer_call(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        let (stem, how) = match op {
            Op::mul => ("mul", Op::anyext),
            Op::sdiv => ("div", Op::sext),
            Op::srem => ("mod", Op::sext),
            Op::udiv => ("udiv", Op::zext),
            _ => ("umod", Op::zext),
        };
        let ty = Ty::int(x.ty.bits().next_power_of_two().max(self.word.bits()));
        if ty.bits() > self.widest_library_integer() {
            return self.cannot(&Node::new(op, x.ty), &[x, y]);
        }
        let operands = [x, y].map(|operand| self.resize(how, ty, operand));
        let result = self.call(format!("__{stem}{}3", mode(ty)), ty, how != Op::zext, &operands);
        self.resize(Op::trunc, x.ty, result)
    }

    /// Float arithmetic, if a library has it.
    pub(super) fn float_call(&mut self, op: Op, operands: &[Typed]) -> Option<Typed> {
        let ty = operands[0].ty;
        let suffix = match ty {
            Ty::f32 => "f",
            Ty::f64 => "",
            Ty::f128 if self.is_legal(Ty::f80) => "f128",
            _ => "l",
        };
        use Op::*;
        let name = match op {
            fadd | fsub | fmul | fdiv => format!("__{}{}3", &op.name()[1..], mode(ty)),
            fsqrt | ffloor | fceil | ftrunc | fround | froundeven | frint | fnearbyint => {
                format!("{}{suffix}", &op.name()[1..])
            }
            frem => format!("fmod{suffix}"),
            fma => format!("fma{suffix}"),
            fminnum => format!("fmin{suffix}"),
            fmaxnum => format!("fmax{suffix}"),
            _ => return None,
        };
        Some(self.call(name, ty, false, operands))
    }

    /// A conversion between floats of 32 bits or more, or between one and an integer that libgcc has.
    pub(super) fn conversion_call(&mut self, op: Op, to: Ty, x: Typed) -> Typed {
        let (stem, count) = match op {
            Op::fpext => ("extend", "2"),
            Op::fptrunc => ("trunc", "2"),
            Op::fptosi => ("fix", ""),
            Op::fptoui => ("fixuns", ""),
            Op::sitofp => ("float", ""),
            _ => ("floatun", ""),
        };
        self.call(format!("__{stem}{}{}{count}", mode(x.ty), mode(to)), to, op == Op::sitofp, &[x])
    }

    /// Compares floats with libgcc, whose functions give an integer that relates to zero as their
    /// name says if the operands do, and otherwise not.
    pub(super) fn compare_in_software(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        use Op::*;
        if x.ty.bits() == 16 {
            return tree!(self, ({op} (fpext[Ty::f32] x) (fpext[Ty::f32] y)));
        }
        let (stem, test) = match op {
            fsetoeq => ("eq", seteq),
            fsetune => ("ne", setne),
            fsetolt => ("lt", setlt),
            fsetuge => ("lt", setge),
            fsetole => ("le", setle),
            fsetugt => ("le", setgt),
            fsetogt => ("gt", setgt),
            fsetule => ("gt", setle),
            fsetoge => ("ge", setge),
            fsetult => ("ge", setlt),
            fsetuno => ("unord", setne),
            fsetord => ("unord", seteq),
            fsetueq => return tree!(self, (or (fsetuno x y) (fsetoeq x y))),
            _ => return tree!(self, (and (fsetord x y) (fsetune x y))),
        };
        let int = Ty::int(self.word.bits().min(32));
        let order = self.call(format!("__{stem}{}2", mode(x.ty)), int, false, &[x, y]);
        self.binary(test, order, 0)
    }
}
