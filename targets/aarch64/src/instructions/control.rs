//! Branches, calls, the addresses of symbols, and the system instructions that programs use.

use dagsmith_desc::conditions::*;
use dagsmith_desc::{Format, ImmKind, Requires, aliases, formats, instructions};

use super::*;
use crate::immediates::*;
use crate::object::*;
use crate::registers::*;
use crate::tables::family;

formats! {
    /// A jump.
    JUMP:     32 { op[31:26] target[25:0] }
    /// A call, which has a relocation of its own.
    LINK:     32 { op[31:26] target[25:0] }
    /// A conditional branch.
    BRANCH:   32 { sf[31] op[30:24] target[23:5] rt[4:0] }
    /// A branch on one bit.
    BIT:      32 { upper[31] op[30:24] bit[23:19] target[18:5] rt[4:0] }
    /// A jump through a register.
    THROUGH:  32 { op[31:10] rn[9:5] low[4:0] }
    /// The address of a byte.
    PLACE:    32 { op[31, 28:24] target[23:5, 30:29] rd[4:0] }
    /// The address of a page.
    PAGE:     32 { op[31, 28:24] target[23:5, 30:29] rd[4:0] }
    /// Sixteen bits: a system register, or the number of an exception.
    SYSTEM:   32 { op[31:21] imm[20:5] rt[4:0] }
    /// An instruction that does nothing on a CPU which does not know its number.
    HINTED:   32 { op[31:12, 4:0] imm[11:5] }
    /// A barrier.
    BARRIER:  32 { op[31:12] domain[11:8] low[7:0] }
}

/// A directive that has no bytes, and puts a relocation on the next instruction.
enum Mark {}
impl Mark {
    const FORMAT: &Format = &Format { name: "Mark", ..Format::sized(0, None) };
}

const HINT_OP: u64 = 0xd_5032 << 5 | 0x1f;
static HINT_NUMBER: ImmKind = ImmKind::unsigned(7);

const THREAD: i64 = 0xde82;

#[rustfmt::skip]
const DOMAINS: &[(u64, &str)] = &[
    (1, "oshld"), (2, "oshst"),  (3, "osh"),  (5, "nshld"), (6, "nshst"), (7, "nsh"),
    (9, "ishld"), (10, "ishst"), (11, "ish"), (13, "ld"),   (14, "st"),   (15, "sy"),
];
static DOMAIN: ImmKind =
    ImmKind::unsigned(4).named(DOMAINS).named_in_groups(&[(Requires::NOTHING, &[DOMAINS])]);

instructions! {
    set CONTROL;
    form Jump: JUMP (target: FAR) "{target}" [] {
        B     "b"    [op = 0x05] { (br target) }
    }
    form Call: LINK (target: FAR) "{target}" [] {
        BL    "bl"   [op = 0x25] { (call target) }
    }
    form Through: THROUGH (rn: GPR_X) "{rn}" [low = 0] {
        BR    "br"   [op = 0x35_87c0] { (brind rn) }
        BLR   "blr"  [op = 0x35_8fc0] { (call rn) }
    }
    form Branch: BRANCH (f: FLAGS @ NZCV, target: NEAR) "{target}" [sf = 0, op = 0x54] {
        B_EQ  "b.eq" [rt = 0]  { (brcond (flags_hold f {EQ}) target) }
        B_NE  "b.ne" [rt = 1]  { (brcond (flags_hold f {NE}) target) }
        B_HS  "b.hs" [rt = 2]  { (brcond (flags_hold f {UGE}) target) }
        B_LO  "b.lo" [rt = 3]  { (brcond (flags_hold f {ULT}) target) }
        B_MI  "b.mi" [rt = 4]  { (brcond (flags_hold f {NEGATIVE}) target) }
        B_PL  "b.pl" [rt = 5]  { (brcond (flags_hold f {NOT_NEGATIVE}) target) }
        B_VS  "b.vs" [rt = 6]  { (brcond (flags_hold f {OVERFLOW}) target) }
        B_VC  "b.vc" [rt = 7]  { (brcond (flags_hold f {ORDERED}) target) }
        B_HI  "b.hi" [rt = 8]  { (brcond (flags_hold f {UGT}) target) }
        B_LS  "b.ls" [rt = 9]  { (brcond (flags_hold f {ULE}) target) }
        B_GE  "b.ge" [rt = 10] { (brcond (flags_hold f {GE}) target) }
        B_LT  "b.lt" [rt = 11] { (brcond (flags_hold f {LT}) target) }
        B_GT  "b.gt" [rt = 12] { (brcond (flags_hold f {GT}) target) }
        B_LE  "b.le" [rt = 13] { (brcond (flags_hold f {LE}) target) }
    }
    form ZeroW: BRANCH (rt: GPR_W, target: NEAR) "{rt}, {target}" [sf = 0] {
        CBZ_W      "cbz"  [op = 0x34] { (brcond (seteq rt 0) target) }
        CBNZ_W     "cbnz" [op = 0x35] { (brcond (setne rt 0) target) }
    }
    form ZeroX: BRANCH (rt: GPR_X, target: NEAR) "{rt}, {target}" [sf = 1] {
        CBZ_X      "cbz"  [op = 0x34] { (brcond (seteq rt 0) target) }
        CBNZ_X     "cbnz" [op = 0x35] { (brcond (setne rt 0) target) }
    }
    form LowerBit: BIT (rt: GPR_W, bit: UIMM5, target: NEAREST) "{rt}, #{bit}, {target}" [upper = 0] {
        TBZ_W      "tbz"  [op = 0x36] { (brcond (seteq (and (srl rt bit) 1) 0) target) }
        TBNZ_W     "tbnz" [op = 0x37] { (brcond (setne (and (srl rt bit) 1) 0) target) }
    }
    form UpperBit: BIT (rt: GPR_X, bit: UPPER_BIT, target: NEAREST) "{rt}, #{bit}, {target}" [upper = 1] {
        TBZ_X      "tbz"  [op = 0x36] { (brcond (seteq (and (srl rt bit) 1) 0) target) }
        TBNZ_X     "tbnz" [op = 0x37] { (brcond (setne (and (srl rt bit) 1) 0) target) }
    }
    form Tail: pseudo (target: FAR) "{target}" [] {
        TAIL       "" [] { (tail_call target) } => (B target);
    }
    form TailThrough: pseudo (rn: GPR_TAIL) "{rn}" [] {
        TAIL_THROUGH "" [] { (tail_call rn) }   => (BR rn);
    }

    form Place: PLACE (target: BYTES) -> (rd: GPR_X) "{rd}, {target}" [] {
        ADR   "adr"  [op = 0x10] { rd = (add target 0) }
    }
    form Page: PAGE (target: PAGES) -> (rd: GPR_X) "{rd}, {target}" [] {
        ADRP  "adrp" [op = 0x30] { rd = (add (and (pc) {-4096}) target) }
    }
    form Marker: Mark (symbol: ADDRESS @ _) "{symbol}" [] {
        TLSDESC_CALL ".tlsdesccall" [] { nothing }
    }
    // One pseudo-instruction is made again more cheaply than it is spilled, where two are not.
    form Locate: pseudo (symbol: ADDRESS) -> (rd: GPR_X) "{rd}, {symbol}" [] {
        LOCAL_ADDRESS "" [] { rd = (global_address symbol) }
            => (ADRP rd symbol), (ADDI_X rd rd (%LO12 symbol));
        GOT_ADDRESS   "" [] { rd = (got_address symbol) }
            => (ADRP rd (%GOT symbol)), (LDR_X rd rd (%GOT_LO12 symbol));
        TLS_OFFSET    "" [] effects [] {}
            => (ADRP rd (%GOTTPREL symbol)), (LDR_X rd rd (%GOTTPREL_LO12 symbol));
    }
    form Thread: pseudo () -> (rd: GPR_X) "{rd}" [] {
        THREAD_POINTER "" [] { rd = (thread_pointer) } => (MRS rd {THREAD});
    }
    // The linker rewrites the first five as a whole. The function keeps every other register.
    form Descriptor: pseudo (symbol: ADDRESS) -> (rd: GPR_X @ X0) "{symbol}" [] clobbers [X1, X30, NZCV] {
        TLS_DESCRIPTOR "" [] effects [OPAQUE] { rd = (tls_descriptor symbol) } =>
            (ADRP [X0] (%TLSDESC symbol)), (LDR_X [X1] [X0] (%TLSDESC_LO12 symbol)),
            (ADDI_X [X0] [X0] (%TLSDESC_LO12 symbol)), (TLSDESC_CALL symbol), (BLR [X1]),
            (MRS [X1] {THREAD}), (ADD_X [X0] [X0] [X1]);
    }

    form Bare: WHOLE () "" [] {
        RET   "ret"   [bits = 0xd65f_03c0] { (ret) }
        NOP   "nop"   [bits = 0xd503_201f] { nothing }
        YIELD "yield" [bits = 0xd503_203f] { nothing }
        WFE   "wfe"   [bits = 0xd503_205f] { nothing }
        WFI   "wfi"   [bits = 0xd503_207f] { nothing }
        SEV   "sev"   [bits = 0xd503_209f] { nothing }
        CLREX "clrex" [bits = 0xd503_3f5f] { nothing }
        ISB   "isb"   [bits = 0xd503_3fdf] { nothing }
    }
    form Hint: HINTED (imm: HINT_NUMBER) "#{imm}" [op = HINT_OP] {
        HINT    "hint"    [] {}
    }
    // Armv8.3 signs and checks the return address with these, and Armv8.5 marks a branch's target.
    form NamedHint: HINTED () "" [op = HINT_OP] {
        PACIASP "paciasp" [imm = 25] { nothing }
        PACIBSP "pacibsp" [imm = 27] { nothing }
        AUTIASP "autiasp" [imm = 29] { nothing }
        AUTIBSP "autibsp" [imm = 31] { nothing }
        BTI     "bti"     [imm = 32] { nothing }
    }
    form CallTarget: HINTED () "c"  [op = HINT_OP] { BTI_C  "bti" [imm = 34] { nothing } }
    form JumpTarget: HINTED () "j"  [op = HINT_OP] { BTI_J  "bti" [imm = 36] { nothing } }
    form AnyTarget:  HINTED () "jc" [op = HINT_OP] { BTI_JC "bti" [imm = 38] { nothing } }
    form Strip: HINTED (signed: GPR_X @ X30) -> (plain: GPR_X @ X30) "" [op = HINT_OP] {
        /// Takes the signature off the return address. Without Armv8.3 there is none.
        XPACLRI "xpaclri" [imm = 7] effects [OPAQUE, FUSED] { plain = signed }
    }
    form Barrier: BARRIER (domain: DOMAIN) "{domain}" [op = 0xd_5033] {
        DSB   "dsb"   [low = 0x9f] { nothing }
        DMB   "dmb"   [low = 0xbf] { nothing }
    }
    form Exception: SYSTEM (imm: UIMM16) "#{imm}" [] {
        SVC   "svc"   [op = 0x6a0, rt = 1] {}
        BRK   "brk"   [op = 0x6a1, rt = 0] { (trap) }
    }
    form Stop: pseudo () "" [] {
        TRAP       "" [] { (trap) }       => (BRK 1);
        DEBUG_TRAP "" [] { (debug_trap) } => (BRK 0xf000);
    }
}

// Each branch on a condition without its dot, and under the condition's other name.
family! { aliases! {
    set CONTROL_ALIASES;
    "isb" "sy"        => (ISB);
    "isb" "#15"       => (ISB);
    "dmb" "#{domain}" => (DMB domain);
    "dsb" "#{domain}" => (DSB domain);
    table SPELLINGS {
        op      CC;
        "beq"   EQ;  "bne"   NE;
        "bhs"   HS;  "bcs"   HS;  "b.cs"  HS;
        "blo"   LO;  "bcc"   LO;  "b.cc"  LO;
        "bmi"   MI;  "bpl"   PL;
        "bvs"   VS;  "bvc"   VC;
        "bhi"   HI;  "bls"   LS;
        "bge"   GE;  "blt"   LT;
        "bgt"   GT;  "ble"   LE;
    }
    for SPELLINGS { $op "{target}" => ([<B_ $CC>] [NZCV] target); }
}}
