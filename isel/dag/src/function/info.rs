//! Decides, before any DAG is built, which values leave their block and in what form.
//!
//! A value that another block uses is *exported* in virtual registers, unless it is *sunk*: made
//! again wherever it is used, because the user takes it in at no cost. One backward sweep decides
//! that, since it meets all uses of a value before the value.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Machine, Ty};
use dagsmith_ir::cfg::Cfg;
use dagsmith_ir::{
    BinaryOp, Block, Body, CastOp, Flags, FnFlags, IntPredicate, Intrinsic, Module, Op, ParamAttrs,
    ParamFlags, Type, Value,
};

use super::{asks_for_probes, near_part, refill};
use crate::options::Optional;

/// How many sunk values may stand on one another, which bounds the work at each use.
const MAX_DEPTH: u8 = 4;

bitflags::bitflags! {
    /// How a value is used, and what was decided for it.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct ValueUses: u16 {
        /// Another block needs it in a register.
        const FAR = 1;
        /// Another block accesses memory at it, or passes it to a call.
        const FAR_ADDRESS = 1 << 1;
        /// Another block branches or selects on it.
        const FAR_CONDITION = 1 << 2;
        /// A phi takes it.
        const PHI = 1 << 3;
        /// A user needs it extended with its sign, with zeros, or in either way.
        const SIGN = 1 << 4;
        const ZERO = 1 << 5;
        const EITHER = 1 << 6;
        const EXPORTED = 1 << 7;
        const SUNK = 1 << 8;
        /// It is an `and` or `or` that becomes a branch on each operand.
        const SPLIT = 1 << 9;
        const BUILT_IN_PLACE = 1 << 10;
        /// It is an address whose constant part all of its users take in.
        const ABSORBED = 1 << 15;
    }
}

impl ValueUses {
    const OUTSIDE: ValueUses = ValueUses::FAR
        .union(ValueUses::FAR_ADDRESS)
        .union(ValueUses::FAR_CONDITION)
        .union(ValueUses::PHI);
}

#[derive(Clone, Copy, Default)]
struct ValueInfo {
    uses: ValueUses,
    /// How many operands it is, up to 255.
    count: u8,
    /// How many of those are addresses that take in a constant.
    accesses: u8,
    /// How many sunk values stand on it.
    depth: u8,
}

/// What is known about a function as a whole.
#[derive(Default)]
pub(crate) struct FunctionLoweringInfo {
    /// The graph without the edges that a constant condition rules out.
    pub cfg: Cfg,
    values: Vec<ValueInfo>,
    /// For each block, whether every path from it leads to an error or an exception.
    cold: Vec<bool>,
    work: Vec<Value>,
    /// The function reads its variable arguments.
    pub starts_va_list: bool,
    pub has_musttail: bool,
    pub has_tail_calls: bool,
    pub has_lifetimes: bool,
    pub calls_setjmp: bool,
}

/// The blocks to which `block` may go.
#[inline(always)]
pub(crate) fn live_successors(body: &Body, block: Block) -> &[Block] {
    let last = body.terminator(block);
    let targets = body.targets(last);
    match (body.op(last), body.operands(last).first()) {
        (Some(Op::CondBr), Some(&condition)) => match body.as_uint(condition) {
            Some(holds) => &targets[usize::from(holds == 0)..][..1],
            None => targets,
        },
        _ => targets,
    }
}

/// The operands of a logical `and` or `or`, and which of the two it is.
pub(crate) fn as_junction(body: &Body, value: Value) -> Option<(BinaryOp, [Value; 2])> {
    match (body.op(value)?, body.operands(value)) {
        (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[x, y]) => Some((op, [x, y])),
        (Op::Select, &[x, y, no]) if body.as_uint(no) == Some(0) => Some((BinaryOp::And, [x, y])),
        (Op::Select, &[x, yes, y]) if body.as_uint(yes) == Some(1) => Some((BinaryOp::Or, [x, y])),
        _ => None,
    }
}

impl FunctionLoweringInfo {
    pub fn compute(&mut self, module: &Module, body: &Body, machine: &Machine, enabled: Optional) {
        let mut cfg = std::mem::take(&mut self.cfg);
        cfg.compute(body.block_count(), 0, |block| {
            live_successors(body, Block::from_index(block as usize))
                .iter()
                .map(|to| to.index() as u32)
        });
        refill(&mut self.values, body.value_count(), ValueInfo::default());
        refill(&mut self.cold, body.block_count(), false);
        self.starts_va_list = false;
        self.has_musttail = false;
        self.has_tail_calls = false;
        self.has_lifetimes = false;
        self.calls_setjmp = false;
        let blocks =
            cfg.reverse_post_order().iter().map(|&block| Block::from_index(block as usize));
        let word_bits = machine.word().bits();
        let legal = [Ty::i8, Ty::i16, Ty::i32].into_iter().filter(|&ty| machine.is_legal(ty));
        let promoted = legal
            .fold(crate::graph::known_bits::low_bits(word_bits) - 3, |widths, ty| {
                widths & !(1 << ty.bits())
            });
        let mut sweep = UseAnalysis {
            info: self,
            cfg: &cfg,
            module,
            body,
            machine,
            enabled,
            word_bits,
            promoted,
            block: Block::ENTRY,
        };
        for block in blocks.clone() {
            sweep.count_uses(block);
        }
        for block in blocks.rev() {
            sweep.visit_block(block);
        }
        for arg in body.args() {
            let entry = &mut self.values[arg.index()];
            entry.uses.set(ValueUses::EXPORTED, entry.uses.intersects(ValueUses::OUTSIDE));
        }
        self.cfg = cfg;
    }

    #[inline]
    pub fn has(&self, value: Value, uses: ValueUses) -> bool {
        self.values[value.index()].uses.intersects(uses)
    }

    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value.index()].count != 0
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.values[value.index()].count == 1
    }

    #[inline]
    pub fn is_built_in_place(&self, inst: Value) -> bool {
        self.has(inst, ValueUses::BUILT_IN_PLACE)
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.cold[block.index()]
    }

    /// How the register that carries `value`, of the narrow type `ty`, is best filled.
    #[inline]
    pub fn extension(&self, value: Value, ty: Ty) -> Extend {
        let uses = self.values[value.index()].uses;
        match ty.bits() {
            1 => Extend::Zero,
            // Machines with wider words sign-extend the result of their 32-bit operations.
            32 if uses.intersects(ValueUses::SIGN | ValueUses::EITHER) => Extend::Sign,
            32 => Extend::Any,
            _ if uses.contains(ValueUses::ZERO) => Extend::Zero,
            _ if uses.contains(ValueUses::SIGN) => Extend::Sign,
            _ if uses.contains(ValueUses::EITHER) => Extend::Zero,
            _ => Extend::Any,
        }
    }
}

struct UseAnalysis<'a> {
    info: &'a mut FunctionLoweringInfo,
    cfg: &'a Cfg,
    module: &'a Module,
    body: &'a Body,
    machine: &'a Machine,
    enabled: Optional,
    word_bits: u32,
    /// A bit for each width of integer, but that of a boolean, that a wider register holds.
    promoted: u64,
    block: Block,
}

impl UseAnalysis<'_> {
    #[inline]
    fn entry(&mut self, value: Value) -> &mut ValueInfo {
        &mut self.info.values[value.index()]
    }

    fn count_uses(&mut self, block: Block) {
        let body = self.body;
        let values = &mut self.info.values[..];
        for &inst in body.insts(block) {
            let uses = if matches!(body.op(inst), Some(Op::Phi)) {
                ValueUses::PHI
            } else {
                ValueUses::empty()
            };
            for &operand in body.operands(inst) {
                let entry = &mut values[operand.index()];
                entry.count = entry.count.saturating_add(1);
                entry.uses |= uses;
            }
        }
    }

    fn visit_block(&mut self, block: Block) {
        let body = self.body;
        let insts = self.body.insts(block);
        self.block = block;
        let last = body.terminator(block);
        let successors = self.cfg.successors(block.index() as u32);
        self.info.cold[block.index()] = match body.op(last) {
            Some(Op::Ret) => false,
            _ => successors.iter().all(|&to| self.info.cold[to as usize]),
        };
        if matches!(body.op(last), Some(Op::CondBr))
            && self.enabled.contains(Optional::SPLIT_BRANCHES)
        {
            let splits = successors.len() == 2 && successors[0] != successors[1];
            if splits && !body.flags(last).contains(Flags::UNPREDICTABLE) {
                self.split_condition(body.operands(last)[0], 0, true);
            }
        }
        // What follows an instruction that branches is in another machine block than what precedes it.
        let mut crossed = insts.len();
        for (index, &inst) in insts.iter().enumerate().rev() {
            let op = body.op(inst).expect("a block holds instructions");
            if self.makes_blocks(inst, op) {
                for &later in &insts[index + 1..crossed] {
                    for &operand in body.operands(later).iter() {
                        self.entry(operand).uses |= ValueUses::FAR;
                    }
                }
                crossed = index + 1;
            }
            self.visit(inst, op);
        }
    }

    #[inline]
    fn makes_blocks(&self, inst: Value, op: Op) -> bool {
        match op {
            // The probes of a dynamic `alloca` are a loop.
            Op::Alloca { .. } => {
                let attrs = self.module.attrs(self.module.function(self.body.function()).attrs);
                (self.body.block_of(inst) != Some(Block::ENTRY)
                    || self.body.as_uint(self.body.operands(inst)[0]).is_none())
                    && asks_for_probes(self.module, attrs)
            }
            _ => false,
        }
    }

    /// Marks the tree of `and` and `or` under a branch. Each leaf is tested in a block of its own.
    fn split_condition(&mut self, value: Value, depth: u8, is_first: bool) {
        let body = self.body;
        let is_private = self.entry(value).count == 1 && body.block_of(value) == Some(self.block);
        match as_junction(body, value).filter(|_| is_private && depth < 2 * MAX_DEPTH) {
            Some((_, [first, second])) => {
                self.entry(value).uses |= ValueUses::SPLIT;
                self.split_condition(first, depth + 1, is_first);
                self.split_condition(second, depth + 1, false);
            }
            None if is_first && body.block_of(value) == Some(self.block) => {}
            None => self.entry(value).uses |= ValueUses::FAR_CONDITION,
        }
    }

    #[inline]
    fn visit(&mut self, inst: Value, op: Op) {
        let ValueInfo { uses, count, accesses, depth } = *self.entry(inst);
        if uses.contains(ValueUses::SPLIT) || count == 0 && !op.has_side_effects() {
            return;
        }
        let leaves = uses.intersects(ValueUses::OUTSIDE);
        if leaves && depth < MAX_DEPTH && self.sinks(inst, op, uses) {
            self.entry(inst).uses |= ValueUses::SUNK;
            let far = match op {
                Op::GetElementPtr { .. } => ValueUses::FAR_ADDRESS,
                _ => ValueUses::FAR,
            };
            let is_access = far == ValueUses::FAR_ADDRESS && accesses == count;
            for &operand in self.body.operands(inst) {
                let entry = self.entry(operand);
                entry.uses |= far;
                entry.accesses = entry.accesses.saturating_add(is_access.into());
                entry.depth = entry.depth.max(depth + 1);
            }
        } else {
            self.entry(inst).uses |= if leaves {
                ValueUses::BUILT_IN_PLACE | ValueUses::EXPORTED
            } else {
                ValueUses::BUILT_IN_PLACE
            };
            if accesses == count && count < u8::MAX && !leaves && self.is_scalar_address(inst, op) {
                self.entry(inst).uses |= ValueUses::ABSORBED;
            }
            self.note_operands(inst, op);
        }
        if self.enabled.contains(Optional::EXTEND_EXPORTS) {
            self.note_extensions(inst, op);
        }
    }

    fn is_scalar_address(&self, inst: Value, op: Op) -> bool {
        matches!(op, Op::GetElementPtr { .. })
            && self.body.ty(inst).is_pointer()
            && self.enabled.contains(Optional::SINK_ADDRESSES)
    }

    fn sinks(&self, inst: Value, op: Op, uses: ValueUses) -> bool {
        let body = self.body;
        let outside = uses & ValueUses::OUTSIDE;
        let is_narrow = |value| {
            let ty = body.ty(value);
            ty.is_pointer() || ty.int_bits().is_some_and(|bits| bits <= self.word_bits)
        };
        match op {
            Op::GetElementPtr { .. } if self.enabled.contains(Optional::SINK_ADDRESSES) => {
                let base = body.operands(inst)[0];
                let is_fixed = match body.op(base) {
                    Some(Op::Freeze) => body.is_constant(body.operands(base)[0]),
                    op => body.is_constant(base) || matches!(op, Some(Op::Alloca { .. })),
                };
                // Accesses share the upper part of a large offset.
                let fits = |offset| {
                    self.machine.rules().fits_offset(self.machine.word(), offset)
                        || near_part(self.machine, offset).is_some()
                };
                (outside == ValueUses::FAR_ADDRESS || is_fixed)
                    && is_narrow(inst)
                    && body.gep_offset(self.module.types(), inst).is_some_and(fits)
            }
            Op::ICmp(_) if self.enabled.contains(Optional::SINK_COMPARES) => {
                let operand = body.operands(inst)[0];
                outside == ValueUses::FAR_CONDITION
                    && body.ty(inst).is_scalar()
                    && (is_narrow(operand) || self.info.values[inst.index()].count == 1)
            }
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => {
                let source = body.operands(inst)[0];
                let bits = |value| self.module.types().bit_size(body.ty(value));
                let is_free = bits(inst) == bits(source);
                self.enabled.contains(Optional::SINK_ADDRESSES) && is_narrow(source) && is_free
            }
            _ => false,
        }
    }

    /// Notes which operands come from another block.
    #[inline]
    fn note_operands(&mut self, inst: Value, op: Op) {
        match (op, self.body.operands(inst)) {
            (Op::Phi, _) | (Op::Br, []) => {}
            (Op::Load(_), &[address]) => self.note_address(address),
            (Op::Store(_), &[value, address]) => {
                self.note_use(value, ValueUses::FAR);
                self.note_address(address);
            }
            (Op::GetElementPtr { .. }, &[base, ref indices @ ..])
                if self.info.has(inst, ValueUses::ABSORBED) =>
            {
                self.note_address(base);
                for &index in indices.iter() {
                    self.note_use(index, ValueUses::FAR);
                }
            }
            (Op::CondBr | Op::Select, &[condition, ref arms @ ..]) => {
                self.note_use(condition, ValueUses::FAR_CONDITION);
                for &arm in arms.iter() {
                    self.note_use(arm, ValueUses::FAR);
                }
            }
            (Op::Call | Op::Invoke | Op::CallBr, operands) => {
                self.note_call(inst);
                for &operand in operands.iter() {
                    self.note_use(operand, ValueUses::FAR_ADDRESS);
                }
            }
            (Op::LandingPad { .. }, _) => self.info.cold[self.block.index()] = true,
            (_, operands) => {
                for &operand in operands.iter() {
                    self.note_use(operand, ValueUses::FAR);
                }
            }
        }
    }

    #[inline(always)]
    fn note_address(&mut self, address: Value) {
        let entry = self.entry(address);
        entry.accesses = entry.accesses.saturating_add(1);
        self.note_use(address, ValueUses::FAR_ADDRESS);
    }

    /// Gives `value` the use `if_far`, if it comes from another block.
    #[inline(always)]
    fn note_use(&mut self, value: Value, if_far: ValueUses) {
        let is_far = self.body.block_of(value).unwrap_or(Block::ENTRY) != self.block;
        self.entry(value).uses |=
            std::hint::select_unpredictable(is_far, if_far, ValueUses::empty());
    }

    fn note_call(&mut self, inst: Value) {
        use dagsmith_ir::TailKind;
        let module = self.module;
        let call = self.body.call(inst).expect("it is a call");
        match call.intrinsic(module) {
            Some(Intrinsic::VaStart) => self.info.starts_va_list = true,
            Some(Intrinsic::EhSjLjSetJmp) => self.info.calls_setjmp = true,
            Some(Intrinsic::LifetimeStart) => self.info.has_lifetimes = true,
            Some(_) => self.info.has_tail_calls |= call.info.tail == TailKind::Tail,
            None => {
                let flags = call.flags(module);
                self.info.cold[self.block.index()] |= flags.contains(FnFlags::COLD);
                self.info.calls_setjmp |= flags.contains(FnFlags::RETURNS_TWICE);
                self.info.has_musttail |= call.info.tail == TailKind::MustTail;
                self.info.has_tail_calls |=
                    matches!(call.info.tail, TailKind::Tail | TailKind::MustTail);
            }
        }
    }

    /// Notes how `inst` needs its narrow operands extended.
    #[inline]
    fn note_extensions(&mut self, inst: Value, op: Op) {
        use BinaryOp::*;
        use IntPredicate::*;
        let body = self.body;
        let operands = self.body.operands(inst);
        let (operands, need) = match op {
            Op::ICmp(Sgt | Sge | Slt | Sle) | Op::Cast(CastOp::SExt) | Op::GetElementPtr { .. } => {
                (operands, ValueUses::SIGN)
            }
            Op::ICmp(_) => (operands, ValueUses::EITHER),
            Op::Switch => (&operands[..1], ValueUses::EITHER),
            Op::Cast(CastOp::ZExt) if body.flags(inst).contains(Flags::NNEG) => {
                (operands, ValueUses::EITHER)
            }
            Op::Cast(CastOp::ZExt) => (operands, ValueUses::ZERO),
            Op::Binary(LShr | UDiv | URem) if body.ty(inst) != Type::I32 => {
                (operands, ValueUses::ZERO)
            }
            Op::Binary(AShr | SDiv | SRem) if body.ty(inst) != Type::I32 => {
                (operands, ValueUses::SIGN)
            }
            Op::Ret => (operands, abi_extension(&self.module.function(body.function()).result)),
            Op::Call | Op::Invoke => return self.note_argument_extensions(inst),
            _ => return,
        };
        for &operand in operands.iter() {
            self.need(operand, need);
        }
    }

    fn note_argument_extensions(&mut self, inst: Value) {
        let call = self.body.call(inst).expect("it is a call");
        for (index, &arg) in call.args.iter().enumerate() {
            if self.is_promoted(arg) {
                let need = match call.intrinsic(self.module) {
                    Some(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::Abs | Intrinsic::SCmp) => {
                        ValueUses::SIGN
                    }
                    Some(
                        Intrinsic::UMin | Intrinsic::UMax | Intrinsic::USubSat | Intrinsic::UCmp,
                    ) => ValueUses::EITHER,
                    _ => abi_extension(&call.arg_attrs(self.module, index)),
                };
                self.need(arg, need);
            }
        }
    }

    #[inline]
    fn is_promoted(&self, value: Value) -> bool {
        self.body
            .ty(value)
            .int_bits()
            .is_some_and(|bits| bits < 64 && self.promoted >> bits & 1 != 0)
    }

    /// Whether `value` is computed in a loop that the current block lies behind, and takes
    /// instructions to extend.
    fn is_cheaper_here(&self, value: Value) -> bool {
        let position = |block: Block| self.cfg.position(block.index() as u32);
        // The nearest header at or before a block stands for its loop.
        let loop_end = |home: Block| {
            let order = &self.cfg.reverse_post_order()[..=position(home)? as usize];
            order.iter().rev().take(16).find_map(|&header| {
                let sources = self.cfg.predecessors(header).iter().take(4);
                let latch = sources.filter_map(|&from| self.cfg.position(from)).max();
                latch.filter(|_| latch >= position(home))
            })
        };
        self.body.ty(value) != Type::I32
            && matches!(self.body.op(value), Some(Op::Phi | Op::Binary(_) | Op::Select))
            && (self.body.block_of(value).filter(|&home| home != self.block).and_then(loop_end))
                .is_some_and(|end| Some(end) < position(self.block))
    }

    /// Passes a need on to the values whose upper bits flow into those of `value`.
    #[inline(always)]
    fn need(&mut self, value: Value, need: ValueUses) {
        if self.is_promoted(value) && !self.entry(value).uses.contains(need) {
            self.spread(value, need);
        }
    }

    fn spread(&mut self, mut value: Value, need: ValueUses) {
        loop {
            if !self.entry(value).uses.contains(need) && !self.is_cheaper_here(value) {
                self.entry(value).uses |= need;
                let operands = self.body.operands(value);
                match self.body.op(value) {
                    Some(Op::Select) => self.info.work.extend(&operands[1..]),
                    Some(Op::Binary(BinaryOp::And)) if self.body.is_constant(operands[1]) => {}
                    Some(
                        Op::Phi
                        | Op::Freeze
                        | Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor),
                    ) => {
                        self.info.work.extend(operands);
                    }
                    _ => {}
                }
            }
            let Some(next) = self.info.work.pop() else { return };
            value = next;
        }
    }
}

fn abi_extension(attrs: &ParamAttrs) -> ValueUses {
    if attrs.has(ParamFlags::SIGNEXT) {
        ValueUses::SIGN
    } else if attrs.has(ParamFlags::ZEROEXT) {
        ValueUses::ZERO
    } else {
        ValueUses::empty()
    }
}
