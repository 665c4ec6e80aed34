//! The meaning of operators and trees, on values of up to 64 bits.
//!
//! A value is kept sign-extended from its type, as [`Ty::wrap`] does; a float is its bits. The
//! simulator and the check of patterns both compute with this module. Vectors have an entry of
//! their own, [`Operation::apply_to_vectors`].

mod float;
mod integer;
#[cfg(test)]
mod tests;
mod vector;

use crate::{Machine, Op, OpTraits, Term, Ty, Typed};

/// What an operator gives for the operands that a DAG leaves undefined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reading {
    /// Poison.
    Dag,
    /// The one value that the operator's description names.
    Semantics,
}

/// An operator at its types.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Operation {
    /// The operator.
    pub op: Op,
    /// The type of its result.
    pub ty: Ty,
    /// Its suffix, or [`Ty::none`].
    pub suffix: Ty,
    /// The type of its first operand.
    pub from: Ty,
}

impl Operation {
    /// The operation at the root of `tree`, if that is an operator.
    pub fn of(tree: &Typed) -> Option<Operation> {
        let Term::Op(op, suffix) = tree.term else { return None };
        let from = tree.operands.first().map_or(Ty::none, |operand| operand.ty);
        Some(Operation { op, ty: tree.ty, suffix, from })
    }

    /// Its value in an instruction's semantics; operands past its arity are passed over.
    ///
    /// `None` unless the operands alone give the value, and every type is an integer of up to 64
    /// bits, the flags, `f32` or `f64`. A NaN that is computed is the positive quiet one.
    #[inline]
    pub fn apply(self, operands: [i64; 3]) -> Option<i64> {
        if self.ty.bits() > 64 || self.from.bits() > 64 {
            return None;
        }
        let value = integer::apply(self, operands).or_else(|| float::apply(self, operands))?;
        Some(self.ty.wrap(value))
    }

    /// The second value of an operator that has two: whether the first overflowed.
    pub fn overflows(self, [x, y, _]: [i64; 3]) -> Option<bool> {
        integer::overflows(self.op, self.ty, x, y)
    }

    /// Whether a DAG leaves its value undefined for these operands.
    pub fn is_poison(self, operands: [i64; 3]) -> bool {
        integer::is_poison(self, operands) || float::is_out_of_range(self, operands[0])
    }

    /// For an atomic update of the value `old` in memory: what it leaves there.
    pub fn updated(self, old: i64, [x, y, _]: [i64; 3]) -> Option<i64> {
        let op = match self.op {
            Op::atomic_swap => return Some(x),
            Op::atomic_cmpxchg => return Some(if old == x { y } else { old }),
            Op::atomic_add => Op::add,
            Op::atomic_and => Op::and,
            Op::atomic_or => Op::or,
            Op::atomic_xor => Op::xor,
            Op::atomic_smin => Op::smin,
            Op::atomic_smax => Op::smax,
            Op::atomic_umin => Op::umin,
            Op::atomic_umax => Op::umax,
            _ => return None,
        };
        let ty = self.suffix;
        Operation { op, ty, suffix: Ty::none, from: ty }.apply([old, ty.wrap(x), 0])
    }
}

/// Gives the value of a node that its operands' values do not determine, or `None` for poison.
pub type World<'a> = dyn FnMut(&Typed, &[i128]) -> Option<i128> + 'a;

impl Typed {
    /// Its value, given that of each variable; `None` for poison. Only a vector has more than 64 bits.
    ///
    /// `world` is asked about fixed registers, memory, jumps, symbols and the program counter, after
    /// their operands. Of a `select`, only the chosen side is evaluated.
    pub fn evaluate(
        &self,
        machine: &Machine,
        reading: Reading,
        vars: &[i128],
        world: &mut World,
    ) -> Option<i128> {
        if let (Term::Op(Op::select, _), [condition, yes, no]) = (self.term, &self.operands[..]) {
            let chosen =
                if condition.evaluate(machine, reading, vars, world)? != 0 { yes } else { no };
            return chosen.evaluate(machine, reading, vars, world);
        }
        let values =
            self.operands.iter().map(|operand| operand.evaluate(machine, reading, vars, world));
        let values: smallvec::SmallVec<[i128; 4]> = values.collect::<Option<_>>()?;
        let first_three = std::array::from_fn(|index| values.get(index).copied().unwrap_or(0));
        let value = match (self.term, Operation::of(self)) {
            (Term::Var(var), _) => vars[usize::from(var)],
            (Term::Lit(value), _) => self.ty.spread(value),
            (Term::Address(_), _) => {
                self.address(machine)?.evaluate(machine, reading, &values, world)?
            }
            (_, Some(operation)) if !operation.op.is(OpTraits::CHAINED) => {
                let scalars = first_three.map(|value| value as i64);
                let value = if operation.has_vectors() {
                    operation
                        .apply_to_vectors(first_three.map(|it| it as u128))
                        .map(|it| it as i128)
                } else if reading == Reading::Dag && operation.is_poison(scalars) {
                    return None;
                } else {
                    operation.apply(scalars).map(i128::from)
                };
                value.or_else(|| world(self, &values))?
            }
            _ => world(self, &values)?,
        };
        Some(if self.ty.is_vector() { value } else { self.ty.wrap(value as i64).into() })
    }

    /// For an address mode: the tree that computes the address, whose variables are the parts.
    pub fn address(&self, machine: &Machine) -> Option<Typed> {
        let Term::Address(mode) = self.term else { return None };
        let class = |part: u8| crate::VarKind::of(mode.parts[usize::from(part)].1).class();
        Some(Typed::infer(machine, &mode.value, &class, Some(self.ty)))
    }
}
