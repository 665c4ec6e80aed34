//! Makes explicit the copies that ties and rigid edges may need, for the coalescer to remove.

use std::hint::select_unpredictable;

use dagsmith_desc::{Expr, Generic, Inst, Machine, OpTraits, Place, Target};
use dagsmith_mir::{
    Analysis, BlockId, MachineFunction, MachineInst, Operand, RegOperand, Register, Role,
    VirtualReg,
};

use crate::Stats;
use crate::line::{EdgeSite, Line, NONE, refill};

#[derive(Default)]
pub(crate) struct Preparation {
    /// The values that were made or redefined here.
    pub pinned: Vec<u32>,
    /// The results of the phis that must be isolated.
    pub stuck: Vec<u32>,
    /// The last target that was asked about, and whether any of its instructions has a tie.
    target: Option<(&'static Target, bool)>,
    /// By the codes of registers.
    facts: Vec<Facts>,
    /// The blocks in which some operand is tied.
    tying: Vec<BlockId>,
    old: Vec<MachineInst>,
}

/// What hints that an input dies at its use, before liveness is known.
#[derive(Clone, Copy, Default)]
struct Facts {
    reads: u32,
    home: BlockId,
    is_phi: bool,
}

impl Preparation {
    /// Empties the blocks that nothing reaches. They stay, since their address may be taken.
    pub fn begin(&mut self, function: &mut MachineFunction, analysis: &mut Analysis) {
        self.pinned.clear();
        self.stuck.clear();
        analysis.update(function);
        if analysis.order().len() == function.layout.len() {
            return;
        }
        for index in 0..function.layout.len() {
            let block = function.layout[index];
            if !analysis.cfg().is_reachable(block.0) {
                function[block].insts.clear();
                function[block].successors.clear();
                function[block].jump_table = None;
                function.push(
                    block,
                    &dagsmith_desc::generic::UNREACHABLE,
                    &[],
                    dagsmith_mir::Origin::NONE,
                );
            }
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

    /// Turns `a = op b, c` with `a` tied to `b` into `a = COPY b` and `a = op a, c`.
    pub fn lower_ties(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        stats: &mut Stats,
    ) {
        if function.inline_asms.is_empty() && !self.has_ties(machine.target()) {
            return;
        }
        self.gather_facts(function);
        for index in 0..self.tying.len() {
            let block = self.tying[index];
            let mut old =
                std::mem::replace(&mut function[block].insts, std::mem::take(&mut self.old));
            for inst in old.drain(..) {
                for output in 0..output_count(function, &inst) {
                    if let Operand::Reg(RegOperand { tied: Some(input), .. }) =
                        function.operands[&inst][output]
                    {
                        stats.commuted +=
                            u32::from(self.commute(function, block, &inst, input.into()));
                        self.lower_tie(function, block, &inst, output, input.into());
                    }
                }
                function[block].insts.push(inst);
            }
            self.old = old;
        }
    }

    fn gather_facts(&mut self, function: &MachineFunction) {
        let registers = Register::from_virtual(function.vregs.len()).code() as usize;
        refill(&mut self.facts, registers, Facts::default());
        self.tying.clear();
        for &block in &function.layout {
            let mut ties = false;
            for inst in &function[block].insts {
                let origin = (block, inst.is(Generic::Phi));
                for operand in &function.operands[inst] {
                    let Operand::Reg(operand) = operand else { continue };
                    let (facts, is_read) =
                        (&mut self.facts[operand.reg.code() as usize], operand.role == Role::Use);
                    facts.reads += u32::from(is_read);
                    (facts.home, facts.is_phi) =
                        select_unpredictable(is_read, (facts.home, facts.is_phi), origin);
                    ties |= operand.tied.is_some();
                }
            }
            self.tying.extend(ties.then_some(block));
        }
    }

    /// Swaps the inputs if the one that is not tied is more likely to die here.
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
        let fitness = |operand: usize| {
            let reg = function.operands[inst][operand].used().filter(|reg| reg.is_virtual())?;
            let facts = self.facts[reg.code() as usize];
            let same_loop = function[facts.home].loop_depth == function[block].loop_depth;
            // An accumulator keeps its register if the phi is the one that is overwritten.
            Some((same_loop && facts.reads == 1, facts.is_phi && same_loop, facts.home == block))
        };
        let better = fitness(tied).zip(fitness(other)).is_some_and(|(tied, other)| other > tied);
        if better {
            function.operands[inst].swap(tied, other);
        }
        better
    }

    fn lower_tie(
        &mut self,
        function: &mut MachineFunction,
        block: BlockId,
        inst: &MachineInst,
        output: usize,
        input: usize,
    ) {
        let operands = &mut function.operands[inst];
        let (Operand::Reg(result), Some(source)) = (operands[output], operands[input].used())
        else {
            return;
        };
        if result.reg == source {
            return;
        }
        let tied_elsewhere = |operands: &[Operand], index: usize| {
            operands.iter().any(
                |other| matches!(other, Operand::Reg(other) if other.tied == Some(index as u8)),
            )
        };
        let vreg = |reg: Register| reg.virtual_index().map(|index| function.vregs[index]);
        let same_class =
            vreg(source).zip(vreg(result.reg)).is_some_and(|(from, to)| from.class == to.class);
        // Other readers of the input read the copy too, so that the input can die at the copy.
        if result.role == Role::Def && same_class {
            for index in 0..operands.len() {
                if operands[index].used() == Some(source) && !tied_elsewhere(operands, index) {
                    operands[index] = Operand::read(result.reg);
                }
            }
        }
        operands[input] = Operand::read(result.reg);
        self.pinned.extend(result.reg.virtual_index().map(|index| index as u32));
        let ty = vreg(source).or(vreg(result.reg)).map_or(inst.ty, |vreg| vreg.ty);
        let copy = function.operands.copy(ty, result.reg, source, inst.origin);
        function[block].insts.push(copy);
    }

    /// Gives phis that are `stuck`, or `all` on rigid edges, a value of their own, which lives only
    /// from the ends of those edges' sources to the top of the phi's block, and so always coalesces.
    pub fn isolate_phis(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        line: &Line,
        all: bool,
    ) {
        self.stuck.sort_unstable();
        self.pinned.sort_unstable();
        let isolated = self.pinned.len();
        for position in 0..line.blocks.len() as u32 {
            let block = line.block(position).id;
            let is_rigid = |function: &MachineFunction, from| {
                line.edge_site(function, from, position) == EdgeSite::Nowhere
            };
            let phis = function[block].phi_count();
            if phis == 0
                || !line.predecessors(position).iter().any(|&from| is_rigid(function, from))
            {
                continue;
            }
            let mut copies = Vec::new();
            for index in 0..phis {
                let phi = function[block].insts[index];
                let Some(value) =
                    function.operands[&phi][0].reg().and_then(Register::virtual_index)
                else {
                    continue;
                };
                let among = |values: &[u32]| values.binary_search(&(value as u32)).is_ok();
                if among(&self.pinned[..isolated]) || !(all || among(&self.stuck)) {
                    continue;
                }
                let ty = function.vregs[value].ty;
                let own = self.pinned_twin(machine, function, value);
                function.operands[&phi][0] = Operand::write(own);
                copies.push(function.operands.copy(
                    ty,
                    Register::from_virtual(value),
                    own,
                    phi.origin,
                ));
                for input in (1..function.operands[&phi].len()).step_by(2) {
                    let operands = &function.operands[&phi];
                    if let (Some(source), Some(from)) =
                        (operands[input].reg(), operands[input + 1].block())
                        && line.position(from) != NONE
                        && is_rigid(function, line.position(from))
                    {
                        let twin = self.pinned_twin(machine, function, value);
                        function.operands[&phi][input] = Operand::read(twin);
                        let copy = function.operands.copy(ty, twin, source, phi.origin);
                        insert_before_exit(function, from, copy);
                    }
                }
            }
            function[block].insts.splice(phis..phis, copies);
        }
        self.stuck.clear();
    }

    /// A value like `value`, in the widest class: it is made while a call's arguments are in place.
    fn pinned_twin(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        value: usize,
    ) -> Register {
        let VirtualReg { class, ty } = function.vregs[value];
        let home = machine.class_for(ty).filter(|home| machine.class_covers(home, class));
        self.pinned.push(function.vregs.len() as u32);
        function.new_vreg(home.unwrap_or(class), ty)
    }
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

fn insert_before_exit(function: &mut MachineFunction, block: BlockId, inst: MachineInst) {
    let block = &mut function[block];
    block.insts.insert(block.first_terminator(), inst);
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
        dagsmith_desc::Kind::Reg(class) => Some(class),
        dagsmith_desc::Kind::Imm(_) => None,
    };
    (class(pair[0])? == class(pair[1])? && pairs.all(|other| other == Some(pair))).then_some(pair)
}
