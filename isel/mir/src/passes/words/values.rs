//! Follows what each word register holds, through a block and into those that only it leads to.

use dagsmith_desc::{Generic, Kind, Machine, Place, Reg, RegSet, VarKind};
use rustc_hash::FxHashMap;

use super::{access, physical};
use crate::{MachineFunction, MachineInst, Operand};

/// What a register unit holds.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    /// A number, sign-extended, or the word of a symbol.
    Constant(Operand),
    /// Some value, which this register had first.
    Value { number: u32, first: Reg },
}

#[derive(Clone)]
struct Registers {
    held: Vec<Held>,
    values: u32,
}

impl Registers {
    fn forget(&mut self, units: RegSet) {
        for unit in units.iter() {
            self.values += 1;
            self.held[unit.index()] = Held::Value { number: self.values, first: unit };
        }
    }

    fn of(&self, machine: &Machine, reg: Reg) -> impl Iterator<Item = Held> {
        words(machine, reg).into_iter().flatten().map(|word| self.held[word.index()])
    }
}

/// The low and the high word of a pair, or a word by itself.
fn words(machine: &Machine, reg: Reg) -> [Option<Reg>; 2] {
    match *machine.reg(reg).parts {
        [low, high] => [Some(low), Some(high)],
        _ => [Some(reg), None],
    }
}

pub(super) fn reuse_values(machine: &Machine, function: &mut MachineFunction) {
    let count = machine.target().registers.len();
    let mut unknown = Registers { held: vec![Held::Constant(Operand::Imm(0)); count], values: 0 };
    let zero = machine.target().hooks.zero_register;
    unknown.forget(
        (0..count).map(|index| Reg(index as u8)).filter(|&reg| Some(reg) != zero).collect(),
    );
    let mut entries = vec![0u32; function.blocks.len()];
    for edge in function.layout.iter().flat_map(|&block| &function[block].successors) {
        entries[edge.to.index()] += 1;
    }
    let mut inherited = FxHashMap::default();
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let mut registers = inherited.remove(&block).unwrap_or_else(|| unknown.clone());
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain_mut(|inst| visit(machine, function, &mut registers, inst));
        function[block].insts = insts;
        for edge in &function[block].successors {
            let to = &function[edge.to];
            if entries[edge.to.index()] == 1 && to.landing_pad.is_none() && !to.address_taken {
                inherited.insert(edge.to, registers.clone());
            }
        }
    }
}

/// Steps over an instruction, and says whether it stays.
fn visit(
    machine: &Machine,
    function: &mut MachineFunction,
    registers: &mut Registers,
    inst: &mut MachineInst,
) -> bool {
    let reserved = machine.units_of(function.reserved | machine.reserved());
    let is_free = |reg: &Reg| (machine.units(*reg) & reserved).is_empty();
    read_originals(machine, function, registers, inst, reserved);
    let to = physical(&function.operands, inst, 0).filter(is_free);
    let constant = |index: usize| match function.operands[&*inst][index] {
        Operand::Imm(number) => Held::Constant(Operand::Imm(machine.word().wrap(number))),
        other => Held::Constant(other),
    };
    let from = physical(&function.operands, inst, 1)
        .filter(|reg| is_free(reg) || machine.is_constant(*reg));
    let load = machine.pairs().and_then(|pairs| pairs.load_immediate);
    let new: Vec<Held> = match (inst.desc.generic, from) {
        (Some(Generic::Copy), Some(from)) => registers.of(machine, from).collect(),
        (Some(Generic::PairConstant), _) => vec![constant(1), constant(2)],
        _ if load.is_some_and(|(load, _)| load == inst.desc) => vec![constant(1)],
        _ => Vec::new(),
    };
    let Some(to) = to.filter(|&to| machine.units(to).len() == new.len()) else {
        let zero = machine.target().hooks.zero_register.into_iter().collect();
        registers.forget(access(machine, function, inst).writes - zero);
        return true;
    };
    let mut changed = RegSet::EMPTY;
    for (word, &held) in words(machine, to).into_iter().flatten().zip(&new) {
        if std::mem::replace(&mut registers.held[word.index()], held) != held {
            changed.insert(word);
        }
    }
    if inst.is(Generic::PairConstant) && !load_only(machine, function, inst, changed) {
        let ty = machine.pairs().map_or(inst.ty, |pairs| pairs.ty);
        let holds_it = |&pair: &Reg| {
            pair != to && is_free(&pair) && registers.of(machine, pair).eq(new.iter().copied())
        };
        let pairs = machine.class_for(ty).map_or(&[][..], |class| class.order);
        if let Some(holder) = pairs.iter().copied().find(holds_it) {
            *inst = function.operands.copy(ty, to.into(), holder.into(), inst.origin);
        }
    }
    !changed.is_empty()
}

/// Has the inputs of `inst` that are copies read their sources, which may leave the copies dead.
fn read_originals(
    machine: &Machine,
    function: &mut MachineFunction,
    registers: &Registers,
    inst: &MachineInst,
    reserved: RegSet,
) {
    let form = inst.desc.form;
    let written = access(machine, function, inst).writes;
    for index in 0..function.operands[inst].len() {
        let Some(reg) = function.operands[inst][index].used().and_then(|reg| reg.physical()) else {
            continue;
        };
        let is_tied = |output: &dagsmith_desc::OperandDecl| matches!(output.place, Place::Tied(input) if usize::from(input) == index);
        let class = match form.operands.get(index).map(|declared| (declared.kind, declared.place)) {
            Some((Kind::Reg(class), Place::Field(_) | Place::Free))
                if !form.operands.iter().any(is_tied) =>
            {
                class
            }
            None if inst.is(Generic::Copy) => match machine.class_for(inst.ty) {
                Some(class) => class,
                None => continue,
            },
            _ => continue,
        };
        let original = match (registers.of(machine, reg).next(), words(machine, reg)[1]) {
            (Some(Held::Value { first, .. }), None) => Some(first),
            (Some(Held::Value { first, .. }), Some(_)) => machine.pair_with(first, 0),
            (Some(Held::Constant(Operand::Imm(0))), None) => machine.target().hooks.zero_register,
            _ => None,
        };
        // A pseudo-instruction may write its outputs, or the zero register, before it has read all.
        let is_safe = |&original: &Reg| {
            let units = machine.units(original);
            class.members.contains(original)
                && (machine.units(reg) & reserved).is_empty()
                && (inst.is(Generic::Copy) || (machine.units(reg) & written).is_empty())
                && (inst.is(Generic::Copy) || (units & written).is_empty())
                && ((units & reserved).is_empty()
                    || machine.is_constant(original) && inst.desc.expand.is_none())
                && registers.of(machine, original).eq(registers.of(machine, reg))
        };
        if let Some(original) = original.filter(is_safe) {
            function.operands[inst][index] = Operand::read(original);
        }
    }
}

/// Makes a `PAIR_CONSTANT` the load of one word, if only that is `wanted`, and says whether it did.
pub(super) fn load_only(
    machine: &Machine,
    function: &mut MachineFunction,
    inst: &mut MachineInst,
    wanted: RegSet,
) -> bool {
    let mut narrowed = || {
        let (load, _) = machine.pairs()?.load_immediate?;
        let words = words(machine, physical(&function.operands, inst, 0)?);
        let half = match words.map(|word| word.is_some_and(|word| wanted.contains(word))) {
            [true, false] => 0,
            [false, true] => 1,
            _ => return None,
        };
        let [Kind::Reg(class), Kind::Imm(kind)] =
            [0, 1].map(|index| load.form.operands[index].kind)
        else {
            return None;
        };
        let word = words[half].filter(|&word| class.members.contains(word))?;
        let value = match function.operands[&*inst][1 + half] {
            Operand::Imm(number) => {
                Operand::Imm(VarKind::Imm(kind).admits(machine.word(), number)?)
            }
            symbol => symbol,
        };
        Some(function.operands.inst(load, &[word.into(), value], inst.origin))
    };
    narrowed().map(|load| *inst = load).is_some()
}
