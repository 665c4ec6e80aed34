//! The names of the runtime's functions, and the calls to libgcc and libm that stand in for
//! instructions. No other file of this crate spells such a name.

use dagsmith_desc::cc::Convention;
use dagsmith_desc::{MathFunction, Op, Ty};
use dagsmith_ir::passes::Capabilities;
use smallvec::SmallVec;

use super::value::Words;
use super::{Legalizer, Typed};
use crate::calls::{LibraryArg, routine_call};
use crate::combine::{Combiner, tree};
use crate::graph::{Node, Value};

pub(crate) const MEMCPY: &str = "memcpy";
pub(crate) const MEMMOVE: &str = "memmove";
pub(crate) const MEMSET: &str = "memset";
pub(crate) const ABORT: &str = "abort";

/// GCC's name for the machine mode of `ty`.
fn mode(ty: Ty) -> &'static str {
    match ty {
        Ty::i8 => "qi",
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
        self.call_under(self.machine.abi().library, name, returns, signed, operands)
    }

    fn call_under(
        &mut self,
        convention: &'static Convention,
        name: String,
        returns: Ty,
        signed: bool,
        operands: &[Typed],
    ) -> Typed {
        let parts: SmallVec<[SmallVec<[Value; 4]>; 3]> = operands
            .iter()
            .map(|&operand| self.registers(operand).iter().map(|word| word.raw).collect())
            .collect();
        let arguments: SmallVec<[LibraryArg; 3]> = operands
            .iter()
            .zip(&parts)
            .map(|(operand, parts)| LibraryArg { ty: operand.ty, signed, parts })
            .collect();
        let Combiner { cx, dag, .. } = &mut self.combiner;
        match routine_call(cx, dag, convention, name, &arguments, returns) {
            Ok(result) => {
                let words: Words = result.parts.iter().map(|&part| self.legal(part)).collect();
                self.join_registers(returns, &words)
            }
            Err(message) => {
                self.fail(message);
                self.undef(returns)
            }
        }
    }

    /// The width up to which libgcc has integer functions.
    pub(super) fn widest_library_integer(&self) -> u32 {
        self.machine.max_libcall_bits()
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
        let signed = how != Op::zext;
        let result =
            match (self.machine.target().hooks.lowering.integer_routine)(self.machine, op, ty) {
                Some(own) => {
                    self.call_under(own.convention, own.name.into(), ty, signed, &operands)
                }
                None => self.call(format!("__{stem}{}3", mode(ty)), ty, signed, &operands),
            };
        self.resize(Op::trunc, x.ty, result)
    }

    /// A shift by any amount. libgcc takes that as an `int`.
    pub(super) fn shift_call(&mut self, op: Op, x: Typed, amount: Typed) -> Typed {
        let stem = match op {
            Op::shl => "ashl",
            Op::srl => "lshr",
            _ => "ashr",
        };
        let amount = self.resize(Op::zext, self.c_int(), amount);
        self.call_for_operator(op, stem, [x, amount])
    }

    /// `and`, `or` or `xor`, which only dagsmith's own runtime has.
    pub(super) fn logic_call(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        self.call_for_operator(op, op.name(), [x, y])
    }

    /// A call for an operator that call lowering takes to be inline.
    fn call_for_operator(&mut self, op: Op, stem: &str, operands: [Typed; 2]) -> Typed {
        let ty = operands[0].ty;
        if self.combiner.in_call {
            let needs = "an instruction for it, to put an argument on the stack";
            return self.lacks(&Node::new(op, ty), needs);
        }
        self.call(format!("__{stem}{}3", mode(ty)), ty, true, &operands)
    }

    /// The name of libm's function for floats of type `ty`, from its name for `double`.
    fn libm_name(&self, stem: &str, ty: Ty) -> String {
        let suffix = match ty {
            _ if ty == (self.machine.target().hooks.lowering.double)(self.machine) => "",
            Ty::f32 => "f",
            _ if ty == (self.machine.target().hooks.lowering.long_double)(self.machine) => "l",
            Ty::f64 => "f64",
            Ty::f80 => "f64x",
            _ => "f128",
        };
        format!("{stem}{suffix}")
    }

    /// Float arithmetic, if a library has it.
    pub(super) fn float_call(&mut self, op: Op, operands: &[Typed]) -> Option<Typed> {
        use Op::*;
        let ty = operands[0].ty;
        let name = match op {
            fadd | fsub | fmul | fdiv => format!("__{}{}3", &op.name()[1..], mode(ty)),
            fsqrt | ffloor | fceil | ftrunc | fround | froundeven | frint | fnearbyint => {
                self.libm_name(&op.name()[1..], ty)
            }
            frem => self.libm_name("fmod", ty),
            fma => self.libm_name("fma", ty),
            fminnum => self.libm_name("fmin", ty),
            fmaxnum => self.libm_name("fmax", ty),
            _ => return None,
        };
        Some(self.call(name, ty, false, operands))
    }

    /// A function of floats of 32 bits or more, whose operands and `result` have their C types.
    pub(super) fn math_call(
        &mut self,
        function: MathFunction,
        result: Ty,
        operands: &[Typed],
    ) -> Typed {
        let ty = operands[0].ty;
        let name = match function {
            MathFunction::PowI => format!("__powi{}2", mode(ty)),
            MathFunction::LRound | MathFunction::LRint if result != self.c_long() => {
                self.libm_name(&format!("l{}", function.name()), ty)
            }
            _ => self.libm_name(function.name(), ty),
        };
        self.call(name, result, true, operands)
    }

    pub(super) fn c_int(&self) -> Ty {
        Ty::int(self.machine.int_bits())
    }

    pub(super) fn c_long(&self) -> Ty {
        Ty::int(self.machine.pointer().bits().max(32))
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
        let returns = self.machine.target().hooks.lowering.float_comparison.unwrap_or(self.c_int());
        let order = self.call(format!("__{stem}{}2", mode(x.ty)), returns, false, &[x, y]);
        self.binary(test, order, 0)
    }
}
