//! What a function asks of its frame: attributes, dynamic allocas, the canary, and frame addresses.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Effects, FramePointer, Op, Ty};
use dagsmith_ir::{self as ir, Align, FnFlags, Type};
use dagsmith_mir::{InstFlags, Properties};

use super::DagBuilder;
use super::branch::RARE;
use super::memory::bytes_of;
use super::values::{Held, Storage};
use crate::calls::{Glued, read_stack_pointer};
use crate::{Memory, Node, Value};

/// The most frames that `llvm.frameaddress` and `llvm.returnaddress` climb.
const MOST_FRAMES: u64 = 65_535;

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
        self.cx.function.properties = properties;
        self.take_protections(attrs);
        // A slot that needs more than the ABI's alignment makes the prologue align the stack.
        let distrusts = attrs.string("stackrealign").map(|_| 2 * convention.stack_align);
        let align = distrusts.max(attrs.stack_align.map(bytes_of));
        if let Some(align) = align.filter(|&align| align > convention.stack_align) {
            self.cx.function.frame.new_slot(1, align, dagsmith_mir::SlotKind::Local);
        }
        for unsupported in
            (attrs.flags & (FnFlags::SAFESTACK | FnFlags::SHADOWCALLSTACK)).keywords()
        {
            self.fail(format!("the attribute `{unsupported}` is not supported"));
        }
    }

    /// Settles what depends on the whole function: the frame pointer, and how it returns.
    pub(super) fn finish_returns(&mut self) {
        let attrs = self.module.attrs(self.function().attrs);
        let function = &mut *self.cx.function;
        function.properties.set(Properties::CALLS_SETJMP, self.tables.plan.calls_setjmp);
        let policy = match attrs.string("frame-pointer") {
            Some("all") => FramePointer::All,
            Some("non-leaf" | "non-leaf-no-reserve") => FramePointer::NonLeaf,
            Some(_) => FramePointer::None,
            None => self.options.frame_pointer,
        };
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
        if self.cx.function.properties.contains(Properties::PROBES_STACK) {
            address = self.probe_stack(top, address);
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

    /// Touches each page from `top` down to `bottom`, and gives `bottom` in the block that follows.
    fn probe_stack(&mut self, top: Value, bottom: Value) -> Value {
        let held = self.export(bottom, Extend::Any);
        self.build_loop([top], |this, [above]| {
            let (next, bottom) =
                (this.offset(above, -dagsmith_desc::PAGE_BYTES), this.import(held));
            let next = this.binary(Op::umax, next, bottom);
            this.set_stack_pointer(next);
            this.load(this.pointer, next, this.guard_memory());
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
        if depth > MOST_FRAMES {
            self.fail(format!("at most {MOST_FRAMES} frames can be climbed"));
        }
        self.cx.function.frame.frame_pointer = true;
        let mut run = Glued::after(self.effect_chain());
        let mut frame = run.read(self.dag, self.machine.target().frame.frame_pointer, self.pointer);
        self.chain = run.chain;
        let record = (self.machine.target().hooks.lowering.frame_record)(self.machine);
        for _ in 0..depth.min(MOST_FRAMES) {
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
        self.load(self.pointer, slot, Memory::aligned(self.pointer.bytes()))
    }

    fn guard_memory(&self) -> Memory {
        Memory { volatile: true, ..Memory::aligned(self.pointer.bytes()) }
    }

    /// The value that the canary must have.
    pub(super) fn stack_guard(&mut self) -> Value {
        let hooks = &self.machine.target().hooks;
        let address = match hooks.stack_guard_offset {
            Some(offset) => {
                let thread = self.dag.leaf(Op::thread_pointer, self.pointer, 0);
                self.offset(thread, offset)
            }
            None => self.external_address(hooks.stack_guard),
        };
        self.load(self.pointer, address, self.guard_memory())
    }

    pub(super) fn store_canary(&mut self) {
        if let Some(slot) = self.incoming.canary {
            let (guard, address) = (self.stack_guard(), self.dag.frame_index(self.pointer, slot));
            self.store(guard, address, self.guard_memory());
        }
    }

    /// Goes on in a new block if the canary is intact, and carries `values` there.
    pub(super) fn check_canary(&mut self, values: &mut [Value]) {
        let Some(slot) = self.incoming.canary else { return };
        let held: Vec<Held> = values.iter().map(|&value| self.export(value, Extend::Any)).collect();
        let (guard, address) = (self.stack_guard(), self.dag.frame_index(self.pointer, slot));
        let canary = self.load(self.pointer, address, self.guard_memory());
        let is_intact = self.compare(Op::seteq, guard, canary);
        let (intact, smashed) = (self.new_block(), self.new_block());
        self.branch(is_intact, [intact, smashed], 1.0 - RARE);
        self.open(smashed);
        let mut failure =
            self.runtime(self.machine.target().hooks.stack_guard_failure, &[], false, Type::VOID);
        failure.flags |= InstFlags::NO_RETURN;
        self.make_call(failure);
        self.end_unreachable();
        self.open(intact);
        values.iter_mut().zip(held).for_each(|(value, held)| *value = self.import(held));
    }
}
