//! Lowers instructions whose result must have the register of an input.
//!
//! `a = op b, c`, with `a` tied to `b`, becomes `a = COPY b` and `a = op a, c`. The copy coalesces
//! if `b` dies there. So if `op` commutes and `c` is more likely to die, the inputs are swapped
//! first.

use std::hint::select_unpredictable;

use dagsmith_desc::{Expr, Generic, Inst, Kind, Machine, OpTraits, Place, Target};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Operand, RegOperand, Register, Role};

use crate::model::VReg;
use crate::options::Stats;
use crate::support::refill;

#[doc(alias = "TwoAddressInstructionPass")]
#[derive(Default)]
pub(super) struct TwoAddress {
    /// The last target that was asked about, and whether any of its instructions has a tie.
    target: Option<(&'static Target, bool)>,
    /// By the codes of registers.
    summaries: Vec<UseSummary>,
    blocks_with_ties: Vec<BlockId>,
    /// An empty buffer, which takes the place of the instructions of the block that is lowered.
    spare: Vec<MachineInst>,
}

/// What suggests that a register dies at its use, before liveness is known.
#[derive(Clone, Copy, Default)]
struct UseSummary {
    reads: u32,
    defined_in: BlockId,
    is_phi: bool,
}

impl TwoAddress {
    pub fn run(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        pinned: &mut Vec<VReg>,
        stats: &mut Stats,
    ) {
        if function.inline_asms.is_empty() && !self.has_ties(machine.target()) {
            return;
        }
        self.summarise(function);
        // An operand that stands for half a pair must stay in its place.
        let may_commute = machine.pairs().is_none();
        for &block in &self.blocks_with_ties {
            let spare = std::mem::take(&mut self.spare);
            let mut insts = std::mem::replace(&mut function[block].insts, spare);
            for inst in insts.drain(..) {
                for output in 0..output_count(function, &inst) {
                    let operand = function.operands[&inst][output];
                    let Operand::Reg(RegOperand { tied: Some(input), .. }) = operand else {
                        continue;
                    };
                    let input = usize::from(input);
                    stats.commuted +=
                        u32::from(may_commute && self.commute(function, block, &inst, input));
                    if let Some(copy) = lower_tie(function, &inst, output, input, pinned) {
                        function[block].insts.push(copy);
                    }
                }
                function[block].insts.push(inst);
            }
            self.spare = insts;
        }
    }

    fn has_ties(&mut self, target: &'static Target) -> bool {
        if let Some((known, has_ties)) = self.target
            && std::ptr::eq(known, target)
        {
            return has_ties;
        }
        // Short forms are chosen after allocation.
        let selected = target.instructions().filter(|inst| inst.means.is_empty());
        let mut operands = selected.flat_map(|inst| inst.form.operands);
        let has_ties = operands.any(|operand| matches!(operand.place, Place::Tied(_)));
        self.target = Some((target, has_ties));
        has_ties
    }

    fn summarise(&mut self, function: &MachineFunction) {
        let registers = Register::from_virtual(function.vregs.len()).code() as usize;
        refill(&mut self.summaries, registers, UseSummary::default());
        self.blocks_with_ties.clear();
        for &block in &function.layout {
            let mut has_ties = false;
            for inst in &function[block].insts {
                let is_phi = inst.is(Generic::Phi);
                for operand in &function.operands[inst] {
                    let Operand::Reg(operand) = operand else { continue };
                    let summary = &mut self.summaries[operand.reg.code() as usize];
                    let is_read = operand.role == Role::Use;
                    summary.reads += u32::from(is_read);
                    summary.defined_in = select_unpredictable(is_read, summary.defined_in, block);
                    summary.is_phi = select_unpredictable(is_read, summary.is_phi, is_phi);
                    has_ties |= operand.tied.is_some();
                }
            }
            if has_ties {
                self.blocks_with_ties.push(block);
            }
        }
    }

    /// Swaps the inputs if the one that is not tied is more likely to die here. True if it did.
    fn commute(
        &self,
        function: &mut MachineFunction,
        block: BlockId,
        inst: &MachineInst,
        tied: usize,
    ) -> bool {
        let other = match commuting_inputs(inst.desc) {
            Some([first, second]) if first == tied => second,
            Some([first, second]) if second == tied => first,
            _ => return false,
        };
        // Reasons to overwrite an operand, strongest first.
        let reasons = |operand: usize| {
            let reg = function.operands[inst][operand].used().filter(|reg| reg.is_virtual())?;
            let summary = self.summaries[reg.code() as usize];
            let same_loop = function[summary.defined_in].loop_depth == function[block].loop_depth;
            let is_only_use = same_loop && summary.reads == 1;
            let is_accumulator = same_loop && summary.is_phi;
            Some((is_only_use, is_accumulator, summary.defined_in == block))
        };
        let is_better = reasons(tied).zip(reasons(other)).is_some_and(|(tied, other)| other > tied);
        if is_better {
            function.operands[inst].swap(tied, other);
        }
        is_better
    }
}

/// Makes operand `input` read the register of operand `output`. Returns the copy that must come
/// before `inst`, unless the two were the same.
fn lower_tie(
    function: &mut MachineFunction,
    inst: &MachineInst,
    output: usize,
    input: usize,
    pinned: &mut Vec<VReg>,
) -> Option<MachineInst> {
    let operands = &mut function.operands[inst];
    let Operand::Reg(result) = operands[output] else { return None };
    let source = operands[input].used().filter(|&source| source != result.reg)?;
    let is_tied = |operands: &[Operand], index: usize| {
        let ties_it = |it: &Operand| matches!(it, Operand::Reg(it) if it.tied == Some(index as u8));
        operands.iter().any(ties_it)
    };
    let declared = |reg: Register| reg.virtual_index().map(|index| function.vregs[index]);
    let from = declared(source);
    let to = declared(result.reg);
    // Other readers of the input read the copy too, so that the input can die at the copy.
    if result.role == Role::Def && from.zip(to).is_some_and(|(from, to)| from.class == to.class) {
        for index in 0..operands.len() {
            if operands[index].used() == Some(source) && !is_tied(operands, index) {
                operands[index] = Operand::read(result.reg);
            }
        }
    }
    operands[input] = Operand::read(result.reg);
    pinned.extend(VReg::of(result.reg));
    let ty = from.or(to).map_or(inst.ty, |vreg| vreg.ty);
    Some(function.operands.copy(ty, result.reg, source, inst.origin))
}

/// How many operands of `inst` there are up to the last that may be tied.
#[inline]
fn output_count(function: &MachineFunction, inst: &MachineInst) -> usize {
    match inst.desc.generic {
        None => inst.desc.form.outputs.into(),
        Some(Generic::Phi | Generic::Copy) => 0,
        Some(_) => function.operands[inst].len(),
    }
}

/// The two inputs that can trade places without changing anything that `inst` does.
pub(crate) fn commuting_inputs(inst: &Inst) -> Option<[usize; 2]> {
    let mut pairs = inst.semantics.iter().map(|stmt| match stmt.value {
        Expr::Node(op, _, &[Expr::Var(first), Expr::Var(second)]) if op.is(OpTraits::COMMUTES) => {
            Some([first as usize, second as usize])
        }
        _ => None,
    });
    let pair = pairs.next()??;
    let class = |index: usize| match inst.form.operands[index].kind {
        Kind::Reg(class) => Some(class),
        Kind::Imm(_) => None,
    };
    (class(pair[0])? == class(pair[1])? && pairs.all(|other| other == Some(pair))).then_some(pair)
}
