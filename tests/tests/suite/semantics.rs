//! MYRISCVX's declared semantics against QEMU's, instruction by instruction.
//!
//! One program tries each instruction on edge and random values, and keeps a record of each try. It
//! is linked twice at the same addresses, with two ways to print the records.

use std::fmt::Write;
use std::process::Command;

use dagsmith::myriscvx::instructions::{JALR, LR_D, LR_W, SC_D, SC_W};
use dagsmith::myriscvx::registers::{FPR32, FPR64, GPR, ZERO};
use dagsmith::sim::{Image, ImageFormat, Input, Layout, Simulator, link};
use dagsmith_desc::{Effects, Inst, Kind, Machine, McInst, Operand, Reg, Style};
use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::instructions::{full_machines, llvm_flags, random_instance};
use dagsmith_tests::quick_or_full;
use fastrand::Rng;

/// Eight bytes each: the memory that the instruction may access, its output, and whether it jumped.
const RECORD: usize = 24;

const PRINT_IN_QEMU: &str = "li a0, 1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall";
const PRINT_IN_SIMULATOR: &str = "1: lb a0, 0(a1); sb a0, -16(zero); addi a1, a1, 1; addi a2, a2, -1; bnez a2, 1b; sb zero, -8(zero)";

#[rustfmt::skip]
const FLOATS: &[f64] = &[
    0.0, 0.5, 1.0, 2.5, 2147483647.0, 2147483648.0, 4294967295.0, 4294967296.0, 9223372036854775808.0,
    18446744073709551616.0, 1e-40, 1e-310, 3e38, f64::MAX, f64::INFINITY, f64::NAN,
];

fn integer(rng: &mut Rng) -> i64 {
    let edge = 1i64 << [0, 5, 6, 7, 11, 15, 31, 32, 63][rng.usize(..9)];
    match rng.u8(..4) {
        0 => rng.i64(..),
        1 => rng.i64(..) >> rng.u32(..64),
        2 => rng.i64(-1..=1),
        _ => edge.wrapping_add(rng.i64(-1..=1)).wrapping_mul([1, -1][rng.usize(..2)]),
    }
}

fn float_bits(rng: &mut Rng, single: bool) -> i64 {
    let magnitude = if rng.bool() { FLOATS[rng.usize(..FLOATS.len())] } else { rng.f64() * 100.0 };
    let value = if rng.bool() { magnitude } else { -magnitude };
    match rng.u8(..5) {
        0 => rng.i64(..),
        _ if single => (value as f32).to_bits().into(),
        _ => value.to_bits() as i64,
    }
}

struct Program<'a> {
    machine: &'a Machine,
    rng: Rng,
    code: String,
    data: String,
    /// The text of each try.
    tries: Vec<String>,
}

fn register(operand: &Operand) -> Option<Reg> {
    operand.reg()?.physical()
}

impl Program<'_> {
    fn name(&self, reg: Reg) -> &'static str {
        self.machine.reg(reg).name
    }

    fn text(&self, inst: &'static Inst, operands: &[Operand]) -> String {
        let (mut line, style) = (String::new(), Style { aliases: false, ..Style::default() });
        self.machine.print(&mut line, inst, operands, style, &mut |out, _| *out += "1f");
        line
    }

    fn add_try(&mut self, sample: McInst) {
        let long = sample.clone().lengthened();
        let is_used =
            |reg: &&Reg| long.operands.iter().any(|operand| register(operand) == Some(**reg));
        let spare = self.name(*GPR.order.iter().find(|reg| !is_used(reg)).unwrap());
        let record = format!("records + {}", self.tries.len() * RECORD);
        let Some(address) = self.address(&long, &record) else { return };
        let mut code = self.inputs(&long, spare) + &address;
        // A conditional store succeeds only on a reservation.
        if let Some((_, reserve)) =
            [(&SC_W, &LR_W), (&SC_D, &LR_D)].into_iter().find(|pair| pair.0 == long.inst)
        {
            code += &self.text(
                reserve,
                &[self.machine.reg_named(spare).unwrap().into(), long.operands[2], 2.into()],
            );
        }
        write!(
            code,
            "\n{}\nlla {spare}, {record}; sw {spare}, 16({spare})\n1:\n",
            self.text(sample.inst, &sample.operands)
        )
        .unwrap();
        if let (1, Some(Kind::Reg(class))) =
            (long.inst.form.outputs, long.inst.form.operands.first().map(|it| it.kind))
        {
            let word = if self.machine.word().bits() == 64 { "sd" } else { "sw" };
            let store = if *class == FPR32 {
                "fsw"
            } else if *class == FPR64 {
                "fsd"
            } else {
                word
            };
            writeln!(
                code,
                "lla {spare}, {record}; {store} {}, 8({spare})",
                self.name(register(&long.operands[0]).unwrap())
            )
            .unwrap();
        }
        writeln!(self.data, ".quad {}, 0, 0", integer(&mut self.rng)).unwrap();
        self.code += &code;
        self.tries.push(code);
    }

    /// Gives every input register a value.
    fn inputs(&mut self, long: &McInst, spare: &str) -> String {
        let mut code = String::new();
        for (declared, operand) in
            long.inst.form.operands.iter().zip(&long.operands).skip(long.inst.form.outputs.into())
        {
            let (Kind::Reg(class), Some(reg)) = (declared.kind, register(operand)) else {
                continue;
            };
            let (name, single) = (self.name(reg), *class == FPR32);
            if single || *class == FPR64 {
                let (load, bits) =
                    (if single { "flw" } else { "fld" }, float_bits(&mut self.rng, single));
                writeln!(code, "{load} {name}, 2f, {spare}; .section .rodata; .balign 8; 2: .quad {bits}; .text").unwrap();
            } else {
                writeln!(code, "li {name}, {}", self.machine.word().wrap(integer(&mut self.rng)))
                    .unwrap();
            }
        }
        code
    }

    /// Points the base of an access at the record, or of a jump at its label, unless it is `zero`.
    fn address(&mut self, long: &McInst, record: &str) -> Option<String> {
        let target = match long.inst {
            inst if *inst == JALR => format!("1f + {}", self.rng.u8(..2)),
            inst if inst.effects.intersects(Effects::LOADS | Effects::STORES) => record.into(),
            _ => return Some(String::new()),
        };
        let operand = |name| {
            long.inst
                .form
                .operands
                .iter()
                .position(|it| it.name == name)
                .map(|at| long.operands[at])
        };
        let base = register(&operand("rs1")?).filter(|&base| base != ZERO)?;
        let offset = operand("imm").and_then(|offset| offset.imm()).unwrap_or(0);
        Some(format!("lla {}, {target} - ({offset})\n", self.name(base)))
    }

    fn linked(&self, print: &str) -> Result<Image> {
        let Program { code, data, .. } = self;
        let length = self.tries.len() * RECORD;
        let folder = scratch()?;
        let (source, object) = (folder.path().join("tries.s"), folder.path().join("tries.o"));
        let ending = format!("lla a1, records; li a2, {length}; {print}");
        std::fs::write(
            &source,
            format!(
                ".option exact\n.globl _start\n_start:\n{code}{ending}\n.data; .balign 8; records:\n{data}"
            ),
        )?;
        Command::new("llvm-mc-22")
            .args(llvm_flags(self.machine))
            .arg("-filetype=obj")
            .arg(source)
            .arg("-o")
            .arg(&object)
            .run()?;
        let mut layout = Layout::default();
        layout.data = Some(0x1000_0000);
        let input = Input { name: "tries.o".into(), bytes: std::fs::read(object)? };
        link(self.machine, &[input], &layout).map_err(|error| Failure(error.to_string()))
    }
}

/// Whether it computes, accesses memory or jumps. QEMU 7 lacks Zicond, and its `ctzw` looks past
/// the low word; those have a test below.
fn is_comparable(inst: &'static Inst) -> bool {
    let long = inst.means.first().map_or(inst, |meaning| meaning.inst);
    let acts = long.form.outputs > 0 || long.effects != Effects::OPAQUE;
    inst.is_decodable()
        && !long.semantics.is_empty()
        && acts
        && !matches!(long.mnemonic, "czero.eqz" | "czero.nez" | "ctzw")
}

#[cfg(unix)]
#[test]
#[ignore = "needs llvm-mc-22 and qemu-user"]
fn every_instruction_does_what_it_does_in_qemu() -> Result {
    use std::os::unix::fs::PermissionsExt;
    for machine in full_machines() {
        let (code, data, tries) = Default::default();
        let mut program = Program { machine: &machine, rng: Rng::with_seed(1), code, data, tries };
        for inst in machine.instructions().filter(|inst| is_comparable(inst)) {
            for _ in 0..quick_or_full(25, 1000) {
                let sample = random_instance(&machine, inst, &mut program.rng);
                program.add_try(sample);
            }
        }
        let (image, mut simulated) = (program.linked(PRINT_IN_SIMULATOR)?, Vec::new());
        assert_eq!(Simulator::new(&machine, &image).run(u64::MAX, &mut simulated), Ok(0));

        let folder = scratch()?;
        let path = folder.path().join("tries");
        std::fs::write(
            &path,
            program.linked(PRINT_IN_QEMU)?.write(&machine, ImageFormat::Elf).unwrap(),
        )?;
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o700))?;
        let expected =
            Command::new(format!("qemu-{}", machine.target().aliases[0])).arg(path).run()?.stdout;
        assert_eq!([simulated.len(), expected.len()], [program.tries.len() * RECORD; 2]);
        for ((found, expected), code) in
            simulated.chunks(RECORD).zip(expected.chunks(RECORD)).zip(&program.tries)
        {
            assert_eq!(found, expected, "{}:\n{code}", machine.target().name);
        }
    }
    Ok(())
}

#[test]
fn what_qemu_cannot_judge_follows_the_specification() {
    let source = ".globl _start\n_start: li a0, 1; li a1, 2; li a2, 4; li a3, 8; li t0, -4
        czero.eqz a0, a0, zero; czero.eqz a1, a1, t0; czero.nez a2, a2, zero; czero.nez a3, a3, t0
        li a4, 1 << 40; ctzw a4, a4
        or a0, a0, a1; or a0, a0, a2; or a0, a0, a3; or a0, a0, a4; sb a0, -8(zero)";
    assert_eq!(
        crate::desk().with("a.s", source).run("run -mattr=+zicond,+zbb a.s").status,
        Some(2 | 4 | 32)
    );
}
