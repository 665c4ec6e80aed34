//! A machine function: its blocks, and the pools that their instructions index.
//!
//! A thread keeps one and clears it between functions, so that its buffers are allocated once.

use std::ops::{Index, IndexMut, Range};

use crate::GlobalId;
use dagsmith_desc::cc::Convention;
use dagsmith_desc::{Generic, Inst, Machine, Reg, RegClass, RegSet, Ty, generic};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::tracking::{Notes, Tracker};
use crate::{
    BlockId, FrameInfo, InlineAsm, InstFlags, JumpTable, LandingPad, MachineInst, Operand, Origin,
    PoolConstant, Register, Symbol, SymbolId,
};

/// A function in machine IR.
#[derive(Clone, Default, Debug)]
pub struct MachineFunction {
    /// How far the function has come.
    pub stage: Stage,
    /// What its IR attributes ask for.
    pub properties: Properties,
    /// Its own calling convention; `None` for the ABI's C convention.
    pub convention: Option<&'static Convention>,
    /// Its blocks, by [`BlockId`]. Those that are not in `layout` are dead.
    pub blocks: Vec<Block>,
    /// The live blocks in the order of emission; the first is the entry, which has no predecessor.
    pub layout: Vec<BlockId>,
    /// The operands of all instructions. Index it by instruction: `function.operands[&inst]`.
    pub operands: OperandPool,
    /// Its virtual registers, by [`Register::virtual_index`].
    pub vregs: Vec<VirtualReg>,
    /// Its stack.
    pub frame: FrameInfo,
    /// The registers that are not allocated in this function.
    pub reserved: RegSet,
    /// What its calls overwrite, by [`Operand::Clobbers`].
    pub clobbers: Vec<Clobbers>,
    /// What its symbol operands stand for, by [`SymbolId`].
    pub symbols: Vec<Symbol>,
    /// Its constant pool.
    pub constants: Vec<PoolConstant>,
    /// Its jump tables.
    pub jump_tables: Vec<JumpTable>,
    /// Its inline assembly.
    pub inline_asms: Vec<InlineAsm>,
    /// The types that its landing pads catch; `None` catches all.
    pub type_infos: Vec<Option<GlobalId>>,
    /// Its exception specifications, each a list of indices from one into `type_infos`.
    pub filters: Vec<Vec<u32>>,
    /// What is known about its values, while they are [tracked](crate::tracking).
    pub tracker: Option<Box<Tracker>>,
    symbol_ids: FxHashMap<Symbol, SymbolId>,
    spare_insts: Vec<Vec<MachineInst>>,
    pub(crate) convention_clobbers: Vec<(&'static Convention, Operand)>,
}

/// How far a machine function has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub enum Stage {
    /// Each virtual register has one definition, which dominates its uses.
    #[default]
    Ssa,
    /// All registers are physical, and there is no `PHI`.
    Allocated,
    /// The frame is laid out: there is no slot operand, `SPILL`, `RELOAD` or `COPY`.
    Lowered,
}

bitflags::bitflags! {
    /// What a function's IR attributes and calls ask of the machine passes.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Properties: u32 {
        /// Small code matters more than fast code.
        const OPT_SIZE = 1;
        /// Only small code matters.
        const MIN_SIZE = 1 << 1;
        /// It calls a function that may return twice, so no two values share a stack slot.
        const CALLS_SETJMP = 1 << 2;
        /// It needs an unwind table.
        const UNWIND_TABLE = 1 << 3;
        /// It has no prologue and no epilogue.
        const NAKED = 1 << 4;
        /// It handles an interrupt, so it preserves every register.
        const INTERRUPT = 1 << 5;
        /// It saves every callee-saved register, used or not.
        const SAVES_ALL = 1 << 6;
        /// It touches each page of the stack that it takes.
        const PROBES_STACK = 1 << 7;
        /// It starts with the mark on which an indirect call must land.
        const MARKS_ENTRY = 1 << 8;
        /// It marks each place in it at which an indirect jump may land.
        const MARKS_TARGETS = 1 << 9;
        /// It signs its return address before it saves it.
        const SIGNS_RETURN = 1 << 10;
        /// It signs its return address even if that stays in its register.
        const SIGNS_IN_LEAF = 1 << 11;
        /// It signs with the second key.
        const SIGNS_WITH_B_KEY = 1 << 12;
        /// It keeps nothing below the stack pointer, even for the length of one operation.
        const NO_RED_ZONE = 1 << 13;
        /// It preserves every register but those of its result.
        const NO_CALLER_SAVED = 1 << 14;
        /// Its caller may have left the stack misaligned.
        const REALIGNS_STACK = 1 << 15;
        /// It handles an interrupt, and allows others meanwhile.
        const NESTS_INTERRUPTS = 1 << 24;
        /// One of its calls or returns has a `v256` in a register.
        const PASSES_WIDE_VECTORS = 1 << 25;
        /// It takes or returns a vector in one of the [`WideRegisters`](dagsmith_desc::cc::WideRegisters).
        const HAS_WIDE_SIGNATURE = 1 << 30;
        /// It has values in the target's register stack.
        const USES_REGISTER_STACK = 1 << 29;
    }
}

impl Properties {
    /// With any of these, a function preserves the caller-saved registers too.
    pub const KEEPS_EVERY_REGISTER: Properties = Self::INTERRUPT.union(Self::NO_CALLER_SAVED);
    /// With any of these, a function cannot close its frame before its last call.
    pub const FORBIDS_SIBLING_CALLS: Properties = Self::KEEPS_EVERY_REGISTER
        .union(Self::NAKED)
        .union(Self::REALIGNS_STACK)
        .union(Self::HAS_WIDE_SIGNATURE);
}

/// A basic block.
#[derive(Clone, Default, Debug)]
#[doc(alias("MachineBasicBlock"))]
pub struct Block {
    /// Its instructions: phis, then the body, then terminators.
    pub insts: Vec<MachineInst>,
    /// Its successors, each once.
    pub successors: SmallVec<[Edge; 2]>,
    /// The physical registers that hold a value on entry. Before allocation, only the entry, landing
    /// pads and the successors of a call or inline assembly that `LEAVES` have any.
    pub live_ins: RegSet,
    /// The index of the IR block that it came from.
    pub ir_block: Option<u32>,
    /// It is the start of `ir_block`, whose address is taken: it stays, even if nothing reaches it.
    pub address_taken: bool,
    /// The jump table through which its indirect jump goes.
    pub jump_table: Option<u32>,
    /// Set where exceptions arrive.
    pub landing_pad: Option<Box<LandingPad>>,
    /// How often it runs for each entry into the function, as estimated.
    pub frequency: f32,
    /// The number of loops around it.
    pub loop_depth: u32,
}

/// An edge of the control-flow graph.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Edge {
    /// Where it leads.
    pub to: BlockId,
    /// How likely it is to be taken.
    pub probability: Probability,
}

/// A number from zero to one.
pub type Probability = f32;

/// What is known about a virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct VirtualReg {
    /// The registers that it may get: a subset of what each of its operands allows.
    pub class: &'static RegClass,
    /// The type that a copy or a spill must preserve. A `COPY` moves its source's type at least.
    pub ty: Ty,
}

/// The registers that a call overwrites.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Clobbers {
    /// Those that lose their whole value.
    pub whole: RegSet,
    /// Those that keep only their low `kept_bits`.
    pub partly: RegSet,
    /// How much of the `partly` clobbered registers survives.
    pub kept_bits: u32,
}

impl Clobbers {
    /// What a call that follows `convention` overwrites.
    pub fn of(machine: &Machine, convention: &Convention) -> Clobbers {
        let saved = RegSet::of(convention.callee_saved);
        let saved_units = machine.units_of(saved);
        let kept_bits = convention.callee_saved_float_bits.min(convention.trusted_float_bits);
        let mut clobbers = Clobbers { whole: RegSet::EMPTY, partly: RegSet::EMPTY, kept_bits };
        let mut all = RegSet::EMPTY;
        for class in machine
            .target()
            .classes
            .iter()
            .filter(|class| class.requires.met_by(machine.features()))
        {
            all |= class.members;
            if class.types.iter().any(|ty| !ty.is_int() && ty.bits() > kept_bits) {
                clobbers.partly |= class.members & saved;
            }
        }
        clobbers.whole = all - machine.reserved() - saved_units;
        if machine.has_overlapping_registers() {
            let is_lost = |reg: &Reg| !saved_units.covers(machine.units(*reg));
            clobbers.whole = clobbers.whole.iter().filter(is_lost).collect();
        }
        clobbers
    }

    /// What either of two calls may overwrite.
    pub fn union(self, other: Clobbers) -> Clobbers {
        let whole = self.whole | other.whole;
        let partly = (self.partly | other.partly) - whole;
        Clobbers { whole, partly, kept_bits: self.kept_bits.min(other.kept_bits) }
    }

    /// The units that lose their value. A pair is lost with either half, and the other may survive.
    pub fn lost_units(&self, machine: &Machine) -> RegSet {
        let is_lost_in_part =
            |reg: &Reg| machine.reg(*reg).parts.iter().any(|&it| self.whole.contains(it));
        machine.units_of(self.whole.iter().filter(|reg| !is_lost_in_part(reg)).collect())
    }

    /// The registers in which a value of type `ty` does not survive.
    #[inline]
    pub fn for_type(&self, ty: Ty) -> RegSet {
        if ty.bits() > self.kept_bits { self.whole | self.partly } else { self.whole }
    }
}

/// The operands of all instructions of a function.
#[derive(Clone, Default, Debug)]
pub struct OperandPool {
    pub(crate) all: Vec<Operand>,
    /// Present while values are [tracked](crate::tracking).
    pub(crate) notes: Option<Box<Notes>>,
}

impl OperandPool {
    /// Makes an instruction, which is in no block yet. Declared register operands get their role
    /// and ties from `desc`; the others are taken as they are.
    #[inline]
    pub fn inst(
        &mut self,
        desc: &'static Inst,
        operands: &[Operand],
        origin: Origin,
    ) -> MachineInst {
        let inst = self.exact_inst(desc, operands, origin);
        for (index, (operand, declared)) in
            self[&inst].iter_mut().zip(desc.form.operands).enumerate()
        {
            if let Some(reg) = operand.reg() {
                *operand = if index < desc.form.outputs.into() {
                    declared.written(reg)
                } else {
                    Operand::read(reg)
                };
            }
        }
        inst
    }

    /// Makes an instruction from operands that already have their roles and ties.
    #[inline]
    pub fn exact_inst(
        &mut self,
        desc: &'static Inst,
        operands: &[Operand],
        origin: Origin,
    ) -> MachineInst {
        let first_operand = self.all.len() as u32;
        let operand_count = operands.len() as u32;
        // Too few for a call to `memcpy` to pay.
        for &operand in operands.iter() {
            self.all.push(operand);
        }
        MachineInst {
            desc,
            first_operand,
            operand_count,
            origin,
            ty: Ty::none,
            flags: InstFlags::empty(),
        }
    }

    /// Makes a `COPY` of a value of type `ty`.
    #[inline]
    pub fn copy(&mut self, ty: Ty, dst: Register, src: Register, origin: Origin) -> MachineInst {
        MachineInst {
            ty,
            ..self.exact_inst(&generic::COPY, &[Operand::write(dst), Operand::read(src)], origin)
        }
    }

    /// The same instruction with operands of its own.
    pub fn duplicate(&mut self, inst: &MachineInst) -> MachineInst {
        let first_operand = self.all.len() as u32;
        self.all.extend_from_within(inst.operand_range());
        let copy = MachineInst { first_operand, ..*inst };
        if let Some(notes) = &mut self.notes {
            notes.duplicate(inst, &copy);
        }
        copy
    }

    /// Takes in the `operands` of the pool `other`, which are those of `insts`, and appends these to
    /// `copies`. Lends the new operands.
    #[doc(hidden)]
    #[inline]
    pub fn import(
        &mut self,
        (other, operands): (&OperandPool, Range<usize>),
        insts: impl Iterator<Item = MachineInst>,
        copies: &mut Vec<MachineInst>,
    ) -> &mut [Operand] {
        let first = self.all.len();
        let shift = self.all.len().wrapping_sub(operands.start) as u32;
        let moved = |inst: MachineInst| MachineInst {
            first_operand: inst.first_operand.wrapping_add(shift),
            ..inst
        };
        copies.extend(insts.map(moved));
        self.all.extend_from_slice(&other.all[operands]);
        &mut self.all[first..]
    }

    /// How many operands it holds, those of removed instructions among them.
    #[inline]
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Drops every operand, and keeps the buffer.
    pub fn clear(&mut self) {
        self.all.clear();
        self.notes = None;
    }

    /// Appends operands to `inst`.
    pub fn append(&mut self, inst: &mut MachineInst, more: &[Operand]) {
        if inst.operand_range().end != self.all.len() {
            *inst = self.duplicate(inst);
        }
        self.all.extend_from_slice(more);
        inst.operand_count += more.len() as u32;
    }

    /// Every operand, those of removed instructions among them.
    pub fn all_mut(&mut self) -> &mut [Operand] {
        &mut self.all
    }
}

impl MachineInst {
    /// Drops all but the first `count` operands.
    pub fn truncate(&mut self, count: usize) {
        self.operand_count = self.operand_count.min(count as u32);
    }
}

impl Index<&MachineInst> for OperandPool {
    type Output = [Operand];
    #[inline]
    fn index(&self, inst: &MachineInst) -> &[Operand] {
        &self.all[inst.operand_range()]
    }
}

impl IndexMut<&MachineInst> for OperandPool {
    #[inline]
    fn index_mut(&mut self, inst: &MachineInst) -> &mut [Operand] {
        &mut self.all[inst.operand_range()]
    }
}

impl Index<BlockId> for MachineFunction {
    type Output = Block;
    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for MachineFunction {
    #[inline]
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}

impl Block {
    /// How many phis it starts with.
    #[inline]
    pub fn phi_count(&self) -> usize {
        self.insts.iter().take_while(|inst| inst.is(Generic::Phi)).count()
    }

    /// The index of its first terminator.
    #[inline]
    pub fn first_terminator(&self) -> usize {
        self.insts.len() - self.insts.iter().rev().take_while(|inst| inst.is_terminator()).count()
    }

    /// Adds an edge, or makes the one that is there more likely. Linear in the number of edges.
    pub fn add_successor(&mut self, to: BlockId, probability: Probability) {
        match self.successors.iter_mut().find(|edge| edge.to == to) {
            Some(edge) => edge.probability += probability,
            None => self.successors.push(Edge { to, probability }),
        }
    }
}

impl MachineFunction {
    /// Empties the function and keeps its buffers.
    pub fn clear(&mut self) {
        (self.stage, self.properties, self.convention) = Default::default();
        self.reserved = RegSet::EMPTY;
        self.spare_insts.extend(self.blocks.drain(..).rev().map(|block| block.insts));
        self.layout.clear();
        self.operands.clear();
        self.vregs.clear();
        self.frame.clear();
        self.clobbers.clear();
        self.convention_clobbers.clear();
        for symbol in self.symbols.drain(..) {
            self.symbol_ids.remove(&symbol);
        }
        self.constants.clear();
        self.jump_tables.clear();
        self.inline_asms.clear();
        self.type_infos.clear();
        self.filters.clear();
        self.tracker = None;
    }

    /// The function's own calling convention.
    pub fn convention(&self, machine: &Machine) -> &'static Convention {
        self.convention.unwrap_or(machine.abi().c)
    }

    /// Adds an empty block, which is not in the layout yet.
    pub fn new_block(&mut self) -> BlockId {
        let mut insts = self.spare_insts.pop().unwrap_or_else(|| Vec::with_capacity(10));
        insts.clear();
        self.blocks.push(Block { insts, frequency: 1.0, ..Block::default() });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Adds a virtual register.
    #[inline]
    pub fn new_vreg(&mut self, class: &'static RegClass, ty: Ty) -> Register {
        self.vregs.push(VirtualReg { class, ty });
        Register::from_virtual(self.vregs.len() - 1)
    }

    /// What is known about `reg`, if it is virtual.
    #[inline]
    pub fn vreg(&self, reg: Register) -> Option<VirtualReg> {
        Some(self.vregs[reg.virtual_index()?])
    }

    /// Appends an instruction to `block`, and lends it for setting flags.
    #[inline]
    pub fn push(
        &mut self,
        block: BlockId,
        desc: &'static Inst,
        operands: &[Operand],
        origin: Origin,
    ) -> &mut MachineInst {
        let inst = self.operands.inst(desc, operands, origin);
        self.blocks[block.index()].insts.push_mut(inst)
    }

    /// The id of `symbol` in this function.
    pub fn intern(&mut self, symbol: Symbol) -> SymbolId {
        *self.symbol_ids.entry(symbol).or_insert_with_key(|symbol| {
            self.symbols.push(symbol.clone());
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    /// The operand that says what a call that follows `convention` overwrites.
    pub fn clobbers_of(&mut self, machine: &Machine, convention: &'static Convention) -> Operand {
        let mut known = self.convention_clobbers.iter();
        if let Some(&(_, operand)) = known.find(|(known, _)| std::ptr::eq(*known, convention)) {
            return operand;
        }
        let operand = self.clobber_operand(Clobbers::of(machine, convention));
        self.convention_clobbers.push((convention, operand));
        operand
    }

    /// The operand that says that a call overwrites `clobbers`.
    pub fn clobber_operand(&mut self, clobbers: Clobbers) -> Operand {
        let index =
            self.clobbers.iter().position(|known| *known == clobbers).unwrap_or_else(|| {
                self.clobbers.push(clobbers);
                self.clobbers.len() - 1
            });
        Operand::Clobbers(index as u32)
    }
}
