//! From an instruction's semantics and operands to micro-operations over one array of values.
//!
//! The array holds the registers, then the values within one instruction, then constants. Each
//! value is sign-extended from its type. A second array holds the upper halves of 128-bit values.

mod jumps;

use std::ops::Range;

use dagsmith_desc::control::ControlAction;
use dagsmith_desc::eval::Operation;
use dagsmith_desc::{Kind, Machine, McInst, Op, OpTraits, Reg, RegSet, Term, Ty, Typed};
use rustc_hash::FxHashMap;

use super::memory::Access;
use super::micro_op::{Action, Comparison, MicroOp, Slot, Wide, unused};

/// Takes the results that nothing reads.
const DISCARD: Slot = 128;
const TEMPORARIES: Range<Slot> = 129..512;

/// The micro-operations of all instructions so far, and the values that they work on.
pub(super) struct Program {
    pub ops: Vec<MicroOp>,
    /// The control instructions, which are not made of micro-operations.
    pub control: Vec<(ControlAction, McInst)>,
    pub slots: Vec<i64>,
    /// The upper half of each value that is no constant. A constant has two equal halves.
    pub highs: Vec<i64>,
    constants: FxHashMap<i64, Slot>,
    /// For each register, the bits of the widest value that it holds, up to the 128 that are simulated.
    bits: Vec<u32>,
}

impl Program {
    pub fn new(machine: &Machine) -> Program {
        let width = |index: usize| {
            let classes = machine
                .target()
                .classes
                .iter()
                .filter(|class| class.members.contains(Reg(index as u8)));
            let bits =
                classes.flat_map(|class| class.types).map(|&ty| machine.resolve(ty).bits()).max();
            bits.unwrap_or(machine.word().bits()).min(u128::BITS)
        };
        Program {
            ops: Vec::new(),
            control: Vec::new(),
            slots: vec![0; TEMPORARIES.end as usize],
            highs: vec![0; TEMPORARIES.end as usize],
            constants: FxHashMap::default(),
            bits: (0..machine.target().registers.len()).map(width).collect(),
        }
    }

    pub fn bits(&self, reg: Reg) -> u32 {
        self.bits[reg.index()]
    }

    /// The integer type from which the slot of `reg` is sign-extended.
    pub fn width(&self, reg: Reg) -> Ty {
        Ty::int(self.bits(reg).min(64))
    }

    pub fn register(&self, reg: Reg) -> u128 {
        u128::from(self.highs[reg.index()] as u64) << 64
            | u128::from(self.slots[reg.index()] as u64)
    }

    pub fn set_register(&mut self, reg: Reg, value: u128) {
        self.slots[reg.index()] = self.width(reg).wrap(value as i64);
        self.highs[reg.index()] = (value >> 64) as i64;
    }

    /// The registers that `ops` write.
    pub fn written(&self, ops: Range<u32>) -> RegSet {
        let slots = self.ops[ops.start as usize..ops.end as usize].iter().map(|op| op.to);
        slots.filter(|&slot| slot < DISCARD).map(|slot| Reg(slot as u8)).collect()
    }

    /// The micro-operations of the instruction whose bytes are at `place`, unless it is opaque. If it
    /// skips, it goes on at `skipped_to`.
    pub fn translate(
        &mut self,
        machine: &Machine,
        decoded: McInst,
        place: Range<u64>,
        skipped_to: u64,
    ) -> Option<Range<u32>> {
        let start = self.ops.len() as u32;
        Translator {
            program: self,
            machine,
            decoded,
            place,
            skipped_to,
            free: TEMPORARIES,
            delayed: Vec::new(),
        }
        .instruction()?;
        Some(start..self.ops.len() as u32)
    }
}

struct Translator<'a> {
    program: &'a mut Program,
    machine: &'a Machine,
    decoded: McInst,
    place: Range<u64>,
    skipped_to: u64,
    free: Range<Slot>,
    /// Stores and jumps, which wait until every statement has read what it needs.
    delayed: Vec<MicroOp>,
}

fn is_wide(ty: Ty) -> bool {
    ty.bits() == 128
}

impl Translator<'_> {
    fn instruction(mut self) -> Option<()> {
        let inst = self.decoded.inst;
        if let Some(row) = self.machine.target().control_instructions().find(|it| it.inst == inst) {
            let index = self.constant(self.program.control.len() as i64);
            self.program.control.push((row.action, self.decoded.clone()));
            return self.push(Action::Control, &[index]).map(drop);
        }
        // A branch that is not taken goes on after its slots, and one that is may lead to the first.
        if self.following() != self.place.end {
            let from = [self.constant(1), self.constant(0), self.constant(self.following() as i64)];
            let action = Action::JumpIf(Comparison::DIFFERS);
            self.program.ops.push(MicroOp { action, to: DISCARD, from });
        }
        inst.is_simulated().then_some(())?;
        let trees = Typed::semantics(self.machine, inst);
        let operands: Vec<Slot> = (0..inst.form.operands.len())
            .map(|index| self.operand(index))
            .collect::<Option<_>>()?;
        let mut results = Vec::new();
        let mut wide_results = Vec::new();
        for (stmt, tree) in inst.semantics.iter().zip(&trees) {
            let mut value = self.tree(tree, &operands)?;
            if let Some(output) = stmt.output {
                let reg = self.decoded.operands[usize::from(output)].reg()?.physical()?;
                if is_wide(tree.ty) {
                    let from = [self.push(Action::Wide(Wide::Copy), &[value])?; 3];
                    wide_results.push(MicroOp {
                        action: Action::Wide(Wide::Copy),
                        to: reg.0.into(),
                        from,
                    });
                    continue;
                }
                let word = self.machine.word();
                if self.machine.target().hooks.narrow_writes_clear
                    && tree.ty == Ty::int(word.bits() / 2)
                {
                    value = self.apply_to_number(Op::and, value, tree.ty.mask() as i64)?;
                }
                // An earlier output may be this register.
                if value < DISCARD && trees.len() > 1 {
                    value = self.sum(tree.ty, value, 0)?;
                }
                results.push((reg, value));
            }
        }
        self.program.ops.append(&mut self.delayed);
        self.program.ops.append(&mut wide_results);
        match (&results[..], self.program.ops.last_mut()) {
            (&[(reg, value)], Some(last))
                if TEMPORARIES.contains(&value)
                    && last.to == value
                    && is_plain(self.machine, reg) =>
            {
                last.to = reg.0.into();
            }
            _ => {
                for (reg, value) in results {
                    self.write(reg, value)?;
                }
            }
        }
        (!trees.is_empty()).then_some(())
    }

    /// The address after the instruction and its delay slots.
    fn following(&self) -> u64 {
        match self.machine.delay_slots(self.decoded.inst) {
            0 => self.place.end,
            slots => self.place.end + u64::from(slots) * self.machine.slot_bytes() as u64,
        }
    }

    /// The value of an input; one that depends on its place is the address that it leads to.
    fn operand(&mut self, index: usize) -> Option<Slot> {
        let form = self.decoded.inst.form;
        let operand = self.decoded.operands[index];
        match form.operands[index].kind {
            _ if index < form.outputs.into() => Some(DISCARD),
            Kind::Imm(kind) if kind.depends_on_place() => {
                Some(self.code_pointer(kind.destination(operand.imm()?, self.place.clone())))
            }
            Kind::Imm(_) => Some(self.constant(operand.imm()?)),
            Kind::Reg(_) => self.read(operand.reg()?.physical()?),
        }
    }

    fn tree(&mut self, tree: &Typed, vars: &[Slot]) -> Option<Slot> {
        let operation = match tree.term {
            Term::Var(var) => return self.narrow(tree.ty, vars[usize::from(var)]),
            Term::Lit(value) => return Some(self.constant(tree.ty.wrap(value))),
            Term::Phys(reg) => return self.read(reg).and_then(|value| self.narrow(tree.ty, value)),
            Term::Address(_) => {
                let parts = self.trees(&tree.operands, vars)?;
                return self.tree(&tree.address(self.machine)?, &parts);
            }
            Term::Op(..) => Operation::of(tree)?,
        };
        if let Op::load_in | Op::store_in = operation.op {
            return self.access_in_space(operation, &tree.operands, vars);
        }
        if let Some(at) = operation.op.address_operand() {
            let [base, offset] = self.base_and_offset(&tree.operands[at], vars)?;
            let values = self.trees(&tree.operands[..at], vars)?;
            return self.access(operation, base, offset, &values);
        }
        let values = self.trees(&tree.operands, vars)?;
        match operation.op {
            Op::pc => Some(self.code_pointer(self.place.start)),
            Op::next_pc => Some(self.code_pointer(self.following())),
            Op::entry_token | Op::fence => Some(DISCARD),
            op if op.is(OpTraits::CHAINED) => self.control(tree, op, &values).map(|()| DISCARD),
            _ => self.apply(operation, &values),
        }
    }

    fn trees(&mut self, trees: &[Typed], vars: &[Slot]) -> Option<Vec<Slot>> {
        trees.iter().map(|tree| self.tree(tree, vars)).collect()
    }

    /// Two values whose sum is the address `tree`.
    fn base_and_offset(&mut self, tree: &Typed, vars: &[Slot]) -> Option<[Slot; 2]> {
        match tree.term {
            Term::Address(_) => {
                let parts = self.trees(&tree.operands, vars)?;
                self.base_and_offset(&tree.address(self.machine)?, &parts)
            }
            Term::Op(Op::add, _) => self.trees(&tree.operands, vars)?.try_into().ok(),
            _ => Some([self.tree(tree, vars)?, self.constant(0)]),
        }
    }

    fn access(
        &mut self,
        operation: Operation,
        base: Slot,
        offset: Slot,
        values: &[Slot],
    ) -> Option<Slot> {
        let Operation { op, ty, suffix, .. } = operation;
        let access = Access::new(self.machine, if is_wide(suffix) { Ty::i64 } else { suffix })?;
        match (op, values) {
            (Op::load, _) if is_wide(suffix) => {
                self.push(Action::Wide(Wide::Load(access)), &[base, offset])
            }
            (Op::store, &[value]) if is_wide(suffix) => {
                self.delay(Action::Wide(Wide::Store(access)), [base, offset, value]);
                Some(DISCARD)
            }
            _ if is_wide(suffix) => None,
            (Op::zextload, _) => {
                self.push(Action::Load { access, unused: unused(ty) }, &[base, offset])
            }
            (_, []) => self.push(Action::Load { access, unused: unused(suffix) }, &[base, offset]),
            (Op::store | Op::atomic_store, &[value]) => {
                self.delay(Action::Store(access), [base, offset, value]);
                Some(DISCARD)
            }
            (_, &[first, ..]) => {
                let address = self.push(Action::Add { unused: 0 }, &[base, offset])?;
                self.push(Action::Update(operation, access), &[first, *values.last()?, address])
            }
        }
    }

    /// `operands` end in the pointer and the number of the space.
    fn access_in_space(
        &mut self,
        operation: Operation,
        operands: &[Typed],
        vars: &[Slot],
    ) -> Option<Slot> {
        let [.., pointer, number] = operands else { return None };
        let values = self.trees(operands, vars)?;
        let number = self.known(values[values.len() - 1])? as u64 & number.ty.mask();
        let space = self.machine.memories().space(number.try_into().ok()?)?;
        let offset =
            self.apply_to_number(Op::and, values[values.len() - 2], pointer.ty.mask() as i64)?;
        let address = self.sum(Ty::i64, offset, space.origin as i64)?;
        let access = Access::new(self.machine, operation.suffix)?;
        if operation.op == Op::store_in {
            self.delay(Action::StoreIn(access), [address, address, values[0]]);
            return Some(DISCARD);
        }
        let value = self.push(Action::LoadIn(access), &[address])?;
        self.sum(operation.ty, value, 0)
    }

    fn apply(&mut self, operation: Operation, values: &[Slot]) -> Option<Slot> {
        if operation.has_vectors() {
            operation.apply_to_vectors([0; 3])?;
            return self.push(Action::Wide(Wide::Apply(operation)), values);
        }
        let known = |index: usize| values.get(index).map_or(Some(0), |&slot| self.known(slot));
        // Whether an operation has a value does not depend on its operands.
        let folded = operation.apply(std::array::from_fn(|index| known(index).unwrap_or(0)))?;
        match operation.op {
            _ if (0..3).all(|index| known(index).is_some()) => Some(self.constant(folded)),
            Op::sext_inreg => self.sum(operation.suffix, values[0], 0),
            _ => self.push(Action::of(operation, known(1)), values),
        }
    }

    fn apply_to_number(&mut self, op: Op, value: Slot, number: i64) -> Option<Slot> {
        let values = [value, self.constant(number)];
        self.apply(Operation { op, ty: Ty::i64, suffix: Ty::none, from: Ty::i64 }, &values)
    }

    /// A register is made of its parts, lowest first.
    fn read(&mut self, reg: Reg) -> Option<Slot> {
        if self.machine.target().hooks.program_counter == Some(reg) {
            return Some(self.code_pointer(self.place.end));
        }
        let info = self.machine.reg(reg);
        let Some((&top, lower)) = info.parts.split_last() else {
            return Some(info.constant.map_or(reg.0.into(), |value| self.constant(value)));
        };
        lower.iter().rev().try_fold(self.read(top)?, |high, &part| {
            let width = self.program.width(part);
            let low = self.read(part)?;
            let high = self.apply_to_number(Op::shl, high, width.bits().into())?;
            let low = self.apply_to_number(Op::and, low, width.mask() as i64)?;
            self.push(Action::Add { unused: 0 }, &[high, low])
        })
    }

    fn write(&mut self, reg: Reg, mut value: Slot) -> Option<()> {
        if is_plain(self.machine, reg) {
            let action = Action::Add { unused: unused(self.program.width(reg)) };
            let zero = self.constant(0);
            self.program.ops.push(MicroOp { action, to: reg.0.into(), from: [value, zero, zero] });
        }
        for &part in self.machine.reg(reg).parts {
            let rest =
                self.apply_to_number(Op::sra, value, self.program.width(part).bits().into())?;
            self.write(part, std::mem::replace(&mut value, rest))?;
        }
        Some(())
    }

    /// The low bits of a value that may be wider than `ty`.
    fn narrow(&mut self, ty: Ty, value: Slot) -> Option<Slot> {
        match (self.known(value), self.program.bits.get(value as usize)) {
            (Some(number), _) => Some(self.constant(ty.wrap(number))),
            (_, Some(&bits)) if bits.min(64) <= ty.bits() => Some(value),
            _ if is_wide(ty) => Some(value),
            _ => self.sum(ty, value, 0),
        }
    }

    fn sum(&mut self, ty: Ty, value: Slot, number: i64) -> Option<Slot> {
        let values = [value, self.constant(number)];
        self.push(Action::Add { unused: unused(ty) }, &values)
    }

    fn push(&mut self, action: Action, values: &[Slot]) -> Option<Slot> {
        let to = self.free.next()?;
        let zero = self.constant(0);
        let from = std::array::from_fn(|index| values.get(index).copied().unwrap_or(zero));
        self.program.ops.push(MicroOp { action, to, from });
        Some(to)
    }

    fn delay(&mut self, action: Action, from: [Slot; 3]) {
        self.delayed.push(MicroOp { action, to: DISCARD, from });
    }

    fn address(&mut self, address: u64) -> Slot {
        self.constant(self.machine.address().wrap(address as i64))
    }

    fn constant(&mut self, value: i64) -> Slot {
        let Program { constants, slots, .. } = self.program;
        *constants.entry(value).or_insert_with(|| {
            slots.push(value);
            slots.len() as Slot - 1
        })
    }

    fn known(&self, slot: Slot) -> Option<i64> {
        (slot >= TEMPORARIES.end).then(|| self.program.slots[slot as usize])
    }
}

/// Whether a write to `reg` goes to its own slot.
fn is_plain(machine: &Machine, reg: Reg) -> bool {
    machine.reg(reg).parts.is_empty() && machine.reg(reg).constant.is_none()
}
