//! Where neither successor of a block falls through, has the branch go to the likelier one, so that
//! the jump behind it runs less often.

use dagsmith_desc::{Effects, Machine};

use crate::{MachineFunction, Operand};

/// Inverts branches for the final layout, and gives how many.
pub fn orient_branches(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let mut inverted = 0;
    for (position, id) in function.layout.iter().enumerate() {
        let block = &mut function.blocks[id.index()];
        let terminators = block.first_terminator();
        let ([branch, jump], &[first, second]) =
            (&mut block.insts[terminators..], &block.successors[..])
        else {
            continue;
        };
        let next = function.layout.get(position + 1);
        if !branch.has(Effects::BRANCH) || next == Some(&first.to) || next == Some(&second.to) {
            continue;
        }
        let (likely, other) =
            if first.probability > second.probability { (first, second) } else { (second, first) };
        if likely.probability > other.probability
            && jump.has(Effects::JUMP)
            && function.operands[&*jump][0] == Operand::Block(likely.to)
            && let Some(inverse) = machine.inverse_branch(branch.desc)
        {
            branch.desc = inverse;
            let targets = function.operands[&*branch].iter_mut().filter(|it| it.block().is_some());
            for target in targets {
                *target = Operand::Block(likely.to);
            }
            function.operands[&*jump][0] = Operand::Block(other.to);
            inverted += 1;
        }
    }
    inverted
}
