//! Whether two instructions have the same effect. They may share an encoding only if they do.

use dagsmith_desc::eval::Reading;
use dagsmith_desc::{Machine, McInst, Operand, Reg, Typed};

use super::execution::{Effect, Execution};

/// The registers that an instruction writes, with their values, and what else it does.
type Outcome = (Vec<(Reg, i128)>, Vec<Effect>);

/// Whether `a` and `b` have semantics, and the same outcome on the registers and memory that `seed` gives.
pub(crate) fn agree(machine: &Machine, a: &McInst, b: &McInst, seed: u64) -> bool {
    outcome(machine, a, seed).is_some_and(|first| Some(first) == outcome(machine, b, seed))
}

fn outcome(machine: &Machine, McInst { inst, operands }: &McInst, seed: u64) -> Option<Outcome> {
    let mut world = Execution::new(machine, seed);
    let reg = |operand: &Operand| operand.reg()?.physical();
    let value = |operand| operand_value(&world, reg(operand), operand);
    let values: Vec<i128> = operands.iter().map(value).collect();
    let mut writes = Vec::new();
    for (statement, tree) in inst.semantics.iter().zip(Typed::semantics(machine, inst)) {
        let value = world.evaluate(&tree, Reading::Semantics, &values).ok()??;
        let written = statement.output.and_then(|output| reg(&operands[usize::from(output)]));
        writes.extend(
            written.filter(|&reg| machine.reg(reg).constant.is_none()).map(|reg| (reg, value)),
        );
    }
    writes.sort_unstable();
    (!inst.semantics.is_empty()).then_some((writes, world.effects))
}

fn operand_value(world: &Execution, reg: Option<Reg>, operand: &Operand) -> i128 {
    reg.map_or(operand.imm().unwrap_or(0), |reg| world.fixed_register(reg)).into()
}
