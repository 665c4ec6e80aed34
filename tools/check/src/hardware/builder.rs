//! A program that runs as it grows.
//!
//! All that surrounds an instruction under test comes from the target's frame hooks. One register,
//! the *base*, points into RAM. `add_immediate` from it makes any word, `load` and `store` move every
//! other type, and `jump` goes round a landing pad. No hook changes the flags.

use dagsmith_desc::{
    Address, ByteOrder, Code, Effects, Encoding, Frame, Inst, Kind, Machine, Operand, Reg, RegSet,
    ReturnAddress, Sink, SymbolId, Ty,
};
use dagsmith_sim::{Cause, Retired, Simulator};

use super::harness::{Body, Harness, RESULTS, SANDBOX, STAGING};
use super::literal::{PoolOperand, with_island};
use crate::rng::Rng;

/// The error says why the code cannot be written or run.
pub(super) type Result<T = ()> = std::result::Result<T, String>;

/// The status for a wrong word in the sandbox at the end. Cases have those below.
const SANDBOX_STATUS: u8 = 255;
/// What one more case and the end of a body may take, of the text and of the results.
const SPARE_TEXT: usize = 2048;
const SPARE_RESULTS: u64 = 448;
/// The most instructions that the start takes, or one call of a hook.
const MAX_STEPS: usize = 256;

pub(super) struct Builder<'a> {
    pub machine: &'a Machine,
    pub rng: Rng,
    pub state: State,
    pub avoids_nans: bool,
    harness: &'a Harness,
    simulator: Simulator<'a>,
    /// The registers that hold a word, and that a program may write.
    words: RegSet,
    /// The address of the body.
    origin: u64,
    return_address: u64,
    entry_stack: u64,
    body: Body,
}

/// What the builder knows at one point of the program.
#[derive(Clone)]
pub(super) struct State {
    pub base: Reg,
    /// For each register, the type of its value, if the description says what that is.
    pub holds: Vec<Option<Ty>>,
    /// The registers that were written since results were last recorded, the latest last.
    pub pending: Vec<Reg>,
    /// The words of the sandbox that were.
    pub pending_words: Vec<u64>,
    /// The register that last held an address.
    pub pointer: Option<Reg>,
}

/// A point to go back to.
pub(super) struct Checkpoint {
    state: State,
    code: usize,
    registers: Vec<u128>,
    ram: Vec<u8>,
}

/// Encodes what a hook writes.
struct Encoder<'a> {
    machine: &'a Machine,
    scratch: Reg,
    /// The address of the first byte.
    start: u64,
    bytes: Result<Vec<u8>>,
    /// What the next load from a pool is to find there.
    literal: Option<u64>,
}

impl Sink for Encoder<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        if let Some(expand) = inst.expand {
            return expand(&mut Code::new(self.machine, self), operands);
        }
        let machine = self.machine;
        let alone = |operands: &[Operand]| {
            let mut bytes = Vec::new();
            let written = machine.write(inst, operands, &mut bytes);
            written.map_err(|_| format!("a frame hook needs operands that {} lacks", inst.name))?;
            Ok([bytes, nop_bytes(machine, machine.nops_after(inst))].concat())
        };
        let Ok(bytes) = &mut self.bytes else { return };
        let at = self.start + bytes.len() as u64;
        let more =
            match PoolOperand::of(machine, inst).and_then(|it| Some((it, self.literal.take()?))) {
                Some((pool, value)) => with_island(machine, pool, value, at, operands, alone),
                None => alone(operands),
            };
        match more {
            Ok(more) => bytes.extend(more),
            Err(why) => self.bytes = Err(why),
        }
    }

    fn literal(&mut self, _: Ty, value: Operand) -> SymbolId {
        match (value.imm(), self.literal) {
            (Some(number), None) => self.literal = Some(number as u64),
            _ => {
                self.bytes =
                    Err("a frame hook needs a literal that is a symbol, or two at once".into())
            }
        }
        SymbolId(0)
    }

    fn new_label(&mut self) -> SymbolId {
        self.bytes = Err("a frame hook needs a label".into());
        SymbolId(0)
    }

    fn place(&mut self, _: SymbolId) {}

    fn scratch(&mut self) -> Reg {
        self.scratch
    }
}

fn encode(
    machine: &Machine,
    start: u64,
    scratch: Reg,
    hook: impl FnOnce(&mut Code),
) -> Result<Vec<u8>> {
    let mut encoder = Encoder { machine, scratch, start, bytes: Ok(Vec::new()), literal: None };
    hook(&mut Code::new(machine, &mut encoder));
    encoder.bytes
}

/// `count` times the instruction that fills a gap in the pipeline.
pub(super) fn nop_bytes(machine: &Machine, count: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(nop) = machine.nop().filter(|_| count > 0) {
        machine.write(nop.inst, &nop.operands, &mut bytes).expect("a machine has checked its nop");
    }
    bytes.repeat(count.into())
}

/// A jump at the address `from`, with its delay slots.
pub(super) fn jump_bytes(machine: &Machine, from: u64, to: u64) -> Result<Vec<u8>> {
    let frame = machine.target().frame;
    let Some(Kind::Imm(kind)) = frame.jump.form.operands.first().map(|target| target.kind) else {
        return Err("the frame's jump takes no address".into());
    };
    let origin = machine.memories().code_memory().origin;
    let target = kind.value_for(
        to.wrapping_sub(origin),
        from - origin..from - origin + frame.jump.size() as u64,
    );
    encode(machine, from, frame.frame_pointer, |code| code.emit(frame.jump, &[target.into()]))
}

impl<'a> Builder<'a> {
    /// A body that gives every word register and the sandbox a value, since a core may start with none.
    pub fn new(machine: &'a Machine, harness: &'a Harness, rng: Rng) -> Result<Self> {
        let frame = machine.target().frame;
        let mut simulator = Simulator::new(machine, &harness.skeleton);
        let mut return_address = None;
        for _ in 0..MAX_STEPS {
            let retired = simulator.step(&mut Vec::new()).map_err(|fault| fault.to_string())?;
            if Some(simulator.pc()) == harness.skeleton.symbol("tests") {
                return_address = Some(retired.pc + retired.bytes.len() as u64);
                break;
            }
        }
        let class = machine.class_for(machine.word()).ok_or("no register holds a word")?;
        let writable =
            |&reg: &Reg| is_available(machine, reg) && machine.reg(reg).constant.is_none();
        let mut builder = Builder {
            machine,
            rng,
            state: State {
                base: frame.stack_pointer,
                holds: vec![None; machine.target().registers.len()],
                pending: Vec::new(),
                pending_words: Vec::new(),
                pointer: None,
            },
            avoids_nans: false,
            harness,
            words: class.members.iter().filter(writable).chain([frame.stack_pointer]).collect(),
            origin: simulator.pc(),
            return_address: return_address.ok_or("the start does not reach the test")?,
            entry_stack: simulator.register(frame.stack_pointer) as u64,
            simulator,
            body: Body::default(),
        };
        builder.move_base_out_of(RegSet::of(&[frame.stack_pointer]))?;
        for reg in (builder.words - RegSet::of(&[builder.state.base])).iter() {
            builder.add(reg, builder.state.base, reg.0.into(), reg)?;
        }
        let noise: Vec<u8> = SANDBOX.map(|_| builder.rng.next() as u8).collect();
        let temporary = builder.temporary(RegSet::EMPTY)?;
        builder.set_memory(builder.ram(SANDBOX.start), &noise, temporary)?;
        builder.state.pending.clear();
        Ok(builder)
    }

    pub fn frame(&self) -> &'static Frame {
        self.machine.target().frame
    }

    /// The address of an offset in RAM.
    pub fn ram(&self, offset: u64) -> u64 {
        self.harness.ram + offset
    }

    /// What the CPU calls the data at an image address.
    pub fn own_address(&self, address: u64) -> u64 {
        self.machine.memories().data.unit_at(address)
    }

    /// The address of the next instruction to be written.
    pub fn here(&self) -> u64 {
        self.origin + self.body.code.len() as u64
    }

    /// The address of the next to be executed.
    pub fn pc(&self) -> u64 {
        self.simulator.pc()
    }

    pub fn register(&self, reg: Reg) -> u128 {
        self.simulator.register(reg)
    }

    pub fn is_word(&self, reg: Reg) -> bool {
        self.words.contains(reg)
    }

    pub fn word_bytes(&self) -> u64 {
        self.machine.word().bytes().into()
    }

    fn next_result(&self) -> u64 {
        RESULTS.start + self.body.statuses.len() as u64 * self.word_bytes()
    }

    /// Whether another case fits.
    pub fn has_room(&self) -> bool {
        let tables = self.body.statuses.len() * (self.word_bytes() as usize + 1);
        self.body.code.len() + tables + SPARE_TEXT <= self.harness.capacity
            && self.next_result() + SPARE_RESULTS <= RESULTS.end
            && self.body.cases.len() + 1 < SANDBOX_STATUS.into()
    }

    pub fn begin_case(&mut self) {
        self.body.cases.push(self.body.code.len());
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let registers = (0..self.state.holds.len()).map(|index| self.register(Reg(index as u8)));
        Checkpoint {
            state: self.state.clone(),
            code: self.body.code.len(),
            registers: registers.collect(),
            ram: self.memory(self.ram(0), RESULTS.end).to_vec(),
        }
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result {
        self.state.clone_from(&checkpoint.state);
        self.body.code.truncate(checkpoint.code);
        self.simulator.set_pc(self.here());
        for (index, &value) in checkpoint.registers.iter().enumerate() {
            self.simulator.set_register(Reg(index as u8), value);
        }
        for (address, old) in (self.ram(0)..).step_by(16).zip(checkpoint.ram.chunks(16)) {
            if self.memory(address, 16) != old {
                self.simulator.write_memory(address, old).map_err(|cause| cause.to_string())?;
            }
        }
        Ok(())
    }

    fn memory(&self, address: u64, len: u64) -> &[u8] {
        &self.simulator.memory_from(address)[..len as usize]
    }

    /// Adds `bytes` to the code, and does not execute them.
    pub fn append(&mut self, bytes: &[u8]) -> Result {
        // A jump to itself keeps the simulator from translating further.
        let end = self.here() + bytes.len() as u64;
        let marked = [bytes, &jump_bytes(self.machine, end, end)?].concat();
        let written = self.simulator.write_memory(self.here(), &marked);
        written.map_err(|_| "a case does not fit in the text")?;
        self.body.code.extend(bytes);
        Ok(())
    }

    /// Overwrites the code at `address`.
    pub fn patch(&mut self, address: u64, bytes: &[u8]) -> Result {
        self.body.code[(address - self.origin) as usize..][..bytes.len()].copy_from_slice(bytes);
        self.simulator.write_memory(address, bytes).map_err(|cause| cause.to_string())
    }

    pub fn step(&mut self) -> std::result::Result<Retired, Cause> {
        let retired = self.simulator.step(&mut Vec::new()).map_err(|fault| fault.cause)?;
        if retired.trap.is_some() { Err(Cause::Trap) } else { Ok(retired) }
    }

    /// Executes up to the end of the code.
    pub fn catch_up(&mut self) -> Result {
        for _ in 0..MAX_STEPS {
            if self.pc() == self.here() {
                return Ok(());
            }
            self.step().map_err(|cause| format!("the code of a frame hook stops at {cause}"))?;
        }
        Err("the code of a frame hook does not end".into())
    }

    /// Appends and executes what a hook writes. It may overwrite `temporary`.
    fn run(&mut self, temporary: Reg, hook: impl FnOnce(&mut Code)) -> Result {
        let scratch = self.frame().scratch.iter().copied().find(|&reg| self.is_word(reg));
        self.append(&encode(self.machine, self.here(), scratch.unwrap_or(temporary), hook)?)?;
        self.catch_up()
    }

    /// The code that adds a small `amount` to `reg`.
    pub fn increment_bytes(&self, reg: Reg, amount: i64) -> Result<Vec<u8>> {
        let sum = Address { base: reg, offset: amount };
        encode(self.machine, self.here(), reg, |code| (self.frame().add_immediate)(code, reg, sum))
    }

    /// Notes that `reg` has a new value, of no known type if `ty` is `None`.
    pub fn note_write(&mut self, reg: Reg, ty: Option<Ty>) {
        if self.is_word(reg) {
            self.state.holds[reg.index()] = ty.map(|_| self.machine.word());
        } else {
            let units = self.machine.units(reg);
            for (index, holds) in self.state.holds.iter_mut().enumerate() {
                if !(self.machine.units(Reg(index as u8)) & units).is_empty() {
                    *holds = None;
                }
            }
            self.state.holds[reg.index()] = ty;
        }
    }

    /// A word register to overwrite, which is no base, no scratch register and none of `busy`.
    pub fn temporary(&mut self, busy: RegSet) -> Result<Reg> {
        let frame = self.frame();
        let special =
            RegSet::of(&[self.state.base, frame.stack_pointer]) | RegSet::of(frame.scratch);
        let free = self.words - special - self.machine.units_of(busy);
        let idle = free - RegSet::of(&self.state.pending);
        let choices: Vec<Reg> = if idle.is_empty() { free } else { idle }.iter().collect();
        if choices.is_empty() {
            return Err("it leaves no register free for the test".into());
        }
        Ok(self.rng.pick(&choices))
    }

    /// Makes sure that the base is none of `busy`.
    pub fn move_base_out_of(&mut self, busy: RegSet) -> Result {
        let busy = self.machine.units_of(busy);
        if busy.contains(self.state.base) {
            let frame = self.frame();
            let bases = [frame.frame_pointer, frame.base_pointer, frame.stack_pointer];
            let free = bases.into_iter().find(|&reg| !busy.contains(reg));
            let free = free.ok_or("it uses every register that can point at the results")?;
            self.add(free, self.state.base, 0, free)?;
            self.state.base = free;
        }
        Ok(())
    }

    fn add(&mut self, reg: Reg, base: Reg, offset: i64, temporary: Reg) -> Result {
        let hook = self.frame().add_immediate;
        self.note_write(reg, Some(self.machine.word()));
        self.run(temporary, |code| hook(code, reg, Address { base, offset }))
    }

    fn distance_from_base(&self, value: u64) -> i64 {
        let base = self.register(self.state.base) as u64;
        self.machine.word().wrap(value.wrapping_sub(base) as i64)
    }

    /// `address` as an offset from the base. That moves if it must, in steps that need no scratch.
    fn reach(&mut self, address: u64) -> Result<Address> {
        let base = self.state.base;
        let reach = self.frame().reach.max(1);
        let address = self.own_address(address);
        let first = self.own_address(self.ram(0));
        if !(0..=reach).contains(&self.distance_from_base(address)) {
            let sees_all = address - first <= reach as u64;
            let mut rest = self.distance_from_base(if sees_all { first } else { address });
            while rest != 0 {
                let step = rest.clamp(-reach, reach);
                self.add(base, base, step, base)?;
                rest -= step;
            }
        }
        Ok(Address { base, offset: self.distance_from_base(address) })
    }

    fn load(&mut self, ty: Ty, reg: Reg, address: u64) -> Result {
        let hook = self.frame().load;
        let at = self.reach(address)?;
        self.note_write(reg, Some(ty));
        self.run(reg, |code| hook(code, ty, reg, at))
    }

    fn store(&mut self, ty: Ty, reg: Reg, address: u64) -> Result {
        let hook = self.frame().store;
        let at = self.reach(address)?;
        self.run(reg, |code| hook(code, ty, reg, at))
    }

    /// Gives `reg` the bits of a `ty`. The scratch register and `temporary` may change.
    pub fn set(&mut self, reg: Reg, ty: Ty, value: u128, temporary: Reg) -> Result {
        if self.is_word(reg) {
            return self.add(
                reg,
                self.state.base,
                self.distance_from_base(value as u64),
                temporary,
            );
        }
        self.set_value_in_memory(self.ram(STAGING), ty, value, temporary)?;
        self.load(ty, reg, self.ram(STAGING))
    }

    /// Gives the word register `reg` a value, if an instruction has clobbered it.
    pub fn define(&mut self, reg: Reg) -> Result {
        match self.state.holds[reg.index()] {
            Some(_) => Ok(()),
            None => self.add(reg, self.state.base, 0, reg),
        }
    }

    pub fn set_value_in_memory(&mut self, at: u64, ty: Ty, value: u128, through: Reg) -> Result {
        let len = ty.bytes() as usize;
        let mut bytes = value.to_le_bytes()[..len].to_vec();
        if self.machine.target().hooks.byte_order == ByteOrder::Big {
            bytes.reverse();
        }
        self.set_memory(at, &bytes, through)
    }

    /// Stores whole words, in which the neighbours of `bytes` keep their values.
    fn set_memory(&mut self, address: u64, bytes: &[u8], through: Reg) -> Result {
        let word = self.machine.word();
        let size = self.word_bytes();
        let start = address / size * size;
        let end = (address + bytes.len() as u64).next_multiple_of(size);
        let mut all = self.memory(start, end - start).to_vec();
        all[(address - start) as usize..][..bytes.len()].copy_from_slice(bytes);
        for (at, part) in (start..).step_by(size as usize).zip(all.chunks(size as usize)) {
            let value = Encoding::read(self.machine.target().hooks.byte_order, part).bits;
            self.set(through, word, value.into(), through)?;
            self.store(word, through, at)?;
        }
        Ok(())
    }

    /// Makes the value of `reg` a result of the current case.
    pub fn record(&mut self, reg: Reg, ty: Ty, temporary: Reg) -> Result {
        self.record_as(self.body.cases.len() as u8, reg, ty, temporary)
    }

    fn record_as(&mut self, status: u8, mut reg: Reg, ty: Ty, temporary: Reg) -> Result {
        let word = self.machine.word();
        if reg == self.frame().stack_pointer {
            // Not every CPU can store its stack pointer.
            self.add(temporary, reg, 0, temporary)?;
            reg = temporary;
        }
        let bytes = u64::from(ty.bytes());
        let start = self.next_result().next_multiple_of(bytes.next_power_of_two());
        while self.next_result() < start + bytes {
            // Padding is compared too, so it needs a value.
            if self.next_result() < start || self.next_result() + self.word_bytes() > start + bytes
            {
                self.define(temporary)?;
                self.store(word, temporary, self.ram(self.next_result()))?;
            }
            self.body.statuses.push(status);
        }
        if self.next_result() > RESULTS.end {
            return Err("the results of a case do not fit in RAM".into());
        }
        self.store(ty, reg, self.ram(start))
    }

    /// Makes a word of RAM a result of the current case.
    pub fn record_word(&mut self, address: u64, temporary: Reg) -> Result {
        self.load(self.machine.word(), temporary, address)?;
        self.record(temporary, self.machine.word(), temporary)
    }

    /// Goes back to the harness: by a jump, or if that is too short, by a return.
    fn leave(&mut self, temporary: Reg) -> Result {
        let machine = self.machine;
        let frame = self.frame();
        let back = self.return_address;
        let is_near = jump_bytes(machine, self.origin + self.harness.capacity as u64, back).is_ok();
        if let ReturnAddress::Register(link) = frame.return_address
            && !is_near
        {
            self.set(link, machine.word(), machine.memories().code_pointer(back).into(), link)?;
        }
        self.set(frame.stack_pointer, machine.word(), self.entry_stack.into(), temporary)?;
        if is_near {
            return self.append(&jump_bytes(machine, self.here(), back)?);
        }
        let returns =
            |inst: &&Inst| inst.effects == Effects::RETURN && inst.form.operands.is_empty();
        let ret = machine.instructions().find(returns).ok_or("no instruction returns")?;
        self.append(&encode(machine, self.here(), temporary, |code| code.emit(ret, &[]))?)
    }

    /// Records the whole sandbox and the word that ends the check, and returns to the harness.
    pub fn finish(mut self) -> Result<Body> {
        let word = self.machine.word();
        let stack_pointer = self.frame().stack_pointer;
        self.move_base_out_of(RegSet::of(&[stack_pointer]))?;
        let temporary = self.temporary(RegSet::EMPTY)?;
        for offset in SANDBOX.step_by(self.word_bytes() as usize) {
            self.load(word, temporary, self.ram(offset))?;
            self.record_as(SANDBOX_STATUS, temporary, word, temporary)?;
        }
        self.record_as(0, temporary, word, temporary)?;
        self.leave(temporary)?;

        let len = self.next_result() - RESULTS.start;
        self.body.expected = self.memory(self.ram(RESULTS.start), len).to_vec();
        self.body.expected[len as usize - 1] ^= 0xff;
        Ok(self.body)
    }
}

/// Whether the CPU has `reg` and its user has not set it aside.
pub(super) fn is_available(machine: &Machine, reg: Reg) -> bool {
    let frame = machine.target().frame;
    !machine.reserved().contains(reg)
        || reg == frame.stack_pointer
        || frame.reserved.contains(&reg)
        || machine.reg(reg).constant.is_some()
}
