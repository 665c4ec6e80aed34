//! The records of instructions, apart from calls. Whether their types fit together is left to the
//! verifier.

use super::body::BodyReader;
use super::codes::inst as code;
use super::decode;
use super::stream::{Fields, corrupt, signed};
use crate::types::checked;
use crate::{MemAccess, Op, Result, RmwOp, Type, Value, bail};

impl BodyReader<'_> {
    /// Makes the instruction of a record the newest value. There is none for a call that only
    /// informs a debugger or an optimiser.
    #[inline]
    pub(super) fn instruction(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
    ) -> Result<Option<Value>> {
        let inst = match code {
            code::LOAD | code::ATOMIC_LOAD => self.load(code == code::ATOMIC_LOAD, fields),
            code::STORE | code::ATOMIC_STORE => self.store(code == code::ATOMIC_STORE, fields),
            code::GEP => self.get_element_ptr(fields),
            code::BINARY | code::COMPARE => self.pair(code, fields),
            code::CAST => self.cast(fields),
            code::PHI => self.phi(fields),
            code::BR => self.branch(fields),
            code::CALL => return self.call(fields),
            code::INVOKE => return self.invoke(fields),
            code::CALL_BR => return self.call_br(fields),
            code::ALLOCA => self.alloca(fields),
            code::RET => {
                let result = (!fields.is_empty()).then(|| self.typed_value(fields)).transpose()?;
                Ok(self.body.create(Op::Ret, Type::VOID, result.as_slice(), &[]))
            }
            _ => self.rare_instruction(code, fields),
        };
        inst.map(Some)
    }

    fn rare_instruction(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Value> {
        let (op, operands): (Op, &[Value]) = match code {
            code::UNREACHABLE => (Op::Unreachable, &[]),
            code::RESUME => (Op::Resume, &[self.typed_value(fields)?]),
            code::FREEZE => (Op::Freeze, &[self.typed_value(fields)?]),
            code::UNARY => {
                (Op::FNeg, &[self.typed_value(fields).and_then(|it| fields.next().map(|_| it))?])
            }
            code::FENCE => {
                (Op::Fence(decode::ordering(fields.next()?)?, decode::scope(fields.next()?)), &[])
            }
            code::EXTRACT_ELEMENT => {
                (Op::ExtractElement, &[self.typed_value(fields)?, self.typed_value(fields)?])
            }
            code::INSERT_ELEMENT => {
                let vector = self.typed_value(fields)?;
                let element =
                    self.value(fields, self.module.types().scalar(self.body.ty(vector)))?;
                (Op::InsertElement, &[vector, element, self.typed_value(fields)?])
            }
            code::SELECT => {
                let [yes, no] = self.two_of_a_type(fields)?;
                (Op::Select, &[self.typed_value(fields)?, yes, no])
            }
            code::SHUFFLE_VECTOR => return self.shuffle_vector(fields),
            code::EXTRACT_VALUE | code::INSERT_VALUE => return self.member_access(code, fields),
            code::SWITCH | code::INDIRECT_BR => return self.multiway_branch(code, fields),
            code::CMPXCHG => return self.compare_exchange(fields),
            code::ATOMIC_RMW => return self.atomic_rmw(fields),
            code::VA_ARG => return self.va_arg(fields),
            code::LANDING_PAD => return self.landing_pad(fields),
            code::FIRST_FUNCLET..=code::LAST_FUNCLET => {
                bail!("Windows exception handling (funclets) is not supported")
            }
            _ => bail!("a kind of instruction (number {code} in bitcode) is not supported"),
        };
        Ok(self.make(op, operands, fields.or_zero()))
    }

    /// Makes an instruction whose operands decide its type.
    #[inline(always)]
    fn make(&mut self, op: Op, operands: &[Value], flags: u64) -> Value {
        let ty = self.body.result_type(self.module.types(), op, operands);
        let inst = self.body.create(op, ty, operands, &[]);
        self.flagged(inst, op, flags)
    }

    #[inline(always)]
    pub(super) fn flagged(&mut self, inst: Value, op: Op, flags: u64) -> Value {
        self.body.set_flags(inst, decode::flags(op, flags));
        inst
    }

    #[inline(always)]
    fn two_of_a_type(&mut self, fields: &mut Fields<'_>) -> Result<[Value; 2]> {
        let first = self.typed_value(fields)?;
        Ok([first, self.value(fields, self.body.ty(first))?])
    }

    fn pair(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Value> {
        let operands = self.two_of_a_type(fields)?;
        let op = match code {
            code::COMPARE => decode::compare(fields.next()?)?,
            _ => decode::binary(self.module.types(), fields.next()?, self.body.ty(operands[0]))?,
        };
        Ok(self.make(op, &operands, fields.or_zero()))
    }

    fn cast(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let from = self.typed_value(fields)?;
        let ty = self.index.ty(fields.next()?)?;
        let op = decode::cast(fields.next()?)?;
        let inst = self.body.create(op, ty, &[from], &[]);
        Ok(self.flagged(inst, op, fields.or_zero()))
    }

    fn phi(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let ty = self.index.ty(fields.next()?)?;
        let (edges, flags) = fields.0.as_chunks();
        self.lists.clear();
        for (edge, &[distance, from]) in edges.iter().enumerate() {
            let value = self.numbered(self.next.wrapping_sub(signed(distance) as u32), ty)?;
            self.pending.end_edge(edge);
            self.lists.operands.push(value);
            self.lists.targets.push(self.target(from)?);
        }
        let inst = self.lists.create(self.body, Op::Phi, ty);
        Ok(self.flagged(inst, Op::Phi, Fields(flags).or_zero()))
    }

    fn shuffle_vector(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let operands = self.two_of_a_type(fields)?;
        let mask = self.constant(self.next.wrapping_sub(fields.next()? as u32));
        let mask = mask.ok_or_else(|| corrupt("a mask is not a constant"))?.clone();
        self.body.create_shuffle(self.module.types(), operands, &mask)
    }

    fn member_access(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Value> {
        let whole = self.typed_value(fields)?;
        let part = (code == code::INSERT_VALUE).then(|| self.typed_value(fields)).transpose()?;
        self.lists.numbers.clear();
        self.lists.numbers.extend(fields.0.iter().map(|&index| index.min(u32::MAX.into()) as u32));
        self.body.create_member_access(self.module, whole, part, &self.lists.numbers)
    }

    fn va_arg(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let list_type = self.index.ty(fields.next()?)?;
        let list = self.value(fields, list_type)?;
        Ok(self.body.create(Op::VaArg, self.index.ty(fields.next()?)?, &[list], &[]))
    }

    fn landing_pad(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let [ty, cleanup, clauses] = fields.array()?;
        self.lists.clear();
        for _ in 0..clauses {
            // The clause's type tells a filter from a catch.
            let _kind = fields.next()?;
            let clause = self.typed_value(fields)?;
            self.lists.operands.push(clause);
        }
        Ok(self.lists.create(
            self.body,
            Op::LandingPad { cleanup: cleanup != 0 },
            self.index.ty(ty)?,
        ))
    }

    fn branch(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let first = self.target(fields.next()?)?;
        let Some(second) = fields.optional() else {
            return Ok(self.body.create(Op::Br, Type::VOID, &[], &[first]));
        };
        let second = self.target(second)?;
        let condition = self.value(fields, Type::I1)?;
        Ok(self.body.create(Op::CondBr, Type::VOID, &[condition], &[first, second]))
    }

    fn multiway_branch(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Value> {
        let ty = self.index.ty(fields.next()?)?;
        let value = self.value(fields, ty)?;
        self.lists.clear();
        self.lists.operands.push(value);
        while let Some(target) = fields.optional() {
            self.lists.targets.push(self.target(target)?);
            // The value of a case stands before its block, and is numbered from the start.
            if code == code::SWITCH
                && let Some(case) = fields.optional()
            {
                let case = self.numbered(case as u32, ty)?;
                self.lists.operands.push(case);
            }
        }
        Ok(self.lists.create(
            self.body,
            if code == code::SWITCH { Op::Switch } else { Op::IndirectBr },
            Type::VOID,
        ))
    }
}

/// Memory.
impl BodyReader<'_> {
    fn alloca(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        const IN_ALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let [ty, count_type, count, packed] = fields.array()?;
        if packed & (IN_ALLOCA | SWIFT_ERROR) != 0 {
            bail!("`inalloca` and `swifterror` are not supported");
        }
        let ty = self.index.ty(ty)?;
        let count = self.numbered(count as u32, self.index.ty(count_type)?)?;
        let align = decode::align(packed & 31 | (packed >> 8 & 7) << 5)?;
        let align = align.unwrap_or_else(|| self.module.types().preferred_align_of(ty));
        let pointer = Type::pointer(checked::address_space(fields.or_zero())?);
        Ok(self.body.create(Op::Alloca { ty, align }, pointer, &[count], &[]))
    }

    fn get_element_ptr(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let [flags, source] = fields.array()?;
        let op = Op::GetElementPtr { source: self.index.ty(source)? };
        self.lists.clear();
        while !fields.is_empty() {
            let operand = self.typed_value(fields)?;
            self.lists.operands.push(operand);
        }
        let ty = self.body.result_type(self.module.types(), op, &self.lists.operands);
        let inst = self.lists.create(self.body, op, ty);
        Ok(self.flagged(inst, op, flags))
    }

    fn load(&mut self, is_atomic: bool, fields: &mut Fields<'_>) -> Result<Value> {
        let address = self.typed_value(fields)?;
        let ty = self.index.ty(fields.next()?)?;
        let access = self.access(ty, is_atomic, fields)?;
        Ok(self.body.create(Op::Load(access), ty, &[address], &[]))
    }

    fn store(&mut self, is_atomic: bool, fields: &mut Fields<'_>) -> Result<Value> {
        let address = self.typed_value(fields)?;
        let value = self.typed_value(fields)?;
        let access = self.access(self.body.ty(value), is_atomic, fields)?;
        Ok(self.body.create(Op::Store(access), Type::VOID, &[value, address], &[]))
    }

    #[inline(always)]
    fn access(&self, ty: Type, is_atomic: bool, fields: &mut Fields<'_>) -> Result<MemAccess> {
        let [align, volatile] = fields.array()?;
        if is_atomic {
            return self.atomic_access(ty, [volatile, fields.next()?, fields.next()?], align);
        }
        let align = decode::align(align)?.unwrap_or_else(|| self.module.types().align_of(ty));
        Ok(MemAccess { volatile: volatile != 0, ..MemAccess::plain(align) })
    }

    fn atomic_access(
        &self,
        ty: Type,
        [volatile, ordering, scope]: [u64; 3],
        align: u64,
    ) -> Result<MemAccess> {
        let align =
            decode::align(align)?.unwrap_or_else(|| self.module.types().atomic_align_of(ty));
        let ordering = decode::ordering(ordering)?;
        let scope = decode::scope(scope);
        Ok(MemAccess { align, volatile: volatile != 0, ordering, scope })
    }

    fn compare_exchange(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let address = self.typed_value(fields)?;
        let [old, new] = self.two_of_a_type(fields)?;
        let order = fields.array()?;
        let [failure, weak] = fields.array()?;
        let access = self.atomic_access(self.body.ty(old), order, fields.or_zero())?;
        let op = Op::CmpXchg { access, failure: decode::ordering(failure)? };
        Ok(self.make(op, &[address, old, new], weak))
    }

    fn atomic_rmw(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let operands = [self.typed_value(fields)?, self.typed_value(fields)?];
        let op = decode::choose(RmwOp::ALL, fields.next()?, "an atomic operation is unknown")?;
        let access =
            self.atomic_access(self.body.ty(operands[1]), fields.array()?, fields.or_zero())?;
        Ok(self.make(Op::AtomicRmw(op, access), &operands, 0))
    }
}
