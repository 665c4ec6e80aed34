//! What the trials need to know about each target: how to load and store its registers, where its
//! programs run, and which of its instructions cannot be tried.

use std::path::Path;
use std::process::Command;

use dagsmith_desc::{Inst, Machine, McInst, Operand, Reg, TargetOptions};
use dagsmith_harness::Machine as Platform;

const TIME_LIMIT: u32 = 60;

pub struct Cpu {
    pub machine: Machine,
    /// The registers of a state, each with its number of bits.
    pub registers: Vec<(Reg, u32)>,
    /// The registers that the driver keeps for itself. The first points at the record.
    pub driver_registers: &'static [Reg],
    /// The reserved registers that any pseudo-instruction may overwrite.
    pub scratch: &'static [Reg],
    pub flags: Option<Flags>,
    /// The flags of an instruction's result on which selection may rely.
    pub defined_flags: fn(&Inst) -> u128,
    /// The bits that must be set above a single in its register.
    pub above_single: u128,
    /// Whether arithmetic gives only the positive quiet NaN. Otherwise any NaN will do.
    pub has_one_nan: bool,
    /// Whether a pseudo-instruction may use the memory below the stack pointer.
    pub has_red_zone: bool,
    /// The load that a conditional store needs before it, into a register of the driver.
    pub reservation: fn(&McInst) -> Option<McInst>,
    /// What makes llvm-mc choose the encoding that the instruction's row has.
    pub prefix: fn(&Inst) -> &'static str,
    /// The assembly that loads a register from this offset in the record, and that which stores it.
    pub transfer: fn(&Machine, Reg, usize) -> [String; 2],
    /// Defines `leave_for`, a jump that changes no register of the state.
    pub prelude: &'static str,
    /// The program's loop. See [`super::program`].
    pub driver: &'static str,
    pub assembler_flags: Vec<String>,
    pub runner: fn(&Path) -> Command,
    pub exempt: &'static [Exempt],
    /// The fewest instructions that must have run on the CPU.
    pub min_run: usize,
    /// The fewest that must have run in the simulator, which stops at an opaque part of an expansion.
    pub min_simulated: usize,
}

/// Instructions that have semantics and cannot be tried.
pub struct Exempt {
    pub names: &'static [&'static str],
    pub reason: &'static str,
}

/// Where a CPU keeps the flags that semantics number from overflow, bit 0, to negative, bit 3.
pub struct Flags {
    pub reg: Reg,
    /// The CPU's bit for each of those.
    bits: &'static [u32],
    /// The declared flags that are the opposite of the CPU's.
    inverted: u128,
}

impl Flags {
    pub fn to_native(&self, declared: u128) -> u128 {
        self.bits
            .iter()
            .enumerate()
            .map(|(at, bit)| ((declared ^ self.inverted) >> at & 1) << bit)
            .sum()
    }

    pub fn to_declared(&self, native: u128) -> u128 {
        self.bits.iter().enumerate().map(|(at, bit)| (native >> bit & 1) << at).sum::<u128>()
            ^ self.inverted
    }
}

/// The registers of some class that hold a value and are not the driver's, with their widths.
fn state_registers(machine: &Machine, driver: &[Reg], flags: Option<&Flags>) -> Vec<(Reg, u32)> {
    let width = |reg: Reg| match flags {
        Some(flags) if flags.reg == reg => Some(flags.bits.len() as u32),
        _ => {
            let classes =
                machine.target().classes.iter().filter(|class| class.members.contains(reg));
            let widths =
                classes.flat_map(|class| class.types).map(|&ty| machine.resolve(ty).bits());
            widths.filter(|&bits| bits <= u128::BITS).max()
        }
    };
    (0..machine.target().registers.len() as u8)
        .map(Reg)
        .filter(|reg| machine.reg(*reg).constant.is_none() && !driver.contains(reg))
        .filter(|reg| !machine.stacked_registers().contains(*reg))
        .filter_map(|reg| Some((reg, width(reg)?)))
        .collect()
}

fn emulated(platform: Platform, options: &[&str], program: &Path) -> Command {
    let mut command = platform.emulator(TIME_LIMIT);
    command.args(options).arg(program);
    command
}

pub fn myriscvx(machine: Machine) -> Cpu {
    use dagsmith::myriscvx::instructions::{LR_D, LR_W, SC_D, SC_W};
    use dagsmith::myriscvx::registers::{GPR, S10, S11};
    let is_wide = machine.word().bits() == 64;
    let driver_registers = &[S11, S10];
    Cpu {
        registers: state_registers(&machine, driver_registers, None),
        driver_registers,
        scratch: &[],
        flags: None,
        defined_flags: |_| 0,
        above_single: 0xffff_ffff << 32,
        has_one_nan: true,
        has_red_zone: false,
        prefix: |_| "",
        reservation: |store| {
            let (_, load) =
                [(&SC_W, &LR_W), (&SC_D, &LR_D)].into_iter().find(|pair| pair.0 == store.inst)?;
            Some(McInst {
                inst: load,
                operands: [S10.into(), store.operands[2], Operand::Imm(2)][..].into(),
            })
        },
        transfer: |machine, reg, at| {
            let mnemonics = match (GPR.members.contains(reg), machine.word().bits()) {
                (true, 32) => ["lw", "sw"],
                (true, _) => ["ld", "sd"],
                (false, _) => ["fld", "fsd"],
            };
            mnemonics.map(|mnemonic| format!("{mnemonic} {}, {at}(s11)", machine.reg(reg).name))
        },
        prelude: ".option exact\n.macro leave_for to\njump \\to, s10\n.endm",
        driver: "
            _start:   lla s11, records
            next:     lw s10, ENTRY(s11); beqz s10, done; load_state; jr s10
            taken:    li s10, 1; sb s10, JUMPED(s11)
            finished: store_state
                      li a0, 1; mv a1, s11; li a2, SIZE; li a7, 64; ecall
                      addi s11, s11, SIZE; j next
            done:     li a0, 0; li a7, 93; ecall",
        assembler_flags: dagsmith_tests::instructions::llvm_flags(&machine).into(),
        runner: match is_wide {
            true => |program| emulated(Platform::RV64GC, &[], program),
            false => |program| emulated(Platform::RV32IMAFDC, &[], program),
        },
        exempt: &[
            Exempt { names: &["CZERO_EQZ", "CZERO_NEZ"], reason: "QEMU 7 lacks Zicond" },
            Exempt { names: &["WFI", "SFENCE_VMA"], reason: "user mode may not run them" },
            Exempt {
                names: &["CBO_INVAL", "CBO_CLEAN", "CBO_FLUSH"],
                reason: "QEMU 7 lacks Zicbom",
            },
            Exempt { names: &["CTZW"], reason: "QEMU 7 looks past the low word" },
        ],
        min_run: if is_wide { 230 } else { 179 },
        min_simulated: if is_wide { 230 } else { 179 },
        machine,
    }
}

pub fn x86_64() -> Cpu {
    use dagsmith::x86_64::registers::{EFLAGS, R15, VR};
    const CARRY: u128 = 0b00010;
    const PARITY: u128 = 0b10000;
    const ALL_FLAGS: u128 = 0b11111;
    let mut options = TargetOptions::default();
    options.cpu = Some("x86-64-v3".into());
    let machine = Machine::new(&dagsmith::x86_64::X86_64, options).unwrap();
    let flags = Flags { reg: EFLAGS, bits: &[11, 0, 6, 7, 2], inverted: 0 };
    let driver_registers = &[R15];
    Cpu {
        registers: state_registers(&machine, driver_registers, Some(&flags)),
        driver_registers,
        scratch: &[],
        flags: Some(flags),
        defined_flags: |inst| match inst.name {
            name if name.starts_with("BT") => CARRY,
            name if name.contains("COMI") => ALL_FLAGS,
            _ => ALL_FLAGS ^ PARITY,
        },
        above_single: 0,
        has_one_nan: false,
        has_red_zone: true,
        reservation: |_| None,
        // For a shorter prefix, it would write some moves between registers as stores.
        prefix: |inst| {
            if inst.name.starts_with("VMOV") && inst.name.ends_with("_RR") { "{vex3} " } else { "" }
        },
        transfer: |machine, reg, at| {
            if reg == EFLAGS {
                return [
                    format!("leaq {at}(%r15), %rsp; popfq"),
                    format!("leaq {at}+8(%r15), %rsp; pushfq"),
                ];
            }
            let name = machine.reg(reg).name;
            let mov = if VR.members.contains(reg) { "movups" } else { "movq" };
            [format!("{mov} {at}(%r15), %{name}"), format!("{mov} %{name}, {at}(%r15)")]
        },
        prelude: ".macro leave_for to\njmp \\to\n.endm",
        driver: "
            _start:   movl $records, %r15d
            next:     cmpq $0, ENTRY(%r15); je done; load_state; jmp *ENTRY(%r15)
            taken:    movb $1, JUMPED(%r15)
            finished: store_state
                      movl $1, %edi; movq %r15, %rsi; movl $SIZE, %edx; movl $1, %eax; syscall
                      addq $SIZE, %r15; jmp next
            done:     movl $0, %edi; movl $60, %eax; syscall",
        assembler_flags: vec!["--triple=x86_64".into()],
        runner: |program| Platform::X86_64.runner(program, TIME_LIMIT),
        exempt: &[
            Exempt { names: &["LOCK"], reason: "a prefix cannot run alone" },
            Exempt {
                names: &["CLFLUSH"],
                reason: "they fault on an address that their semantics do not access",
            },
            Exempt { names: &["MOV64_FS"], reason: "the program has no thread pointer" },
            Exempt {
                names: &[
                    "LOAD_FP",
                    "LOAD_FP_SINGLE",
                    "LOAD_FP_DOUBLE",
                    "LOAD_FP_QUAD",
                    "STORE_FP",
                    "STORE_FP_SINGLE",
                    "STORE_FP_DOUBLE",
                    "ADD_FP",
                    "SUB_FP",
                    "MUL_FP",
                    "DIV_FP",
                    "UCOMI_FP",
                    "NEG_FP",
                    "ABS_FP",
                    "SQRT_FP",
                    "SINGLE_TO_FP",
                    "DOUBLE_TO_FP",
                    "QUAD_TO_FP",
                    "FP_TO_SINGLE",
                    "FP_TO_DOUBLE",
                    "FP_TO_QUAD",
                ],
                reason: "their registers get a place on the x87 stack only within a function",
            },
            Exempt { names: &["SQRT_80"], reason: "the reference for extended floats has no root" },
        ],
        min_run: 514,
        min_simulated: 487,
        machine,
    }
}

pub fn aarch64() -> Cpu {
    use dagsmith::aarch64::registers::{NZCV, SP, VECTOR, X16, X27, X28};
    let machine = Machine::new(&dagsmith::aarch64::AARCH64, TargetOptions::default()).unwrap();
    let flags = Flags { reg: NZCV, bits: &[28, 29, 30, 31], inverted: 0b0010 };
    let driver_registers = &[X28, X27];
    Cpu {
        registers: state_registers(&machine, driver_registers, Some(&flags)),
        driver_registers,
        scratch: &[X16],
        flags: Some(flags),
        defined_flags: |_| 0b1111,
        above_single: 0,
        has_one_nan: false,
        has_red_zone: false,
        // `STXR_B` and `STLXR_B` need `LDXR_B`, and so on. A pair's second register is the zero one.
        prefix: |_| "",
        reservation: |store| {
            let kind = store.inst.name.strip_prefix("STX").or(store.inst.name.strip_prefix("STLX"))?;
            let mut all = dagsmith::aarch64::AARCH64.instructions();
            let load = all.find(|inst| inst.name.strip_prefix("LDX") == Some(kind))?;
            let outputs = [X27, dagsmith::aarch64::registers::XZR].map(Operand::from);
            let operands = outputs.into_iter().take(load.form.outputs.into()).chain(store.operands.last().copied());
            Some(McInst { inst: load, operands: operands.collect() })
        },
        transfer: |machine, reg, at| {
            let place = format!("[x28, #{at}]");
            let name = match reg {
                NZCV => return [format!("ldr x27, {place}; msr nzcv, x27"), format!("mrs x27, nzcv; str x27, {place}")],
                SP => return [format!("ldr x27, {place}; mov sp, x27"), format!("mov x27, sp; str x27, {place}")],
                _ if VECTOR.members.contains(reg) => format!("q{}", machine.reg(reg).number),
                _ => machine.reg(reg).name.into(),
            };
            [format!("ldr {name}, {place}"), format!("str {name}, {place}")]
        },
        prelude: ".macro leave_for to\nb \\to\n.endm",
        driver: "
            _start:   adrp x28, records
            next:     ldr x27, [x28, #ENTRY]; cbz x27, done; load_state; ldr x27, [x28, #ENTRY]; br x27
            taken:    mov x27, #1; strb w27, [x28, #JUMPED]
            finished: store_state
                      mov x0, #1; mov x1, x28; mov x2, #SIZE; mov x8, #64; svc #0
                      add x28, x28, #SIZE; b next
            done:     mov x0, #0; mov x8, #93; svc #0",
        assembler_flags: vec!["--triple=aarch64".into()],
        // The rows describe Armv8.0, on which the hints that sign a pointer do nothing.
        runner: |program| emulated(Platform::AARCH64, &["-cpu", "cortex-a57"], program),
        exempt: &[Exempt { names: &["THREAD_POINTER"], reason: "the program has no thread pointer" }],
        min_run: 1131,
        min_simulated: 1127,
        machine,
    }
}

pub fn aarch64_with_extensions() -> Cpu {
    let mut options = TargetOptions::default();
    options.cpu = Some("neoverse-v1".into());
    Cpu {
        machine: Machine::new(&dagsmith::aarch64::AARCH64, options).unwrap(),
        assembler_flags: vec!["--triple=aarch64".into(), "--mcpu=neoverse-v1".into()],
        runner: |program| emulated(Platform::AARCH64, &["-cpu", "max"], program),
        min_run: 94,
        min_simulated: 94,
        ..aarch64()
    }
}
