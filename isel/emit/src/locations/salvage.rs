//! Computes a value that no place holds from values that some do.
//!
//! The value may have been folded into an address, deleted by a pass, or overwritten since. Its IR
//! instruction is still there to read, and becomes a program for the debugger's stack machine. That
//! has only integers as wide as an address, and what is pushed has undefined bits above its width.

use dagsmith_ir::debug::DebugOperand;
use dagsmith_ir::{BinaryOp, CastOp, IntPredicate, Op, Value};
use gimli::constants::*;
use smallvec::{SmallVec, smallvec};

use super::assignments::operand_of;
use super::values::{Locator, Query};
use super::{Term, ValueLocation};

/// A longer program is not worth its bytes.
const MAX_TERMS: usize = 32;

/// What the bits above a value must be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fill {
    Any,
    Zeros,
    Sign,
}

impl Locator<'_> {
    /// The values from which [`Locator::salvage`] may compute `value`.
    pub(super) fn salvage_inputs(&self, value: Value) -> SmallVec<[Value; 4]> {
        match self.body.op(value) {
            Some(
                Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::GetElementPtr { .. } | Op::Freeze,
            ) => SmallVec::from_slice(self.body.operands(value)),
            Some(Op::Phi) => self
                .body
                .lockstep(value)
                .map_or(smallvec![], |it| smallvec![it.start, it.leader, it.leader_start]),
            _ => smallvec![],
        }
    }

    pub(super) fn salvage(
        &self,
        value: Value,
        query: &mut Query,
        depth: u32,
    ) -> Option<ValueLocation> {
        let body = self.body;
        let op = body.op(value)?;
        let bits = self.integer_bits(value)?;
        let mut program = Program { locator: self, query, depth, terms: Vec::new() };
        match (op, body.operands(value)) {
            (Op::Freeze, &[x]) => return program.find(x),
            (Op::Cast(CastOp::Trunc), &[x]) if self.integer_bits(x).is_none() => {
                return self.low_bits(x, value, bits, program.query);
            }
            (Op::Cast(cast), &[x]) => {
                let fill = match cast {
                    CastOp::SExt => Fill::Sign,
                    CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr => {
                        Fill::Zeros
                    }
                    _ => return None,
                };
                program.push(x, if self.integer_bits(x)? >= bits { Fill::Any } else { fill })?;
            }
            (Op::Binary(op), &[x, y]) => program.binary(op, x, y)?,
            (Op::ICmp(predicate), &[x, y]) => program.compare(predicate, x, y)?,
            (Op::GetElementPtr { .. }, &[base, ..]) => {
                let mut terms = SmallVec::<[_; 2]>::new();
                let offset = body.gep_terms(self.module.types(), value, |term| terms.push(term));
                if terms.is_empty() {
                    return program.find(base).and_then(|base| offset_by(base, offset));
                }
                program.push(base, Fill::Any)?;
                for term in terms {
                    program.push(term.index, Fill::Sign)?;
                    program.with_number(term.stride as i64, DW_OP_mul);
                    program.operator(DW_OP_plus);
                }
                program.with_number(offset, DW_OP_plus);
            }
            (Op::Phi, _) => program.counter(value)?,
            _ => return None,
        }
        let terms = program.terms;
        (terms.len() <= MAX_TERMS).then_some(ValueLocation::Computed(terms))
    }

    /// The width of `value`, if it is an integer or a pointer that the debugger can reckon with.
    fn integer_bits(&self, value: Value) -> Option<u32> {
        let ty = self.body.ty(value);
        let bits =
            (ty.is_int() || ty.is_pointer()).then(|| self.bits_of(DebugOperand::Value(value)));
        bits.filter(|&bits| bits <= self.machine.address().bits())
    }
}

/// The address `offset` bytes after `address`.
pub(super) fn offset_by(address: ValueLocation, extra: i64) -> Option<ValueLocation> {
    let mut terms = match address {
        _ if extra == 0 => return Some(address),
        ValueLocation::Address { base, offset } => {
            return Some(ValueLocation::Address { base, offset: offset.wrapping_add(extra) });
        }
        ValueLocation::Global { id, offset } => {
            return Some(ValueLocation::Global { id, offset: offset.wrapping_add(extra) });
        }
        ValueLocation::Parts(_) => return None,
        ValueLocation::Computed(terms) => terms,
        other => vec![Term::Push(other)],
    };
    terms.extend([Term::Number(extra), Term::Operator(DW_OP_plus.0)]);
    Some(ValueLocation::Computed(terms))
}

struct Program<'a, 'q> {
    locator: &'a Locator<'a>,
    query: &'a mut Query<'q>,
    depth: u32,
    terms: Vec<Term>,
}

impl Program<'_, '_> {
    fn find(&mut self, value: Value) -> Option<ValueLocation> {
        self.locator.locate_within(operand_of(self.locator.body, value), self.query, self.depth)
    }

    fn push(&mut self, value: Value, fill: Fill) -> Option<()> {
        let bits = self.locator.integer_bits(value)?;
        let body = self.locator.body;
        let number = match fill {
            Fill::Zeros => body.as_uint(value).map(|number| number as i64),
            _ => body.as_int(value),
        };
        if let Some(number) = number {
            self.terms.push(Term::Number(number));
            return Some(());
        }
        match self.find(value)? {
            ValueLocation::Parts(_) => return None,
            ValueLocation::Computed(terms) => self.terms.extend(terms),
            other => self.terms.push(Term::Push(other)),
        }
        // Where addresses are narrower than this, the debugger's stack may still not be.
        if fill != Fill::Any && bits < self.locator.machine.address().bits().max(32) {
            self.with_number(((1u64 << bits) - 1) as i64, DW_OP_and);
            if fill == Fill::Sign {
                self.with_number(1 << (bits - 1), DW_OP_xor);
                self.with_number(1 << (bits - 1), DW_OP_minus);
            }
        }
        Some(())
    }

    fn operator(&mut self, op: DwOp) {
        self.terms.push(Term::Operator(op.0));
    }

    fn with_number(&mut self, number: i64, op: DwOp) {
        let is_idle = [(0, DW_OP_plus), (1, DW_OP_mul), (1, DW_OP_div)].contains(&(number, op));
        if !is_idle {
            self.terms.extend([Term::Number(number), Term::Operator(op.0)]);
        }
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<()> {
        let (operator, fills) = match op {
            BinaryOp::Add => (DW_OP_plus, [Fill::Any; 2]),
            BinaryOp::Sub => (DW_OP_minus, [Fill::Any; 2]),
            BinaryOp::Mul => (DW_OP_mul, [Fill::Any; 2]),
            BinaryOp::And => (DW_OP_and, [Fill::Any; 2]),
            BinaryOp::Or => (DW_OP_or, [Fill::Any; 2]),
            BinaryOp::Xor => (DW_OP_xor, [Fill::Any; 2]),
            BinaryOp::Shl => (DW_OP_shl, [Fill::Any, Fill::Zeros]),
            BinaryOp::LShr => (DW_OP_shr, [Fill::Zeros; 2]),
            BinaryOp::AShr => (DW_OP_shra, [Fill::Sign, Fill::Zeros]),
            _ => return None,
        };
        self.push(x, fills[0])?;
        self.push(y, fills[1])?;
        self.operator(operator);
        Some(())
    }

    fn compare(&mut self, predicate: IntPredicate, x: Value, y: Value) -> Option<()> {
        use IntPredicate::*;
        let is_narrow = self.locator.integer_bits(x)? < self.locator.machine.address().bits();
        let fill = match predicate {
            Sgt | Sge | Slt | Sle => Fill::Sign,
            Eq | Ne => Fill::Zeros,
            // The stack machine compares as signed.
            _ if is_narrow => Fill::Zeros,
            _ => return None,
        };
        self.push(x, fill)?;
        self.push(y, fill)?;
        self.operator(match predicate {
            Eq => DW_OP_eq,
            Ne => DW_OP_ne,
            Sgt | Ugt => DW_OP_gt,
            Sge | Uge => DW_OP_ge,
            Slt | Ult => DW_OP_lt,
            Sle | Ule => DW_OP_le,
        });
        Some(())
    }

    /// A loop's counter that has been replaced by another, from the turns that this one has made.
    fn counter(&mut self, phi: Value) -> Option<()> {
        let lockstep = self.locator.body.lockstep(phi)?;
        // The distance that the leader has come must not wrap.
        let width = self.locator.machine.address().bits();
        let is_wide = self.locator.integer_bits(lockstep.leader)? == width && width >= 32;
        let is_walk = self.locator.body.ty(lockstep.leader).is_pointer()
            && lockstep.leader_step.abs() <= 4096;
        (is_wide && (is_walk || lockstep.leader_step.abs() == 1)).then_some(())?;
        self.push(lockstep.leader, Fill::Any)?;
        self.push(lockstep.leader_start, Fill::Any)?;
        self.operator(DW_OP_minus);
        self.with_number(lockstep.leader_step, DW_OP_div);
        self.with_number(lockstep.step, DW_OP_mul);
        self.push(lockstep.start, Fill::Any)?;
        self.operator(DW_OP_plus);
        Some(())
    }
}
