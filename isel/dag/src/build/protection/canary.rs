//! The stack protector: a canary between the locals and the saved registers, which is a copy of a
//! secret guard and is compared with it before the function returns.
//!
//! The guard is a variable, or lies at an offset from the thread pointer. The system decides which,
//! unless the module's `stack-protector-guard` flags do.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::Snippet;
use dagsmith_desc::{Modifier, Op};
use dagsmith_ir::Type;
use dagsmith_mir::{InstFlags, Operand, Symbol, SymbolOperand};

use crate::build::DagBuilder;
use crate::build::asm::SnippetInput;
use crate::build::branch::RARE;
use crate::build::values::Held;
use crate::calls::Glued;
use crate::{Memory, Value};

impl DagBuilder<'_> {
    pub(in crate::build) fn store_canary(&mut self) {
        if let Some(slot) = self.incoming.canary {
            let guard = self.stack_guard();
            let address = self.dag.frame_index(self.pointer, slot);
            self.store(guard, address, self.volatile_word());
        }
    }

    /// Goes on in a new block if the canary is intact, and carries `values` there.
    pub(crate) fn check_canary(&mut self, values: &mut [Value]) {
        let Some(slot) = self.incoming.canary else { return };
        let held: Vec<Held> = values.iter().map(|&value| self.export(value, Extend::Any)).collect();
        // In one DAG with the store of the canary, the guard's address would be kept across the whole
        // body, where an overrun could reach it.
        let check = self.new_block();
        self.jump(check);
        self.open(check);
        let guard = self.stack_guard();
        let address = self.dag.frame_index(self.pointer, slot);
        let canary = self.load(self.pointer, address, self.volatile_word());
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
        for (value, held) in values.iter_mut().zip(held) {
            *value = self.import(held);
        }
    }

    pub(in crate::build) fn volatile_word(&self) -> Memory {
        Memory { volatile: true, ..Memory::aligned(self.pointer.bytes()) }
    }

    /// The value that the canary must have.
    pub(in crate::build) fn stack_guard(&mut self) -> Value {
        self.load_guard().unwrap_or_else(|place| {
            let target = self.machine.target().name;
            self.fail(format!("{target} cannot read the stack protector's guard {place}"));
            self.zero(self.pointer)
        })
    }

    /// Fails with the place that it cannot read.
    fn load_guard(&mut self) -> Result<Value, String> {
        let (module, hooks) = (self.module, &self.machine.target().hooks);
        let flag = |name| module.string_flag(name).filter(|value| !value.is_empty());
        let register = flag("stack-protector-guard-reg");
        let symbol = flag("stack-protector-guard-symbol");
        let offset = module.int_flag("stack-protector-guard-offset");
        let offset = offset.or((hooks.system_guard_offset)(self.machine));
        let is_thread_local = match flag("stack-protector-guard") {
            None => offset.is_some() || register.is_some(),
            Some("tls") => true,
            Some("global") => false,
            Some(other) => return Err(format!("from a `{other}`")),
        };
        let address = match (is_thread_local, symbol, offset.or(hooks.stack_guard_offset)) {
            (false, ..) => self.external_address(symbol.unwrap_or(hooks.stack_guard)),
            (true, Some(name), _) => {
                let external = || Symbol::External(name.to_owned().into());
                let symbol = module.find(name).map_or_else(external, Symbol::Global);
                let symbol = self.cx.function.intern(symbol);
                let operand = SymbolOperand { symbol, modifier: Modifier::NONE, offset: 0 };
                return self.load_from_segment(register, Operand::Symbol(operand));
            }
            (true, None, Some(offset)) => match self.guard_base(register) {
                Some(base) => self.offset(base, offset),
                None => return self.load_from_segment(register, Operand::Imm(offset)),
            },
            (true, None, None) => return Err("from a thread's memory without an offset".into()),
        };
        Ok(self.load(self.pointer, address, self.volatile_word()))
    }

    /// The thread pointer, or the reserved register of this name.
    fn guard_base(&mut self, name: Option<&str>) -> Option<Value> {
        let Some(name) = name else {
            return Some(self.dag.leaf(Op::thread_pointer, self.pointer, 0));
        };
        let reg =
            self.machine.reg_named(name).filter(|&reg| self.machine.reserved().contains(reg))?;
        let mut run = Glued::after(self.effect_chain());
        let base = run.read(self.dag, reg, self.pointer);
        self.chain = run.chain;
        Some(base)
    }

    fn load_from_segment(&mut self, name: Option<&str>, place: Operand) -> Result<Value, String> {
        let is_symbol = place.imm().is_none();
        match (self.machine.target().hooks.guard_load)(name.unwrap_or_default(), is_symbol) {
            Some(text) => {
                let snippet = Snippet { text, constraints: "=r,i" };
                Ok(self.apply_snippet(snippet, SnippetInput::Constant(place)))
            }
            None if is_symbol => Err("from a symbol in a thread's memory".into()),
            None => Err(format!("through `{}`", name.unwrap_or_default())),
        }
    }
}
