//! How a body uses the objects that it can name: its locals, its pointer arguments and globals.

use super::Flow;
use crate::optimize::Context;
use crate::{Access, Body, Intrinsic, Op, ParamFlags, Value};

bitflags::bitflags! {
    /// What is done with the pointers into an object.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Usage: u8 {
        const READ = 1;
        const WRITTEN = 2;
        /// One is given to a function that does not keep it.
        const PASSED = 4;
        /// One goes where it cannot be followed.
        const ESCAPES = 8;
    }
}

/// By default, every object escapes.
#[derive(Default)]
pub struct Usages {
    /// For each address, what it is computed from by `getelementptr`.
    roots: Vec<Value>,
    usages: Vec<Usage>,
    /// Whether the body calls `setjmp` or its like.
    pub returns_twice: bool,
}

impl Usages {
    pub fn scan(cx: Context, body: &Body, flow: &Flow) -> Self {
        let mut found = Usages {
            roots: (0..body.value_count()).map(Value::from_index).collect(),
            usages: vec![Usage::empty(); body.value_count()],
            returns_twice: false,
        };
        for block in flow.order() {
            for &inst in &body.insts(block)[body.phis(block).len()..] {
                found.visit(cx, body, inst);
            }
        }
        for &phi in flow.order().flat_map(|block| body.phis(block)) {
            for &operand in body.operands(phi) {
                found.add(operand, Usage::all());
            }
        }
        found
    }

    pub fn root(&self, pointer: Value) -> Value {
        self.roots[pointer.index()]
    }

    /// How `root` is used. Nothing is known of a value that was made after the scan.
    pub fn of(&self, root: Value) -> Usage {
        self.usages.get(root.index()).copied().unwrap_or(Usage::all())
    }

    fn add(&mut self, pointer: Value, usage: Usage) {
        self.usages[self.roots[pointer.index()].index()] |= usage;
    }

    fn visit(&mut self, cx: Context, body: &Body, inst: Value) {
        let operands = body.operands(inst);
        match body.op(inst) {
            Some(Op::GetElementPtr { .. }) if body.ty(inst).is_pointer() => {
                self.roots[inst.index()] = self.root(operands[0]);
            }
            Some(Op::Load(access)) if access.is_plain() => self.add(operands[0], Usage::READ),
            Some(Op::Store(access)) if access.is_plain() => {
                self.add(operands[0], Usage::all());
                self.add(operands[1], Usage::WRITTEN);
            }
            Some(Op::ICmp(_)) => {}
            Some(Op::Call | Op::Invoke | Op::CallBr) => self.visit_call(cx, body, inst),
            _ => {
                for &operand in operands {
                    self.add(operand, Usage::all());
                }
            }
        }
    }

    fn visit_call(&mut self, cx: Context, body: &Body, inst: Value) {
        let Some(call) = body.call(inst) else { return };
        self.returns_twice |= cx.returns_twice(&call);
        if let Some(transfer) = cx.transfer(body, inst) {
            self.add(transfer.to, Usage::WRITTEN);
            return self.add(transfer.from, Usage::READ);
        }
        if let Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) = call.intrinsic(cx.module) {
            return;
        }
        if call.function(cx.module).is_none() {
            self.add(call.callee, Usage::all());
        }
        for (index, &arg) in call.args.iter().enumerate() {
            let usage = if !body.ty(arg).is_pointer() || !cx.is_uncaptured(&call, index) {
                Usage::all()
            } else if cx.argument_access(body, &call, index).contains(Access::WRITE) {
                Usage::all() - Usage::ESCAPES
            } else {
                Usage::READ | Usage::PASSED
            };
            self.add(arg, usage);
        }
    }
}

impl Context<'_> {
    /// What `call` may do through its argument `index`.
    pub fn argument_access(self, body: &Body, call: &crate::Call, index: usize) -> Access {
        let attrs = call.arg_attrs(self.module, index);
        if attrs.has(ParamFlags::BYVAL) {
            return Access::READ;
        }
        let mut access = self.effects(body, call).memory.arguments;
        if attrs.has(ParamFlags::READONLY | ParamFlags::READNONE)
            || self.summary_of(call).is_some_and(|summary| summary.unwritten.has(index))
        {
            access -= Access::WRITE;
        }
        access
    }
}
