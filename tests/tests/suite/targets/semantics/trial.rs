//! Makes a trial: operands and a state with which an instruction can run.
//!
//! Random operands point anywhere. Nothing here knows how an instruction forms an address, so the
//! model is asked: where it finds an access or a jump that goes astray by some distance, that
//! distance is added to one input after another, until the model finds it on target.

use std::ops::Range;

use dagsmith_desc::{
    Code, Effects, Inst, Kind, Machine, McInst, Operand, Place, Reg, RegSet, ReturnAddress, Sink,
    Style, SymbolId, Ty,
};
use dagsmith_tests::instructions::random_instance;
use fastrand::Rng;

use super::cpus::Cpu;
use super::model::{Access, Outcome, Semantics};
use super::program::Slot;
use super::state::{Expected, MEMORY_BYTES, State, low_bits};
use super::values::value;

/// Where in a trial's memory accesses are aimed.
const TARGETS: Range<u64> = 16..96;
/// The part of that memory below the stack pointer.
pub const RED_ZONE: Range<usize> = 128..192;
/// Every pc-relative operand leads to this label.
const LABEL: SymbolId = SymbolId(0);
const MAX_DRAWS: usize = 1000;

pub struct Trial {
    pub sample: McInst,
    /// How many trials of this instruction came before.
    pub round: usize,
    pub slot: Slot,
    pub assembly: String,
    /// The assembly with the values of its inputs, for a report.
    pub description: String,
    pub before: State,
    pub expected: Expected,
}

pub fn register(operand: &Operand) -> Option<Reg> {
    operand.reg()?.physical()
}

impl Trial {
    /// A trial of `inst` that is number `index` of its program.
    pub fn random(
        semantics: &Semantics,
        inst: &'static Inst,
        round: usize,
        index: usize,
        rng: &mut Rng,
    ) -> Result<Trial, String> {
        let slot = Slot::numbered(semantics.cpu, index);
        for _ in 0..MAX_DRAWS {
            let Some(sample) = random_operands(semantics.cpu, inst, rng) else { continue };
            let state = random_state(semantics, &sample, slot, rng);
            let mut candidate = Candidate { semantics, slot, sample, state };
            if let Some(outcome) = candidate.make_runnable(rng)? {
                return Ok(candidate.finish(round, &outcome));
            }
        }
        Err("no operands were found with which it can run".into())
    }
}

fn random_operands(cpu: &Cpu, inst: &'static Inst, rng: &mut Rng) -> Option<McInst> {
    let mut sample = random_instance(&cpu.machine, inst, rng);
    for (operand, declared) in sample.operands.iter_mut().zip(inst.form.operands) {
        if matches!(declared.kind, Kind::Imm(kind) if kind.pc_relative) {
            *operand = LABEL.into();
        }
    }
    is_allowed(cpu, &sample.clone().lengthened()).then_some(sample)
}

/// Whether the registers of `long` go together: for a pseudo-instruction, whether the allocator may choose them.
fn is_allowed(cpu: &Cpu, long: &McInst) -> bool {
    let form = long.inst.form;
    let is_pseudo = long.inst.expand.is_some();
    let registers =
        long.operands.iter().enumerate().filter_map(|(at, it)| Some((at, register(it)?)));
    let is_output = |at: usize| at < form.outputs.into();
    // Arm leaves it unpredictable what a pair, a write-back or an exclusive access does with one register twice.
    let is_named = |at: usize| matches!(form.operands[at].place, Place::Field(_));
    let may_share = |first: usize, second: usize| match form.operands[first].place {
        Place::Tied(input) if usize::from(input) == second => true,
        _ if is_output(second) || form.operands[first].early_clobber => false,
        _ => !(long.inst.effects.contains(Effects::FUSED) && is_named(first) && is_named(second)),
    };
    let is_allocated = |at: usize, reg: Reg| match cpu.machine.reg(reg).constant {
        Some(_) => !is_output(at) && cpu.machine.target().hooks.program_counter != Some(reg),
        None => {
            !(cpu.machine.reserved().contains(reg) || is_output(at) && form.clobbers.contains(&reg))
        }
    };
    registers.clone().all(|(at, reg)| {
        let mut same = registers.clone().filter(|&(later, other)| later > at && other == reg);
        !cpu.driver_registers.contains(&reg)
            && (!is_pseudo || is_allocated(at, reg))
            && same.all(|(later, _)| may_share(at, later))
    })
}

/// Noise everywhere, above which the inputs get values of their types.
fn random_state(semantics: &Semantics, sample: &McInst, slot: Slot, rng: &mut Rng) -> State {
    let cpu = semantics.cpu;
    let mut state = State {
        registers: vec![0; cpu.machine.target().registers.len()],
        memory: [0; MEMORY_BYTES],
        jumped: false,
    };
    rng.fill(&mut state.memory);
    for &(reg, bits) in &cpu.registers {
        state.registers[reg.index()] = rng.u128(..) & low_bits(bits);
    }
    let stack_pointer = cpu.machine.target().frame.stack_pointer;
    state.registers[stack_pointer.index()] = u128::from(slot.memory) + RED_ZONE.end as u128;

    let mut previous = None;
    for (reg, ty) in semantics.inputs(&sample.clone().lengthened()) {
        if ty == Ty::flags {
            continue;
        }
        // Equal operands are an edge of every comparison.
        let repeated = previous.filter(|&(_, earlier)| earlier == ty && rng.u8(..6) == 0);
        let bits = repeated.map_or_else(|| value(ty, semantics.lane(), rng), |(bits, _)| bits);
        previous = Some((bits, ty));
        let register = &mut state.registers[reg.index()];
        *register = *register & !low_bits(ty.bits()) | bits;
        if ty == Ty::f32 {
            *register |= cpu.above_single;
        }
    }
    state
}

/// A trial whose operands may still change.
#[derive(Clone)]
struct Candidate<'a> {
    semantics: &'a Semantics<'a>,
    slot: Slot,
    sample: McInst,
    state: State,
}

/// Something that an address may depend on.
#[derive(Clone, Copy)]
enum Input {
    Register(Reg),
    Immediate(usize),
    /// The pointer at this offset in the trial's memory.
    Memory(usize),
}

impl Candidate<'_> {
    /// What it does, unless its operands cannot be encoded together.
    fn outcome(&self) -> Result<Option<Outcome>, String> {
        let machine = &self.semantics.cpu.machine;
        let Some(len) = Listing::of(machine, &self.sample).len() else { return Ok(None) };
        self.semantics.run(&self.sample.clone().lengthened(), len, self.slot, &self.state).map(Some)
    }

    /// Aims the accesses at the trial's memory and a jump at its label, and gives what it does then.
    fn make_runnable(&mut self, rng: &mut Rng) -> Result<Option<Outcome>, String> {
        let Some(mut outcome) = self.outcome()? else { return Ok(None) };
        if outcome.accesses.first().is_some_and(|access| !self.is_valid(access, true)) {
            let align = [1, 4, 16, 16][rng.usize(..4)];
            let wanted = self.slot.memory + rng.u64(TARGETS) / align * align;
            let Some(aimed) =
                self.aim(&outcome, wanted, |it| Some(it.accesses.first()?.address))?
            else {
                return Ok(None);
            };
            outcome = aimed;
        }
        if !self.has_valid_accesses(&outcome) {
            return Ok(None);
        }
        if let Some(access) = outcome.accesses.first() {
            self.fill(access, rng);
            outcome = self.outcome()?.expect("memory has no part in the encoding");
        }
        let label = self.slot.label();
        if outcome.target.is_some_and(|target| target != label) {
            let Some(aimed) = self.aim(&outcome, label, |it| it.target)? else { return Ok(None) };
            outcome = aimed;
        }
        Ok((self.has_valid_accesses(&outcome) && !outcome.is_unspecified).then_some(outcome))
    }

    fn has_valid_accesses(&self, outcome: &Outcome) -> bool {
        outcome.accesses.iter().enumerate().all(|(index, access)| self.is_valid(access, index == 0))
    }

    fn is_valid(&self, access: &Access, is_first: bool) -> bool {
        let machine = &self.semantics.cpu.machine;
        let bytes = u64::from(access.ty.bytes());
        let align = if is_first && self.sample.inst.effects.contains(Effects::OPAQUE) {
            // An exclusive pair is aligned as a whole.
            16
        } else if access.is_atomic || (machine.target().hooks.strict_align)(machine) {
            bytes
        } else {
            1
        };
        let offset = access.address.wrapping_sub(self.slot.memory);
        offset <= MEMORY_BYTES as u64 - bytes && offset.is_multiple_of(align)
    }

    /// Puts a value of its type where `access` reads: an edge, or one that an input has too.
    fn fill(&mut self, access: &Access, rng: &mut Rng) {
        let inputs = self.semantics.inputs(&self.sample.clone().lengthened());
        let bits = match inputs.get(rng.usize(..4)) {
            Some(&(reg, ty)) if access.ty.is_int() || access.ty == ty => {
                self.state.registers[reg.index()]
            }
            _ => value(access.ty, None, rng),
        };
        let start = (access.address - self.slot.memory) as usize;
        let len = access.ty.bytes() as usize;
        self.state.memory[start..start + len].copy_from_slice(&bits.to_le_bytes()[..len]);
    }

    /// Changes one input so that `address` of the outcome is `wanted`, and gives that outcome.
    fn aim(
        &mut self,
        outcome: &Outcome,
        wanted: u64,
        address: fn(&Outcome) -> Option<u64>,
    ) -> Result<Option<Outcome>, String> {
        let distance = wanted.wrapping_sub(address(outcome).unwrap_or(0));
        for input in self.inputs(outcome) {
            let mut changed = self.clone();
            if changed.add(input, distance)
                && let Some(outcome) = changed.outcome()?
                && address(&outcome) == Some(wanted)
            {
                *self = changed;
                return Ok(Some(outcome));
            }
        }
        Ok(None)
    }

    fn inputs(&self, outcome: &Outcome) -> Vec<Input> {
        let registers = self.semantics.inputs(&self.sample.clone().lengthened());
        let mut inputs: Vec<_> =
            registers.into_iter().map(|(reg, _)| Input::Register(reg)).collect();
        if let ReturnAddress::Register(link) =
            self.semantics.cpu.machine.target().frame.return_address
        {
            inputs.push(Input::Register(link));
        }
        inputs.extend((0..self.sample.operands.len()).map(Input::Immediate));
        let read =
            outcome.accesses.first().map(|access| access.address.wrapping_sub(self.slot.memory));
        inputs.extend(
            read.filter(|&at| at <= MEMORY_BYTES as u64 - 8).map(|at| Input::Memory(at as usize)),
        );
        inputs
    }

    /// Adds `distance` to `input`, if that can take it.
    fn add(&mut self, input: Input, distance: u64) -> bool {
        let machine = &self.semantics.cpu.machine;
        match input {
            Input::Register(reg) => {
                let register = &mut self.state.registers[reg.index()];
                *register =
                    ((*register as u64).wrapping_add(distance) & machine.pointer().mask()).into();
                true
            }
            Input::Immediate(at) => {
                let Some(number) = self.sample.operands[at].imm() else { return false };
                self.sample.operands[at] = number.wrapping_add(distance as i64).into();
                machine.admits(self.sample.inst.form.operands[at].kind, &self.sample.operands[at])
            }
            Input::Memory(at) => {
                let bytes: &mut [u8; 8] = self.state.memory[at..].first_chunk_mut().unwrap();
                *bytes = u64::from_le_bytes(*bytes).wrapping_add(distance).to_le_bytes();
                true
            }
        }
    }

    fn finish(self, round: usize, outcome: &Outcome) -> Trial {
        let Candidate { semantics, slot, sample, state } = self;
        let machine = &semantics.cpu.machine;
        let long = sample.clone().lengthened();
        let reservation =
            (semantics.cpu.reservation)(&long).map(|inst| Listing::of(machine, &inst).text());
        let assembly = reservation.unwrap_or_default()
            + (semantics.cpu.prefix)(sample.inst)
            + &Listing::of(machine, &sample).text();
        let mut description = assembly.clone();
        let inputs: Vec<Reg> = semantics.inputs(&long).into_iter().map(|(reg, _)| reg).collect();
        for reg in RegSet::of(&inputs).iter() {
            description +=
                &format!("  {} = {:#x}", machine.reg(reg).name, state.registers[reg.index()]);
        }
        let expected = semantics.expected(&long, slot, &state, outcome);
        Trial { sample, round, slot, assembly, description, before: state, expected }
    }
}

/// The real instructions that an instruction stands for, with the labels among them.
struct Listing<'a> {
    machine: &'a Machine,
    insts: Vec<McInst>,
    /// For each label after [`LABEL`], how many instructions come before it.
    labels: Vec<usize>,
}

impl Sink for Listing<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        match inst.expand {
            Some(expand) => expand(&mut Code::new(self.machine, self), operands),
            None => self.insts.push(McInst { inst, operands: operands.into() }),
        }
    }

    fn new_label(&mut self) -> SymbolId {
        self.labels.push(0);
        SymbolId(self.labels.len() as u32)
    }

    fn place(&mut self, label: SymbolId) {
        self.labels[label.index() - 1] = self.insts.len();
    }

    fn scratch(&mut self) -> Reg {
        panic!("only a frame hook may ask for a scratch register")
    }
}

impl<'a> Listing<'a> {
    fn of(machine: &'a Machine, sample: &McInst) -> Self {
        let mut listing = Listing { machine, insts: Vec::new(), labels: Vec::new() };
        listing.emit(sample.inst, &sample.operands);
        listing
    }

    /// Its bytes, if it can be encoded.
    fn len(&self) -> Option<u64> {
        let mut bytes = Vec::new();
        for McInst { inst, operands } in &self.insts {
            let near = |operand: &Operand| match operand {
                Operand::Symbol(_) => Operand::Imm(16),
                other => *other,
            };
            self.machine
                .write(inst, &operands.iter().map(near).collect::<Vec<_>>(), &mut bytes)
                .ok()?;
        }
        Some(bytes.len() as u64)
    }

    /// Its assembly, in which each label has its number. That of [`LABEL`] comes later.
    fn text(&self) -> String {
        let style = Style { aliases: false, ..Style::default() };
        let mut text = String::new();
        for at in 0..=self.insts.len() {
            for (_, number) in self.labels.iter().zip(1..).filter(|&(&place, _)| place == at) {
                text += &format!("{number}: ");
            }
            let Some(McInst { inst, operands }) = self.insts.get(at) else { break };
            self.machine.print(&mut text, inst, operands, style, &mut |out, operand| {
                let Operand::Symbol(label) = operand else { panic!("{operand:?} is no label") };
                let number = label.symbol.index();
                let is_behind = number > 0 && self.labels[number - 1] <= at;
                *out += &format!("{number}{}", if is_behind { 'b' } else { 'f' });
            });
            text.push('\n');
        }
        text
    }
}
