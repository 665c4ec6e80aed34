//! What a function asks of its frame: attributes, dynamic allocas, and frame addresses.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Effects, FramePointer, Op, Ty};
use dagsmith_ir::{self as ir, Align, FnFlags, Type};
use dagsmith_mir::{InstFlags, Properties, SlotKind};

use super::DagBuilder;
use super::asm::SnippetInput;
use super::memory::bytes_of;
use super::values::Storage;
use crate::calls::{Glued, read_stack_pointer};
use crate::{Memory, Node, Value};

/// The most frames that `llvm.frameaddress` and `llvm.returnaddress` climb.
const MAX_FRAMES: u64 = 65_535;

impl DagBuilder<'_> {
    pub(super) fn take_attributes(&mut self) {
        let function = self.function();
        let attrs = self.module.attrs(function.attrs);
        self.dag.origin = None;
        let convention = self.convention_for(function.conv, self.signature().variadic);
        self.cx.function.convention =
            Some(convention).filter(|&own| !std::ptr::eq(own, self.machine.abi().c));
        let mut properties = self.options.size;
        for (flag, property) in [
            (FnFlags::OPTSIZE, Properties::OPT_SIZE),
            (FnFlags::MINSIZE, Properties::OPT_SIZE | Properties::MIN_SIZE),
            (FnFlags::NAKED, Properties::NAKED),
            (FnFlags::NOREDZONE, Properties::NO_RED_ZONE),
            (FnFlags::UWTABLE, Properties::UNWIND_TABLE),
        ] {
            properties |= if attrs.has(flag) { property } else { Properties::empty() };
        }
        if !attrs.has(FnFlags::NOUNWIND)
            || function.personality.is_some()
            || function.subprogram.is_some()
        {
            properties |= Properties::UNWIND_TABLE;
        }
        properties.set(Properties::INTERRUPT, attrs.string("interrupt").is_some());
        properties
            .set(Properties::NO_CALLER_SAVED, attrs.string("no_caller_saved_registers").is_some());
        let realigns = attrs.string("stackrealign").is_some() || attrs.stack_align.is_some();
        properties.set(Properties::REALIGNS_STACK, realigns && !attrs.has(FnFlags::NAKED));
        self.cx.function.properties = properties;
        if let Some(align) = attrs.stack_align.filter(|_| !attrs.has(FnFlags::NAKED)) {
            // The prologue aligns the stack for the most demanding slot.
            self.cx.function.frame.new_slot(0, bytes_of(align), SlotKind::Local);
        }
        self.take_protections(attrs);
    }

    /// Settles what depends on the whole function: the frame pointer, and how it returns.
    pub(super) fn finish_returns(&mut self) {
        let attrs = self.module.attrs(self.function().attrs);
        let function = &mut *self.cx.function;
        function.properties.set(Properties::CALLS_SETJMP, self.tables.plan.calls_setjmp);
        // Where the register is reserved, a function without a frame leaves its caller's chain intact.
        let (policy, is_reserved) = match attrs.string("frame-pointer") {
            Some("all") => (FramePointer::All, true),
            Some("non-leaf") => (FramePointer::NonLeaf, true),
            Some("non-leaf-no-reserve") => (FramePointer::NonLeaf, false),
            Some(other) => (FramePointer::None, other == "reserved"),
            None => (self.options.frame_pointer, self.options.frame_pointer != FramePointer::None),
        };
        if is_reserved {
            function.reserved.insert(self.machine.target().frame.frame_pointer);
        }
        let is_asked = policy == FramePointer::All
            || policy == FramePointer::NonLeaf && function.frame.has_calls;
        function.frame.frame_pointer |=
            is_asked && !function.properties.contains(Properties::NAKED);
        self.trust_jump_tables();
        if let Some(kind) = attrs.string("interrupt") {
            self.return_from_interrupt(kind);
        }
    }

    fn return_from_interrupt(&mut self, kind: &str) {
        self.dag.origin = None;
        let target = self.machine.target();
        let Some(special) = (target.hooks.lowering.interrupt_return)(self.machine, kind) else {
            return self.fail(format!("{} has no interrupts of the kind `{kind}`", target.name));
        };
        if !self.signature().params.is_empty() || self.signature().result != Type::VOID {
            return self.fail("an interrupt handler has no parameters and no result");
        }
        let function = &mut *self.cx.function;
        for last in function.blocks.iter_mut().filter_map(|block| block.insts.last_mut()) {
            if last.has(Effects::RETURN) && !last.has(Effects::CALL) {
                *last = function.operands.inst(special, &[], last.origin);
            }
        }
    }

    pub(super) fn build_alloca(&mut self, inst: ir::Value, ty: Type, align: Align) {
        if let Storage::Address(_) = self.tables.homes[inst.index()].storage {
            return;
        }
        let count = self.value(self.body.operands(inst)[0]);
        let count = self.resize(count, self.pointer, Extend::Zero);
        let size = self.with_number(Op::mul, count, self.module.types().size_of(ty) as i64);
        let (stack_align, align) = (i64::from(self.stack_boundary()), i64::from(bytes_of(align)));
        let past = self.offset(size, stack_align - 1);
        let size = self.with_number(Op::and, past, -stack_align);
        let top = self.stack_pointer();
        let mut address = self.binary(Op::sub, top, size);
        if align > stack_align {
            address = self.with_number(Op::and, address, -align);
        }
        if let Some(interval) = self.cx.function.frame.probe_interval {
            address = self.probe_stack(top, address, interval);
        }
        self.set_stack_pointer(address);
        self.define(inst, address);
    }

    /// The alignment that the stack pointer keeps, which serves the `byval` arguments of all calls.
    fn stack_boundary(&mut self) -> u32 {
        let (module, body, least) = (self.module, self.body, self.own_convention().stack_align);
        *self.stack_boundary.get_or_insert_with(|| {
            let calls = body.all_insts().filter_map(|inst| body.call(inst));
            let args = calls
                .flat_map(|call| (0..call.args.len()).map(move |at| call.arg_attrs(module, at)));
            let copied = args.filter(|attrs| attrs.has(ir::ParamFlags::BYVAL));
            let aligns = copied
                .filter_map(|attrs| attrs.align.or(attrs.ty.map(|ty| module.types().align_of(ty))));
            aligns.map(bytes_of).fold(least, u32::max)
        })
    }

    /// Takes the stack pointer from `top` down to `bottom` in steps of at most `interval` bytes, with
    /// a probe after each, and gives `bottom` in the block that follows.
    fn probe_stack(&mut self, top: Value, bottom: Value, interval: u32) -> Value {
        let held = self.export(bottom, Extend::Any);
        self.build_loop([top], |this, [above]| {
            let bottom = this.import(held);
            // A size so large that `bottom` has wrapped around must run into the guard too.
            let left = this.binary(Op::sub, above, bottom);
            let step = this.with_number(Op::umin, left, interval.into());
            let next = this.binary(Op::sub, above, step);
            this.set_stack_pointer(next);
            this.load(this.pointer, next, this.volatile_word());
            ([next], this.compare(Op::setne, next, bottom))
        });
        self.import(held)
    }

    pub(super) fn stack_pointer(&mut self) -> Value {
        self.effect_chain();
        let address = read_stack_pointer(&self.cx, self.dag, &mut self.chain);
        self.as_pointer(address)
    }

    /// A signal may overwrite what is released, so no access to it may be put off until later.
    pub(super) fn release_stack(&mut self, address: Value) {
        let mut run = Glued::after(self.effect_chain());
        let barrier = self.dag.new_site(&[], InstFlags::empty());
        run.add(self.dag, Node::new(Op::inline_asm, Ty::none).with_payload(barrier), &[]);
        self.chain = run.chain;
        self.set_stack_pointer(address);
    }

    fn set_stack_pointer(&mut self, address: Value) {
        self.cx.function.frame.dynamic = true;
        let mut run = Glued::after(self.effect_chain());
        run.write(self.dag, self.machine.target().frame.stack_pointer, address);
        self.chain = run.chain;
    }

    /// The frame pointer of the function `depth` calls up.
    pub(super) fn frame_address(&mut self, depth: u64) -> Value {
        if depth > MAX_FRAMES {
            self.fail(format!("at most {MAX_FRAMES} frames can be climbed"));
        }
        self.cx.function.frame.frame_pointer = true;
        let mut run = Glued::after(self.effect_chain());
        let mut frame = run.read(self.dag, self.machine.target().frame.frame_pointer, self.pointer);
        self.chain = run.chain;
        let record = (self.machine.target().hooks.lowering.frame_record)(self.machine);
        for _ in 0..depth.min(MAX_FRAMES) {
            let address = self.offset(frame, record.frame_pointer);
            frame = self.load(self.pointer, address, Memory::aligned(self.pointer.bytes()));
        }
        frame
    }

    /// Where the function `depth` calls up keeps its return address.
    pub(super) fn return_address_slot(&mut self, depth: u64) -> Value {
        let frame = self.frame_address(depth);
        self.offset(
            frame,
            (self.machine.target().hooks.lowering.frame_record)(self.machine).return_address,
        )
    }

    /// The address to which the function `depth` calls up returns.
    pub(super) fn return_address(&mut self, depth: u64) -> Value {
        let slot = self.return_address_slot(depth);
        let address = self.load(self.pointer, slot, Memory::aligned(self.pointer.bytes()));
        let may_be_signed =
            depth > 0 || self.cx.function.properties.contains(Properties::SIGNS_RETURN);
        match self.machine.target().hooks.return_signing.filter(|_| may_be_signed) {
            Some(signing) => self.apply_snippet(signing.strip, SnippetInput::Value(address)),
            None => address,
        }
    }
}
