//! One instruction under test: its operands are drawn, its inputs set, and its results recorded.
//!
//! An access must land in the sandbox, and a jump on its target. Where the simulator finds that one
//! misses by some distance, the case is taken back, and that distance is added to an input of the
//! address. A jump's path shows in a *witness* register, which the code that it skips increments:
//!
//! ```text
//! forward:  set inputs; JUMP target; witness += 1 (once or more); target:
//! backward: jump over; target: witness += 2; jump done; over: set inputs; JUMP target; witness += 1; done:
//! ```
//!
//! Each delay slot of the jump adds 4 to the witness, and nops follow an instruction that is late.

use dagsmith_desc::{Encoding, Kind, Machine, McInst, Op, Operand, Reg, RegSet, ReturnAddress, Ty};
use dagsmith_sim::{Cause, Retired};

use super::builder::{Builder, Result, jump_bytes, nop_bytes};
use super::draw::{Mode, is_predictable, physical};
use super::harness::SANDBOX;
use super::literal::{Island, PoolOperand};
use super::usage::{Source, Usage};
use super::values::{self, EDGES};

const MAX_DRAWS: usize = 60;
/// The draws that insist on a case's edges, which the instruction may be unable to take.
const EDGE_DRAWS: usize = 24;
/// The first of those, which insist on registers that hide no edge and no result.
const STRICT_DRAWS: usize = 12;
const MAX_AIMS: usize = 6;
/// How many instructions are asked about the flags that a case leaves.
const FLAG_READERS: usize = 3;

/// An instruction with all that is set before it.
struct Case<'a> {
    usage: &'a Usage,
    instance: McInst,
    registers: Vec<(Reg, Ty, u128)>,
    /// Where its first access goes.
    address: u64,
    /// What it is to find there.
    loaded: Option<u128>,
    /// Free during the set-up, and then the witness.
    temporary: Reg,
    is_backward: bool,
    /// How many increments follow a jump.
    shadow: usize,
}

/// What is wrong with an attempt.
enum Miss {
    /// The access must move by this much.
    Access(u64),
    /// The target must move by this much.
    Jump(u64),
}

impl Miss {
    /// The same distance in the CPU's own addresses, and not in bytes.
    fn in_units(self, machine: &Machine) -> Miss {
        let code_unit = machine.memories().code_memory().unit_bytes() as i64;
        match self {
            Miss::Access(by) => Miss::Access((by as i64 >> machine.address_shift()) as u64),
            Miss::Jump(by) => Miss::Jump((by as i64 / code_unit) as u64),
        }
    }
}

impl Builder<'_> {
    /// Appends one execution of an instruction, with `others` at hand to set the flags.
    pub fn test(&mut self, usage: &Usage, mode: Mode, others: &[Usage]) -> Result {
        let start = self.checkpoint();
        let mut reason = "no operands were found that it can encode".to_owned();
        for draw in 0..MAX_DRAWS {
            let edges = match mode {
                Mode::Directed(index) if index < EDGES * EDGES && draw < EDGE_DRAWS => {
                    vec![index % EDGES, index / EDGES]
                }
                _ => Vec::new(),
            };
            let is_strict = !edges.is_empty() && draw < STRICT_DRAWS;
            match self.try_draw(usage, mode, edges, is_strict, others) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(why) => reason = why,
            }
            self.restore(&start)?;
        }
        Err(reason)
    }

    /// Records what has been written since the last time: registers, flags and memory.
    pub fn record_pending(&mut self, others: &[Usage]) -> Result {
        if self.record_values()? {
            let readers: Vec<&Usage> = others.iter().filter(|it| it.shows_flags()).collect();
            for _ in 0..FLAG_READERS.min(readers.len()) {
                let reader = self.rng.pick(&readers);
                if self.test(reader, Mode::ShowFlags, others).is_ok() {
                    self.record_values()?;
                }
            }
        }
        Ok(())
    }

    /// Records all but the flags, and says whether those are pending too.
    fn record_values(&mut self) -> Result<bool> {
        let temporary = self.temporary(RegSet::EMPTY)?;
        let mut has_flags = false;
        let mut pending = std::mem::take(&mut self.state.pending);
        // Recording may overwrite the temporary.
        pending.sort_by_key(|&reg| reg != temporary);
        for reg in pending {
            match self.state.holds[reg.index()] {
                Some(Ty::flags) => has_flags = true,
                Some(ty) => self.record(reg, ty, temporary)?,
                None => {}
            }
        }
        for address in std::mem::take(&mut self.state.pending_words) {
            self.record_word(address, temporary)?;
        }
        Ok(has_flags)
    }

    /// Gives `false` if the operands that were drawn do not go together.
    fn try_draw(
        &mut self,
        usage: &Usage,
        mode: Mode,
        mut edges: Vec<usize>,
        is_strict: bool,
        others: &[Usage],
    ) -> Result<bool> {
        let loaded = usage.access.filter(|_| usage.loads);
        let loaded = loaded.filter(|_| mode != Mode::Hazards || usage.jumps);
        let loaded = loaded.map(|ty| {
            let edge = (!edges.is_empty()).then(|| edges.remove(0));
            values::value(ty, usage.lane, edge, &mut self.rng)
        });
        let Some(instance) = self.draw_operands(usage, mode, &mut edges) else { return Ok(false) };
        let long = instance.clone().lengthened();
        let inputs = self.inputs(usage, &long);
        let named: RegSet = long.operands.iter().filter_map(physical).collect();
        let read: RegSet = inputs.iter().map(|input| input.0).collect();
        let has_constant = named.iter().any(|reg| self.machine.reg(reg).constant.is_some());
        if is_strict && (has_constant || read.len() < inputs.len())
            || !is_predictable(&long)
            || self.machine.write(instance.inst, &instance.operands, &mut Vec::new()).is_err()
        {
            return Ok(false);
        }
        for &(reg, ty) in inputs.iter().filter(|input| input.1 == Ty::flags) {
            if matches!(mode, Mode::Directed(_)) || self.state.holds[reg.index()] != Some(ty) {
                self.set_flags(reg, others)?;
            }
        }
        let busy = named | read | RegSet::of(usage.long.form.clobbers) | self.link_register(usage);
        self.move_base_out_of(busy)?;
        let case = Case {
            usage,
            instance,
            registers: self.draw_values(usage, mode, &inputs, edges),
            address: self.draw_address(usage),
            loaded,
            temporary: self.temporary(busy)?,
            is_backward: usage.jumps && self.rng.one_in(3),
            shadow: if self.rng.one_in(8) { 1 + self.rng.below(40) } else { 1 + self.rng.below(2) },
        };
        self.aim(case, mode).map(|()| true)
    }

    fn link_register(&self, usage: &Usage) -> RegSet {
        match self.frame().return_address {
            ReturnAddress::Register(link) if usage.jumps => RegSet::of(&[link]),
            _ => RegSet::EMPTY,
        }
    }

    fn set_flags(&mut self, flags: Reg, others: &[Usage]) -> Result {
        let mut setters: Vec<&Usage> = others.iter().filter(|it| it.sets_flags()).collect();
        // A difference gives the most combinations.
        let subtracts = |usage: &&Usage| usage.has(&[Op::sub_flags]);
        if setters.iter().any(subtracts) && !self.rng.one_in(4) {
            setters.retain(subtracts);
        }
        if !setters.is_empty() {
            let setter = self.rng.pick(&setters);
            let case = self.rng.below(2 * EDGES * EDGES);
            let pending = self.state.pending.clone();
            self.test(setter, Mode::Directed(case), others)?;
            self.state.pending = pending;
        }
        match self.state.holds[flags.index()] {
            Some(_) => Ok(()),
            None => Err("no instruction was found that sets the flags that it reads".into()),
        }
    }

    /// Tries `case` until its access and its jump are on target.
    fn aim(&mut self, mut case: Case, mode: Mode) -> Result {
        let start = self.checkpoint();
        for _ in 0..MAX_AIMS {
            let Some(miss) = self.attempt(&mut case)? else { return Ok(()) };
            self.restore(&start)?;
            let usage = case.usage;
            let is_adjusted = match miss.in_units(self.machine) {
                // Another offset from the same register needs no instruction in between.
                Miss::Access(by) if mode == Mode::Hazards => {
                    self.adjust_offset(&mut case, by) || self.adjust(&mut case, &usage.address, by)
                }
                Miss::Access(by) => {
                    self.adjust(&mut case, &usage.address, by) || self.adjust_offset(&mut case, by)
                }
                Miss::Jump(by) => self.adjust(&mut case, &usage.target, by),
            };
            if !is_adjusted {
                break;
            }
        }
        Err("no operands were found with which it stays within the test's memory".into())
    }

    /// Adds `distance` to the first of `sources` that is a register or in memory.
    fn adjust(&self, case: &mut Case, sources: &[Source], distance: u64) -> bool {
        let long = case.instance.clone().lengthened();
        let moved = |value: u128| u128::from((value as u64).wrapping_add(distance));
        for &source in sources {
            let reg = match source {
                Source::Operand(index) => physical(&long.operands[index]),
                Source::Register(reg) => Some(reg),
                Source::Memory => {
                    case.loaded = case.loaded.map(moved);
                    return true;
                }
            };
            let Some(reg) = reg.filter(|&reg| self.is_word(reg)) else { continue };
            match case.registers.iter_mut().find(|it| it.0 == reg) {
                Some(input) => input.2 = moved(input.2),
                None => case.registers.push((reg, self.machine.word(), moved(self.register(reg)))),
            }
            return true;
        }
        false
    }

    /// Adds `distance` to the last immediate of the address, if that can take it.
    fn adjust_offset(&self, case: &mut Case, distance: u64) -> bool {
        let usage = case.usage;
        let McInst { inst, operands } = &mut case.instance;
        let is_offset = |&index: &usize| {
            operands[index].imm().is_some()
                && (usage.long != *inst || usage.address.contains(&Source::Operand(index)))
        };
        let Some(index) = (0..operands.len()).rfind(is_offset) else { return false };
        let sum = operands[index].imm().unwrap_or(0).wrapping_add(distance as i64);
        let moved = self.machine.pointer().wrap(sum).into();
        let fits = self.machine.admits(inst.form.operands[index].kind, &moved);
        if fits {
            operands[index] = moved;
        }
        fits
    }

    /// Appends and executes `case`.
    fn attempt(&mut self, case: &mut Case) -> Result<Option<Miss>> {
        let pad = case.is_backward.then(|| self.landing_pad(case.temporary)).transpose()?;
        self.set_up(case)?;
        let shadow = match case.usage.jumps {
            true => self.increment_bytes(case.temporary, 1)?.repeat(case.shadow),
            false => Vec::new(),
        };
        let pool = PoolOperand::of(self.machine, case.instance.inst);
        let mut literal = None;
        if let Some(pool) = pool.filter(|pool| pool.reaches_back()) {
            literal = Some(self.append_island(pool.ty)?);
            self.catch_up()?;
        }
        let start = self.here();
        let slots = self.slot_bytes(case)?;
        let mut bytes = self.encode(case, |len| match pad {
            Some((target, _)) => target,
            None => start + (len + slots.len() + shadow.len()) as u64,
        })?;
        bytes.extend(slots);
        let gap = nop_bytes(self.machine, self.machine.nops_after(case.instance.inst));
        let shadow = if case.usage.jumps { shadow } else { gap };
        self.append(&[&bytes[..], &shadow].concat())?;
        if let Some(pool) = pool.filter(|_| literal.is_none()) {
            literal = Some(self.append_island(pool.ty)?);
        }
        let mut target = self.here();
        if let Some((landing, exit)) = pad {
            self.patch_jump(exit, target)?;
            target = landing;
        }
        if let Some((pool, literal)) = pool.zip(literal) {
            self.aim_at_literal(case, pool, [start, literal, target])?;
        }
        self.check_nans(case, false)?;
        self.check_predictable(case)?;
        let retired = match self.step() {
            Ok(retired) => retired,
            Err(Cause::BadRead(at) | Cause::BadWrite(at) | Cause::Misaligned(at)) => {
                return Ok(Some(Miss::Access(case.address.wrapping_sub(at))));
            }
            Err(Cause::Opaque) => return Err("the simulator cannot evaluate its semantics".into()),
            Err(cause) => return Err(format!("the simulator stops at it: {cause}")),
        };
        let addresses = retired.accesses.iter().map(|access| access.address);
        let mut addresses = addresses.filter(|&address| Some(address) != literal).peekable();
        if let Some(&first) = addresses.peek() {
            let sandbox = self.ram(SANDBOX.start)..=self.ram(SANDBOX.end - 16);
            if first != case.address && literal.is_none()
                || !addresses.all(|it| sandbox.contains(&it))
            {
                return Ok(Some(Miss::Access(case.address.wrapping_sub(first))));
            }
        }
        for _ in 0..retired.slots_left {
            self.step()
                .map_err(|cause| format!("the simulator stops in its delay slot: {cause}"))?;
        }
        let goes_on = self.pc() == start + bytes.len() as u64;
        let may_go_on = !case.usage.jumps || case.usage.has(&[Op::brcond]);
        if self.pc() != target && !(goes_on && may_go_on) {
            return Ok(Some(Miss::Jump(target.wrapping_sub(self.pc()))));
        }
        self.check_nans(case, true)?;
        self.catch_up()?;
        self.note_effects(case, &retired);
        Ok(None)
    }

    /// Appends room for a literal with a jump round it, and gives its address.
    fn append_island(&mut self, ty: Ty) -> Result<u64> {
        let island = Island::new(self.machine, self.here(), ty, 0)?;
        self.append(&island.bytes).map(|()| island.address)
    }

    /// Has the instruction at `start` read `literal`, which gets its value or the `target` of its jump.
    fn aim_at_literal(
        &mut self,
        case: &mut Case,
        pool: PoolOperand,
        [start, literal, target]: [u64; 3],
    ) -> Result {
        let bits = match case.usage.jumps {
            true => self.machine.memories().code_pointer(target),
            false => case.loaded.unwrap_or_default() as u64,
        };
        let mut bytes = Vec::new();
        Encoding { bits, len: pool.ty.bytes() as u8 }
            .write(self.machine.target().hooks.byte_order, &mut bytes);
        self.patch(literal, &bytes)?;
        let McInst { inst, operands } = &mut case.instance;
        operands[pool.index] = pool.towards(literal, start);
        bytes.clear();
        self.machine.write(inst, operands, &mut bytes).map_err(|error| error.to_string())?;
        self.patch(start, &bytes)
    }

    /// What stands in the delay slots of `case`.
    fn slot_bytes(&self, case: &Case) -> Result<Vec<u8>> {
        let slots = self.machine.delay_slots(case.instance.inst);
        if slots == 0 {
            return Ok(Vec::new());
        }
        let increment = self.increment_bytes(case.temporary, 4)?;
        Ok(match increment.len() == self.machine.slot_bytes() {
            true => increment.repeat(slots.into()),
            false => nop_bytes(self.machine, slots),
        })
    }

    /// Refuses a NaN among the outputs or the inputs, if those are to be avoided.
    fn check_nans(&self, case: &Case, in_outputs: bool) -> Result {
        let long = case.instance.clone().lengthened();
        let outputs = usize::from(long.inst.form.outputs);
        let is_nan = |(index, (reg, ty)): (usize, (Reg, Ty))| {
            (index < outputs) == in_outputs
                && values::has_nan(ty, case.usage.lane, self.register(reg))
        };
        if self.avoids_nans && self.register_operands(&long).enumerate().any(is_nan) {
            return Err("no operands were found that give no NaN".into());
        }
        Ok(())
    }

    /// Refuses inputs for which the instruction set leaves the result open.
    fn check_predictable(&self, case: &Case) -> Result {
        let long = case.instance.clone().lengthened();
        let value = |operand: &Operand| match physical(operand) {
            Some(reg) => self.register(reg) as u64,
            None => operand.imm().unwrap_or(0) as u64,
        };
        let outputs = usize::from(long.inst.form.outputs);
        let inputs: Vec<_> = long.operands[outputs..].iter().map(value).collect();
        if (self.machine.target().hooks.is_unpredictable)(long.inst, &inputs) {
            return Err("no operands were found for which its result is defined".into());
        }
        Ok(())
    }

    /// Appends the target of a backward jump. Gives its address, and that of the jump that leaves it.
    fn landing_pad(&mut self, witness: Reg) -> Result<(u64, u64)> {
        let placeholder = jump_bytes(self.machine, self.here(), self.here())?;
        let increment = self.increment_bytes(witness, 2)?;
        let entry = self.here();
        let landing = entry + placeholder.len() as u64;
        self.append(&[&placeholder[..], &increment, &placeholder].concat())?;
        self.patch_jump(entry, self.here())?;
        self.catch_up()?;
        Ok((landing, landing + increment.len() as u64))
    }

    fn patch_jump(&mut self, address: u64, target: u64) -> Result {
        let bytes = jump_bytes(self.machine, address, target)?;
        if bytes.len() != jump_bytes(self.machine, address, address)?.len() {
            return Err("the length of the frame's jump varies".into());
        }
        self.patch(address, &bytes)
    }

    fn set_up(&mut self, case: &Case) -> Result {
        let temporary = case.temporary;
        self.define(temporary)?;
        if let (Some(value), Some(ty)) = (case.loaded, case.usage.access) {
            self.set_value_in_memory(case.address, ty, value, temporary)?;
        }
        // Setting any other register may overwrite the scratch register.
        let mut registers = case.registers.clone();
        registers.sort_by_key(|(reg, ..)| self.frame().scratch.contains(reg));
        registers.into_iter().try_for_each(|(reg, ty, value)| self.set(reg, ty, value, temporary))
    }

    /// The bytes of the instruction. A jump's immediate leads to the `target` for their number.
    fn encode(&self, case: &mut Case, target: impl Fn(usize) -> u64) -> Result<Vec<u8>> {
        let McInst { inst, operands } = &mut case.instance;
        let write = |operands: &[Operand]| {
            let mut bytes = Vec::new();
            let written = self.machine.write(inst, operands, &mut bytes);
            written.map(|_| bytes).map_err(|_| "no operands were found that it can encode")
        };
        let len = write(operands)?.len();
        // An address that is all of the target is the last operand, in a short form too.
        let is_absolute = matches!(case.usage.target[..], [Source::Operand(_)]);
        let last = operands.len().wrapping_sub(1);
        let origin = self.machine.memories().code_memory().origin;
        let here = self.here() - origin;
        for (index, (declared, operand)) in
            inst.form.operands.iter().zip(operands.iter_mut()).enumerate()
        {
            if let Kind::Imm(kind) = declared.kind
                && case.usage.jumps
                && inst.relative_load().is_none()
                && (kind.depends_on_place() || is_absolute && index == last)
            {
                *operand = kind.value_for(target(len) - origin, here..here + len as u64).into();
            }
        }
        Ok(write(operands)?)
    }

    fn note_effects(&mut self, case: &Case, retired: &Retired) {
        let word = self.machine.word();
        let long = case.instance.clone().lengthened();
        let form = long.inst.form;
        for &reg in form.clobbers {
            self.note_write(reg, None);
        }
        let implied = retired.registers.iter().map(|&(reg, _)| reg);
        let witness = case.usage.jumps.then_some(case.temporary);
        let mut written: Vec<(Reg, Ty)> =
            implied.filter(|&reg| self.is_word(reg)).chain(witness).map(|it| (it, word)).collect();
        written.extend(self.register_operands(&long).take(form.outputs.into()));
        for (reg, ty) in written {
            self.note_write(reg, Some(ty));
            self.state.pending.retain(|&earlier| earlier != reg);
            self.state.pending.push(reg);
        }
        let size = self.word_bytes();
        for access in retired.accesses.iter().filter(|access| access.is_write) {
            let end = access.address + u64::from(access.bytes);
            for address in (access.address / size * size..end).step_by(size as usize) {
                if !self.state.pending_words.contains(&address) {
                    self.state.pending_words.push(address);
                }
            }
        }
        let base = case.usage.address.iter().find_map(|&source| match source {
            Source::Operand(index) => physical(&long.operands[index]),
            _ => None,
        });
        self.state.pointer = base.or(self.state.pointer);
    }
}
