//! The machine that the compiler sees: three addresses, 16 bits, and a carry for wider numbers.
//!
//! Each name starts with a `Z`, so that machine IR tells these from the real instructions.

use super::expand::{Operation, expand};
use super::registers::*;
use crate::conditions::{ALWAYS, C_FLAG, CARRY};
use crate::{Abi, Extension, Frame, ImmKind, Inst, Op, Requires, ReturnAddress};

static NUMBER: ImmKind = ImmKind::signed(16);
static AMOUNT: ImmKind = ImmKind::unsigned(4);
static PLACE: ImmKind = ImmKind::symbol();

/// Declares pseudo-instructions, each with the [`Operation`] that expands it.
macro_rules! lifted {
    ($(form $form:ident $inputs:tt $(-> $outputs:tt)? $(clobbers [$clobber:ident])? {
        $($name:ident $semantics:tt = $operation:expr;)+
    })+) => {
        crate::instructions! {
            set ALL;
            $(form $form: pseudo $inputs $(-> $outputs)? "" [] $(clobbers [$clobber])? {
                $($name "" [] $semantics => {|code, operands| expand(code, $operation, operands)};)+
            })+
        }
        static OPERATIONS: &[(&Inst, Operation)] = &[$($((&$name, $operation),)+)+];
    };
}

use super::Action::{Adc, Add, And, Or, Rol, Ror, Sbc, Shl, Shr, Sub, Xor};
use Operation::*;

/// A sum or difference whose carry the next link takes. A difference says if its borrow clears that.
const fn link(first: super::Action, inverts_borrow: bool) -> Operation {
    Link { first, inverts_borrow }
}

lifted! {
    form Unary (x: PAIRS) -> (d: PAIRS) {
        ZMOV  { d = x }                 = Move;
        ZSEXT { d = (sext_inreg.i8 x) } = SignExtend;
        ZSWAP { d = (bswap x) }         = SwapBytes;
    }
    form Constant (y: NUMBER) -> (d: PAIRS) {
        ZLI { d = y } = Move;
    }
    form Binary (x: PAIRS, y: PAIRS) -> (d: PAIRS) {
        ZADD  { d = (add x y) }    = Bytewise(Add);
        ZSUB  { d = (sub x y) }    = Bytewise(Sub);
        ZAND  { d = (and x y) }    = Bytewise(And);
        ZOR   { d = (or x y) }     = Bytewise(Or);
        ZXOR  { d = (xor x y) }    = Bytewise(Xor);
        ZSEQ  { d = (seteq x y) }  = Set(Op::seteq);
        ZSNE  { d = (setne x y) }  = Set(Op::setne);
        ZSLT  { d = (setlt x y) }  = Set(Op::setlt);
        ZSGE  { d = (setge x y) }  = Set(Op::setge);
        ZSLTU { d = (setult x y) } = Set(Op::setult);
        ZSGEU { d = (setuge x y) } = Set(Op::setuge);
    }
    form Immediate (x: PAIRS, y: NUMBER) -> (d: PAIRS) {
        ZADDI  { d = (add x y) }    = Bytewise(Add);
        ZANDI  { d = (and x y) }    = Bytewise(And);
        ZORI   { d = (or x y) }     = Bytewise(Or);
        ZXORI  { d = (xor x y) }    = Bytewise(Xor);
        ZSEQI  { d = (seteq x y) }  = Set(Op::seteq);
        ZSNEI  { d = (setne x y) }  = Set(Op::setne);
        ZSLTI  { d = (setlt x y) }  = Set(Op::setlt);
        ZSGEI  { d = (setge x y) }  = Set(Op::setge);
        ZSGTI  { d = (setgt x y) }  = Set(Op::setgt);
        ZSLEI  { d = (setle x y) }  = Set(Op::setle);
        ZSLTUI { d = (setult x y) } = Set(Op::setult);
        ZSGEUI { d = (setuge x y) } = Set(Op::setuge);
        ZSGTUI { d = (setugt x y) } = Set(Op::setugt);
        ZSLEUI { d = (setule x y) } = Set(Op::setule);
    }
    form Reversed (x: NUMBER, y: PAIRS) -> (d: PAIRS) {
        ZRSUBI { d = (sub x y) } = Bytewise(Sub);
    }
    form Shifted (x: PAIRS, n: AMOUNT) -> (d: PAIRS) {
        ZSHLI { d = (shl x n) } = Shift(Op::shl);
        ZSHRI { d = (srl x n) } = Shift(Op::srl);
        ZSARI { d = (sra x n) } = Shift(Op::sra);
    }
    // Only the lowering makes it, so it says nothing that the selector could use.
    form InPlace (x: PAIRS) -> (d: PAIRS = x) clobbers [ZCARRY] {
        ZINCREMENT {} = Increment;
    }

    form Loading (p: PAIRS, offset: NUMBER) -> (d: PAIRS) {
        ZLD  { d = (load.i16 (@MEMORY p offset)) }    = Load(2);
        ZLDB { d = (zextload.i8 (@MEMORY p offset)) } = Load(1);
    }
    form LoadingAt (address: NUMBER) -> (d: PAIRS) {
        ZLDA  { d = (load.i16 address) }    = Load(2);
        ZLDBA { d = (zextload.i8 address) } = Load(1);
    }
    form Storing (x: PAIRS, p: PAIRS, offset: NUMBER) {
        ZST  { (store.i16 x (@MEMORY p offset)) } = Store(2);
        ZSTB { (store.i8 x (@MEMORY p offset)) }  = Store(1);
    }
    form StoringNumber (x: NUMBER, p: PAIRS, offset: NUMBER) {
        ZSTI { (store.i16 x (@MEMORY p offset)) } = Store(2);
    }
    form StoringAt (x: PAIRS, address: NUMBER) {
        ZSTA  { (store.i16 x address) } = Store(2);
        ZSTBA { (store.i8 x address) }  = Store(1);
    }
    // These move the return address between the hardware stack and the frame.
    form MovingLink (p: PAIRS, offset: NUMBER) clobbers [ZCARRY] {
        ZPULL_LINK {} = PullLink;
        ZPUSH_LINK {} = PushLink;
    }

    form Comparing (x: PAIRS, y: PAIRS, to: PLACE) clobbers [ZCARRY] {
        ZBEQ  { (brcond (seteq x y) to) }  = Branch(Op::seteq);
        ZBNE  { (brcond (setne x y) to) }  = Branch(Op::setne);
        ZBLT  { (brcond (setlt x y) to) }  = Branch(Op::setlt);
        ZBGE  { (brcond (setge x y) to) }  = Branch(Op::setge);
        ZBLTU { (brcond (setult x y) to) } = Branch(Op::setult);
        ZBGEU { (brcond (setuge x y) to) } = Branch(Op::setuge);
    }
    form ComparingNumber (x: PAIRS, y: NUMBER, to: PLACE) clobbers [ZCARRY] {
        ZBEQI  { (brcond (seteq x y) to) }  = Branch(Op::seteq);
        ZBNEI  { (brcond (setne x y) to) }  = Branch(Op::setne);
        ZBLTI  { (brcond (setlt x y) to) }  = Branch(Op::setlt);
        ZBGEI  { (brcond (setge x y) to) }  = Branch(Op::setge);
        ZBGTI  { (brcond (setgt x y) to) }  = Branch(Op::setgt);
        ZBLEI  { (brcond (setle x y) to) }  = Branch(Op::setle);
        ZBLTUI { (brcond (setult x y) to) } = Branch(Op::setult);
        ZBGEUI { (brcond (setuge x y) to) } = Branch(Op::setuge);
        ZBGTUI { (brcond (setugt x y) to) } = Branch(Op::setugt);
        ZBLEUI { (brcond (setule x y) to) } = Branch(Op::setule);
    }
    form OnCarry (f: CARRIES @ ZCARRY, to: PLACE) {
        ZBCS { (brcond (flags_hold f {CARRY}) to) }          = BranchOnCarry(true);
        ZBCC { (brcond (flags_hold f {ALWAYS ^ CARRY}) to) } = BranchOnCarry(false);
    }
    form Direct (to: PLACE) {
        ZJMP  { (br to) }        = Jump;
        ZCALL { (call to) }      = Call;
        ZTAIL { (tail_call to) } = Jump;
    }
    form Through (p: PAIRS) {
        ZJMPR  { (brind p) } = Jump;
        ZCALLR { (call p) }  = Call;
    }
    form TailThrough (p: TAIL_PAIRS) {
        ZTAILR { (tail_call p) } = Jump;
    }
    form Bare () {
        ZRET { (ret) } = Return;
    }

    // The links of carry chains. Those that end in `N` are for a CPU whose borrow clears the carry.
    form First (x: PAIRS, y: PAIRS) -> (d: PAIRS, g: CARRIES @ ZCARRY) {
        ZADDS  { d = (add x y); g = (and (add_flags x y) {C_FLAG}) }                 = link(Add, false);
        ZSUBS  { d = (sub x y); g = (and (sub_flags x y) {C_FLAG}) }                 = link(Sub, false);
        ZSUBSN { d = (sub x y); g = (xor (and (sub_flags x y) {C_FLAG}) {C_FLAG}) } = link(Sub, true);
    }
    form FirstImmediate (x: PAIRS, y: NUMBER) -> (d: PAIRS, g: CARRIES @ ZCARRY) {
        ZADDSI  { d = (add x y); g = (and (add_flags x y) {C_FLAG}) }                 = link(Add, false);
        ZSUBSI  { d = (sub x y); g = (and (sub_flags x y) {C_FLAG}) }                 = link(Sub, false);
        ZSUBSIN { d = (sub x y); g = (xor (and (sub_flags x y) {C_FLAG}) {C_FLAG}) } = link(Sub, true);
    }
    form Later (x: PAIRS, y: PAIRS, f: CARRIES @ ZCARRY) -> (d: PAIRS, g: CARRIES @ ZCARRY) {
        ZADC  { d = (add (add x y) (flags_hold f {CARRY}));
                g = (and (adc_flags x y (flags_hold f {CARRY})) {C_FLAG}) } = link(Adc, false);
        ZSBC  { d = (sub (sub x y) (flags_hold f {CARRY}));
                g = (and (sbc_flags x y (flags_hold f {CARRY})) {C_FLAG}) } = link(Sbc, false);
        ZSBCN { d = (sub (sub x y) (flags_hold f {ALWAYS ^ CARRY}));
                g = (xor (and (sbc_flags x y (flags_hold f {ALWAYS ^ CARRY})) {C_FLAG}) {C_FLAG}) } = link(Sbc, true);
    }
    form LaterImmediate (x: PAIRS, y: NUMBER, f: CARRIES @ ZCARRY) -> (d: PAIRS, g: CARRIES @ ZCARRY) {
        ZADCI  { d = (add (add x y) (flags_hold f {CARRY}));
                 g = (and (adc_flags x y (flags_hold f {CARRY})) {C_FLAG}) } = link(Adc, false);
        ZSBCI  { d = (sub (sub x y) (flags_hold f {CARRY}));
                 g = (and (sbc_flags x y (flags_hold f {CARRY})) {C_FLAG}) } = link(Sbc, false);
        ZSBCIN { d = (sub (sub x y) (flags_hold f {ALWAYS ^ CARRY}));
                 g = (xor (and (sbc_flags x y (flags_hold f {ALWAYS ^ CARRY})) {C_FLAG}) {C_FLAG}) } = link(Sbc, true);
    }
    form FirstShift (x: PAIRS) -> (d: PAIRS, g: CARRIES @ ZCARRY) {
        ZSHLS { d = (shl x 1); g = (and (add_flags x x) {C_FLAG}) }   = ShiftLink(Shl);
        ZSHRS { d = (srl x 1); g = (and (shift_flags x x) {C_FLAG}) } = ShiftLink(Shr);
        ZSARS { d = (sra x 1); g = (and (shift_flags x x) {C_FLAG}) } = SignedShiftLink;
    }
    form LaterShift (x: PAIRS, f: CARRIES @ ZCARRY) -> (d: PAIRS, g: CARRIES @ ZCARRY) {
        ZROL { d = (or (shl x 1) (flags_hold f {CARRY})); g = (and (add_flags x x) {C_FLAG}) } = ShiftLink(Rol);
        ZROR { d = (or (srl x 1) (shl (flags_hold f {CARRY}) 15)); g = (and (shift_flags x x) {C_FLAG}) } = ShiftLink(Ror);
    }
}

/// What `inst` does, if it is one of these.
pub(super) fn operation(inst: &Inst) -> Option<Operation> {
    OPERATIONS.iter().find(|row| row.0 == inst).map(|row| row.1)
}

/// The links of a difference whose borrow has the other sense.
pub(super) fn with_other_borrow(inverts: bool) -> impl Iterator<Item = &'static Inst> {
    let is_other = move |row: &&(&Inst, Operation)| matches!(row.1, Link { first: Sub | Sbc, inverts_borrow } if inverts_borrow != inverts);
    OPERATIONS.iter().filter(is_other).map(|row| row.0)
}

crate::address_mode! {
    /// A pair plus a number. A frame's slot may be at any offset.
    MEMORY(base: PAIRS, offset: NUMBER) = (add base offset);
    register(p: PAIRS)          p                                     => p, 0;
    offset(p: PAIRS, c: NUMBER) (add p c) if holds((0..255).contains(&c)) => p, c;
}

crate::patterns! {
    set PATTERNS;
    address(s: SYMBOL)              (global_address s)               => (ZLI s);
    indexed(x: PAIRS, s: SYMBOL)    (add x (global_address s))       => (ZADDI x s);
    load(s: SYMBOL)                 (load.i16 (global_address s))    => (ZLDA s);
    load_byte(s: SYMBOL)            (zextload.i8 (global_address s)) => (ZLDBA s);
    store(x: PAIRS, s: SYMBOL)      (store.i16 x (global_address s)) => (ZSTA x s);
    store_byte(x: PAIRS, s: SYMBOL) (store.i8 x (global_address s))  => (ZSTBA x s);
    nonzero(c: PAIRS, to: LABEL)    (brcond c to)                    => (ZBNEI c 0 to);
}

/// The lifted instructions and their patterns, for the target's list of extensions.
pub static EXTENSION: Extension =
    Extension { instructions: &[ALL], patterns: &[PATTERNS], ..Extension::EMPTY };

/// A stack for frames, which `zsp` points at. The return address is `zlink`: storing that pulls it
/// from the hardware stack, and loading it pushes it back.
pub static FRAME: Frame = Frame {
    stack_pointer: ZSP,
    frame_pointer: Z8,
    base_pointer: Z9,
    return_address: ReturnAddress::Register(ZLINK),
    reserved: &[ZLINK],
    reach: i16::MAX as i64,
    jump_reach: u16::MAX as i64,
    scratch: &[],
    jump: &ZJMP,
    far_jump: None,
    copy: |code, _, to, from| code.emit(&ZMOV, &[to.into(), from.into()]),
    load: |code, _, reg, at| match reg {
        ZLINK => code.emit(&ZPUSH_LINK, &[at.base.into(), at.offset.into()]),
        _ => code.emit(&ZLD, &[reg.into(), at.base.into(), at.offset.into()]),
    },
    store: |code, _, reg, at| match reg {
        ZLINK => code.emit(&ZPULL_LINK, &[at.base.into(), at.offset.into()]),
        _ => code.emit(&ZST, &[reg.into(), at.base.into(), at.offset.into()]),
    },
    add_immediate: |code, reg, at| {
        code.emit(&ZADDI, &[reg.into(), at.base.into(), i64::from(at.offset as i16).into()])
    },
    align_down: |code, reg, align| {
        code.emit(&ZANDI, &[reg.into(), reg.into(), (-i64::from(align)).into()])
    },
};

crate::calling_convention! {
    /// Eight pairs for arguments. Variadic arguments are all on the stack for frames.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7]);
            word                 => Stack;
        }
        returns { word => Regs(&[Z0, Z1, Z2, Z3]); }
        callee_saved: &[Z8, Z9, Z10, Z11, Z12, Z13, Z14, Z15, Z16, Z17],
        stack_align: 2,
    }
}

/// The one ABI.
pub static ABIS: &[Abi] =
    &[Abi { names: &["standard"], requires: Requires::NOTHING, c: &C, fast: &C, library: &C }];
