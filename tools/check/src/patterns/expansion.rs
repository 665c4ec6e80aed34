//! Runs a pseudo-instruction that has no semantics, by running the instructions that it expands to.

use dagsmith_desc::eval::Reading;
use dagsmith_desc::object::Base;
use dagsmith_desc::{
    Code, Inst, Kind, Machine, Modifier, Operand, Place, Reg, RegSet, Sink, SymbolId,
    SymbolOperand, Ty, Typed,
};

use super::execution::{Execution, LINKER, OPAQUE, Unchecked};

/// Where the expansion is taken to start.
const START: i64 = 0x1234;

/// The real instructions of an expansion.
struct Listing<'a> {
    machine: &'a Machine,
    /// Each with its address.
    insts: Vec<(i64, &'static Inst, Vec<Operand>)>,
    /// The address of each symbol and label.
    symbols: Vec<i64>,
    end: i64,
    reads_pool: bool,
}

impl Sink for Listing<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        if let Some(expand) = inst.expand {
            return expand(&mut Code::new(self.machine, self), operands);
        }
        self.insts.push((self.end, inst, operands.to_vec()));
        self.end += inst.size() as i64;
    }

    fn new_label(&mut self) -> SymbolId {
        self.symbols.push(0);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    fn literal(&mut self, _: Ty, _: Operand) -> SymbolId {
        self.reads_pool = true;
        self.new_label()
    }

    fn place(&mut self, label: SymbolId) {
        self.symbols[label.index()] = self.end;
    }

    fn scratch(&mut self) -> Reg {
        panic!("an expansion asked for a scratch register, which only a frame hook may");
    }
}

impl Listing<'_> {
    /// What the linker puts in an operand of the instruction at `pc`.
    fn resolve(&self, operand: SymbolOperand, pc: i64) -> Result<i64, Unchecked> {
        let part = self.machine.target().object.modifier(operand.modifier).part;
        self.start_of(operand, pc)
            .map(|number| if operand.modifier == Modifier::NONE { number } else { part(number) })
    }

    fn start_of(&self, operand: SymbolOperand, pc: i64) -> Result<i64, Unchecked> {
        let address = self.symbols[operand.symbol.index()].wrapping_add(operand.offset.into());
        match self.machine.target().object.modifier(operand.modifier).base {
            Base::Address => Ok(address),
            Base::Distance => Ok(address.wrapping_sub(pc)),
            Base::Partner => {
                let partner = self
                    .insts
                    .iter()
                    .filter(|inst| inst.0 == address && address != pc)
                    .flat_map(|inst| &inst.2);
                let symbol = { partner }.find_map(|operand| {
                    if let Operand::Symbol(symbol) = operand { Some(*symbol) } else { None }
                });
                self.start_of(symbol.ok_or(LINKER)?, address)
            }
            _ => Err(LINKER),
        }
    }
}

impl Execution<'_> {
    /// Runs `inst` on `values`, which has an entry for each operand, and fills in its outputs.
    pub fn run_expansion(
        &mut self,
        inst: &'static Inst,
        values: &mut [i128],
    ) -> Result<(), Unchecked> {
        let machine = self.machine;
        let mut listing = Listing {
            machine,
            insts: Vec::new(),
            symbols: Vec::new(),
            end: START,
            reads_pool: false,
        };
        let mut taken = machine.reserved() | RegSet::of(inst.form.clobbers);
        let mut operands = vec![Operand::Imm(0); values.len()];
        let mut registers: Vec<i128> = (0..machine.target().registers.len())
            .map(|index| self.fixed_register(Reg(index as u8)).into())
            .collect();
        // Inputs first, since an output may be tied to one.
        for (index, declared) in inst.form.operands.iter().enumerate().rev() {
            operands[index] = match (declared.place, declared.kind) {
                (Place::Tied(input), _) => operands[usize::from(input)],
                (Place::Fixed(reg), _) => reg.into(),
                (_, Kind::Reg(class)) => {
                    (class.members - taken).iter().next().ok_or(OPAQUE)?.into()
                }
                (_, Kind::Imm(kind)) if !kind.pc_relative => (values[index] as i64).into(),
                (_, Kind::Imm(_)) => {
                    listing.symbols.push(values[index] as i64);
                    SymbolId(listing.symbols.len() as u32 - 1).into()
                }
            };
            if let Some(reg) = register(&operands[index]) {
                taken.insert(reg);
                if index >= inst.form.outputs.into() {
                    registers[reg.index()] = values[index];
                }
            }
        }
        listing.emit(inst, &operands);
        if listing.reads_pool {
            return Err(Unchecked("as they read a literal pool"));
        }
        for (pc, real, operands) in &listing.insts {
            let value = |operand: &Operand| match *operand {
                Operand::Symbol(symbol) => listing.resolve(symbol, *pc).map(i128::from),
                _ => register(operand)
                    .map(|reg| registers[reg.index()])
                    .or(operand.imm().map(i128::from))
                    .ok_or(OPAQUE),
            };
            let inputs: Vec<i128> = operands.iter().map(value).collect::<Result<_, _>>()?;
            self.pc = Some(*pc);
            self.run_real(real, operands, &inputs, &mut registers)?;
        }
        self.pc = None;
        for (value, operand) in values.iter_mut().zip(&operands).take(inst.form.outputs.into()) {
            *value = register(operand).map_or(0, |reg| registers[reg.index()]);
        }
        Ok(())
    }

    fn run_real(
        &mut self,
        inst: &Inst,
        operands: &[Operand],
        inputs: &[i128],
        registers: &mut [i128],
    ) -> Result<(), Unchecked> {
        if !inst.is_simulated() || inst.effects.intersects(dagsmith_desc::Effects::TERMINATES) {
            return Err(OPAQUE);
        }
        for (statement, tree) in inst.semantics.iter().zip(Typed::semantics(self.machine, inst)) {
            let value = self.evaluate(&tree, Reading::Semantics, inputs)?.unwrap_or(0);
            let output =
                statement.output.and_then(|output| register(&operands[usize::from(output)]));
            if let Some(reg) = output.filter(|&reg| self.machine.reg(reg).constant.is_none()) {
                registers[reg.index()] = value;
            }
        }
        Ok(())
    }
}

fn register(operand: &Operand) -> Option<Reg> {
    operand.reg()?.physical()
}
