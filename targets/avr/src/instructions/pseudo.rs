//! Products, which must leave r1 zero again, tail calls, and the flags as a register.

use dagsmith_desc::{Code, Inst, Operand, instructions};

use super::*;
use crate::memories::SREG_PORT;
use crate::registers::*;

instructions! {
    set PSEUDO;
    form Low: pseudo (x: GPR, y: GPR) -> (low: GPR) "{low}, {x}, {y}" [] clobbers [CC] {
        MUL_LOW "" [] { low = (mul x y) }
            => (MUL [R0] [R1] [CC] x y), (MOV low [R0]), (EOR [R1] [CC] [R1] [R1]);
    }
    form Sum: pseudo (sum: GPR, x: GPR, y: GPR) -> (out: GPR = sum) "{out}, {x}, {y}" [] clobbers [CC] {
        MUL_ADD "" [] { out = (add sum (mul x y)) }
            => (MUL [R0] [R1] [CC] x y), (ADD out [CC] sum [R0]), (EOR [R1] [CC] [R1] [R1]);
    }
    form Unsigned: pseudo (x: GPR, y: GPR) -> (high: GPR, low: GPR) "{high}, {low}, {x}, {y}" [] clobbers [CC] {
        MUL_UNSIGNED "" [] { high = (mulhu x y); low = (mul x y) } => { |code, all| product(code, &MUL, all) };
    }
    form Signed: pseudo (x: UPPER, y: UPPER) -> (high: GPR, low: GPR) "{high}, {low}, {x}, {y}" [] clobbers [CC] {
        MUL_SIGNED "" [] { high = (mulhs x y); low = (mul x y) } => { |code, all| product(code, &MULS, all) };
    }
    form Tail: pseudo (target: CODE_ADDRESS) "{target}" [] {
        TAIL "" [] { (tail_call target) } => (JMP target);
    }
    form TailThrough: pseudo (p: Z_ONLY @ Z) "" [] {
        TAIL_THROUGH "" [] { (tail_call p) } => (IJMP p);
    }
    form Save: pseudo (f: FLAGS @ CC) -> (rd: GPR) "{rd}" [] {
        SAVE_STATUS "" [] effects [OPAQUE] {} => (IN rd {SREG_PORT});
    }
    form Restore: pseudo (rd: GPR) -> (f: FLAGS @ CC) "{rd}" [] {
        RESTORE_STATUS "" [] effects [OPAQUE] {} => (OUT rd {SREG_PORT});
    }
}

fn product(code: &mut Code, multiply: &'static Inst, operands: &[Operand]) {
    let &[high, low, x, y] = operands else { unreachable!("a product has four operands") };
    code.emit(multiply, &[R0.into(), R1.into(), CC.into(), x, y]);
    let halves = [low, high].map(|half| half.reg().and_then(|reg| reg.physical()));
    let is_pair = |&&pair: &&_| code.machine().reg(pair).parts.iter().copied().map(Some).eq(halves);
    match PAIR.order.iter().find(is_pair) {
        Some(&pair) => code.emit(&MOVW, &[pair.into(), W0.into()]),
        None => {
            code.emit(&MOV, &[low, R0.into()]);
            code.emit(&MOV, &[high, R1.into()]);
        }
    }
    code.emit(&EOR, &[R1.into(), CC.into(), R1.into(), R1.into()]);
}
