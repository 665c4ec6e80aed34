//! What a function in SSA form computes, with its copies seen through and its constants named.

use dagsmith_desc::{Generic, Inst, Machine, Reg, RegSet};
use dagsmith_mir::{
    Analysis, BlockId, MachineFunction, MachineInst, Operand, Origin, Register, Role,
};
use rustc_hash::FxHashMap;

/// The result of an instruction or a phi, a register that a block is given, or a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Value(pub u32);

/// The low `bits` of a value; or any bits at all, if there is no value.
#[derive(Clone, Copy, Default, Debug)]
pub(super) struct Wanted {
    pub value: Option<Value>,
    pub bits: u32,
    /// For a word of a pair, or a pair of two words: what each unit of its register holds.
    pub pieces: Option<[Option<Piece>; 2]>,
}

/// The share of a value that lies in the unit with this index of its register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct Piece {
    pub value: Value,
    pub index: u8,
}

impl Wanted {
    fn all_of(value: Value) -> Wanted {
        Wanted { value: Some(value), bits: u32::MAX, pieces: None }
    }

    fn of_pieces(pieces: [Option<Piece>; 2]) -> Wanted {
        Wanted { value: None, bits: u32::MAX, pieces: Some(pieces) }
    }

    /// What the unit with this index must hold.
    pub fn piece(self, index: u8) -> Option<Piece> {
        match self.pieces {
            Some(pieces) => *pieces.get(usize::from(index))?,
            None => Some(Piece { value: self.value?, index }),
        }
    }
}

/// What the allocator may do with an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InstKind {
    /// A copy, a spill or a reload, which it may add and remove.
    Copy,
    /// It depends on no register, so it may be repeated, moved and removed.
    Constant,
    Undefined,
    /// It must stay, in its order.
    Fixed,
}

/// An instruction that the allocator must keep, as it was before allocation.
pub(super) struct FixedInst {
    pub desc: &'static Inst,
    pub origin: Origin,
    pub operands: Vec<Operand>,
    /// What it reads and writes, by the index of the operand.
    pub inputs: Vec<(usize, Wanted)>,
    pub outputs: Vec<(usize, Value)>,
}

pub(super) struct Phi {
    pub result: Value,
    pub inputs: FxHashMap<BlockId, Wanted>,
}

#[derive(Default)]
pub(super) struct BlockMeaning {
    pub live_ins: Vec<(Reg, Value)>,
    pub phis: Vec<Phi>,
    pub fixed_insts: Vec<FixedInst>,
}

/// What each instruction of a function reads and writes, noted before allocation.
#[derive(Default)]
pub(crate) struct Meaning {
    blocks: Vec<BlockMeaning>,
    constants: FxHashMap<(&'static Inst, Vec<Operand>), Value>,
    reserved: RegSet,
    /// What each register stands for, by its code. A physical one does so only inside a block.
    names: Vec<Wanted>,
    values: u32,
}

impl Meaning {
    pub fn of(machine: &Machine, function: &MachineFunction, analysis: &Analysis) -> Meaning {
        let mut meaning =
            Meaning { reserved: function.reserved | machine.reserved(), ..Meaning::default() };
        meaning.blocks.resize_with(function.blocks.len(), BlockMeaning::default);
        meaning.names.resize(
            Register::from_virtual(function.vregs.len()).code() as usize,
            Wanted::default(),
        );
        let phi_inputs = |phi: &MachineInst| {
            let inputs = function.operands[phi][1..].chunks_exact(2);
            let inputs = inputs.filter_map(|input| Some((input[1].block()?, input[0].reg()?)));
            inputs.filter(|(from, _)| analysis.cfg().is_reachable(from.0)).collect::<Vec<_>>()
        };
        let mut phis = Vec::new();
        for block in analysis.order() {
            meaning.names[..Register::from_virtual(0).code() as usize].fill(Wanted::default());
            for reg in function[block].live_ins.iter() {
                let value = meaning.define(machine, function, reg.into());
                meaning.blocks[block.index()].live_ins.push((reg, value));
            }
            for inst in &function[block].insts {
                let Some(result) = function.operands[inst]
                    .first()
                    .and_then(Operand::reg)
                    .filter(|_| inst.is(Generic::Phi))
                else {
                    meaning.note(machine, function, block, inst);
                    continue;
                };
                match &phi_inputs(inst)[..] {
                    &[(_, only)] => {
                        let wanted = meaning.read(machine, only);
                        meaning.name(machine, function, result, wanted);
                    }
                    inputs => {
                        meaning.define(machine, function, result);
                        phis.push((block, result, inputs.to_vec()));
                    }
                }
            }
        }
        for (block, result, inputs) in phis {
            let Wanted { value: Some(result), bits, .. } = meaning.read(machine, result) else {
                continue;
            };
            let mut narrowed = |reg| {
                let input = meaning.read(machine, reg);
                Wanted { bits: input.bits.min(bits), ..input }
            };
            let inputs = inputs.into_iter().map(|(from, reg)| (from, narrowed(reg))).collect();
            meaning.blocks[block.index()].phis.push(Phi { result, inputs });
        }
        meaning
    }

    /// `None` for a block that the allocator added.
    pub(super) fn block(&self, block: BlockId) -> Option<&BlockMeaning> {
        self.blocks.get(block.index())
    }

    pub(super) fn kind(
        &self,
        machine: &Machine,
        inst: &MachineInst,
        operands: &[Operand],
    ) -> InstKind {
        let physical = |operand: &Operand| operand.reg()?.physical();
        let is_reserved =
            |operand: &Operand| physical(operand).is_some_and(|reg| self.reserved.contains(reg));
        let is_fixed = |operand: &Operand| match operand {
            Operand::Reg(input) => {
                input.role == Role::Use
                    && physical(operand).is_some_and(|reg| machine.is_constant(reg))
            }
            _ => true,
        };
        let only_result =
            operands.first().is_some_and(|first| first.defined().is_some() && !is_reserved(first));
        match inst.desc.generic {
            Some(Generic::ImplicitDef) => InstKind::Undefined,
            Some(Generic::Spill | Generic::Reload | Generic::Pair | Generic::Part) => {
                InstKind::Copy
            }
            Some(Generic::Copy) if !operands.iter().any(is_reserved) => InstKind::Copy,
            _ if inst.is_pure()
                && inst.desc.form.clobbers.is_empty()
                && only_result
                && operands[1..].iter().all(is_fixed) =>
            {
                InstKind::Constant
            }
            _ => InstKind::Fixed,
        }
    }

    /// The constant that an instruction computes, if the function had any use for it.
    pub(super) fn constant(&self, desc: &'static Inst, inputs: &[Operand]) -> Option<Value> {
        self.constants.get(&(desc, inputs.to_vec())).copied()
    }

    fn note(
        &mut self,
        machine: &Machine,
        function: &MachineFunction,
        block: BlockId,
        inst: &MachineInst,
    ) {
        let operands = &function.operands[inst];
        let reg = |index: usize| operands.get(index).and_then(Operand::reg);
        let wanted = match (self.kind(machine, inst, operands), reg(1)) {
            (_, Some(pair)) if inst.is(Generic::Part) => {
                let half = operands[2].imm().unwrap_or(0) as u8;
                Wanted::of_pieces([self.read(machine, pair).piece(half), None])
            }
            _ if inst.is(Generic::Pair) => {
                Wanted::of_pieces([1, 2].map(|index| self.read(machine, reg(index)?).piece(0)))
            }
            (InstKind::Copy, Some(source)) => self.read(machine, source),
            (InstKind::Constant, _) => self.name_constant(inst.desc, &operands[1..]),
            (InstKind::Copy | InstKind::Undefined, _) => Wanted::default(),
            (InstKind::Fixed, _) => {
                let regs = || operands.iter().enumerate();
                let inputs = regs().filter_map(|(index, operand)| Some((index, operand.used()?)));
                let inputs = inputs.filter(|(_, reg)| {
                    reg.physical().is_none_or(|reg| !self.reserved.contains(reg))
                });
                let inputs =
                    inputs.map(|(index, reg)| (index, self.names[reg.code() as usize])).collect();
                let outputs = regs().filter_map(|(index, operand)| {
                    Some((index, self.define(machine, function, operand.defined()?)))
                });
                let outputs = outputs.collect();
                let original = FixedInst {
                    desc: inst.desc,
                    origin: inst.origin,
                    operands: operands.to_vec(),
                    inputs,
                    outputs,
                };
                return self.blocks[block.index()].fixed_insts.push(original);
            }
        };
        if let Some(result) = reg(0) {
            self.name(machine, function, result, wanted);
        }
    }

    fn read(&mut self, machine: &Machine, reg: Register) -> Wanted {
        if reg.physical().is_some_and(|reg| machine.is_constant(reg)) {
            return self.name_constant(&dagsmith_desc::generic::COPY, &[Operand::read(reg)]);
        }
        self.names[reg.code() as usize]
    }

    fn name_constant(&mut self, desc: &'static Inst, inputs: &[Operand]) -> Wanted {
        self.values += 1;
        let value = *self.constants.entry((desc, inputs.to_vec())).or_insert(Value(self.values));
        Wanted::all_of(value)
    }

    fn define(&mut self, machine: &Machine, function: &MachineFunction, reg: Register) -> Value {
        self.values += 1;
        self.name(machine, function, reg, Wanted::all_of(Value(self.values)));
        Value(self.values)
    }

    fn name(
        &mut self,
        machine: &Machine,
        function: &MachineFunction,
        reg: Register,
        wanted: Wanted,
    ) {
        if let Some(reg) = reg.physical() {
            for other in 0..machine.target().registers.len() {
                if !(machine.units(Reg(other as u8)) & machine.units(reg)).is_empty() {
                    self.names[other] = Wanted::default();
                }
            }
        }
        let bits = function.vreg(reg).map_or(wanted.bits, |vreg| vreg.ty.bits().min(wanted.bits));
        self.names[reg.code() as usize] = Wanted { bits, ..wanted };
    }
}
