//! The stack at one point of a block, and the instructions that change it.

use dagsmith_desc::{Effects, Generic, Inst, Reg, RegSet, RegisterStack, StackOperation};
use smallvec::SmallVec;

use crate::{BlockId, InstFlags, MachineFunction, MachineInst, Operand, Origin};

/// The register in each entry, with the top last. `None` is the copy that an instruction is about
/// to consume.
pub(super) type Order = SmallVec<[Option<Reg>; 8]>;

type Regs = SmallVec<[Reg; 2]>;

/// `order` with just the `live` registers, each moved as little as popping the others allows.
pub(super) fn restricted(order: &Order, live: RegSet) -> Order {
    let mut kept = order.clone();
    while let Some(dead) = last_dead(&kept, live) {
        kept.swap_remove(dead);
    }
    let missing = live - kept.iter().flatten().copied().collect();
    kept.extend(missing.iter().map(Some));
    kept
}

fn last_dead(order: &Order, live: RegSet) -> Option<usize> {
    order.iter().rposition(|entry| !entry.is_some_and(|reg| live.contains(reg)))
}

/// Appends instructions to a block, and follows what they do to the stack.
pub(super) struct Stack<'a> {
    hook: &'static RegisterStack,
    function: &'a mut MachineFunction,
    block: BlockId,
    order: Order,
    origin: Origin,
}

impl<'a> Stack<'a> {
    pub fn new(
        hook: &'static RegisterStack,
        function: &'a mut MachineFunction,
        block: BlockId,
        order: Order,
    ) -> Self {
        Stack { hook, function, block, order, origin: Origin::NONE }
    }

    pub fn into_order(self) -> Order {
        self.order
    }

    /// Appends `inst`, after which `live` are, with what it needs before and after it.
    pub fn run(&mut self, inst: MachineInst, live: RegSet) -> Result<(), String> {
        self.origin = inst.origin;
        let inputs = self.stacked(&inst, Operand::used);
        let outputs = self.stacked(&inst, Operand::defined);
        let surviving = live - RegSet::of(&outputs);
        let binary = self.hook.binary.iter().find(|operation| operation.row == inst.desc);
        if inst.has(Effects::RETURN) {
            self.arrange(&inputs.iter().rev().copied().map(Some).collect());
            self.keep(inst);
            return Ok(());
        } else if inst.has(Effects::CALL) || inst.is(Generic::InlineAsm) {
            if !self.order.is_empty() || !inputs.is_empty() {
                return Err("a value is on the register stack at a call or inline assembly".into());
            }
            self.keep(inst);
            self.order.extend(outputs.iter().rev().copied().map(Some));
        } else if let (Some(operation), &[left, right]) = (binary, &inputs[..]) {
            self.provide(left);
            self.provide(right);
            match outputs.first() {
                Some(&out) => self.compute(operation, &inst, [left, right], out, surviving),
                None => self.compare(operation, &inst, [left, right], surviving),
            }
        } else if let (&[from], &[to]) = (&inputs[..], &outputs[..])
            && inst.desc == self.hook.copy
            && !surviving.contains(from)
        {
            self.provide(from);
            let index = self.index_of(from);
            self.order[index] = Some(to);
            self.keep(inst);
        } else {
            if let Some(&input) = inputs.first() {
                self.provide(input);
                self.raise_for_use(input, surviving);
                self.order.pop();
            }
            self.keep(inst);
            self.order.extend(outputs.iter().copied().map(Some));
        }
        // Nothing can follow a terminator. Each successor pops what is dead there.
        if !inst.is_terminator() && !inst.flags.contains(InstFlags::LEAVES) {
            self.keep_only(live);
        }
        Ok(())
    }

    /// Pops each entry that is not `live`.
    pub fn keep_only(&mut self, live: RegSet) {
        while let Some(dead) = last_dead(&self.order, live) {
            self.write_at(self.hook.store_and_pop, dead);
            self.order.swap_remove(dead);
        }
    }

    /// Makes the stack be `wanted`.
    pub fn arrange(&mut self, wanted: &Order) {
        self.keep_only(wanted.iter().flatten().copied().collect());
        for &reg in wanted.iter().flatten() {
            self.provide(reg);
        }
        for (index, &reg) in wanted.iter().flatten().enumerate() {
            if self.order[index] != Some(reg) {
                self.exchange(self.index_of(reg));
                self.exchange(index);
            }
        }
    }

    fn compute(
        &mut self,
        operation: &StackOperation,
        inst: &MachineInst,
        operands: [Reg; 2],
        out: Reg,
        surviving: RegSet,
    ) {
        let dies = |side: &usize| !surviving.contains(operands[*side]);
        let is_on_top = |side: &usize| self.order.last() == Some(&Some(operands[*side]));
        // The operand that goes on top is overwritten or popped, so one that dies saves a copy.
        let side = (0..2).filter(dies).find(is_on_top).or((0..2).find(dies)).unwrap_or(0);
        let other_dies = dies(&(1 - side));
        self.raise_for_use(operands[side], surviving);
        let other = self.index_of(operands[1 - side]);
        let top = self.order.len() - 1;
        if other_dies && other != top {
            self.replace(inst, operation.popping[side], other);
            self.order.pop();
            self.order[other] = Some(out);
        } else {
            self.replace(inst, operation.in_place[side], other);
            self.order[top] = Some(out);
        }
    }

    fn compare(
        &mut self,
        operation: &StackOperation,
        inst: &MachineInst,
        [left, right]: [Reg; 2],
        surviving: RegSet,
    ) {
        self.exchange(self.index_of(left));
        if surviving.contains(left) {
            self.replace(inst, operation.in_place[0], self.index_of(right));
        } else {
            self.replace(inst, operation.popping[0], self.index_of(right));
            self.order.pop();
        }
    }

    /// Puts `reg` on top, or a copy of it if it must survive.
    fn raise_for_use(&mut self, reg: Reg, surviving: RegSet) {
        let index = self.index_of(reg);
        if surviving.contains(reg) {
            self.write_at(self.hook.duplicate, index);
            self.order.push(None);
        } else {
            self.exchange(index);
        }
    }

    fn exchange(&mut self, index: usize) {
        let top = self.order.len() - 1;
        if index != top {
            self.write_at(self.hook.exchange, index);
            self.order.swap(index, top);
        }
    }

    /// Gives `reg` an entry if it has none, because it is undefined here.
    fn provide(&mut self, reg: Reg) {
        if !self.order.contains(&Some(reg)) {
            let inst = self.function.operands.inst(self.hook.push_any, &[], self.origin);
            self.keep(inst);
            self.order.push(Some(reg));
        }
    }

    fn index_of(&self, reg: Reg) -> usize {
        self.order.iter().position(|&entry| entry == Some(reg)).expect("it has been provided")
    }

    /// The stack's registers among the operands of `inst` that `role` picks.
    fn stacked(
        &self,
        inst: &MachineInst,
        role: fn(&Operand) -> Option<dagsmith_desc::Register>,
    ) -> Regs {
        let regs = self.function.operands[inst].iter().filter_map(|it| role(it)?.physical());
        regs.filter(|&reg| self.hook.class.members.contains(reg)).collect()
    }

    fn position(&self, index: usize) -> Operand {
        Operand::Imm((self.order.len() - 1 - index) as i64)
    }

    fn write_at(&mut self, desc: &'static Inst, index: usize) {
        let position = self.position(index);
        let inst = self.function.operands.inst(desc, &[position], self.origin);
        self.keep(inst);
    }

    /// Writes `desc` for `old`, whose output it still defines for whoever follows values.
    fn replace(&mut self, old: &MachineInst, desc: &'static Inst, index: usize) {
        let operands = [self.position(index), self.function.operands[old][0]];
        let inst = self.function.operands.inst(desc, &operands, self.origin);
        self.function.operands.inherit(&inst, old);
        self.keep(inst);
    }

    fn keep(&mut self, inst: MachineInst) {
        self.function[self.block].insts.push(inst);
    }
}
