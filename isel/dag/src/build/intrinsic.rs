//! Calls to `llvm.*` functions: those about the program, its stack and its machine are built here.

use std::ops::ControlFlow;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Reg, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Type, ValueKind};
use dagsmith_mir::Properties;

use super::values::Scalars;
use super::{DagBuilder, vector};
use crate::calls::Glued;
use crate::legalize::libcalls;
use crate::{Memory, Node, Value};

impl DagBuilder<'_> {
    pub(super) fn build_intrinsic(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        intrinsic: Intrinsic,
        rest: &[ir::Value],
    ) -> ControlFlow<()> {
        use Intrinsic::*;
        let args = call.args;
        match intrinsic {
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
                return self.build_bulk(inst, call, intrinsic, rest);
            }
            Libcall => self.build_libcall(inst, call),
            LifetimeStart | LifetimeEnd | InvariantEnd | Assume | DoNothing | SideEffect
            | FakeUse | PseudoProbe | VarAnnotation | VaEnd | Prefetch => {}
            MaskedLoad | MaskedStore | MaskedGather | MaskedScatter | MaskedExpandLoad
            | MaskedCompressStore => {
                vector::build_masked(self, inst, call, intrinsic);
            }
            Expect
            | ExpectWithProbability
            | SsaCopy
            | LaunderInvariantGroup
            | StripInvariantGroup
            | ThreadLocalAddress
            | Annotation
            | PtrAnnotation => {
                let same = self.scalars(args[0]);
                self.define_scalars(inst, &same);
            }
            _ if intrinsic.is_pure() && !self.tables.plan.is_used(inst) => {}
            _ => {
                let built = self.compute_intrinsic(inst, call, intrinsic);
                if built.is_none() && !self.build_target_intrinsic(inst, call) {
                    self.refuse_intrinsic(call, intrinsic);
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// A call that an IR pass has made to the runtime library.
    fn build_libcall(&mut self, inst: ir::Value, call: &ir::Call) {
        let callee = self.module.global(call.direct.expect("it is declared")).display_name();
        let args: Scalars = call.args.iter().map(|&arg| self.value(arg)).collect();
        let outgoing = self.runtime(callee.into_owned(), &args, false, self.body.ty(inst));
        if let Some(&result) = self.make_call(outgoing).first() {
            self.define(inst, result);
        }
    }

    /// Builds an intrinsic in the way that serves every target, if there is one.
    fn compute_intrinsic(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        intrinsic: Intrinsic,
    ) -> Option<()> {
        let (args, ty) = (call.args, self.body.ty(inst));
        if ty == Type::VOID {
            return self.build_effect(call, intrinsic);
        }
        let scalars = match self.ask(inst, args, intrinsic) {
            Some(answer) => Scalars::from_elem(answer, 1),
            None if !intrinsic.is_pure() => return None,
            None => match vector::across_lanes(self, inst, args, intrinsic) {
                Some(node) => Scalars::from_elem(node, 1),
                None => self.on_each_lane(inst, args, intrinsic)?,
            },
        };
        self.define_scalars(inst, &scalars);
        Some(())
    }

    /// An intrinsic without a result.
    fn build_effect(&mut self, call: &ir::Call, intrinsic: Intrinsic) -> Option<()> {
        use Intrinsic::*;
        let args = call.args;
        match intrinsic {
            Trap | UbsanTrap | DebugTrap => {
                let op = if intrinsic == DebugTrap { Op::debug_trap } else { Op::trap };
                if let Some(name) = self.module.attrs(call.info.attrs).string("trap-func-name") {
                    let kind: Scalars = args.iter().map(|&arg| self.value(arg)).collect();
                    let handler = self.runtime(name.to_owned(), &kind, false, Type::VOID);
                    self.make_call(handler);
                } else if self.machine.rules().supports(op, Ty::none, Ty::none) {
                    let chain = self.effect_chain();
                    self.chain = self.dag.add(Node::new(op, Ty::none), &[chain]).chain();
                } else {
                    self.call_runtime(libcalls::ABORT, &[], Type::VOID);
                }
            }
            VaStart | StackRestore => {
                let address = self.value(args[0]);
                if intrinsic == VaStart {
                    self.calls().lower_va_start(address)
                } else {
                    self.release_stack(address)
                }
            }
            VaCopy | ClearCache | StackProtector => {
                let [x, y] = [args[0], args[1]].map(|arg| self.value(arg));
                match intrinsic {
                    VaCopy => self.calls().lower_va_copy(x, y),
                    ClearCache => {
                        let (name, flags) = (
                            (self.machine.target().hooks.lowering.clear_cache)(self.machine),
                            self.zero(self.pointer),
                        );
                        self.call_runtime(name, &[x, y, flags], Type::VOID);
                    }
                    _ => self.store(
                        x,
                        y,
                        Memory { volatile: true, ..Memory::aligned(self.pointer.bytes()) },
                    ),
                }
            }
            WriteRegister => {
                let (reg, value) = (self.named_register(args[0]), self.value(args[1]));
                let value = self.resize(value, self.word, Extend::Sign);
                let mut run = Glued::after(self.effect_chain());
                run.write(self.dag, reg, value);
                self.chain = run.chain;
            }
            EhUnwindInit => self.cx.function.properties |= Properties::SAVES_ALL,
            _ => return None,
        }
        Some(())
    }

    /// An intrinsic that asks something about the program or its state.
    fn ask(&mut self, inst: ir::Value, args: &[ir::Value], intrinsic: Intrinsic) -> Option<Value> {
        use Intrinsic::*;
        let body = self.body;
        let ty = self.ty(Some(body.ty(inst)).filter(|ty| ty.is_scalar())?);
        let number = |index: usize| body.as_uint(args[index]).unwrap_or(0);
        Some(match intrinsic {
            InvariantStart | DynamicAreaOffset => self.dag.constant(ty, 0),
            EhTypeIdFor => {
                let id = self.type_id(args[0]);
                self.dag.constant(ty, id.into())
            }
            ThreadPointer => self.dag.leaf(Op::thread_pointer, ty, 0),
            StackSave | StackAddress => self.stack_pointer(),
            StackGuard => self.stack_guard(),
            FrameAddress => self.frame_address(number(0)),
            AddressOfReturnAddress => self.return_address_slot(0),
            ReturnAddress => self.return_address(number(0)),
            SpOnEntry | EhDwarfCfa => self.argument_address(0, 0),
            LoadRelative => {
                let (base, offset) = (self.value(args[0]), self.value(args[1]));
                let offset = self.resize(offset, ty, Extend::Sign);
                let address = self.binary(Op::add, base, offset);
                let distance = self.load(Ty::i32, address, Memory::aligned(4));
                let distance = self.resize(distance, ty, Extend::Sign);
                self.binary(Op::add, base, distance)
            }
            ReadRegister | ReadVolatileRegister => {
                let (reg, mut run) =
                    (self.named_register(args[0]), Glued::after(self.effect_chain()));
                let value = run.read(self.dag, reg, self.word);
                self.chain = run.chain;
                self.resize(value, ty, Extend::Zero)
            }
            _ => return None,
        })
    }

    /// The register that a metadata argument names. The allocator must not use it.
    fn named_register(&mut self, name: ir::Value) -> Reg {
        let name = if let ValueKind::Metadata(name) = self.body.kind(name) {
            String::from_utf8_lossy(name)
        } else {
            "".into()
        };
        match self.machine.reg_named(&name) {
            Some(reg) if self.machine.reserved().contains(reg) => return reg,
            Some(_) => self.fail(format!(
                "the register `{name}` cannot be a variable, since it is not reserved"
            )),
            None => self.fail(format!("{} has no register `{name}`", self.machine.target().name)),
        }
        self.machine.target().frame.stack_pointer
    }

    /// Builds an intrinsic that the target declares or spells as assembly, and says whether it is one.
    fn build_target_intrinsic(&mut self, inst: ir::Value, call: &ir::Call) -> bool {
        let name = call.direct.map(|id| self.module.global(id).display_name()).unwrap_or_default();
        if self
            .machine
            .target()
            .extensions
            .iter()
            .any(|extension| extension.intrinsics.contains(&&*name))
        {
            self.build_declared_intrinsic(inst, call, &name);
            return true;
        }
        self.build_snippet(inst, call, &name)
    }

    /// The node that the target's patterns match. It has a chain unless the call touches no memory.
    fn build_declared_intrinsic(&mut self, inst: ir::Value, call: &ir::Call, name: &str) {
        let mut operands =
            vec![self.dag.constant(self.word, dagsmith_desc::lowering::intrinsic_id(name))];
        for &arg in call.args {
            for node in self.scalars(arg) {
                match self.dag.vector_type(self.dag.ty(node)) {
                    Some(it) => operands
                        .extend((0..it.lanes).map(|lane| self.dag.extract_element(node, lane))),
                    None => operands.push(node),
                }
            }
        }
        let result = self.body.ty(inst);
        let ty = match result {
            Type::VOID => Ty::none,
            _ if result.is_scalar() => self.ty(result),
            _ => self.refuse_type(result),
        };
        let has_effect = ty == Ty::none || !call.memory(self.module).any().is_empty();
        operands.extend(has_effect.then(|| self.effect_chain()));
        let node = self.dag.add(Node::new(Op::intrinsic, ty), &operands);
        if has_effect {
            self.chain = node.chain();
        }
        if result.is_scalar() {
            self.define(inst, node.value());
        }
    }

    #[cold]
    fn refuse_intrinsic(&mut self, call: &ir::Call, intrinsic: Intrinsic) {
        let name = call.direct.map(|id| self.module.global(id).display_name()).unwrap_or_default();
        let (family, target) =
            (name.split('.').nth(1).unwrap_or_default(), self.machine.target().name);
        self.fail(match family {
            "coro" => format!("`{name}` is a coroutine intrinsic: run `opt -O0` or any other pipeline that lowers coroutines first"),
            _ if family.starts_with("gc") || name.contains(".gc.") => format!("`{name}` is for garbage collection, which is not supported"),
            "vscale" | "vp" => format!("`{name}` is for scalable or predicated vectors, which are not supported"),
            _ if intrinsic == Intrinsic::Other => format!("`{name}` is not an intrinsic that dagsmith knows for {target}"),
            _ => format!("`{name}` is not supported for {target}"),
        });
    }
}
