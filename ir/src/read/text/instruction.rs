//! The instructions of the text form, apart from calls. Whether their types fit together is left
//! to the verifier.

use super::body::BodyParser;
use super::constant::cast_op;
use crate::{
    Align, BinaryOp, Block, CastOp, Error, Flags, FloatPredicate, IntPredicate, MemAccess, Op,
    Ordering, Result, RmwOp, SyncScope, TailKind, Type, Value,
};

impl BodyParser<'_, '_> {
    /// Reads an instruction from its keyword up to its metadata, and makes it the newest value.
    /// There is none for a call that only informs a debugger or an optimiser.
    #[inline(never)]
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let start = self.pos;
        let inst = match self.word() {
            b"call" => return self.call(Op::Call, TailKind::None),
            b"tail" => return self.marked_call(TailKind::Tail),
            b"musttail" => return self.marked_call(TailKind::MustTail),
            b"notail" => return self.marked_call(TailKind::NoTail),
            b"invoke" => return self.call(Op::Invoke, TailKind::None),
            b"callbr" => return self.call(Op::CallBr, TailKind::None),
            b"load" => self.load(),
            b"store" => self.store(),
            b"getelementptr" => self.get_element_ptr(),
            b"br" => self.branch(),
            b"icmp" => self.int_compare(),
            b"phi" => self.phi(),
            b"select" => self.simple::<3>(Op::Select),
            b"alloca" => self.alloca(),
            b"ret" => self.ret(),
            b"switch" => self.switch(),
            word if let Some(op) = BinaryOp::from_name(word) => self.binary(Op::Binary(op)),
            word if let Some(op) = cast_op(word) => self.cast(op),
            word => self.rare_instruction(start, word),
        };
        inst.map(Some)
    }

    fn rare_instruction(&mut self, start: usize, keyword: &[u8]) -> Result<Value> {
        match keyword {
            b"unreachable" => Ok(self.body.create(Op::Unreachable, Type::VOID, &[], &[])),
            b"fcmp" => self.float_compare(),
            b"fneg" => self.simple::<1>(Op::FNeg),
            b"freeze" => self.simple::<1>(Op::Freeze),
            b"resume" => self.simple::<1>(Op::Resume),
            b"extractelement" => self.simple::<2>(Op::ExtractElement),
            b"insertelement" => self.simple::<3>(Op::InsertElement),
            b"shufflevector" => self.shuffle_vector(),
            b"extractvalue" => self.member_access(Op::ExtractValue),
            b"insertvalue" => self.member_access(Op::InsertValue),
            b"fence" => self.fence(),
            b"cmpxchg" => self.compare_exchange(),
            b"atomicrmw" => self.atomic_rmw(),
            b"va_arg" => self.va_arg(),
            b"landingpad" => self.landing_pad(),
            b"indirectbr" => self.indirect_branch(),
            b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                Err(self.error_at(start, "Windows exception handling (funclets) is not supported"))
            }
            _ => Err(self.not_an_instruction(start)),
        }
    }

    #[cold]
    fn not_an_instruction(&mut self, start: usize) -> Error {
        self.pos = start;
        let error = self.expected("an instruction");
        if self.peek() == b'}' || (!self.peek_word().is_empty() && self.at_label()) {
            return error.with_note("every block ends in a terminator, such as `br` or `ret`");
        }
        error
    }

    /// Reads the flags that `op` may have.
    #[inline(always)]
    pub(super) fn flags(&mut self, op: Op) -> Flags {
        let mut flags = Flags::empty();
        // Most often a type comes next: `ptr` or an integer.
        while self.peek() != b'p' && !self.peek_at(1).is_ascii_digit() {
            let flag =
                |word: &[u8]| Flags::from_word(word).filter(|it| op.allowed_flags().contains(*it));
            let Some(flag) = self.eat_keyword(flag) else { break };
            flags |= flag;
        }
        flags
    }

    #[inline(always)]
    fn make(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Result<Value> {
        let inst = self.body.create(op, ty, operands, &[]);
        self.body.set_flags(inst, flags);
        Ok(inst)
    }

    /// Makes an instruction of the operands and targets that have been gathered.
    #[inline]
    fn make_from_lists(&mut self, op: Op, ty: Type, flags: Flags) -> Result<Value> {
        let inst = self.lists.create(self.body, op, ty);
        self.body.set_flags(inst, flags);
        Ok(inst)
    }

    /// Reads flags and `N` typed values, which decide the result's type.
    fn simple<const N: usize>(&mut self, op: Op) -> Result<Value> {
        let flags = self.flags(op);
        let mut operands = [self.typed_value()?; N];
        for operand in &mut operands[1..] {
            *operand = self.next_value()?;
        }
        let ty = self.body.result_type(self.module.types(), op, &operands);
        self.make(op, ty, flags, &operands)
    }

    #[inline]
    fn pair(&mut self) -> Result<(Type, [Value; 2])> {
        let ty = self.ty()?;
        let left = self.value(ty)?;
        self.expect(b',')?;
        Ok((ty, [left, self.value(ty)?]))
    }

    fn binary(&mut self, op: Op) -> Result<Value> {
        let flags = self.flags(op);
        let (ty, operands) = self.pair()?;
        self.make(op, ty, flags, &operands)
    }

    fn int_compare(&mut self) -> Result<Value> {
        let flags = if self.eat_word("samesign") { Flags::SAMESIGN } else { Flags::empty() };
        let predicate =
            self.keyword("a predicate such as `eq` or `slt`", IntPredicate::from_name)?;
        self.compare(Op::ICmp(predicate), flags)
    }

    fn float_compare(&mut self) -> Result<Value> {
        let flags = self.flags(Op::FNeg);
        let predicate = self.keyword("a predicate such as `oeq`", FloatPredicate::from_name)?;
        self.compare(Op::FCmp(predicate), flags)
    }

    #[inline]
    fn compare(&mut self, op: Op, flags: Flags) -> Result<Value> {
        let (ty, operands) = self.pair()?;
        let result = self.module.types().shaped_like(ty, Type::I1);
        self.make(op, result, flags, &operands)
    }

    fn cast(&mut self, op: CastOp) -> Result<Value> {
        let flags = self.flags(Op::Cast(op));
        let from = self.typed_value()?;
        self.expect_word("to")?;
        let ty = self.ty()?;
        self.make(Op::Cast(op), ty, flags, &[from])
    }

    fn phi(&mut self) -> Result<Value> {
        let flags = self.flags(Op::Phi);
        let ty = self.ty()?;
        self.lists.clear();
        let mut more = self.peek() == b'[';
        while more {
            self.expect(b'[')?;
            let value = self.value(ty)?;
            self.pending.end_edge(self.lists.operands.len());
            self.expect(b',')?;
            let from = self.block_slot()?;
            self.expect(b']')?;
            self.lists.operands.push(value);
            self.lists.targets.push(from);
            more = self.more_operands();
        }
        self.make_from_lists(Op::Phi, ty, flags)
    }

    fn shuffle_vector(&mut self) -> Result<Value> {
        let operands = [self.typed_value()?, self.next_value()?];
        self.expect(b',')?;
        let start = self.pos;
        let mask = self.typed_constant()?;
        let inst = self.body.create_shuffle(self.parser.module.types(), operands, &mask);
        self.placed(start, inst)
    }

    fn member_access(&mut self, op: Op) -> Result<Value> {
        let whole = self.typed_value()?;
        let part = (op == Op::InsertValue).then(|| self.next_value()).transpose()?;
        let start = self.pos;
        self.lists.numbers.clear();
        while self.more_operands() {
            let index = self.uint32()?;
            self.lists.numbers.push(index);
        }
        let module = self.parser.module;
        let inst = self.body.create_member_access(module, whole, part, &self.lists.numbers);
        self.placed(start, inst)
    }

    fn va_arg(&mut self) -> Result<Value> {
        let list = self.typed_value()?;
        self.expect(b',')?;
        let ty = self.ty()?;
        self.make(Op::VaArg, ty, Flags::empty(), &[list])
    }

    fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        let at_keyword = |it: &Self, word| it.at_word(word) && !it.at_label();
        let cleanup = at_keyword(self, "cleanup") && self.eat_word("cleanup");
        self.lists.clear();
        while at_keyword(self, "catch") || at_keyword(self, "filter") {
            let start = self.pos;
            let is_filter = self.word() == b"filter";
            let clause = self.typed_value()?;
            if is_filter != self.body.ty(clause).is_array() {
                return Err(self.error_at(start, "`catch` takes a pointer, and `filter` an array"));
            }
            self.lists.operands.push(clause);
        }
        self.make_from_lists(Op::LandingPad { cleanup }, ty, Flags::empty())
    }
}

/// Memory.
impl BodyParser<'_, '_> {
    fn alloca(&mut self) -> Result<Value> {
        if self.at_word("inalloca") || self.at_word("swifterror") {
            return Err(self.error("`inalloca` and `swifterror` are not supported"));
        }
        let ty = self.ty()?;
        let mut count = None;
        let mut align = None;
        let mut space = 0;
        while self.more_operands() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(written) = self.address_space()? {
                space = written;
            } else if count.is_none() {
                count = Some(self.typed_value()?);
            } else {
                return Err(self.expected("`align`"));
            }
        }
        let count = count.unwrap_or_else(|| self.body.const_int(Type::I32, 1));
        let align = align.unwrap_or_else(|| self.module.types().preferred_align_of(ty));
        self.make(Op::Alloca { ty, align }, Type::pointer(space), Flags::empty(), &[count])
    }

    fn get_element_ptr(&mut self) -> Result<Value> {
        self.lists.clear();
        let flags = self.flags(Op::GetElementPtr { source: Type::I8 });
        let op = Op::GetElementPtr { source: self.pointee_type()? };
        loop {
            let operand = self.typed_value()?;
            self.lists.operands.push(operand);
            if !self.more_operands() {
                break;
            }
        }
        let ty = self.body.result_type(self.module.types(), op, &self.lists.operands);
        self.make_from_lists(op, ty, flags)
    }

    fn load(&mut self) -> Result<Value> {
        let atomic = self.eat_word("atomic");
        let volatile = self.eat_word("volatile");
        let ty = self.pointee_type()?;
        let address = self.typed_value()?;
        let access = MemAccess { volatile, ..self.access(ty, atomic)? };
        self.make(Op::Load(access), ty, Flags::empty(), &[address])
    }

    fn store(&mut self) -> Result<Value> {
        let atomic = self.eat_word("atomic");
        let volatile = self.eat_word("volatile");
        let operands = [self.typed_value()?, self.next_value()?];
        let access = MemAccess { volatile, ..self.access(self.body.ty(operands[0]), atomic)? };
        self.make(Op::Store(access), Type::VOID, Flags::empty(), &operands)
    }

    /// Reads what follows the address of an access to a value of type `ty`.
    #[inline(always)]
    fn access(&mut self, ty: Type, atomic: bool) -> Result<MemAccess> {
        if atomic {
            let scope = self.sync_scope()?;
            let ordering = self.ordering()?;
            return Ok(MemAccess { scope, ordering, ..MemAccess::plain(self.atomic_align(ty)?) });
        }
        let align = self.written_align()?;
        Ok(MemAccess::plain(align.unwrap_or_else(|| self.module.types().align_of(ty))))
    }

    #[inline(always)]
    fn written_align(&mut self) -> Result<Option<Align>> {
        if !self.more_operands() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment().map(Some)
    }

    fn atomic_align(&mut self, ty: Type) -> Result<Align> {
        Ok(self.written_align()?.unwrap_or_else(|| self.module.types().atomic_align_of(ty)))
    }

    /// Any scope but one thread is taken as the whole system, which is always safe.
    fn sync_scope(&mut self) -> Result<SyncScope> {
        let single = self.eat_word("singlethread")
            || (self.eat_word("syncscope")
                && *self.parenthesized(|it| it.string())? == *b"singlethread");
        Ok(if single { SyncScope::SingleThread } else { SyncScope::System })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let known = |word: &[u8]| Ordering::from_name(word).filter(|&it| it != Ordering::NotAtomic);
        self.keyword("an ordering such as `seq_cst`", known)
    }

    fn fence(&mut self) -> Result<Value> {
        let scope = self.sync_scope()?;
        let ordering = self.ordering()?;
        self.make(Op::Fence(ordering, scope), Type::VOID, Flags::empty(), &[])
    }

    fn compare_exchange(&mut self) -> Result<Value> {
        let flags = if self.eat_word("weak") { Flags::WEAK } else { Flags::empty() };
        let volatile = self.eat_word("volatile");
        let operands = [self.typed_value()?, self.next_value()?, self.next_value()?];
        let scope = self.sync_scope()?;
        let ordering = self.ordering()?;
        let failure = self.ordering()?;
        let align = self.atomic_align(self.body.ty(operands[1]))?;
        let op = Op::CmpXchg { access: MemAccess { align, volatile, ordering, scope }, failure };
        let ty = self.body.result_type(self.module.types(), op, &operands);
        self.make(op, ty, flags, &operands)
    }

    fn atomic_rmw(&mut self) -> Result<Value> {
        let volatile = self.eat_word("volatile");
        let op = self.keyword("an operation such as `add` or `xchg`", RmwOp::from_name)?;
        let operands = [self.typed_value()?, self.next_value()?];
        let ty = self.body.ty(operands[1]);
        let access = MemAccess { volatile, ..self.access(ty, true)? };
        self.make(Op::AtomicRmw(op, access), ty, Flags::empty(), &operands)
    }
}

/// Terminators.
impl BodyParser<'_, '_> {
    /// Reads `label %name`.
    #[inline]
    pub(super) fn target(&mut self) -> Result<Block> {
        self.expect_word("label")?;
        self.block_slot()
    }

    #[inline]
    fn next_target(&mut self) -> Result<Block> {
        self.expect(b',')?;
        self.target()
    }

    /// Reads `[label %a, label %b]` into the list of targets.
    pub(super) fn target_list(&mut self) -> Result<()> {
        self.expect(b'[')?;
        let mut more = !self.eat(b']');
        while more {
            let target = self.target()?;
            self.lists.targets.push(target);
            more = self.continues(b']')?;
        }
        Ok(())
    }

    fn ret(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        let result = (ty != Type::VOID).then(|| self.value(ty)).transpose()?;
        Ok(self.body.create(Op::Ret, Type::VOID, result.as_slice(), &[]))
    }

    fn branch(&mut self) -> Result<Value> {
        if self.peek() == b'l' {
            let target = self.target()?;
            return Ok(self.body.create(Op::Br, Type::VOID, &[], &[target]));
        }
        let condition = self.typed_value()?;
        let targets = [self.next_target()?, self.next_target()?];
        Ok(self.body.create(Op::CondBr, Type::VOID, &[condition], &targets))
    }

    fn switch(&mut self) -> Result<Value> {
        self.lists.clear();
        self.switch_arm()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            self.switch_arm()?;
        }
        self.make_from_lists(Op::Switch, Type::VOID, Flags::empty())
    }

    fn switch_arm(&mut self) -> Result<()> {
        let value = self.typed_value()?;
        let target = self.next_target()?;
        self.lists.operands.push(value);
        self.lists.targets.push(target);
        Ok(())
    }

    fn indirect_branch(&mut self) -> Result<Value> {
        let address = self.typed_value()?;
        self.lists.clear();
        self.lists.operands.push(address);
        self.expect(b',')?;
        self.target_list()?;
        self.make_from_lists(Op::IndirectBr, Type::VOID, Flags::empty())
    }
}
