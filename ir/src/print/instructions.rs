//! Printing a body and its instructions.

use super::locals::Locals;
use super::{Local, Printer, put};
use crate::{
    Block, Call, Clause, Flags, Intrinsic, MemAccess, Op, Ordering, SyncScope, TailKind, Type,
    Value,
};

impl Printer<'_> {
    pub(super) fn body(&mut self, locals: &Locals<'_>) {
        self.put(" {");
        for block in locals.body.blocks() {
            if block != Block::ENTRY
                || self.spans.is_some()
                || matches!(locals.body.block_name(block), crate::Name::Text(_))
            {
                self.put("\n");
                let start = self.out.len();
                self.block(locals, "", block);
                self.put(":");
                self.note_line(Local::Block(block), start);
            }
            self.put("\n");
            for &inst in locals.body.insts(block) {
                if self.is_whole_module {
                    for record in locals.body.debug_records(inst) {
                        self.debug_record(locals, record);
                    }
                }
                let start = self.out.len();
                self.put("  ");
                if locals.body.ty(inst) != Type::VOID {
                    self.value(locals, inst);
                    self.put(" = ");
                }
                self.instruction(locals, inst);
                self.attachments(locals.body, inst);
                self.put("\n");
                self.note_line(Local::Value(inst), start);
            }
        }
        self.put("}\n");
    }

    fn keyword(&mut self, op: Op, flags: Flags) {
        let mut flags = flags & op.allowed_flags();
        self.put(op.name());
        if flags.contains(Flags::FAST) {
            self.put(" fast");
            flags -= Flags::FAST;
        }
        for keyword in flags.keywords() {
            put!(self, " {keyword}");
        }
        self.predicate(op);
        if let Some(access) = access_of(op) {
            let is_implied = !matches!(op, Op::Load(_) | Op::Store(_));
            self.put_if(access.ordering != Ordering::NotAtomic && !is_implied, " atomic");
            self.put_if(access.volatile, " volatile");
        }
    }

    fn instruction(&mut self, locals: &Locals<'_>, inst: Value) {
        let body = locals.body;
        let Some(op) = body.op(inst) else { return self.typed_value(locals, inst) };
        if let Some(call) = body.call(inst) {
            return self.call(locals, inst, op, &call);
        }
        self.keyword(op, body.flags(inst));
        match op {
            Op::Unreachable => {}
            Op::Fence(ordering, scope) => self.ordering(scope, ordering),
            _ => {
                self.put(" ");
                self.operands(locals, inst, op);
                self.trailer(locals, inst, op);
            }
        }
    }

    /// Prints the values of an instruction, and the type that comes before them.
    fn operands(&mut self, locals: &Locals<'_>, inst: Value, op: Op) {
        let body = locals.body;
        let ty = body.ty(inst);
        let operands = body.operands(inst);
        let leading = match op {
            Op::Load(_) => Some(ty),
            Op::GetElementPtr { source } | Op::Alloca { ty: source, .. } => Some(source),
            _ => None,
        };
        if let Some(leading) = leading {
            self.ty(leading);
            if matches!((op, operands), (Op::Alloca { .. }, &[count]) if body.as_uint(count) == Some(1))
            {
                return;
            }
            self.put(", ");
        }
        match (op, operands) {
            (Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_), &[left, right]) => {
                self.typed_value(locals, left);
                self.put(", ");
                self.value(locals, right);
            }
            (Op::Phi | Op::LandingPad { .. }, _) | (Op::Ret, []) => self.ty(ty),
            (Op::Switch, &[value, ..]) => self.typed_value(locals, value),
            _ => {
                if let Op::AtomicRmw(op, _) = op {
                    put!(self, "{} ", op.name());
                }
                self.list(operands, |printer, &operand| printer.typed_value(locals, operand));
            }
        }
    }

    /// Prints what follows the values of an instruction.
    fn trailer(&mut self, locals: &Locals<'_>, inst: Value, op: Op) {
        let body = locals.body;
        match op {
            Op::Cast(_) | Op::VaArg => {
                self.put(if op == Op::VaArg { ", " } else { " to " });
                self.ty(body.ty(inst));
            }
            Op::Alloca { align, .. } => {
                put!(self, ", align {}", align.bytes());
                if let Some(space @ 1..) = body.ty(inst).address_space() {
                    put!(self, ", addrspace({space})");
                }
            }
            Op::ExtractValue | Op::InsertValue => {
                for it in body.indices(inst).iter() {
                    put!(self, ", {it}");
                }
            }
            Op::ShuffleVector => self.mask(body.indices(inst)),
            Op::Phi => self.list(body.incoming(inst), |printer, (value, from)| {
                printer.put(if printer.out.ends_with(' ') { "[ " } else { " [ " });
                printer.value(locals, value);
                printer.block(locals, ", %", from);
                printer.put(" ]");
            }),
            Op::LandingPad { cleanup } => self.clauses(locals, inst, cleanup),
            Op::Switch => self.cases(locals, inst),
            Op::Br | Op::CondBr | Op::IndirectBr => {
                self.put_if(op != Op::Br, ", ");
                self.put_if(op == Op::IndirectBr, "[");
                self.labels(locals, body.targets(inst));
                self.put_if(op == Op::IndirectBr, "]");
            }
            _ => self.access(op),
        }
    }

    fn access(&mut self, op: Op) {
        let Some(access) = access_of(op) else { return };
        if access.ordering != Ordering::NotAtomic {
            self.ordering(access.scope, access.ordering);
        }
        if let Op::CmpXchg { failure, .. } = op {
            put!(self, " {}", failure.name());
        }
        put!(self, ", align {}", access.align.bytes());
    }

    fn ordering(&mut self, scope: SyncScope, ordering: Ordering) {
        self.put_if(scope == SyncScope::SingleThread, " syncscope(\"singlethread\")");
        put!(self, " {}", ordering.name());
    }

    fn mask(&mut self, mask: &[u32]) {
        put!(self, ", <{} x i32> <", mask.len());
        self.list(mask, |printer, &lane| match lane {
            u32::MAX => printer.put("i32 poison"),
            _ => put!(printer, "i32 {lane}"),
        });
        self.put(">");
    }

    fn labels(&mut self, locals: &Locals<'_>, targets: &[Block]) {
        self.list(targets, |printer, &target| printer.block(locals, "label %", target));
    }

    fn cases(&mut self, locals: &Locals<'_>, switch: Value) {
        if let Some(&default) = locals.body.targets(switch).first() {
            self.block(locals, ", label %", default);
        }
        self.put(" [");
        for (case, target) in locals.body.cases(switch) {
            self.put("\n    ");
            self.typed_value(locals, case);
            self.block(locals, ", label %", target);
        }
        self.put("\n  ]");
    }

    fn clauses(&mut self, locals: &Locals<'_>, pad: Value, cleanup: bool) {
        self.put_if(cleanup, " cleanup");
        for clause in locals.body.clauses(pad) {
            let (Clause::Catch(value) | Clause::Filter(value)) = clause;
            self.put(if clause == Clause::Catch(value) { " catch " } else { " filter " });
            self.typed_value(locals, value);
        }
    }

    fn call(&mut self, locals: &Locals<'_>, inst: Value, op: Op, call: &Call<'_>) {
        let body = locals.body;
        let info = call.info;
        let signature = self.module.types().function_type(info.ty);
        self.put(match info.tail {
            TailKind::Tail if op == Op::Call => "tail ",
            TailKind::MustTail => "musttail ",
            TailKind::NoTail if op == Op::Call => "notail ",
            _ => "",
        });
        self.keyword(op, body.flags(inst));
        self.convention(info.conv);
        self.param_attrs(&info.result, signature.result);
        if let Some(space @ 1..) = body.ty(call.callee).address_space() {
            put!(self, " addrspace({space})");
        }
        self.put(" ");
        self.ty(if signature.variadic { info.ty } else { signature.result });
        self.put(" ");
        self.value(locals, call.callee);
        self.arguments(locals, call);
        self.close_params(signature.variadic && info.tail == TailKind::MustTail, call.args.len());
        self.attr_group(info.attrs);
        if let [next, others @ ..] = body.targets(inst) {
            self.block(locals, " to label %", *next);
            self.put(if op == Op::Invoke { " unwind " } else { " [" });
            self.labels(locals, others);
            self.put_if(op == Op::CallBr, "]");
        }
    }

    fn arguments(&mut self, locals: &Locals<'_>, call: &Call<'_>) {
        use Intrinsic::{ReadRegister, ReadVolatileRegister, WriteRegister};
        let names_register = matches!(
            call.intrinsic(self.module),
            Some(ReadRegister | ReadVolatileRegister | WriteRegister)
        );
        self.put("(");
        self.list(call.args.iter().enumerate(), |printer, (position, &arg)| {
            let ty = locals.body.ty(arg);
            printer.ty(ty);
            if let Some(attrs) = call.own_arg_attrs.get(position) {
                printer.param_attrs(attrs, ty);
            }
            // A register's name is a string inside a node.
            let is_wrapped = names_register && ty == Type::METADATA;
            printer.put(if is_wrapped { " !{" } else { " " });
            printer.value(locals, arg);
            printer.put_if(is_wrapped, "}");
        });
    }
}

fn access_of(op: Op) -> Option<MemAccess> {
    match op {
        Op::Load(access)
        | Op::Store(access)
        | Op::AtomicRmw(_, access)
        | Op::CmpXchg { access, .. } => Some(access),
        _ => None,
    }
}
