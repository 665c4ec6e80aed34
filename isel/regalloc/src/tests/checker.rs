//! The checker refuses allocations that were spoilt on purpose.

use super::*;
use crate::check::Meaning;

/// Four values live across a call in a loop, with room for one of them.
fn crowded_loop() -> Builder {
    let mut f = Builder::new(&[R0, R1, R4]);
    let (body, exit) = (f.new_block(10.0), f.new_block(1.0));
    let values = [f.define(), f.define(), f.constant(7), f.define()];
    f.jump(body, 1.0);
    f.block = body;
    let (first, second) = (f.word(), f.word());
    for (phi, start, next) in [(first, values[0], second), (second, values[1], first)] {
        f.push(
            &generic::PHI,
            &[
                Operand::write(phi),
                Operand::read(start),
                Operand::Block(BlockId(0)),
                Operand::read(next),
                Operand::Block(body),
            ],
        );
    }
    f.call(&[]);
    [first, second, values[2]].into_iter().for_each(|value| f.read(value));
    f.branch(values[3], body, 0.9, exit);
    f.block = exit;
    f.ret();
    f
}

/// Applies `spoil` to each instruction in turn. Where it changes one, the checker must object.
fn refuses_all(spoil: impl Fn(&mut MachineFunction, BlockId, usize) -> bool) {
    let machine = machine();
    let mut refused = 0;
    for position in 0.. {
        let (mut f, mut analysis) = (crowded_loop(), Analysis::default());
        analysis.update(&f.function);
        let meaning = Meaning::of(&machine, &f.function, &analysis);
        f.allocate();
        let places =
            f.function.layout.iter().flat_map(|&block| {
                (0..f.function[block].insts.len()).map(move |index| (block, index))
            });
        let Some((block, index)) = places.into_iter().nth(position) else { break };
        let name = f.function[block].insts[index].desc.name;
        if spoil(&mut f.function, block, index) {
            assert!(
                meaning.check(&machine, &f.function).is_err(),
                "{name} at {index} of bb{}",
                block.0
            );
            refused += 1;
        }
    }
    assert!(refused >= 3);
}

#[test]
fn a_missing_instruction() {
    refuses_all(|function, block, index| {
        let is_body = !function[block].insts[index].is_terminator();
        function[block].insts.remove(index);
        is_body
    });
}

#[test]
fn a_read_of_a_register_that_holds_something_else() {
    refuses_all(|function, block, index| {
        let inst = function[block].insts[index];
        let read = function.operands[&inst].iter_mut().find(|operand| operand.used().is_some());
        read.map(|operand| *operand = Operand::read(R2)).is_some()
    });
}

#[test]
fn a_move_that_is_too_narrow() {
    refuses_all(|function, block, index| {
        let inst = &mut function[block].insts[index];
        inst.ty = Ty::i8;
        [Generic::Copy, Generic::Spill, Generic::Reload].iter().any(|&generic| inst.is(generic))
    });
}
