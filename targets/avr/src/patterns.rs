//! Selection patterns: what does not follow from one instruction's semantics. Carry chains do.

use dagsmith_desc::{McInst, Modifier, Pattern, address_mode, patterns};

use crate::instructions::*;
use crate::memories::PORTS;
use crate::registers::*;

pub static ALL: &[&[Pattern]] = &[ARITHMETIC_PATTERNS, ACCESS_PATTERNS];

const WHOLE: Modifier = Modifier::NONE;

address_mode! {
    /// `Y` or `Z`, plus up to 63.
    MEMORY(base: BASE, offset: UIMM6) = (add base offset);
    register(p: BASE)         p         => p, 0;
    offset(p: BASE, c: UIMM6) (add p c) => p, c;
}

patterns! {
    set ARITHMETIC_PATTERNS;
    add_constant(x: UPPER, c: CONSTANT) (add x c) if holds(c.abs() != 1) => (SUBI x {(0 - c) & 0xff});
    step_down(x: WIDE, c: CONSTANT)     (add x c) => (SBIW x {0 - c});
    left_by_four(x: UPPER)              (shl x 4) => (ANDI (SWAP x) 0xf0);
    right_by_four(x: UPPER)             (srl x 4) => (ANDI (SWAP x) 0x0f);
    rotate_right(x: GPR)                (rotr x 4) => (SWAP x);
}

patterns! {
    set ACCESS_PATTERNS;
    load(s: SYMBOL)                      (load.i8 (global_address s))            => (LDS s);
    store(x: GPR, s: SYMBOL)             (store.i8 x (global_address s))         => (STS x s);
    load_near(s: SYMBOL, c: CONSTANT)    (load.i8 (add (global_address s) c))    => (LDS (%WHOLE s c));
    store_near(x: GPR, s: SYMBOL, c: CONSTANT) (store.i8 x (add (global_address s) c)) => (STS x (%WHOLE s c));
    read_port(at: CONSTANT)              (load.i8 at)                            => (IN {at - PORTS});
    write_port(x: GPR, at: CONSTANT)     (store.i8 x at)                         => (OUT x {at - PORTS});
}

/// An access and a step of its pointer by one, as an access that steps it.
pub(crate) fn fuse(first: &McInst, second: &McInst) -> Option<McInst> {
    let (access, step, [load, store]) = match (first.inst, second.inst) {
        (_, step) if step == &ADIW => (first, second, [&LD_INC, &ST_INC]),
        (step, _) if step == &SBIW => (second, first, [&LD_DEC, &ST_DEC]),
        _ => return None,
    };
    let (&[byte, pointer, ref offset @ ..], &[.., stepped, by]) =
        (&access.operands[..], &step.operands[..])
    else {
        return None;
    };
    // An access that steps the register which it moves is undefined.
    let low = byte.reg()?.physical()?.index() & !1;
    let is_apart = POINTER
        .order
        .iter()
        .all(|&it| pointer != it.into() || REGISTERS[it.index()].parts[0].index() != low);
    if pointer != stepped || by != 1.into() || offset.iter().any(|&it| it != 0.into()) || !is_apart
    {
        None
    } else if [&LD, &LDD].contains(&access.inst) {
        Some(McInst { inst: load, operands: [byte, pointer, pointer][..].into() })
    } else {
        [&ST, &STD]
            .contains(&access.inst)
            .then(|| McInst { inst: store, operands: [pointer, byte, pointer][..].into() })
    }
}
