//! Building a function without text, for a front end written in Rust.

use crate::{
    Align, BinaryOp, Block, Body, CallInfo, CastOp, Error, FloatPredicate, GlobalId, InlineAsm,
    IntPredicate, MemAccess, Module, Name, Op, Ordering, Result, RmwOp, SyncScope, Type, Value,
};

/// Appends instructions to the body of one function.
///
/// No method fails: a mistake such as adding a float to a pointer is reported by
/// [`Builder::finish`]. What has no method here, such as flags, branch weights or attributes, is
/// set through [`Builder::body_mut`].
///
/// ```
/// use dagsmith_ir::{BinaryOp, Builder, IntPredicate, Module, Type};
///
/// let mut module = Module::new();
/// let ty = module.types().function(Type::I32, &[Type::I32]);
/// let abs = module.add_function("abs", ty)?;
///
/// let mut builder = Builder::new(&module, abs);
/// let (x, zero) = (builder.arg(0), builder.int(Type::I32, 0));
/// let is_negative = builder.icmp(IntPredicate::Slt, x, zero);
/// let negated = builder.binary(BinaryOp::Sub, zero, x);
/// let result = builder.select(is_negative, negated, x);
/// builder.ret(Some(result));
/// let body = builder.finish()?;
///
/// module.set_body(body);
/// assert!(module.print()?.contains("%3 = sub i32 0, %0"));
/// # Ok::<(), dagsmith_ir::Error>(())
/// ```
#[derive(Debug)]
pub struct Builder<'m> {
    module: &'m Module,
    body: Body,
    block: Block,
    line: u32,
    /// The first mistake that could not be written down for the verifier to find.
    error: Option<Error>,
}

/// The function, its blocks and its constants.
impl<'m> Builder<'m> {
    /// Starts an empty body for `function`, at its entry block.
    ///
    /// # Panics
    /// If `function` is not a function of `module`.
    pub fn new(module: &'m Module, function: GlobalId) -> Self {
        let mut body = Body::new();
        body.reset(module, function);
        let block = body.add_block();
        Self { module, body, block, line: 0, error: None }
    }

    /// Verifies the body and returns it, for [`Module::set_body`].
    pub fn finish(self) -> Result<Body> {
        match self.error {
            Some(error) => Err(error.in_function(self.module.global(self.body.function()).name())),
            None => self.module.verify_body(&self.body).map(|()| self.body),
        }
    }

    /// The body so far.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// The body so far, for editing and for making other constants.
    pub fn body_mut(&mut self) -> &mut Body {
        &mut self.body
    }

    /// The argument at `position`.
    ///
    /// # Panics
    /// If the function has no such argument.
    pub fn arg(&self, position: usize) -> Value {
        self.body.args().nth(position).expect("the function has that many arguments")
    }

    /// Adds a block. The name, which may be empty, need not be unique.
    pub fn add_block(&mut self, name: &str) -> Block {
        let block = self.body.add_block();
        self.body.set_block_name(block, Name::Text(name.as_bytes()));
        block
    }

    /// Makes later instructions go to the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Sets the line that errors about later instructions report.
    pub fn set_line(&mut self, line: u32) {
        self.line = line;
    }

    /// Names a value for printing, and returns it.
    pub fn named(&mut self, name: &str, value: Value) -> Value {
        self.body.set_name(value, Name::Text(name.as_bytes()));
        value
    }

    /// The integer `value`, sign-extended or cut to the integer type `ty`.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.require(ty.is_int(), "an integer constant needs an integer type");
        self.body.const_int(ty, value)
    }

    /// A `float`.
    pub fn float(&mut self, value: f32) -> Value {
        self.body.const_float(Type::FLOAT, value.to_bits().into())
    }

    /// A `double`.
    pub fn double(&mut self, value: f64) -> Value {
        self.body.const_float(Type::DOUBLE, value.to_bits().into())
    }

    /// The value of any type whose bits are all zero, such as the null pointer.
    pub fn zero(&mut self, ty: Type) -> Value {
        self.body.const_zero(ty)
    }

    /// The address of a global.
    pub fn global(&mut self, id: GlobalId) -> Value {
        self.body.const_global(id, 0)
    }

    fn require(&mut self, holds: bool, message: &str) {
        if !holds {
            self.fail(Error::new(message));
        }
    }

    /// Keeps `error` for the end, and returns a value to go on with.
    fn fail(&mut self, error: Error) -> Value {
        self.error.get_or_insert(error.at_line(self.line));
        self.body.const_poison(Type::I32)
    }

    fn place(&mut self, inst: Value) -> Value {
        self.body.set_line(inst, self.line);
        self.body.append(self.block, inst);
        inst
    }

    fn place_or_fail(&mut self, inst: Result<Value>) -> Value {
        match inst {
            Ok(inst) => self.place(inst),
            Err(error) => self.fail(error),
        }
    }

    /// Appends any instruction but a call, with the operands and targets that [`Op`] describes.
    pub fn inst(&mut self, op: Op, ty: Type, operands: &[Value], targets: &[Block]) -> Value {
        let inst = self.body.create(op, ty, operands, targets);
        self.place(inst)
    }

    fn inferred(&mut self, op: Op, operands: &[Value]) -> Value {
        self.inst(op, self.body.result_type(self.module.types(), op, operands), operands, &[])
    }
}

/// Computation.
impl Builder<'_> {
    /// An operation on two integers, floats or vectors of one type.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.inferred(Op::Binary(op), &[left, right])
    }

    /// `fneg`.
    pub fn fneg(&mut self, value: Value) -> Value {
        self.inferred(Op::FNeg, &[value])
    }

    /// Converts `value` to the type `to`.
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.inst(Op::Cast(op), to, &[value], &[])
    }

    /// Compares integers or pointers.
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.inferred(Op::ICmp(predicate), &[left, right])
    }

    /// Compares floats.
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.inferred(Op::FCmp(predicate), &[left, right])
    }

    /// `select`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inferred(Op::Select, &[condition, if_true, if_false])
    }

    /// `freeze`.
    pub fn freeze(&mut self, value: Value) -> Value {
        self.inferred(Op::Freeze, &[value])
    }

    /// A phi with no edges yet; see [`Builder::set_incoming`].
    pub fn phi(&mut self, ty: Type) -> Value {
        self.inst(Op::Phi, ty, &[], &[])
    }

    /// Gives a phi its value for each edge into its block.
    pub fn set_incoming(&mut self, phi: Value, edges: &[(Value, Block)]) {
        let (values, blocks): (Vec<Value>, Vec<Block>) = edges.iter().copied().unzip();
        self.body.set_operands(phi, &values);
        self.body.set_targets(phi, &blocks);
    }

    /// The member of an array or a struct that `indices` select.
    pub fn extract_value(&mut self, whole: Value, indices: &[u32]) -> Value {
        let inst = self.body.create_member_access(self.module, whole, None, indices);
        self.place_or_fail(inst)
    }

    /// A copy of an array or a struct, with `part` as the member that `indices` select.
    pub fn insert_value(&mut self, whole: Value, part: Value, indices: &[u32]) -> Value {
        let inst = self.body.create_member_access(self.module, whole, Some(part), indices);
        self.place_or_fail(inst)
    }

    /// One lane of a vector.
    pub fn extract_element(&mut self, vector: Value, lane: Value) -> Value {
        self.inferred(Op::ExtractElement, &[vector, lane])
    }

    /// A copy of a vector, with `element` in one lane.
    pub fn insert_element(&mut self, vector: Value, element: Value, lane: Value) -> Value {
        self.inferred(Op::InsertElement, &[vector, element, lane])
    }

    /// The lanes of two vectors, numbered end to end, that `mask` lists. `u32::MAX` gives poison.
    pub fn shuffle_vector(&mut self, first: Value, second: Value, mask: &[u32]) -> Value {
        let inst = self.body.create_shuffle_of(self.module.types(), [first, second], mask);
        self.place_or_fail(inst)
    }
}

/// Memory. Every access has the alignment of its type.
impl Builder<'_> {
    /// Room for one `ty` in the frame. Wherever it is asked for, it is made in the entry block, so
    /// that a loop does not grow the stack.
    pub fn alloca(&mut self, ty: Type) -> Value {
        let align = self.module.types().preferred_align_of(ty);
        let one = self.int(Type::I32, 1);
        let inst = self.body.create(Op::Alloca { ty, align }, Type::PTR, &[one], &[]);
        let entry = self.body.insts(Block::ENTRY);
        let is_ended =
            entry.last().and_then(|&last| self.body.op(last)).is_some_and(Op::is_terminator);
        self.body.insert(Block::ENTRY, entry.len() - usize::from(is_ended), inst);
        self.body.set_line(inst, self.line);
        inst
    }

    /// Room on the stack for `count` values of type `ty`, made each time that it runs.
    pub fn dynamic_alloca(&mut self, ty: Type, count: Value, align: Align) -> Value {
        self.inst(Op::Alloca { ty, align }, Type::PTR, &[count], &[])
    }

    /// `load`.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.inst(Op::Load(MemAccess::plain(self.module.types().align_of(ty))), ty, &[address], &[])
    }

    /// `store`.
    pub fn store(&mut self, value: Value, address: Value) -> Value {
        let align = self.module.types().align_of(self.body.ty(value));
        self.inferred(Op::Store(MemAccess::plain(align)), &[value, address])
    }

    /// `getelementptr`: the first index steps over `source`, and each later one goes into it.
    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Value {
        self.inferred(Op::GetElementPtr { source }, &[&[base], indices].concat())
    }

    /// The address of a field of the struct of type `ty` at `base`.
    pub fn field_address(&mut self, ty: Type, base: Value, field: u32) -> Value {
        let indices = [self.int(Type::I32, 0), self.int(Type::I32, field.into())];
        self.gep(ty, base, &indices)
    }

    fn atomic_access(&self, value: Value, ordering: Ordering) -> MemAccess {
        MemAccess {
            ordering,
            ..MemAccess::plain(self.module.types().atomic_align_of(self.body.ty(value)))
        }
    }

    /// `atomicrmw`, which gives the old value.
    pub fn atomic_rmw(
        &mut self,
        op: RmwOp,
        address: Value,
        value: Value,
        ordering: Ordering,
    ) -> Value {
        self.inferred(Op::AtomicRmw(op, self.atomic_access(value, ordering)), &[address, value])
    }

    /// `cmpxchg`, which gives `{ old value, whether it was replaced }`.
    pub fn cmpxchg(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        success: Ordering,
        failure: Ordering,
    ) -> Value {
        let op = Op::CmpXchg { access: self.atomic_access(new, success), failure };
        self.inferred(op, &[address, expected, new])
    }

    /// `fence`, among all threads.
    pub fn fence(&mut self, ordering: Ordering) -> Value {
        self.inferred(Op::Fence(ordering, SyncScope::System), &[])
    }
}

/// Calls and terminators.
impl Builder<'_> {
    /// Calls a function of the module, or an intrinsic that it declares, by its own convention.
    pub fn call(&mut self, function: GlobalId, args: &[Value]) -> Value {
        let global = self.module.global(function);
        let conv = global.function().map(|function| function.conv).unwrap_or_default();
        let callee = self.global(function);
        self.call_indirect(CallInfo { conv, ..CallInfo::new(global.value_type) }, callee, args)
    }

    /// Calls the address `callee`.
    pub fn call_indirect(&mut self, info: CallInfo, callee: Value, args: &[Value]) -> Value {
        if !info.ty.is_function() {
            return self.fail(Error::new("a call needs a function type"));
        }
        let inst = self.body.create_call(self.module, info, callee, args);
        self.place(inst)
    }

    /// Runs inline assembly that has side effects, as a function of the type `ty`.
    pub fn inline_asm(&mut self, ty: Type, text: &str, constraints: &str, args: &[Value]) -> Value {
        let text = text.into();
        let constraints = constraints.into();
        let asm = self.body.const_asm(InlineAsm {
            text,
            constraints,
            side_effects: true,
            ..InlineAsm::default()
        });
        self.call_indirect(CallInfo::new(ty), asm, args)
    }

    /// Calls a function, and goes on at `normal`, or at `unwind` if it throws.
    pub fn invoke(
        &mut self,
        function: GlobalId,
        args: &[Value],
        normal: Block,
        unwind: Block,
    ) -> Value {
        let call = self.call(function, args);
        if self.body.call(call).is_some() {
            self.body.set_op(call, Op::Invoke);
            self.body.set_targets(call, &[normal, unwind]);
        }
        call
    }

    /// A landing pad that gives `{ ptr, i32 }`. Each clause is a pointer to catch, or an array that
    /// is a filter. With no clauses, it is a cleanup.
    pub fn landing_pad(&mut self, clauses: &[Value]) -> Value {
        let ty = self.module.types().tuple(&[Type::PTR, Type::I32]);
        self.inst(Op::LandingPad { cleanup: clauses.is_empty() }, ty, clauses, &[])
    }

    /// Goes on unwinding with what a landing pad gave.
    pub fn resume(&mut self, exception: Value) -> Value {
        self.inferred(Op::Resume, &[exception])
    }

    /// `ret`.
    pub fn ret(&mut self, result: Option<Value>) -> Value {
        self.inferred(Op::Ret, result.as_slice())
    }

    /// A branch that is always taken.
    pub fn br(&mut self, target: Block) -> Value {
        self.inst(Op::Br, Type::VOID, &[], &[target])
    }

    /// A branch on an `i1`.
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.inst(Op::CondBr, Type::VOID, &[condition], &[if_true, if_false])
    }

    /// A branch on an integer.
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(i64, Block)]) -> Value {
        let inst = self.inst(Op::Switch, Type::VOID, &[value], &[default]);
        for &(number, target) in cases {
            let case = self.int(self.body.ty(value), number);
            self.body.add_incoming(inst, case, target);
        }
        inst
    }

    /// `unreachable`.
    pub fn unreachable(&mut self) -> Value {
        self.inferred(Op::Unreachable, &[])
    }
}
