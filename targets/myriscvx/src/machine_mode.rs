//! Machine mode, as the privileged specification defines it for a hart that has no other mode.

use dagsmith_desc::control::Contents::{Counter, Field, Pending};
use dagsmith_desc::control::ControlAction::{Clear, Raise, Return, Set, Wait, Write};
use dagsmith_desc::control::Counter::{Cycles, Instructions, Time};
use dagsmith_desc::control::Source::{self, Operand};
use dagsmith_desc::control::{
    ControlInstruction, ControlRegister as Csr, Exception, Link, Traps, Vector,
};
use dagsmith_desc::{Extension, Machine, Requires};

use crate::instructions::*;
use crate::{C, E, F, WORD64};

pub(crate) static EXTENSION: Extension = Extension {
    control_registers: REGISTERS,
    control_instructions: INSTRUCTIONS,
    traps: Some(&TRAPS),
    ..Extension::EMPTY
};

const RV32: Requires = Requires::NOTHING.without(WORD64);
const FLOAT: Requires = Requires::NOTHING.with(F);

const STATUS_MIE: u64 = 1 << 3;
const STATUS_MPIE: u64 = 1 << 7;

static FCSR: Csr = Csr::new(0x003, "fcsr").writable(0xff).unsimulated(0xe0).only(FLOAT);
static MSTATUS: Csr = Csr::new(0x300, "mstatus").reset(status).writable(STATUS_MIE | STATUS_MPIE);
static MIE: Csr = Csr::new(0x304, "mie").writable(0xffff_0888);
static MTVEC: Csr = Csr::new(0x305, "mtvec").writable(!2);
static MEPC: Csr = Csr::new(0x341, "mepc").writable(!1).only(Requires::NOTHING.with(C));
static MCAUSE: Csr = Csr::new(0x342, "mcause");
static MTVAL: Csr = Csr::new(0x343, "mtval");

/// Protection entries and event counters are optional, and their registers are then zero.
#[rustfmt::skip]
static REGISTERS: &[&Csr] = &[
    &Csr::new(0x001, "fflags").holding(Field(&FCSR, 0)).writable(0x1f).only(FLOAT),
    &Csr::new(0x002, "frm").holding(Field(&FCSR, 5)).writable(7).unsimulated(7).only(FLOAT),
    &FCSR,

    &MSTATUS, &MIE, &MTVEC, &MEPC, &MCAUSE, &MTVAL,
    &Csr::new(0x301, "misa").reset(isa).writable(0),
    &Csr::new(0x310, "mstatush").writable(0).only(RV32),
    &Csr::new(0x340, "mscratch"),
    &Csr::new(0x341, "mepc").writable(!3).only(Requires::NOTHING.without(C)),
    &Csr::new(0x344, "mip").holding(Pending).writable(0),
    &Csr::new(0x3a0, "pmpcfg0").writable(0).through(0x3ef),

    &Csr::new(0xb00, "mcycle").holding(Counter(Cycles, 0)),
    &Csr::new(0xb02, "minstret").holding(Counter(Instructions, 0)),
    &Csr::new(0xb80, "mcycleh").holding(Counter(Cycles, 32)).only(RV32),
    &Csr::new(0xb82, "minstreth").holding(Counter(Instructions, 32)).only(RV32),
    &Csr::new(0xc00, "cycle").holding(Counter(Cycles, 0)).read_only(),
    &Csr::new(0xc01, "time").holding(Counter(Time, 0)).read_only(),
    &Csr::new(0xc02, "instret").holding(Counter(Instructions, 0)).read_only(),
    &Csr::new(0xc80, "cycleh").holding(Counter(Cycles, 32)).read_only().only(RV32),
    &Csr::new(0xc81, "timeh").holding(Counter(Time, 32)).read_only().only(RV32),
    &Csr::new(0xc82, "instreth").holding(Counter(Instructions, 32)).read_only().only(RV32),
    &Csr::new(0x320, "mcountinhibit").writable(0),
    &Csr::new(0x323, "mhpmevent3").writable(0).through(0x33f),
    &Csr::new(0xb03, "mhpmcounter3").writable(0).through(0xb1f),
    &Csr::new(0xb83, "mhpmcounter3h").writable(0).through(0xb9f).only(RV32),
    &Csr::new(0xc03, "hpmcounter3").read_only().through(0xc1f),
    &Csr::new(0xc83, "hpmcounter3h").read_only().through(0xc9f).only(RV32),

    &Csr::new(0xf11, "mvendorid").read_only(),
    &Csr::new(0xf12, "marchid").read_only(),
    &Csr::new(0xf13, "mimpid").read_only(),
    &Csr::new(0xf14, "mhartid").read_only(),
    &Csr::new(0xf15, "mconfigptr").read_only(),
];

const CSR: Source = Operand("csr");

#[rustfmt::skip]
static INSTRUCTIONS: &[ControlInstruction] = &[
    ControlInstruction::new(&CSRRW,  Write(CSR, Operand("rs1"))),
    ControlInstruction::new(&CSRRS,  Set(CSR, Operand("rs1"))),
    ControlInstruction::new(&CSRRC,  Clear(CSR, Operand("rs1"))),
    ControlInstruction::new(&CSRRWI, Write(CSR, Operand("value"))),
    ControlInstruction::new(&CSRRSI, Set(CSR, Operand("value"))),
    ControlInstruction::new(&CSRRCI, Clear(CSR, Operand("value"))),
    ControlInstruction::new(&MRET,   Return),
    ControlInstruction::new(&WFI,    Wait),
    ControlInstruction::new(&ECALL,  Raise(Exception::SystemCall)),
    ControlInstruction::new(&SRET,   Raise(Exception::IllegalInstruction)),
    ControlInstruction::new(&DRET,   Raise(Exception::IllegalInstruction)),
];

#[rustfmt::skip]
static TRAPS: Traps = Traps {
    return_address: Link::Control(&MEPC),
    saved_enable: Some((&MSTATUS, STATUS_MPIE)),
    mask: Some(&MIE),
    cause: Some(&MCAUSE),
    fault_address: Some(&MTVAL),
    interrupts: &[
        ("external", 11), ("software", 3), ("timer", 7),
        ("local15", 31), ("local14", 30), ("local13", 29), ("local12", 28), ("local11", 27), ("local10", 26),
        ("local9", 25),  ("local8", 24),  ("local7", 23),  ("local6", 22),  ("local5", 21),  ("local4", 20),
        ("local3", 19),  ("local2", 18),  ("local1", 17),  ("local0", 16),
    ],
    exceptions: &[
        (Exception::MisalignedJump, 0),     (Exception::FetchFault, 1),
        (Exception::IllegalInstruction, 2), (Exception::Trap, 2),
        (Exception::Breakpoint, 3),
        (Exception::MisalignedLoad, 4),     (Exception::LoadFault, 5),
        (Exception::MisalignedStore, 6),    (Exception::StoreFault, 7),
        (Exception::SystemCall, 11),
    ],
    ..Traps::new(Vector::Register { register: &MTVEC, mode: 3, stride: 4 }, (&MSTATUS, STATUS_MIE))
};

/// The previous mode is always machine mode, and the float registers always count as dirty.
fn status(machine: &Machine) -> u64 {
    const MPP: u64 = 3 << 11;
    const FS: u64 = 3 << 13;
    let some_dirty = 1 << (machine.word().bits() - 1);
    if machine.has(F) { MPP | FS | some_dirty } else { MPP }
}

/// The width in the top two bits, and a bit for each extension whose name is one letter.
fn isa(machine: &Machine) -> u64 {
    let bits = machine.word().bits();
    let on = machine.target().features().filter(|it| machine.has(it.bit) && it.name.len() == 1);
    let letters = on.flat_map(|it| it.name.bytes()).chain((!machine.has(E)).then_some(b'i'));
    let width = u64::from(bits / 32) << (bits - 2);
    letters.filter(u8::is_ascii_lowercase).fold(width, |all, letter| all | 1 << (letter - b'a'))
}
