//! Removes comparisons whose flags are there already, and uses shorter instructions where the
//! flags are free to overwrite.
//!
//! Selection sets the flags just before each reader, and the frame's hooks leave them alone. So
//! they live within one block, until a later pass joins blocks.

use dagsmith_desc::{Effects, Expr, Generic, Inst, Kind, Machine, McInst, Op, Register, Stmt, Ty};

use crate::{MachineFunction, MachineInst, Operand, OperandPool};

/// How many instructions may stand between a comparison and the one that makes it needless.
const WINDOW: usize = 8;

/// The flags that later instructions read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LiveFlags {
    None,
    SignAndZero,
    All,
}

struct Flags<'a> {
    machine: &'a Machine,
    reg: Register,
    operands: &'a mut OperandPool,
}

/// Gives the number of comparisons that it removed.
#[doc(alias = "optimizeCompareInstr")]
pub fn reuse_flags(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let Some(class) = machine.class_for(Ty::flags) else { return 0 };
    let mut flags = Flags { machine, reg: class.order[0].into(), operands: &mut function.operands };
    function.layout.iter().map(|block| flags.sweep(&mut function.blocks[block.index()].insts)).sum()
}

impl Flags<'_> {
    fn sweep(&mut self, insts: &mut Vec<MachineInst>) -> u32 {
        let mut live = LiveFlags::None;
        let mut kept = insts.len();
        for index in (0..insts.len()).rev() {
            let (before, [inst, ..]) = insts.split_at_mut(index) else { break };
            if live == LiveFlags::None {
                if let Some(short) = self.shortened(inst) {
                    *inst = short;
                }
            } else if self.writes_flags(inst) {
                if self.is_provided(inst, live, &mut before[index.saturating_sub(WINDOW)..]) {
                    continue;
                }
                live = LiveFlags::None;
            }
            if self.reads_flags(inst) {
                live = live.max(read_by(inst.desc));
            }
            kept -= 1;
            if kept != index {
                insts[kept] = insts[index];
            }
        }
        if kept > 0 {
            insts.drain(..kept);
        }
        kept as u32
    }

    #[inline(always)]
    fn shortened(&mut self, inst: &MachineInst) -> Option<MachineInst> {
        let shorten = self.machine.target().hooks.shorten_with_flags;
        shorten(inst.desc, &self.operands[inst]).as_ref().map(|short| self.replacement(inst, short))
    }

    #[inline(never)]
    fn replacement(&mut self, old: &MachineInst, new: &McInst) -> MachineInst {
        let new = self.operands.inst(new.inst, &new.operands, old.origin);
        self.operands.inherit(&new, old);
        MachineInst { flags: old.flags, ..new }
    }

    fn writes(&self, inst: &MachineInst, reg: Register) -> bool {
        let overlaps = |other: Register| match (other.physical(), reg.physical()) {
            (Some(other), Some(reg)) => {
                !(self.machine.units(other) & self.machine.units(reg)).is_empty()
            }
            _ => true,
        };
        inst.has(Effects::CALL)
            || inst.is(Generic::InlineAsm)
            || inst.desc.form.clobbers.iter().any(|&other| overlaps(other.into()))
            || self.operands[inst].iter().filter_map(Operand::defined).any(overlaps)
    }

    #[inline]
    fn reads_flags(&self, inst: &MachineInst) -> bool {
        let is_flags = |operand: &Operand| operand.used() == Some(self.reg);
        // Few do, so a branch for each operand would only be mispredicted.
        self.operands[inst].iter().fold(false, |any, operand| any | is_flags(operand))
    }

    fn writes_flags(&self, inst: &MachineInst) -> bool {
        self.writes(inst, self.reg)
    }

    /// Whether `compare` only sets flags that one of `before` leaves, or can be made to leave.
    fn is_provided(
        &mut self,
        compare: &MachineInst,
        live: LiveFlags,
        before: &mut [MachineInst],
    ) -> bool {
        let own = &self.operands[compare];
        if compare.desc.form.outputs != 1
            || !compare.desc.effects.is_empty()
            || own[0].defined() != Some(self.reg)
            || self.reads_flags(compare)
        {
            return false;
        }
        let matters = |inst: &MachineInst| {
            self.writes_flags(inst)
                || own.iter().filter_map(Operand::used).any(|reg| self.writes(inst, reg))
        };
        let Some(at) = before.iter().rposition(matters) else { return false };
        let is_read_between = before[at + 1..].iter().any(|inst| self.reads_flags(inst));
        let last = &mut before[at];
        if last.desc == compare.desc && self.operands[&*last] == *own {
            return true;
        }
        let Some(tested) = tested_register(compare.desc, own) else { return false };
        let writer = if is_read_between { *last } else { self.shortened(last).unwrap_or(*last) };
        let provides = left_by(writer.desc) >= live
            && self.operands[&writer][0].reg() == Some(tested)
            && type_of(writer.desc, 0) == type_of(compare.desc, 1);
        if provides {
            *last = writer;
        }
        provides
    }
}

fn type_of(inst: &Inst, operand: usize) -> Ty {
    if let Kind::Reg(class) = inst.form.operands[operand].kind { class.types[0] } else { Ty::none }
}

/// The register that `inst` compares with zero.
fn tested_register(inst: &Inst, operands: &[Operand]) -> Option<Register> {
    use Expr::{Node, Var};
    let is_test = match inst.semantics.first()?.value {
        Node(Op::logic_flags, _, [Node(Op::and, _, [Var(1), Var(2)])]) => {
            operands[1] == operands[2]
        }
        Node(Op::sub_flags, _, [Var(1), Var(2)]) => operands[2] == Operand::Imm(0),
        _ => false,
    };
    operands.get(1)?.reg().filter(|_| is_test)
}

/// The flags that `inst` leaves as a comparison of its first output with zero would.
fn left_by(inst: &Inst) -> LiveFlags {
    let [
        Stmt { output: Some(0), value: Expr::Node(op, ..) },
        Stmt { value: Expr::Node(flags, ..), .. },
    ] = inst.semantics
    else {
        return LiveFlags::None;
    };
    match (op, flags) {
        (Op::and | Op::or | Op::xor, Op::logic_flags) => LiveFlags::All,
        (Op::add, Op::add_flags) | (Op::sub, Op::sub_flags) => LiveFlags::SignAndZero,
        _ => LiveFlags::None,
    }
}

/// The flags on which an instruction that reads them depends.
fn read_by(inst: &Inst) -> LiveFlags {
    let condition = match inst.semantics {
        [Stmt { value: Expr::Node(Op::brcond | Op::select, _, [condition, ..]), .. }] => condition,
        [only] => &only.value,
        _ => return LiveFlags::All,
    };
    match *condition {
        // Carry and overflow choose among the four bits of each digit of the table.
        Expr::Node(Op::flags_hold, _, &[Expr::Var(_), Expr::Lit(table)])
            if (table & 0x1111) * 15 == table =>
        {
            LiveFlags::SignAndZero
        }
        _ => LiveFlags::All,
    }
}
