//! Ordered and exclusive accesses, and the loops that make atomic updates of them.

use dagsmith_desc::{Code, ImmKind, Inst, Operand, Ordering, formats, instructions, paste};

use super::*;
use crate::registers::*;

formats! {
    /// An ordered or exclusive access.
    EXCLUSIVE: 32 { size[31:30] op[29:21] rs[20:16] ordered[15] rt2[14:10] rn[9:5] rt[4:0] }
}

/// An [`Ordering`].
static ORDER: ImmKind = ImmKind::unsigned(3);

/// The instructions for one size of memory. Of each two, the second is ordered.
struct Cell {
    load: [&'static Inst; 2],
    store: [&'static Inst; 2],
    reserve: [&'static Inst; 2],
    commit: [&'static Inst; 2],
    /// What sign-extends a value that is narrower than its register.
    extend: Option<&'static Inst>,
    differ: &'static Inst,
}

// The semantics of exclusive accesses are those of one thread, whose reservation nothing breaks.
macro_rules! cells {
    ($($s:ident $w:ident $size:tt $ty:ident $load:ident $store:ident $extend:expr,
       $ldar:tt $stlr:tt $ldxr:tt $ldaxr:tt $stxr:tt $stlxr:tt;)+) => { paste! {
        instructions! {
            set ATOMIC;
            $(form [<Acquire $s>]: EXCLUSIVE (rn: BASE_X) -> (rt: [<GPR_ $w>]) "{rt}, [{rn}]" [size = $size, rs = 31, rt2 = 31] {
                [<LDAR_ $s>]  $ldar  [op = 0x46, ordered = 1] effects [OPAQUE, FUSED] { rt = (zextload.$ty rn) }
                [<LDXR_ $s>]  $ldxr  [op = 0x42, ordered = 0] effects [OPAQUE, FUSED] { rt = (zextload.$ty rn) }
                [<LDAXR_ $s>] $ldaxr [op = 0x42, ordered = 1] effects [OPAQUE, FUSED] { rt = (zextload.$ty rn) }
            }
            form [<Release $s>]: EXCLUSIVE (rt: [<GPR_ $w>], rn: BASE_X) "{rt}, [{rn}]" [size = $size, rs = 31, rt2 = 31] {
                [<STLR_ $s>]  $stlr  [op = 0x44, ordered = 1] effects [OPAQUE, FUSED] { (store.$ty rt rn) }
            }
            form [<Commit $s>]: EXCLUSIVE (rt: [<GPR_ $w>], rn: BASE_X) -> (#[early] rs: GPR_W) "{rs}, {rt}, [{rn}]" [size = $size, op = 0x40, rt2 = 31] {
                [<STXR_ $s>]  $stxr  [ordered = 0] effects [OPAQUE, FUSED] { rs = 0; (store.$ty rt rn) }
                [<STLXR_ $s>] $stlxr [ordered = 1] effects [OPAQUE, FUSED] { rs = 0; (store.$ty rt rn) }
            }
            form [<Read $s>]: pseudo (p: BASE_X, order: ORDER) -> (rd: [<GPR_ $w>]) "" [] {
                [<ATOMIC_LOAD_ $s>]  "" [] { rd = (atomic_load.$ty p order) } => {|code, all| [<CELL_ $s>].read(code, all)};
            }
            form [<Write $s>]: pseudo (x: [<GPR_ $w>], p: BASE_X, order: ORDER) "" [] {
                [<ATOMIC_STORE_ $s>] "" [] { (atomic_store.$ty x p order) }   => {|code, all| access(code, [<CELL_ $s>].store, all)};
            }
            form [<Update $s>]: pseudo (x: [<GPR_ $w>], p: BASE_X, order: ORDER) -> (#[early] rd: [<GPR_ $w>], #[early] new: [<GPR_ $w>]) "" [] {
                [<ATOMIC_SWAP_ $s>]  "" [] { rd = (atomic_swap.$ty x p order) } => {|code, all| [<CELL_ $s>].update(code, None, all)};
                [<ATOMIC_ADD_ $s>]   "" [] { rd = (atomic_add.$ty x p order) }  => {|code, all| [<CELL_ $s>].update(code, Some(&ADD_X), all)};
                [<ATOMIC_AND_ $s>]   "" [] { rd = (atomic_and.$ty x p order) }  => {|code, all| [<CELL_ $s>].update(code, Some(&AND_X), all)};
                [<ATOMIC_OR_ $s>]    "" [] { rd = (atomic_or.$ty x p order) }   => {|code, all| [<CELL_ $s>].update(code, Some(&ORR_X), all)};
                [<ATOMIC_XOR_ $s>]   "" [] { rd = (atomic_xor.$ty x p order) }  => {|code, all| [<CELL_ $s>].update(code, Some(&EOR_X), all)};
            }
            form [<Exchange $s>]: pseudo (old: [<GPR_ $w>], new: [<GPR_ $w>], p: BASE_X, order: ORDER) -> (#[early] rd: [<GPR_ $w>]) "" [] {
                [<CMPXCHG_ $s>]      "" [] { rd = (atomic_cmpxchg.$ty old new p order) } => {|code, all| [<CELL_ $s>].exchange(code, all)};
            })+
            form ReservePair: EXCLUSIVE (rn: BASE_X) -> (rt: GPR_X, rt2: GPR_X) "{rt}, {rt2}, [{rn}]"
                [size = 3, op = 0x43, rs = 31] {
                LDXP_X  "ldxp"  [ordered = 0] effects [OPAQUE, FUSED] { rt = (load.i64 rn); rt2 = (load.i64 (add rn 8)) }
                LDAXP_X "ldaxp" [ordered = 1] effects [OPAQUE, FUSED] { rt = (load.i64 rn); rt2 = (load.i64 (add rn 8)) }
            }
            form CommitPair: EXCLUSIVE (rt: GPR_X, rt2: GPR_X, rn: BASE_X) -> (#[early] rs: GPR_W)
                "{rs}, {rt}, {rt2}, [{rn}]" [size = 3, op = 0x41] {
                STXP_X  "stxp"  [ordered = 0] effects [OPAQUE, FUSED] { rs = 0; (store.i64 rt rn); (store.i64 rt2 (add rn 8)) }
                STLXP_X "stlxp" [ordered = 1] effects [OPAQUE, FUSED] { rs = 0; (store.i64 rt rn); (store.i64 rt2 (add rn 8)) }
            }
            form ReservePairW: EXCLUSIVE (rn: BASE_X) -> (rt: GPR_W, rt2: GPR_W) "{rt}, {rt2}, [{rn}]"
                [size = 2, op = 0x43, rs = 31] {
                LDXP_W  "ldxp"  [ordered = 0] effects [OPAQUE, FUSED] { rt = (load.i32 rn); rt2 = (load.i32 (add rn 4)) }
                LDAXP_W "ldaxp" [ordered = 1] effects [OPAQUE, FUSED] { rt = (load.i32 rn); rt2 = (load.i32 (add rn 4)) }
            }
            form CommitPairW: EXCLUSIVE (rt: GPR_W, rt2: GPR_W, rn: BASE_X) -> (#[early] rs: GPR_W)
                "{rs}, {rt}, {rt2}, [{rn}]" [size = 2, op = 0x41] {
                STXP_W  "stxp"  [ordered = 0] effects [OPAQUE, FUSED] { rs = 0; (store.i32 rt rn); (store.i32 rt2 (add rn 4)) }
                STLXP_W "stlxp" [ordered = 1] effects [OPAQUE, FUSED] { rs = 0; (store.i32 rt rn); (store.i32 rt2 (add rn 4)) }
            }
            form Fence: pseudo (order: ORDER) "" [] {
                FENCE "" [] { (fence order) } => {fence};
            }
        }

        $(static [<CELL_ $s>]: Cell = Cell {
            load: [&$load, &[<LDAR_ $s>]],
            store: [&$store, &[<STLR_ $s>]],
            reserve: [&[<LDXR_ $s>], &[<LDAXR_ $s>]],
            commit: [&[<STXR_ $s>], &[<STLXR_ $s>]],
            extend: $extend,
            differ: &[<EOR_ $w>],
        };)+
    }};
}
cells! {
    B W 0 i8  LDRB  STRB  Some(&SXTB_W), "ldarb" "stlrb" "ldxrb" "ldaxrb" "stxrb" "stlxrb";
    H W 1 i16 LDRH  STRH  Some(&SXTH_W), "ldarh" "stlrh" "ldxrh" "ldaxrh" "stxrh" "stlxrh";
    W W 2 i32 LDR_W STR_W None,          "ldar"  "stlr"  "ldxr"  "ldaxr"  "stxr"  "stlxr";
    X X 3 i64 LDR_X STR_X None,          "ldar"  "stlr"  "ldxr"  "ldaxr"  "stxr"  "stlxr";
}

const ACQUIRE: i64 = Ordering::Acquire as i64;
const RELEASE: i64 = Ordering::Release as i64;

/// Whether the ordering that ends `operands` acquires, and whether it releases.
fn sides(operands: &[Operand]) -> [usize; 2] {
    let order = operands.iter().rev().find_map(Operand::imm).unwrap_or(0);
    [RELEASE, ACQUIRE]
        .map(|other| usize::from(order > Ordering::Monotonic as i64 && order != other))
}

fn fence(code: &mut Code, operands: &[Operand]) {
    let (loads, all) = (9, 11);
    code.emit(&DMB, &[Operand::Imm(if sides(operands)[1] == 0 { loads } else { all })]);
}

fn access(code: &mut Code, [plain, ordered]: [&'static Inst; 2], operands: &[Operand]) {
    match sides(operands) {
        [0, 0] => code.emit(plain, &[operands[0], operands[1], 0.into()]),
        _ => code.emit(ordered, &operands[..2]),
    }
}

// The loops are written after allocation, since a spill inside one could break the reservation for ever.
impl Cell {
    fn read(&self, code: &mut Code, operands: &[Operand]) {
        access(code, self.load, operands);
        self.extend(code, operands[0]);
    }

    fn extend(&self, code: &mut Code, reg: Operand) {
        self.extend.into_iter().for_each(|inst| code.emit(inst, &[reg, reg]));
    }

    fn update(&self, code: &mut Code, combine: Option<&'static Inst>, operands: &[Operand]) {
        let ([rd, new, x, p], [acquire, release]) =
            (std::array::from_fn(|at| operands[at]), sides(operands));
        let again = code.new_label();
        code.place(again);
        code.emit(self.reserve[acquire], &[rd, p]);
        combine.into_iter().for_each(|inst| code.emit(inst, &[new, rd, x]));
        code.emit(self.commit[release], &[X16.into(), if combine.is_some() { new } else { x }, p]);
        code.emit(&CBNZ_W, &[X16.into(), again.into()]);
        self.extend(code, rd);
    }

    fn exchange(&self, code: &mut Code, operands: &[Operand]) {
        let ([rd, old, new, p], [acquire, release]) =
            (std::array::from_fn(|at| operands[at]), sides(operands));
        let (again, done) = (code.new_label(), code.new_label());
        code.place(again);
        code.emit(self.reserve[acquire], &[rd, p]);
        self.extend(code, rd);
        code.emit(self.differ, &[X16.into(), rd, old]);
        code.emit(&CBNZ_X, &[X16.into(), done.into()]);
        code.emit(self.commit[release], &[X16.into(), new, p]);
        code.emit(&CBNZ_W, &[X16.into(), again.into()]);
        code.place(done);
    }
}
