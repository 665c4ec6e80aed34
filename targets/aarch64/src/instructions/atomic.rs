//! Ordered and exclusive accesses, and atomic updates: loops of those, or one instruction of [LSE](super::lse).

use dagsmith_desc::{Code, ImmKind, Inst, Operand, Ordering, formats, instructions};

use super::*;
use crate::features::LSE;
use crate::registers::*;
use crate::tables::family;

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
    swap_if_equal: &'static Inst,
}

// The semantics of exclusive accesses are those of one thread, whose reservation nothing breaks.
family! {
    table SIZES {
        S  suffix  size  ty   width  LOAD   STORE  extend;
        B  "b"     0     i8   W      LDRB   STRB   [Some(&SXTB_W)];
        H  "h"     1     i16  W      LDRH   STRH   [Some(&SXTH_W)];
        W  ""      2     i32  W      LDR_W  STR_W  None;
        X  ""      3     i64  X      LDR_X  STR_X  None;
    }
    let $unmoved = effects [OPAQUE, FUSED];
    let $CELL = [<CELL_ $S>];

    instructions! {
        set ATOMIC;
        for SIZES { for WIDTHS[$width] {
            form [<Acquire $S>]: EXCLUSIVE (rn: BASE_X) -> (rt: $GPR) "{rt}, [{rn}]" [size = $size, rs = 31, rt2 = 31] {
                [<LDAR_ $S>]  "ldar$suffix"  [op = 0x46, ordered = 1] $unmoved { rt = (zextload.$ty rn) }
                [<LDXR_ $S>]  "ldxr$suffix"  [op = 0x42, ordered = 0] $unmoved { rt = (zextload.$ty rn) }
                [<LDAXR_ $S>] "ldaxr$suffix" [op = 0x42, ordered = 1] $unmoved { rt = (zextload.$ty rn) }
            }
            form [<Release $S>]: EXCLUSIVE (rt: $GPR, rn: BASE_X) "{rt}, [{rn}]" [size = $size, rs = 31, rt2 = 31] {
                [<STLR_ $S>]  "stlr$suffix"  [op = 0x44, ordered = 1] $unmoved { (store.$ty rt rn) }
            }
            form [<Commit $S>]: EXCLUSIVE (rt: $GPR, rn: BASE_X) -> (#[early] rs: GPR_W)
                    "{rs}, {rt}, [{rn}]" [size = $size, rt2 = 31] {
                [<STXR_ $S>]  "stxr$suffix"  [op = 0x40, ordered = 0] $unmoved { rs = 0; (store.$ty rt rn) }
                [<STLXR_ $S>] "stlxr$suffix" [op = 0x40, ordered = 1] $unmoved { rs = 0; (store.$ty rt rn) }
            }

            form [<Read $S>]: pseudo (p: BASE_X, order: ORDER) -> (rd: $GPR) "" [] {
                [<ATOMIC_LOAD_ $S>] "" [] { rd = (atomic_load.$ty p order) } => {|code, all| $CELL.read(code, all)};
            }
            form [<Write $S>]: pseudo (x: $GPR, p: BASE_X, order: ORDER) "" [] {
                [<ATOMIC_STORE_ $S>] "" [] { (atomic_store.$ty x p order) }
                    => {|code, all| access(code, $CELL.store, all)};
            }
            table UPDATES {
                OP    operator     combine         SINGLE;
                SWAP  atomic_swap  None            SWP;
                ADD   atomic_add   [Some(&ADD_X)]  LDADD;
                AND   atomic_and   [Some(&AND_X)]  LDCLR;
                OR    atomic_or    [Some(&ORR_X)]  LDSET;
                XOR   atomic_xor   [Some(&EOR_X)]  LDEOR;
            }
            table EXTREMES { op; smin; smax; umin; umax; }
            form [<Update $S>]: pseudo (x: $GPR, p: BASE_X, order: ORDER)
                    -> (#[early] rd: $GPR, #[early] new: $GPR) "" [] {
                for UPDATES {
                    [<ATOMIC_ $OP _ $S>] "" [] { rd = ($operator.$ty x p order) }
                        => {|code, all| $CELL.update(code, $combine, &[<$SINGLE _ $S>], all)};
                }
            }
            form [<Extreme $S>]: pseudo (x: $GPR, p: BASE_X, order: ORDER) -> (rd: $GPR) "" [] where [LSE] {
                for EXTREMES {
                    [<ATOMIC_ $op:upper _ $S>] "" [] { rd = ([<atomic_ $op>].$ty x p order) }
                        => {|code, all| $CELL.fetch(code, &[<LD $op:upper _ $S>], all)};
                }
            }
            form [<Exchange $S>]: pseudo (old: $GPR, new: $GPR, p: BASE_X, order: ORDER) -> (#[early] rd: $GPR) "" [] {
                [<CMPXCHG_ $S>] "" [] { rd = (atomic_cmpxchg.$ty old new p order) }
                    => {|code, all| $CELL.exchange(code, all)};
            }
        }}

        for SIZES[X W] { for WIDTHS[$width] {
            let $next = (add rn {$bits / 8});
            form [<ReservePair $S>]: EXCLUSIVE (rn: BASE_X) -> (rt: $GPR, rt2: $GPR)
                    "{rt}, {rt2}, [{rn}]" [size = $size, op = 0x43, rs = 31] {
                [<LDXP_ $S>]  "ldxp"  [ordered = 0] $unmoved { rt = (load.$ty rn); rt2 = (load.$ty $next) }
                [<LDAXP_ $S>] "ldaxp" [ordered = 1] $unmoved { rt = (load.$ty rn); rt2 = (load.$ty $next) }
            }
            form [<CommitPair $S>]: EXCLUSIVE (rt: $GPR, rt2: $GPR, rn: BASE_X) -> (#[early] rs: GPR_W)
                    "{rs}, {rt}, {rt2}, [{rn}]" [size = $size, op = 0x41] {
                [<STXP_ $S>]  "stxp"  [ordered = 0] $unmoved { rs = 0; (store.$ty rt rn); (store.$ty rt2 $next) }
                [<STLXP_ $S>] "stlxp" [ordered = 1] $unmoved { rs = 0; (store.$ty rt rn); (store.$ty rt2 $next) }
            }
        }}

        form Fence: pseudo (order: ORDER) "" [] {
            FENCE "" [] { (fence order) } => {fence};
        }
    }

    for SIZES {
        static $CELL: Cell = Cell {
            load: [&$LOAD, &[<LDAR_ $S>]],
            store: [&$STORE, &[<STLR_ $S>]],
            reserve: [&[<LDXR_ $S>], &[<LDAXR_ $S>]],
            commit: [&[<STXR_ $S>], &[<STLXR_ $S>]],
            extend: $extend,
            differ: &[<EOR_ $width>],
            swap_if_equal: &[<CAS_ $S>],
        };
    }
}

const ACQUIRE: i64 = Ordering::Acquire as i64;
const RELEASE: i64 = Ordering::Release as i64;

/// Whether the ordering that ends `operands` acquires, and whether it releases.
fn sides(operands: &[Operand]) -> [usize; 2] {
    let order = operands.iter().rev().find_map(Operand::imm).unwrap_or(0);
    [RELEASE, ACQUIRE]
        .map(|other| usize::from(order > Ordering::Monotonic as i64 && order != other))
}

/// The same two answers, as the operand of an instruction of LSE.
fn both_sides(operands: &[Operand]) -> Operand {
    let [acquire, release] = sides(operands);
    Operand::Imm((2 * acquire + release) as i64)
}

fn fence(code: &mut Code, operands: &[Operand]) {
    const ISHLD: i64 = 9;
    const ISH: i64 = 11;
    let [_, releases] = sides(operands);
    code.emit(&DMB, &[Operand::Imm(if releases == 0 { ISHLD } else { ISH })]);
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
        if let Some(inst) = self.extend {
            code.emit(inst, &[reg, reg]);
        }
    }

    /// An update by the one instruction `single`.
    fn fetch(&self, code: &mut Code, single: &'static Inst, operands: &[Operand]) {
        let [rd, x, p] = std::array::from_fn(|at| operands[at]);
        code.emit(single, &[rd, x, p, both_sides(operands)]);
        self.extend(code, rd);
    }

    /// An update by `single` under LSE, and otherwise by a loop that has `combine` in it.
    fn update(
        &self,
        code: &mut Code,
        combine: Option<&'static Inst>,
        single: &'static Inst,
        operands: &[Operand],
    ) {
        let [rd, new, mut x, p, order] = std::array::from_fn(|at| operands[at]);
        if code.machine().has(LSE) {
            // The instruction clears the bits that it is given.
            if combine == Some(&AND_X) {
                code.emit(&ORN_X, &[new, XZR.into(), x]);
                x = new;
            }
            return self.fetch(code, single, &[rd, x, p, order]);
        }
        let [acquire, release] = sides(operands);
        let again = code.new_label();
        code.place(again);
        code.emit(self.reserve[acquire], &[rd, p]);
        if let Some(inst) = combine {
            code.emit(inst, &[new, rd, x]);
        }
        code.emit(self.commit[release], &[X16.into(), if combine.is_some() { new } else { x }, p]);
        code.emit(&CBNZ_W, &[X16.into(), again.into()]);
        self.extend(code, rd);
    }

    fn exchange(&self, code: &mut Code, operands: &[Operand]) {
        let [rd, old, new, p] = std::array::from_fn(|at| operands[at]);
        if code.machine().has(LSE) {
            code.emit(&ORR_X, &[rd, XZR.into(), old]);
            code.emit(self.swap_if_equal, &[rd, rd, new, p, both_sides(operands)]);
            return self.extend(code, rd);
        }
        let [acquire, release] = sides(operands);
        let again = code.new_label();
        let done = code.new_label();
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
