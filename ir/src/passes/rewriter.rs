//! Replaces instructions by sequences that may have blocks of their own.
//!
//! [`rewrite`] empties each block and appends its instructions again, in order. An expansion
//! appends other instructions in place of one, and may go on in a new block, which then receives
//! the rest. Uses, phis and the order of blocks are mended once at the end, so the cost is linear
//! however many instructions a block has expanded.

use smallvec::SmallVec;

use crate::{
    Align, BinaryOp, Block, Body, CallInfo, CastOp, FloatKind, IntPredicate, Intrinsic, MemAccess,
    Module, Op, ParamFlags, Result, Type, Types, Value,
};

/// Expands each instruction that `select` picks, and gives their number. `expand` gets what
/// `select` has found, and gives the instruction's result, if it has one.
pub(super) fn rewrite<T>(
    module: &Module,
    body: &mut Body,
    select: impl Fn(&Body, Value) -> Option<T>,
    mut expand: impl FnMut(&mut Rewriter, T) -> Result<Option<Value>>,
) -> Result<u32> {
    let Some(origin) = body.all_insts().find(|&inst| select(body, inst).is_some()) else {
        return Ok(0);
    };
    let mut replacements: Vec<Value> = (0..body.value_count()).map(Value::from_index).collect();
    let mut last_parts = Vec::with_capacity(body.block_count());
    let mut count = 0;
    let mut out = Rewriter {
        module,
        types: module.types(),
        body,
        origin,
        block: Block::ENTRY,
        layout: Vec::new(),
        allocas: Vec::new(),
        slots: Vec::new(),
    };
    for block in out.body.blocks() {
        let insts = out.body.insts(block).to_vec();
        out.body.set_insts(block, &[]);
        out.open(block);
        for (position, &inst) in insts.iter().enumerate() {
            if let Some(found) = select(out.body, inst) {
                out.origin = inst;
                let result = expand(&mut out, found).map_err(|e| e.at_inst(out.body, inst))?;
                replacements[inst.index()] = result.unwrap_or(inst);
                count += 1;
            } else if block == Block::ENTRY && out.block != block && out.is_fixed_alloca(inst) {
                // Outside the entry block it would move the stack pointer.
                out.allocas.push(inst);
            } else {
                out.body.append(out.block, inst);
                continue;
            }
            // Its debug records are still with it unless an instruction has taken its place.
            if let Some(&next) = insts.get(position + 1)
                && out.body.block_of(inst).is_none()
            {
                out.body.move_debug_records(inst, next);
            }
        }
        last_parts.push(out.block);
    }
    out.finish(&replacements, &last_parts);
    Ok(count)
}

/// The second operand of an operation: a value, or a number of the first operand's type.
pub(super) trait Operand {
    fn value(self, body: &mut Body, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Body, _: Type) -> Value {
        self
    }
}

macro_rules! number_operands {
    ($($number:ty),+) => {$(
        impl Operand for $number {
            fn value(self, body: &mut Body, ty: Type) -> Value {
                body.const_int(ty, self.into())
            }
        }
    )+};
}
number_operands!(i32, u32, i64);

/// The bits of an integer or a float.
impl Operand for u128 {
    fn value(self, body: &mut Body, ty: Type) -> Value {
        body.const_float(ty, self)
    }
}

/// One turn of a loop.
pub(super) struct Turn<const N: usize> {
    /// The variables' values for the next turn.
    pub next: [Value; N],
    /// Whether there is a next turn.
    pub repeats: Value,
}

/// Appends the instructions of an expansion.
pub(super) struct Rewriter<'a> {
    pub module: &'a Module,
    pub types: &'a Types,
    pub body: &'a mut Body,
    /// The instruction that is being expanded. New ones take its place in the source.
    pub origin: Value,
    block: Block,
    /// The blocks so far, in their final order.
    layout: Vec<Block>,
    /// What goes to the start of the entry block.
    allocas: Vec<Value>,
    /// The allocas of [`Rewriter::slot`], with their types and numbers.
    slots: Vec<((Type, u8), Value)>,
}

macro_rules! binary_operations {
    ($($name:ident $op:ident),+) => {$(
        pub fn $name(&mut self, x: Value, y: impl Operand) -> Value {
            self.binary(BinaryOp::$op, x, y)
        }
    )+};
}

/// Values.
impl Rewriter<'_> {
    binary_operations!(add Add, sub Sub, and And, or Or, xor Xor, shl Shl, lshr LShr, ashr AShr);

    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The width of a value's type.
    pub fn bits(&self, value: Value) -> u32 {
        self.types.bit_size(self.ty(value)) as u32
    }

    /// The first operands of the instruction that is being expanded.
    pub fn operands<const N: usize>(&self) -> [Value; N] {
        self.body.operand_array(self.origin)
    }

    pub fn constant(&mut self, ty: Type, number: impl Operand) -> Value {
        number.value(self.body, ty)
    }

    /// The integer with ones in its lowest `count` bits.
    pub fn low_mask(&mut self, ty: Type, count: u32) -> Value {
        let mut words = vec![u64::MAX; count as usize / 64];
        words.push((1 << (count % 64)) - 1);
        self.body.const_words(ty, &words)
    }

    pub fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = self.body.create(op, ty, operands, &[]);
        self.place(inst)
    }

    fn place(&mut self, inst: Value) -> Value {
        self.body.copy_place(inst, self.origin);
        self.body.move_debug_records(self.origin, inst);
        self.body.append(self.block, inst);
        inst
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: impl Operand) -> Value {
        let y = self.constant(self.ty(x), y);
        self.inst(Op::Binary(op), self.ty(x), &[x, y])
    }

    pub fn not(&mut self, x: Value) -> Value {
        self.xor(x, -1)
    }

    /// `x`, negated if `condition` holds.
    pub fn neg_if(&mut self, condition: Value, x: Value) -> Value {
        let mask = self.sext(condition, self.ty(x));
        let flipped = self.xor(x, mask);
        self.sub(flipped, mask)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, x: Value, y: impl Operand) -> Value {
        let y = self.constant(self.ty(x), y);
        self.inst(Op::ICmp(predicate), Type::I1, &[x, y])
    }

    pub fn select(&mut self, condition: Value, x: Value, y: impl Operand) -> Value {
        let y = self.constant(self.ty(x), y);
        self.inst(Op::Select, self.ty(x), &[condition, x, y])
    }

    /// `x` as the type `to`; `x` itself if it has that type.
    pub fn cast(&mut self, op: CastOp, x: Value, to: Type) -> Value {
        if self.ty(x) == to { x } else { self.inst(Op::Cast(op), to, &[x]) }
    }

    /// `x` cut to the integer type `to`, or extended with zeros.
    pub fn zext(&mut self, x: Value, to: Type) -> Value {
        let narrows = self.ty(x).int_bits() > to.int_bits();
        self.cast(if narrows { CastOp::Trunc } else { CastOp::ZExt }, x, to)
    }

    pub fn sext(&mut self, x: Value, to: Type) -> Value {
        self.cast(CastOp::SExt, x, to)
    }

    /// The bits of a scalar or a vector, as one integer.
    pub fn as_bits(&mut self, mut x: Value) -> Value {
        if let Some(addresses) = self.addresses_like(self.ty(x)) {
            x = self.cast(CastOp::PtrToInt, x, addresses);
        }
        self.cast(CastOp::Bitcast, x, Type::int(self.bits(x)))
    }

    /// The scalar or vector of type `ty` that has `bits`.
    pub fn with_bits(&mut self, ty: Type, bits: Value) -> Value {
        let plain = self.cast(CastOp::Bitcast, bits, self.addresses_like(ty).unwrap_or(ty));
        self.cast(CastOp::IntToPtr, plain, ty)
    }

    /// For a type of pointers, the integers that hold their addresses.
    fn addresses_like(&self, ty: Type) -> Option<Type> {
        let lane = Some(self.types.scalar(ty)).filter(|lane| lane.is_pointer())?;
        Some(self.types.shaped_like(ty, Type::int(self.types.bit_size(lane) as u32)))
    }

    pub fn extract_value(&mut self, whole: Value, index: u32) -> Value {
        let ty = self.types.member(self.ty(whole), &[index]).expect("it has that member");
        let member = self.inst(Op::ExtractValue, ty, &[whole]);
        self.body.set_indices(member, &[index]);
        member
    }

    /// The struct of type `ty` that has `members`.
    pub fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let mut whole = self.body.const_poison(ty);
        for (index, &member) in (0..).zip(members) {
            whole = self.inst(Op::InsertValue, ty, &[whole, member]);
            self.body.set_indices(whole, &[index]);
        }
        whole
    }

    /// The result of the instruction that is being expanded, from `compute` on each lane of
    /// `operands`. A scalar stands for every lane.
    pub fn each_lane(
        &mut self,
        operands: &[Value],
        mut compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let ty = self.ty(self.origin);
        let Some(lanes) = self.types.lanes(ty) else { return compute(self, operands) };
        let mut whole = self.body.const_poison(ty);
        for lane in 0..lanes {
            let index = self.constant(Type::I32, lane);
            let mut scalars = SmallVec::<[Value; 3]>::from_slice(operands);
            for operand in &mut scalars {
                if self.ty(*operand).is_vector() {
                    let lane_type = self.types.scalar(self.ty(*operand));
                    *operand = self.inst(Op::ExtractElement, lane_type, &[*operand, index]);
                }
            }
            let result = compute(self, &scalars);
            whole = self.inst(Op::InsertElement, ty, &[whole, result, index]);
        }
        whole
    }
}

/// Memory and calls.
impl Rewriter<'_> {
    /// The intrinsic that `inst` calls, if it is a `call`.
    pub fn intrinsic_of(module: &Module, body: &Body, inst: Value) -> Option<Intrinsic> {
        body.call(inst).filter(|_| body.op(inst) == Some(Op::Call))?.intrinsic(module)
    }

    /// Room for a `ty` in the frame, and the access to it. All expansions in the function share the
    /// slot of each `number`.
    pub fn slot(&mut self, ty: Type, number: u8) -> (Value, MemAccess) {
        let align = self.types.align_of(ty);
        if let Some(&(_, slot)) = self.slots.iter().find(|slot| slot.0 == (ty, number)) {
            return (slot, MemAccess::plain(align));
        }
        let one = self.constant(Type::I32, 1);
        let slot = self.body.create(Op::Alloca { ty, align }, Type::PTR, &[one], &[]);
        self.allocas.push(slot);
        self.slots.push(((ty, number), slot));
        (slot, MemAccess::plain(align))
    }

    pub fn load(&mut self, ty: Type, address: Value, access: MemAccess) -> Value {
        self.inst(Op::Load(access), ty, &[address])
    }

    pub fn store(&mut self, value: Value, address: Value, access: MemAccess) {
        self.inst(Op::Store(access), Type::VOID, &[value, address]);
    }

    /// The alignment of a value of `bits` bits that is aligned to its size.
    pub fn natural_align(bits: u32) -> Align {
        Align::from_log2(bits.ilog2() - 3)
    }

    /// Calls an intrinsic whose result has the type of its first argument. Its name also spells the
    /// types of the first `overloaded` arguments.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, overloaded: usize, args: &[Value]) -> Value {
        let mut name = format!("llvm.{}", intrinsic.name());
        for &arg in &args[..overloaded] {
            name = format!("{name}.{}", self.type_suffix(self.ty(arg)));
        }
        self.call(name, self.ty(args[0]), args)
    }

    /// An intrinsic of two integers of one type, such as `llvm.umin`.
    pub fn integer_intrinsic(&mut self, intrinsic: Intrinsic, x: Value, y: impl Operand) -> Value {
        let y = self.constant(self.ty(x), y);
        self.intrinsic(intrinsic, 1, &[x, y])
    }

    fn type_suffix(&self, ty: Type) -> String {
        let bits = self.types.bit_size(ty);
        match (self.types.lanes(ty), ty.address_space(), ty.float_kind()) {
            (Some(lanes), ..) => format!("v{lanes}{}", self.type_suffix(self.types.scalar(ty))),
            (_, Some(space), _) => format!("p{space}"),
            (_, _, Some(FloatKind::BFloat)) => "bf16".into(),
            (_, _, Some(FloatKind::DoubleDouble)) => "ppcf128".into(),
            (_, _, Some(_)) => format!("f{bits}"),
            _ => format!("i{bits}"),
        }
    }

    /// Calls a C function of the runtime library, whose integer parameters are unsigned or `int`.
    pub fn libcall(&mut self, name: String, result: Type, args: &[Value]) -> Value {
        let call = self.call(name, result, args);
        for (index, &arg) in args.iter().enumerate() {
            // Where a convention widens 32 bits at all, it is with the sign, even of an unsigned type.
            let extension = match self.ty(arg).int_bits() {
                Some(..32) => ParamFlags::ZEROEXT,
                Some(32) => ParamFlags::SIGNEXT,
                _ => continue,
            };
            self.body.arg_attrs_mut(call)[index].flags = extension;
        }
        call
    }

    fn call(&mut self, name: String, result: Type, args: &[Value]) -> Value {
        let callee = self.module.declare(name, self.signature(result, args));
        let callee = self.body.const_global(callee, 0);
        self.call_value(callee, result, args)
    }

    /// Calls an address or inline assembly.
    pub fn call_value(&mut self, callee: Value, result: Type, args: &[Value]) -> Value {
        let info = CallInfo::new(self.signature(result, args));
        let call = self.body.create_call(self.module, info, callee, args);
        self.place(call)
    }

    fn signature(&self, result: Type, args: &[Value]) -> Type {
        let params: SmallVec<[Type; 6]> = args.iter().map(|&arg| self.ty(arg)).collect();
        self.types.function(result, &params)
    }
}

/// Control flow.
impl Rewriter<'_> {
    /// Writes a loop that runs at least once, and goes on after it. Its variables start as
    /// `initial`; the result is what the last turn gave them.
    pub fn do_while<const N: usize>(
        &mut self,
        initial: [Value; N],
        turn: impl FnOnce(&mut Self, [Value; N]) -> Turn<N>,
    ) -> [Value; N] {
        let before = self.block;
        let header = self.body.add_block();
        let exit = self.body.add_block();
        self.branch(None, &[header]);
        self.open(header);
        let phis = initial.map(|value| self.inst(Op::Phi, self.ty(value), &[]));
        let Turn { next, repeats } = turn(self, phis);
        for index in 0..N {
            self.body.set_operands(phis[index], &[initial[index], next[index]]);
            self.body.set_targets(phis[index], &[before, self.block]);
        }
        self.branch(Some(repeats), &[header, exit]);
        self.open(exit);
        next
    }

    /// Writes a loop that tests before each turn, and goes on after it. `test` gives its condition
    /// and what the turn is to get; the result is what the last test gave.
    pub fn while_do<const N: usize>(
        &mut self,
        initial: [Value; N],
        test: impl FnOnce(&mut Self, [Value; N]) -> Turn<N>,
        turn: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let before = self.block;
        let [header, body, exit] = [(); 3].map(|()| self.body.add_block());
        self.branch(None, &[header]);
        self.open(header);
        let phis = initial.map(|value| self.inst(Op::Phi, self.ty(value), &[]));
        let Turn { next: tested, repeats } = test(self, phis);
        self.branch(Some(repeats), &[body, exit]);
        self.open(body);
        let next = turn(self, tested);
        for index in 0..N {
            self.body.set_operands(phis[index], &[initial[index], next[index]]);
            self.body.set_targets(phis[index], &[before, self.block]);
        }
        self.branch(None, &[header]);
        self.open(exit);
        tested
    }

    /// Runs what `then` writes only if `condition` holds.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let taken = self.body.add_block();
        let join = self.body.add_block();
        self.branch(Some(condition), &[taken, join]);
        self.open(taken);
        then(self);
        self.branch(None, &[join]);
        self.open(join);
    }

    fn branch(&mut self, condition: Option<Value>, targets: &[Block]) {
        let op = if condition.is_some() { Op::CondBr } else { Op::Br };
        let branch = self.body.create(op, Type::VOID, condition.as_slice(), targets);
        self.place(branch);
    }

    fn open(&mut self, block: Block) {
        self.block = block;
        self.layout.push(block);
    }

    fn is_fixed_alloca(&self, inst: Value) -> bool {
        matches!(self.body.op(inst), Some(Op::Alloca { .. }))
            && self.body.is_constant(self.body.operands(inst)[0])
    }

    /// `last_parts` has, for each old block, the one that now ends with its terminator.
    fn finish(self, replacements: &[Value], last_parts: &[Block]) {
        let Rewriter { body, layout, mut allocas, .. } = self;
        allocas.extend_from_slice(body.insts(Block::ENTRY));
        body.set_insts(Block::ENTRY, &allocas);
        body.replace_uses(|value| replacements.get(value.index()).copied().unwrap_or(value));
        for block in (0..last_parts.len()).map(Block::from_index) {
            for phi in body.phis(block).to_vec() {
                for from in body.targets_mut(phi) {
                    *from = last_parts[from.index()];
                }
            }
        }
        if layout.len() > last_parts.len() {
            reorder_blocks(body, &layout);
        }
    }
}

/// Renumbers the blocks so that they stand in the order of `layout`, which has each of them once.
fn reorder_blocks(body: &mut Body, layout: &[Block]) {
    let mut renumbered = vec![Block::NONE; layout.len()];
    let mut blocks = Vec::with_capacity(layout.len());
    for (position, old) in layout.iter().enumerate() {
        renumbered[old.index()] = Block::from_index(position);
        blocks.push(std::mem::take(&mut body.blocks[old.index()]));
    }
    body.blocks[..layout.len()].swap_with_slice(&mut blocks);
    for inst in body.all_insts().collect::<Vec<_>>() {
        let block = &mut body.nodes[inst.index()].block;
        *block = renumbered[block.index()];
        for target in body.targets_mut(inst) {
            *target = renumbered[target.index()];
        }
    }
    for (_, block) in &mut body.address_taken {
        *block = renumbered[block.index()];
    }
}
