//! A pipeline that programs can see: delay slots, and results that no interlock waits for.
//!
//! A target declares a [`Pipeline`]. From it follows the [`Timing`] of each instruction, and
//! [`InFlight`] replays those timings in order. The emitter does that to find the nops that code
//! needs, and the simulator to find the ones that it lacks.

use smallvec::SmallVec;

use crate::{
    Code, Effects, Expr, Inst, Machine, McInst, Op, Operand, Reg, RegSet, Requires, ReturnAddress,
    Sink, SymbolId,
};

/// The most instructions that a [`Delay`] may last.
pub const MAX_DELAY: u8 = 64;

/// What a CPU leaves to software. Start from [`Pipeline::new`], and write `..` before it.
///
/// In each list, the first row that covers an instruction gives its delay.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    /// Writes the one instruction that fills a gap. A delay slot is as long as it is.
    pub nop: fn(&mut Code),
    /// How many instructions after a jump run before it takes effect, whether or not it is taken.
    /// A call returns to the instruction after them.
    pub delay_slots: &'static [Delay],
    /// How many of the next instructions must not use an instruction's outputs.
    pub late_results: &'static [Delay],
    /// How many of the next instructions must not overwrite an instruction's inputs.
    pub late_reads: &'static [Delay],
    /// Instructions that the compiler keeps out of delay slots. It does so anyway with jumps, with
    /// opaque instructions, and with those that depend on their own address.
    pub not_in_slots: &'static [&'static Inst],
    /// Whether an assembler adds the nops that its source needs, until `.set noreorder`. If not, it
    /// does so only after `.set reorder`.
    pub assembler_pads: bool,
}

impl Pipeline {
    /// A pipeline that shows nothing yet.
    pub const fn new(nop: fn(&mut Code)) -> Pipeline {
        Pipeline {
            nop,
            delay_slots: &[],
            late_results: &[],
            late_reads: &[],
            not_in_slots: &[],
            assembler_pads: false,
        }
    }
}

/// A number of instructions, for some of a target's instructions.
#[derive(Clone, Copy, Debug)]
pub struct Delay {
    covers: Covers,
    length: u8,
    requires: Requires,
}

#[derive(Clone, Copy, Debug)]
enum Covers {
    Jumps,
    Loads,
    Listed(&'static [&'static Inst]),
}

impl Delay {
    /// For every branch, jump, call and return.
    pub const fn jumps(length: u8) -> Delay {
        Delay { covers: Covers::Jumps, length, requires: Requires::NOTHING }
    }

    /// For every instruction that reads memory and does not jump.
    pub const fn loads(length: u8) -> Delay {
        Delay { covers: Covers::Loads, ..Delay::jumps(length) }
    }

    /// For these instructions, and their short forms.
    pub const fn of(insts: &'static [&'static Inst], length: u8) -> Delay {
        Delay { covers: Covers::Listed(insts), ..Delay::jumps(length) }
    }

    /// Only on some machines.
    pub const fn only(self, requires: Requires) -> Delay {
        Delay { requires, ..self }
    }

    fn covers(&self, inst: &'static Inst) -> bool {
        match self.covers {
            Covers::Jumps => jumps(inst),
            Covers::Loads => inst.effects.contains(Effects::LOADS) && !jumps(inst),
            Covers::Listed(insts) => is_among(insts, inst),
        }
    }
}

fn jumps(inst: &Inst) -> bool {
    inst.effects.intersects(Effects::TERMINATES | Effects::CALL)
}

fn is_among(insts: &[&'static Inst], inst: &'static Inst) -> bool {
    insts.contains(&inst) || inst.means.first().is_some_and(|long| insts.contains(&long.inst))
}

/// What one instruction with an encoding does to the pipeline. Registers are sets of units.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// The registers that it reads.
    pub reads: RegSet,
    /// Those that it writes, its clobbers among them.
    pub writes: RegSet,
    /// Those that get its results.
    pub outputs: RegSet,
    /// Its delay slots.
    pub slots: u8,
    /// How many instructions pass before its results arrive.
    pub result_delay: u8,
    /// How many pass before it has read its inputs.
    pub read_delay: u8,
    /// Whether it jumps.
    pub jumps: bool,
}

/// The instructions with an encoding that any instruction comes to.
#[derive(Default, Debug)]
#[non_exhaustive]
pub struct RealInstructions {
    /// The instructions. The symbols that the expansion makes mean nothing.
    pub insts: SmallVec<[McInst; 2]>,
    /// Whether the expansion places a label.
    pub has_labels: bool,
}

struct Expander<'a> {
    machine: &'a Machine,
    real: RealInstructions,
}

impl Sink for Expander<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        match inst.expand {
            Some(expand) => expand(&mut Code::new(self.machine, self), operands),
            None => self.real.insts.push(McInst { inst, operands: operands.into() }),
        }
    }

    fn new_label(&mut self) -> SymbolId {
        SymbolId(0)
    }

    fn place(&mut self, _: SymbolId) {
        self.real.has_labels = true;
    }

    fn scratch(&mut self) -> Reg {
        self.machine.target().frame.stack_pointer
    }
}

impl Machine {
    /// Its pipeline, if programs can see it.
    #[inline]
    pub fn pipeline(&self) -> Option<&'static Pipeline> {
        self.target().hooks.pipeline
    }

    /// The instruction that fills a gap in the pipeline, in its shortest form.
    pub fn nop(&self) -> Option<McInst> {
        let [nop] = &self.written_by(self.pipeline()?.nop).insts[..] else { return None };
        Some(self.shorten(nop.inst, &nop.operands).unwrap_or_else(|| nop.clone()))
    }

    /// The bytes of one delay slot.
    pub fn slot_bytes(&self) -> usize {
        self.nop().and_then(|nop| self.encoded_bytes(&nop)).unwrap_or(0)
    }

    fn encoded_bytes(&self, inst: &McInst) -> Option<usize> {
        if inst.inst.codec().is_none() {
            return Some(inst.inst.size());
        }
        let mut bytes = Vec::new();
        self.write(inst.inst, &inst.operands, &mut bytes).ok().map(|_| bytes.len())
    }

    /// What `inst` expands to; itself, if it has an encoding.
    pub fn real_instructions(&self, inst: &'static Inst, operands: &[Operand]) -> RealInstructions {
        self.written_by(|code| code.emit(inst, operands))
    }

    fn written_by(&self, write: impl FnOnce(&mut Code)) -> RealInstructions {
        let mut expander = Expander { machine: self, real: RealInstructions::default() };
        write(&mut Code::new(self, &mut expander));
        expander.real
    }

    fn delay(&self, rows: fn(&Pipeline) -> &[Delay], inst: &'static Inst) -> u8 {
        let mut rows = self.pipeline().into_iter().flat_map(rows);
        let row = rows.find(|row| row.covers(inst) && row.requires.met_by(self.features()));
        row.map_or(0, |row| row.length)
    }

    /// The delay slots of an instruction that has an encoding.
    #[inline]
    pub fn delay_slots(&self, inst: &'static Inst) -> u8 {
        self.delay(|pipeline| pipeline.delay_slots, inst)
    }

    /// How many instructions pass before the results of `inst` arrive.
    pub fn result_delay(&self, inst: &'static Inst) -> u8 {
        self.delay(|pipeline| pipeline.late_results, inst)
    }

    /// The longest delay of any result or read.
    pub fn longest_delay(&self) -> u8 {
        let rows =
            self.pipeline().into_iter().flat_map(|it| it.late_results.iter().chain(it.late_reads));
        let rows = rows.filter(|row| row.requires.met_by(self.features()));
        rows.map(|row| row.length).max().unwrap_or(0)
    }

    /// How many nops after `inst` let any instruction follow it.
    pub fn nops_after(&self, inst: &'static Inst) -> u8 {
        let read_delay = self.delay(|pipeline| pipeline.late_reads, inst);
        self.delay_slots(inst).max(self.result_delay(inst)).max(read_delay)
    }

    /// Whether an instruction that has an encoding fills a delay slot exactly, and is done with it.
    pub fn suits_delay_slot(&self, candidate: &McInst) -> bool {
        let McInst { inst, ref operands } = *candidate;
        let is_placed = |operand: &crate::OperandDecl| matches!(operand.kind, crate::Kind::Imm(kind) if kind.depends_on_place() || kind.paged);
        let names_pc = |operand: &Operand| match *operand {
            Operand::Symbol(symbol) => !matches!(
                self.target().object.modifier(symbol.modifier).base,
                crate::object::Base::Address | crate::object::Base::ThreadOffset
            ),
            _ => operand
                .reg()
                .is_some_and(|reg| reg.physical() == self.target().hooks.program_counter),
        };
        let short = self.shorten(inst, operands);
        self.pipeline().is_some_and(|pipeline| !is_among(pipeline.not_in_slots, inst))
            && (inst.effects - Effects::LOADS - Effects::STORES).is_empty()
            && self.nops_after(short.as_ref().unwrap_or(candidate).inst) == 0
            && !inst.form.operands.iter().any(is_placed)
            && !operands.iter().any(names_pc)
            && !inst.semantics.iter().any(|stmt| has_next_pc(&stmt.value))
            && self.encoded_bytes(short.as_ref().unwrap_or(candidate)) == Some(self.slot_bytes())
    }

    /// The timing of `inst` with `operands`, of which only the declared ones count.
    pub fn timing(&self, inst: &'static Inst, operands: &[Operand]) -> Timing {
        let mut timing = Timing {
            slots: self.delay_slots(inst),
            result_delay: self.result_delay(inst),
            read_delay: self.delay(|pipeline| pipeline.late_reads, inst),
            ..Timing::default()
        };
        timing.jumps = jumps(inst) || timing.slots > 0;
        let long = McInst { inst, operands: operands.into() }.lengthened();
        let form = long.inst.form;
        for (index, operand) in long.operands.iter().take(form.operands.len()).enumerate() {
            let Some(reg) = operand.reg().and_then(|reg| reg.physical()) else { continue };
            match index < form.outputs.into() {
                true => timing.outputs.insert(reg),
                false => timing.reads.insert(reg),
            }
        }
        timing.writes = timing.outputs | RegSet::of(form.clobbers);
        for stmt in long.inst.semantics {
            self.add_implied(&stmt.value, &mut timing);
        }
        let constants: RegSet = self.constant_registers().iter().map(|&(reg, _)| reg).collect();
        for set in [&mut timing.reads, &mut timing.writes, &mut timing.outputs] {
            *set = self.units_of(*set - constants);
        }
        timing
    }

    /// Adds the registers that semantics name, or that a call or a return implies.
    fn add_implied(&self, expr: &Expr, timing: &mut Timing) {
        let frame = self.target().frame;
        let operands = match (*expr, frame.return_address) {
            (Expr::Phys(reg), _) => return timing.reads.insert(reg),
            (Expr::Node(Op::ret, ..), ReturnAddress::Register(link)) => {
                return timing.reads.insert(link);
            }
            (Expr::Node(Op::call, _, callee), ReturnAddress::Register(link)) => {
                timing.writes.insert(link);
                callee
            }
            (Expr::Node(Op::call | Op::ret, _, callee), _) => {
                timing.reads.insert(frame.stack_pointer);
                timing.writes.insert(frame.stack_pointer);
                callee
            }
            (Expr::Node(_, _, operands) | Expr::Address(_, operands), _) => operands,
            _ => return,
        };
        for operand in operands {
            self.add_implied(operand, timing);
        }
    }

    /// Refuses a pipeline that the framework cannot serve.
    pub(crate) fn check_pipeline(&self) -> Result<(), String> {
        let Some(pipeline) = self.pipeline() else { return Ok(()) };
        let refuse = |why: String| Err(format!("the pipeline of {}: {why}", self.target().name));
        let is_idle = |nop: &McInst| {
            let timing = self.timing(nop.inst, &nop.operands);
            self.nops_after(nop.inst) == 0
                && !timing.jumps
                && (self.longest_delay() == 0 || (timing.reads | timing.writes).is_empty())
                && self.write(nop.inst, &nop.operands, &mut Vec::new()).is_ok()
        };
        if !self.nop().as_ref().is_some_and(is_idle) {
            let why = "`nop` must write one instruction that has no delay, and that touches no \
                       register if results are late";
            return refuse(why.into());
        }
        for row in [pipeline.delay_slots, pipeline.late_results, pipeline.late_reads].concat() {
            if row.length > MAX_DELAY {
                return refuse(format!("a delay lasts at most {MAX_DELAY} instructions"));
            }
            if let Covers::Listed(insts) = row.covers
                && let Some(pseudo) = insts.iter().find(|inst| inst.expand.is_some())
            {
                let name = pseudo.name;
                return refuse(format!("a delay names `{name}`; name what that expands to"));
            }
        }
        for inst in self.instructions().filter(|inst| inst.expand.is_none()) {
            let slots = self.delay_slots(inst);
            let name = inst.name;
            if slots > 0 && !jumps(inst) && !inst.effects.contains(Effects::OPAQUE) {
                return refuse(format!("`{name}` has delay slots, and does not jump"));
            } else if (slots > 0 || jumps(inst)) && self.nops_after(inst) > slots {
                return refuse(format!("a late result or read of `{name}` outlasts its jump"));
            } else if inst.means.iter().any(|long| self.delay_slots(long.inst) != slots) {
                return refuse(format!("the short form `{name}` has delay slots of its own"));
            } else if inst
                .means
                .iter()
                .any(|long| self.nops_after(long.inst) < self.nops_after(inst))
            {
                return refuse(format!("the short form `{name}` is later than what it stands for"));
            }
        }
        Ok(())
    }
}

fn has_next_pc(expr: &Expr) -> bool {
    match *expr {
        Expr::Node(op, _, operands) => op == Op::next_pc || operands.iter().any(has_next_pc),
        _ => false,
    }
}

/// An instruction's use of a register that an earlier one is not done with.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hazard {
    /// It reads the register before the result is there.
    Read(Reg),
    /// It writes the register, and the earlier result would arrive after its own.
    Overtake(Reg),
    /// It writes the register before the earlier instruction has read it.
    Overwrite(Reg),
}

/// The results and reads that are still to come.
#[derive(Clone, Default, Debug)]
pub struct InFlight(SmallVec<[Late; 2]>);

#[derive(Clone, Copy, Debug)]
struct Late {
    results: RegSet,
    reads: RegSet,
    /// How many of the next instructions must keep clear of them.
    left: u8,
}

impl InFlight {
    /// Whether any instruction may come next.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many instructions must pass until it is empty.
    pub fn remaining(&self) -> u8 {
        self.0.iter().map(|late| late.left).max().unwrap_or(0)
    }

    /// Why an instruction with `timing` cannot come next.
    pub fn hazard(&self, timing: &Timing) -> Option<Hazard> {
        let first = |regs: RegSet| regs.iter().next();
        self.0.iter().find_map(|late| {
            let in_order =
                if timing.result_delay >= late.left { timing.outputs } else { RegSet::EMPTY };
            (first(late.results & timing.reads).map(Hazard::Read))
                .or_else(|| first(late.results & (timing.writes - in_order)).map(Hazard::Overtake))
                .or_else(|| first(late.reads & timing.writes).map(Hazard::Overwrite))
        })
    }

    /// Lets `count` nops pass.
    pub fn wait(&mut self, count: u8) {
        self.0.retain(|late| {
            late.left = late.left.saturating_sub(count);
            late.left > 0
        });
    }

    /// Lets an instruction with `timing` pass.
    pub fn issue(&mut self, timing: &Timing) {
        self.wait(1);
        let none = RegSet::EMPTY;
        if timing.result_delay > 0 && !timing.outputs.is_empty() {
            self.0.push(Late { results: timing.outputs, reads: none, left: timing.result_delay });
        }
        if timing.read_delay > 0 {
            self.0.push(Late { results: none, reads: timing.reads, left: timing.read_delay });
        }
    }
}
