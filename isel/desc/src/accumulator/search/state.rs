//! Runs real instructions by their semantics, for the search for recipes.

use rustc_hash::FxHashMap;

use crate::{Inst, Kind, Machine, McInst, Op, Reading, Reg, Term, Ty, Typed};

/// Where the instruction under test ends.
pub(super) const NEXT_PC: i64 = 0x47a9;

/// The registers and the memory of a CPU.
#[derive(Clone)]
pub(super) struct State {
    /// Each is sign-extended. One with parts is not used.
    registers: Vec<i64>,
    /// The bytes that have been written, in order. All others are noise.
    pub writes: Vec<(u16, u8)>,
    seed: u32,
    /// Where the last jump has led.
    pub jumped_to: Option<u16>,
}

/// The semantics of a machine's real instructions.
pub(super) struct Interpreter<'a> {
    machine: &'a Machine,
    trees: FxHashMap<&'static Inst, Vec<Typed>>,
}

fn noise(seed: u32, place: u32) -> i64 {
    let mixed = (seed.wrapping_mul(0x9e37_79b9) ^ place).wrapping_add(1).wrapping_mul(0x85eb_ca6b);
    ((mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 16).into()
}

/// The type of `reg` in the widest class that has it.
pub(super) fn type_of(machine: &Machine, reg: Reg) -> Ty {
    let classes = machine.target().classes.iter().filter(|class| class.members.contains(reg));
    let types = classes.map(|class| machine.resolve(class.types[0]));
    types.max_by_key(|ty| ty.bits()).unwrap_or(Ty::i8)
}

impl State {
    pub fn byte(&self, address: u16) -> u8 {
        let written = self.writes.iter().rev().find(|write| write.0 == address);
        written.map_or_else(|| noise(self.seed, address.into()) as u8, |write| write.1)
    }

    pub fn set_byte(&mut self, address: u16, value: u8) {
        self.writes.push((address, value));
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let real = machine.instructions().filter(|inst| inst.form.format.is_some());
        Interpreter {
            machine,
            trees: real.map(|inst| (inst, Typed::semantics(machine, inst))).collect(),
        }
    }

    /// A state of noise, which differs for each `seed`.
    pub fn state(&self, seed: u32) -> State {
        let value = |index: usize| {
            let ty = type_of(self.machine, Reg(index as u8));
            let bits = noise(!seed, index as u32);
            if ty == Ty::flags { bits & 15 } else { ty.wrap(bits) }
        };
        let registers = (0..self.machine.target().registers.len()).map(value).collect();
        State { registers, writes: Vec::new(), seed, jumped_to: None }
    }

    pub fn read(&self, state: &State, reg: Reg) -> i64 {
        let info = self.machine.reg(reg);
        let Some((&top, lower)) = info.parts.split_last() else {
            return info.constant.unwrap_or(state.registers[reg.index()]);
        };
        lower.iter().rev().fold(self.read(state, top), |high, &part| {
            let ty = type_of(self.machine, part);
            high << ty.bits() | self.read(state, part) & ty.mask() as i64
        })
    }

    pub fn write(&self, state: &mut State, reg: Reg, mut value: i64) {
        let ty = type_of(self.machine, reg);
        state.registers[reg.index()] = if ty == Ty::flags { value & 15 } else { ty.wrap(value) };
        for &part in self.machine.reg(reg).parts {
            self.write(state, part, value);
            value >>= type_of(self.machine, part).bits();
        }
    }

    /// Runs `code`, in which a label is the number of its address. `None` if its semantics do not
    /// say what happens.
    pub fn run(&self, state: &mut State, code: &[McInst]) -> Option<()> {
        state.jumped_to = None;
        code.iter().try_for_each(|inst| self.execute(state, inst))
    }

    fn execute(&self, state: &mut State, McInst { inst, operands }: &McInst) -> Option<()> {
        let value =
            |(declared, operand): (&crate::OperandDecl, &crate::Operand)| match declared.kind {
                Kind::Reg(_) => Some(i128::from(self.read(state, operand.reg()?.physical()?))),
                Kind::Imm(_) => operand.imm().map(i128::from),
            };
        let vars: Vec<i128> =
            inst.form.operands.iter().zip(operands).map(value).collect::<Option<_>>()?;
        let mut writes = Vec::new();
        let mut target = None;
        let mut world = |tree: &Typed, values: &[i128]| {
            let (op, suffix) = match tree.term {
                Term::Phys(reg) => return Some(self.read(state, reg).into()),
                Term::Op(op, suffix) => (op, suffix),
                _ => return None,
            };
            let bytes = |at: i128| {
                (0..suffix.bytes() as u16).map(move |index| (at as u16).wrapping_add(index))
            };
            match (op, values) {
                (Op::load | Op::zextload | Op::sextload, &[at]) => {
                    let bits =
                        bytes(at).rev().fold(0, |high, at| high << 8 | i64::from(state.byte(at)));
                    return Some(if op == Op::sextload { suffix.wrap(bits) } else { bits }.into());
                }
                (Op::store, &[value, at]) => writes.extend(bytes(at).zip(value.to_le_bytes())),
                (Op::br | Op::brind | Op::call, &[to]) => target = Some(to as u16),
                (Op::brcond, &[condition, to]) => target = (condition != 0).then_some(to as u16),
                (Op::next_pc, _) => return Some(NEXT_PC.into()),
                (Op::pc, _) => return Some((NEXT_PC - inst.size() as i64).into()),
                _ => return None,
            }
            Some(0)
        };
        let trees = self.trees.get(inst)?.iter();
        let results =
            trees.map(|tree| tree.evaluate(self.machine, Reading::Semantics, &vars, &mut world));
        let results: Vec<i128> = results.collect::<Option<_>>()?;
        state.writes.append(&mut writes);
        state.jumped_to = target.or(state.jumped_to);
        for (stmt, result) in inst.semantics.iter().zip(results) {
            if let Some(output) = stmt.output {
                self.write(state, operands[usize::from(output)].reg()?.physical()?, result as i64);
            }
        }
        Some(())
    }
}
