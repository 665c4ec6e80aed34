//! What each instruction does.

use super::arithmetic::{self, cut, signed};
use super::{Datum, Interpreter, undefined};
use crate::{Align, BinaryOp, Block, Body, CastOp, Flags, Op, Result, Symbol, Type, Value, bail};

impl Interpreter<'_> {
    pub(super) fn step(&mut self, body: &Body, inst: Value) -> Result<()> {
        let op = body.op(inst).expect("a block holds instructions");
        let args = self.values(body, body.operands(inst))?;
        let targets = body.targets(inst);
        let result = match op {
            Op::Call => return self.call(body, inst, args),
            Op::Ret => return self.leave(args.into_iter().next()),
            Op::Br => return self.jump(body, targets[0]),
            Op::CondBr => {
                return self.jump(
                    body,
                    targets[usize::from(args[0].decisive("a branch's condition")? == 0)],
                );
            }
            Op::Switch => {
                args[0].decisive("a switch's value")?;
                return self.jump(
                    body,
                    targets
                        [args[1..].iter().position(|case| *case == args[0]).map_or(0, |at| at + 1)],
                );
            }
            Op::IndirectBr => {
                let wanted = args[0].decisive("a jump's address")? as u64;
                let found = body
                    .address_taken()
                    .iter()
                    .find(|(address, _)| self.address_of(Symbol::Block(*address)) == wanted);
                let block = found.map(|entry| entry.1).filter(|block| targets.contains(block));
                return self.jump(
                    body,
                    block.ok_or_else(|| undefined("the jump goes to none of its targets"))?,
                );
            }
            Op::Unreachable => return Err(undefined("`unreachable` is reached")),
            Op::Fence(..) => Datum::Poison,
            Op::Alloca { ty, align } => {
                let size = self
                    .module
                    .types()
                    .size_of(ty)
                    .saturating_mul(args[0].decisive("a size")? as u64);
                Datum::Bits(self.memory.allocate(size, align)?.into())
            }
            Op::Load(access) => self.load(aligned(&args[0], access.align)?, body.ty(inst))?,
            Op::Store(access) => {
                return self.store(
                    aligned(&args[1], access.align)?,
                    body.ty(body.operands(inst)[0]),
                    &args[0],
                );
            }
            Op::VaArg => self.next_variadic(args[0].decisive("a `va_list`")? as u64)?,
            Op::Freeze => self.freeze(&args[0]),
            _ => self.compute(body, inst, op, &args)?,
        };
        self.frame().values[inst.index()] = result;
        Ok(())
    }

    /// An instruction that only has a result.
    fn compute(&self, body: &Body, inst: Value, op: Op, args: &[Datum]) -> Result<Datum> {
        let ty = body.ty(inst);
        let flags = body.flags(inst);
        let indices = body.indices(inst);
        let types = self.module.types();
        let operand_type = |index: usize| body.ty(body.operands(inst)[index]);
        Ok(match op {
            Op::ExtractValue => {
                indices.iter().fold(args[0].clone(), |outer, &index| outer.part(index as usize))
            }
            Op::InsertValue => inserted(&args[0], indices, &args[1]),
            Op::ExtractElement => args[1]
                .bits()
                .map_or(Datum::Poison, |lane| args[0].part(lane.min(1 << 31) as usize)),
            Op::InsertElement => {
                match args[2].bits().filter(|&lane| lane < types.element_count(ty).into()) {
                    Some(lane) => inserted(&args[0], &[lane as u32], &args[1]),
                    None => self.uniform(ty, &Datum::Poison)?,
                }
            }
            Op::ShuffleVector => {
                let lanes = types.element_count(operand_type(0)) as usize;
                let pick = |&at: &u32| {
                    args.get(at as usize / lanes)
                        .map_or(Datum::Poison, |from| from.part(at as usize % lanes))
                };
                Datum::Parts(indices.iter().map(pick).collect())
            }
            Op::Select if types.lanes(operand_type(0)).is_none() => match args[0].bits() {
                Some(condition) => args[if condition != 0 { 1 } else { 2 }].clone(),
                None => self.uniform(ty, &Datum::Poison)?,
            },
            Op::Cast(CastOp::Bitcast) if types.lanes(ty) != types.lanes(operand_type(0)) => {
                self.reshape(&args[0], operand_type(0), ty)?
            }
            Op::GetElementPtr { .. } if ty.is_scalar() => {
                let mut terms = Vec::new();
                let offset = body.gep_terms(types, inst, |term| terms.push(term));
                let mut sum = args[0].bits().map(|base| base.wrapping_add(offset as u128));
                for term in terms {
                    let index = self.value(body, term.index)?.bits();
                    let width = self.width(body.ty(term.index))?;
                    let scaled = index.map(|index| {
                        (signed(index, width) as u128).wrapping_mul(term.stride.into())
                    });
                    sum = sum.zip(scaled).map(|(sum, scaled)| sum.wrapping_add(scaled));
                }
                sum.map(|sum| cut(sum, types.data_layout().pointer_bits())).into()
            }
            Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select => {
                let from = self.width(operand_type(0))?;
                let to = self.width(ty)?;
                self.lanewise(ty, args, |lane| scalar(op, flags, lane, from, to))?
            }
            _ => bail!("the interpreter does not take this `{}`", op.name()),
        })
    }

    /// Applies `operation` to scalars, or to each lane if `ty` is a vector.
    pub(super) fn lanewise(
        &self,
        ty: Type,
        args: &[Datum],
        operation: impl Fn(&[Option<u128>]) -> Result<Option<u128>>,
    ) -> Result<Datum> {
        let lane = |index: usize| {
            operation(&args.iter().map(|arg| arg.part(index).bits()).collect::<Vec<_>>())
                .map(Datum::from)
        };
        match self.module.types().lanes(ty) {
            Some(lanes) => (0..lanes as usize).map(lane).collect::<Result<_>>().map(Datum::Parts),
            None => lane(0),
        }
    }

    /// Regroups the bits of a value into lanes of another width.
    fn reshape(&self, value: &Datum, from: Type, to: Type) -> Result<Datum> {
        let types = self.module.types();
        let old = self.width(from)? as usize;
        let new = self.width(to)? as usize;
        let total = types.bit_size(to) as usize;
        let big = types.data_layout().is_big_endian();
        let place = |lane: usize, width: usize| if big { total / width - 1 - lane } else { lane };
        let bit = |at: usize| Some(value.part(place(at / old, old)).bits()? >> (at % old) & 1);
        let lane = |lane: usize| {
            Datum::from(
                (0..new)
                    .try_fold(0, |bits, at| Some(bits | bit(place(lane, new) * new + at)? << at)),
            )
        };
        Ok(if to.is_scalar() {
            lane(0)
        } else {
            Datum::Parts((0..total / new).map(lane).collect())
        })
    }

    fn freeze(&mut self, value: &Datum) -> Datum {
        match value {
            Datum::Parts(parts) => {
                Datum::Parts(parts.iter().map(|part| self.freeze(part)).collect())
            }
            scalar => {
                self.outcome.chose_freely |= scalar.bits().is_none();
                Datum::Bits(scalar.bits().unwrap_or(0))
            }
        }
    }

    /// The elements of `ty` as memory holds them.
    fn stored_elements(&self, ty: Type) -> Result<Vec<(Type, u64)>> {
        let types = self.module.types();
        if types.lanes(ty).is_some()
            && types.bit_size(types.scalar(ty)) != 8 * types.size_of(types.scalar(ty))
        {
            bail!("the interpreter keeps no vector with lanes of this width in memory");
        }
        Ok(self.elements(ty)?.collect())
    }

    pub(super) fn load(&self, address: u64, ty: Type) -> Result<Datum> {
        if ty.is_scalar() {
            let width = self.width(ty)?;
            return Ok(self
                .memory
                .read(address, self.module.types().store_size(ty))?
                .map(|bits| cut(bits, width))
                .into());
        }
        let parts = self
            .stored_elements(ty)?
            .into_iter()
            .map(|(element, offset)| self.load(address.wrapping_add(offset), element));
        parts.collect::<Result<_>>().map(Datum::Parts)
    }

    pub(super) fn store(&mut self, address: u64, ty: Type, value: &Datum) -> Result<()> {
        if ty.is_scalar() {
            self.width(ty)?;
            return self.memory.write(address, self.module.types().store_size(ty), value.bits());
        }
        let mut elements = self.stored_elements(ty)?.into_iter().enumerate();
        elements.try_for_each(|(index, (element, offset))| {
            self.store(address.wrapping_add(offset), element, &value.part(index))
        })
    }

    /// Goes to `to`, whose phis all take their values at once.
    fn jump(&mut self, body: &Body, to: Block) -> Result<()> {
        let from = self.frame().block;
        let phis = body.phis(to);
        let input = |&phi: &Value| {
            body.incoming(phi).find(|edge| edge.1 == from).expect("a phi names each predecessor").0
        };
        let values = self.values(body, &phis.iter().map(input).collect::<Vec<_>>())?;
        let frame = self.frame();
        for (phi, value) in phis.iter().zip(values) {
            frame.values[phi.index()] = value;
        }
        frame.block = to;
        frame.next = phis.len();
        Ok(())
    }
}

fn scalar(op: Op, flags: Flags, args: &[Option<u128>], from: u32, to: u32) -> Result<Option<u128>> {
    Ok(match (op, args) {
        (Op::Binary(op), &[a, b]) => arithmetic::binary(op, flags, a, b, to)?,
        (Op::Select, &[Some(condition), a, b]) => {
            if condition != 0 {
                a
            } else {
                b
            }
        }
        (Op::FNeg, &[a]) => arithmetic::binary(BinaryOp::Xor, flags, a, Some(1 << (to - 1)), to)?,
        (Op::Cast(op), &[Some(a)]) => arithmetic::cast(op, flags, a, from, to)?,
        (Op::ICmp(_), &[Some(a), Some(b)])
            if flags.contains(Flags::SAMESIGN) && (a ^ b) >> (from - 1) != 0 =>
        {
            None
        }
        (Op::ICmp(predicate), &[Some(a), Some(b)]) => {
            Some(arithmetic::compare(predicate, a, b, from).into())
        }
        (Op::FCmp(predicate), &[Some(a), Some(b)]) => {
            Some(arithmetic::compare_floats(predicate, a, b, from)?.into())
        }
        _ => None,
    })
}

fn aligned(pointer: &Datum, align: Align) -> Result<u64> {
    let address = pointer.decisive("an address")? as u64;
    if !address.is_multiple_of(align.bytes()) {
        return Err(undefined(format!("{address:#x} is not aligned to {}", align.bytes())));
    }
    Ok(address)
}

fn inserted(outer: &Datum, path: &[u32], new: &Datum) -> Datum {
    let (Datum::Parts(parts), [index, rest @ ..]) = (outer, path) else { return new.clone() };
    Datum::Parts(
        parts
            .iter()
            .zip(0..)
            .map(|(part, at)| if at == *index { inserted(part, rest, new) } else { part.clone() })
            .collect(),
    )
}
