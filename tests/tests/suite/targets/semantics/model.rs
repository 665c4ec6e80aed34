//! What the declared semantics say that an instruction does to a state.

use dagsmith_desc::eval::Operation;
use dagsmith_desc::{
    Effects, Inst, Kind, McInst, Op, OpTraits, Reg, ReturnAddress, Term, Ty, Typed,
};

use super::cpus::Cpu;
use super::program::Slot;
use super::soft_float::{self, is_nan, is_signalling};
use super::state::{Expected, MEMORY_BYTES, State, low_bits};
use super::trial::{RED_ZONE, register};

/// The semantics of one instruction on one CPU. A short form has those of what it stands for.
pub struct Semantics<'a> {
    pub cpu: &'a Cpu,
    inst: &'static Inst,
    trees: Vec<Typed>,
}

pub struct Access {
    pub address: u64,
    pub ty: Ty,
    pub is_atomic: bool,
}

/// What an instruction did.
#[derive(Default)]
pub struct Outcome {
    pub accesses: Vec<Access>,
    /// Where it jumped to.
    pub target: Option<u64>,
    /// Its operands are such that it traps, or that its operator promises nothing.
    pub is_unspecified: bool,
    writes: Vec<(Reg, Ty, u128)>,
    stores: Vec<(u64, Ty, u128)>,
    /// The type of a NaN that arithmetic made.
    nan: Option<Ty>,
}

impl<'a> Semantics<'a> {
    pub fn of(cpu: &'a Cpu, inst: &'static Inst) -> Self {
        let inst = inst.means.first().map_or(inst, |meaning| meaning.inst);
        Semantics { cpu, inst, trees: Typed::semantics(&cpu.machine, inst) }
    }

    /// The type of the lanes in which it sees its vectors.
    pub fn lane(&self) -> Option<Ty> {
        fn find(tree: &Typed) -> Option<Ty> {
            match tree.term {
                Term::Op(_, suffix) if suffix.is_shape() => Some(suffix.lane()),
                _ => tree.operands.iter().find_map(find),
            }
        }
        self.trees.iter().find_map(find)
    }

    /// Evaluates `long`, whose `len` bytes start `slot`. An error names an operator that has no value here.
    pub fn run(
        &self,
        long: &McInst,
        len: u64,
        slot: Slot,
        state: &State,
    ) -> Result<Outcome, String> {
        let next_pc = slot.code + len;
        let mut model =
            Model { semantics: self, slot, next_pc, state, outcome: Outcome::default() };
        let operands =
            long.operands.iter().map(|operand| match (register(operand), operand.imm()) {
                (Some(reg), _) => model.read(reg),
                (_, Some(number)) => number as u128,
                _ => slot.label().into(),
            });
        let operands: Vec<u128> = operands.collect();
        for (statement, tree) in self.inst.semantics.iter().zip(&self.trees) {
            let value = model.evaluate(tree, &operands)?;
            if let Some(reg) =
                statement.output.and_then(|at| register(&long.operands[usize::from(at)]))
            {
                model.outcome.writes.push((reg, tree.ty, value));
            }
        }
        Ok(model.outcome)
    }

    /// The state after `outcome`, all of whose accesses are within the memory of `slot`.
    pub fn expected(
        &self,
        long: &McInst,
        slot: Slot,
        before: &State,
        outcome: &Outcome,
    ) -> Expected {
        let Cpu { machine, .. } = self.cpu;
        let mut state = State { jumped: outcome.target.is_some(), ..before.clone() };
        let mut masks = vec![0; state.registers.len()];
        for &(reg, bits) in &self.cpu.registers {
            masks[reg.index()] = low_bits(bits);
        }
        let is_pseudo = self.inst.expand.is_some();
        let scratch = if is_pseudo { self.cpu.scratch } else { &[] };
        let outputs = long.operands[..self.inst.form.outputs.into()].iter().filter_map(register);
        for reg in outputs.chain(self.inst.form.clobbers.iter().chain(scratch).copied()) {
            masks[reg.index()] = 0;
        }
        for &(reg, ty, value) in &outcome.writes {
            let clears = machine.target().hooks.narrow_writes_clear
                && ty == Ty::int(machine.word().bits() / 2);
            state.registers[reg.index()] = value & low_bits(ty.bits());
            masks[reg.index()] = match ty {
                Ty::flags => (self.cpu.defined_flags)(self.inst),
                _ if clears => low_bits(machine.word().bits()),
                _ => low_bits(ty.bits()),
            };
        }
        for &(address, ty, value) in &outcome.stores {
            let len = ty.bytes() as usize;
            let start = (address - slot.memory) as usize;
            state.memory[start..start + len].copy_from_slice(&value.to_le_bytes()[..len]);
        }
        let output = outcome.writes.first().map(|&(reg, ..)| reg);
        Expected {
            state,
            masks,
            free_memory: if is_pseudo && self.cpu.has_red_zone { RED_ZONE } else { 0..0 },
            computed_nan: output.zip(outcome.nan).filter(|_| !self.cpu.has_one_nan),
        }
    }

    /// The registers that `long` reads as operands, each with its type.
    pub fn inputs(&self, long: &McInst) -> Vec<(Reg, Ty)> {
        let operands = self.inst.form.operands.iter().zip(&long.operands);
        let inputs =
            operands.skip(self.inst.form.outputs.into()).filter_map(|(declared, operand)| {
                let Kind::Reg(class) = declared.kind else { return None };
                Some((register(operand)?, self.cpu.machine.resolve(class.types[0])))
            });
        inputs.filter(|&(reg, _)| self.cpu.machine.reg(reg).constant.is_none()).collect()
    }
}

/// One evaluation. A scalar of up to 64 bits is sign-extended from its type.
struct Model<'a> {
    semantics: &'a Semantics<'a>,
    slot: Slot,
    next_pc: u64,
    state: &'a State,
    outcome: Outcome,
}

fn normalized(ty: Ty, value: u128) -> u128 {
    if ty.bits() > 64 { value & low_bits(ty.bits()) } else { ty.wrap(value as i64) as u128 }
}

impl Model<'_> {
    fn read(&self, reg: Reg) -> u128 {
        let machine = &self.semantics.cpu.machine;
        match machine.reg(reg).constant {
            _ if machine.target().hooks.program_counter == Some(reg) => self.next_pc.into(),
            Some(value) => value as u128,
            None => self.state.registers[reg.index()],
        }
    }

    fn evaluate(&mut self, tree: &Typed, vars: &[u128]) -> Result<u128, String> {
        let mut values = Vec::new();
        for operand in &tree.operands {
            values.push(self.evaluate(operand, vars)?);
        }
        let value = match (tree.term, Operation::of(tree)) {
            (_, Some(operation)) => {
                let operands = std::array::from_fn(|at| values.get(at).copied().unwrap_or(0));
                let value =
                    self.act(operation, operands).or_else(|| self.compute(operation, operands));
                value
                    .ok_or_else(|| format!("`{}.{}` has no value", operation.op.name(), tree.ty))?
            }
            (Term::Var(var), _) => vars[usize::from(var)],
            (Term::Lit(value), _) => tree.ty.spread(value) as u128,
            (Term::Phys(reg), _) => self.read(reg),
            _ => self.evaluate(&tree.address(&self.semantics.cpu.machine).unwrap(), &values)?,
        };
        Ok(normalized(tree.ty, value))
    }

    /// Does an operator that touches memory or the program counter.
    fn act(&mut self, operation: Operation, operands @ [x, y, _]: [u128; 3]) -> Option<u128> {
        let Operation { op, suffix, .. } = operation;
        let machine = &self.semantics.cpu.machine;
        let pointer = machine.address();
        let frame = machine.target().frame;
        if let Some(at) = op.address_operand() {
            let is_atomic = op.name().starts_with("atomic");
            let old = self.load(operands[at], suffix, is_atomic);
            if matches!(op, Op::store | Op::atomic_store) {
                self.store(operands[at], suffix, x);
            } else if op.is(OpTraits::WRITES) && op != Op::atomic_load {
                self.outcome.is_unspecified |=
                    op == Op::atomic_cmpxchg && normalized(suffix, x) != x;
                let new =
                    operation.updated(suffix.wrap(old as i64), operands.map(|it| it as i64))?;
                self.store(operands[at], suffix, new as u128);
            }
            return Some(if op == Op::zextload { old } else { normalized(suffix, old) });
        }
        let target = match (op, frame.return_address) {
            (Op::pc, _) => return Some(self.slot.code.into()),
            (Op::next_pc, _) => return Some(self.next_pc.into()),
            (Op::entry_token | Op::fence, _) => return Some(0),
            (Op::brcond, _) if x == 0 => return Some(0),
            (Op::brcond, _) => y,
            (Op::br | Op::brind | Op::tail_call, _) => x,
            (Op::call, ReturnAddress::Register(link)) => {
                self.outcome.writes.push((link, pointer, self.next_pc.into()));
                x
            }
            (Op::call, ReturnAddress::Pushed) => {
                let top = self.read(frame.stack_pointer).wrapping_sub(pointer.bytes().into());
                self.load(top, pointer, false);
                self.store(top, pointer, self.next_pc.into());
                self.outcome.writes.push((frame.stack_pointer, pointer, top));
                x
            }
            (Op::ret, ReturnAddress::Register(link)) => self.read(link),
            (Op::ret, ReturnAddress::Pushed) => {
                let top = self.read(frame.stack_pointer);
                let above = top.wrapping_add(pointer.bytes().into());
                self.outcome.writes.push((frame.stack_pointer, pointer, above));
                self.load(top, pointer, false)
            }
            _ => return None,
        };
        self.outcome.target = Some(target as u64 & pointer.mask());
        Some(0)
    }

    /// Notes an access, and gives what is there: zero, outside the trial's memory.
    fn load(&mut self, address: u128, ty: Ty, is_atomic: bool) -> u128 {
        let address = address as u64 & self.semantics.cpu.machine.pointer().mask();
        self.outcome.accesses.push(Access { address, ty, is_atomic });
        let start = address.wrapping_sub(self.slot.memory).min(MEMORY_BYTES as u64) as usize;
        let bytes = self.state.memory[start..].iter().take(ty.bytes() as usize);
        bytes.rev().fold(0, |high, &byte| high << 8 | u128::from(byte))
    }

    fn store(&mut self, address: u128, ty: Ty, value: u128) {
        let address = address as u64 & self.semantics.cpu.machine.pointer().mask();
        self.outcome.stores.push((address, ty, value));
    }

    /// Applies an operator whose operands alone give its value.
    fn compute(&mut self, operation: Operation, operands: [u128; 3]) -> Option<u128> {
        let Operation { op, ty, suffix, .. } = operation;
        let scalars = operands.map(|value| value as i64);
        let value = if operation.has_vectors() {
            operation.apply_to_vectors(operands)?
        } else {
            let value = operation.apply(scalars).map(|value| value as u128);
            value.or_else(|| soft_float::apply(operation, operands))?
        };
        if self.semantics.inst.effects.contains(Effects::MAY_TRAP) {
            self.outcome.is_unspecified |=
                operation.is_poison(scalars) || overflows_pair(op, ty, scalars);
        }
        let lane = if suffix.is_shape() { suffix.lane() } else { ty };
        if lane.is_float() && is_arithmetic(op) {
            let any_lane = |bits: u128, test: fn(Ty, u128) -> bool| {
                (0..ty.bits()).step_by(lane.bits() as usize).any(|shift| test(lane, bits >> shift))
            };
            if any_lane(value, is_nan) {
                self.outcome.nan = Some(lane);
            }
            // These drop a quiet NaN. They may drop a signalling one, or give a NaN for it.
            if matches!(op, Op::fminnum | Op::fmaxnum) {
                self.outcome.is_unspecified |=
                    operands.iter().any(|&it| any_lane(it, is_signalling));
            }
        }
        Some(value)
    }
}

/// Whether `op` computes a float, and does not only move its bits.
fn is_arithmetic(op: Op) -> bool {
    let only_moves =
        matches!(op, Op::fneg | Op::fabs | Op::fcopysign | Op::first_lane | Op::float_from_bits);
    op.name().starts_with('f') && !only_moves && !op.is(OpTraits::COMPARES)
}

/// Whether a division of two words by one has no quotient that fits a word.
fn overflows_pair(op: Op, ty: Ty, [high, low, divisor]: [i64; 3]) -> bool {
    match op {
        Op::udiv_pair => high as u64 & ty.mask() >= divisor as u64 & ty.mask(),
        Op::sdiv_pair => {
            let dividend = i128::from(high) << ty.bits() | i128::from(low as u64 & ty.mask());
            let quotient = dividend.checked_div(divisor.into());
            quotient.is_none_or(|quotient| quotient != ty.wrap(quotient as i64).into())
        }
        _ => false,
    }
}
