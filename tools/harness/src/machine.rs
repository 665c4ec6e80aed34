//! The machines that code is built for, and each one's tools from C source to a running program.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::programs::c_file;
use crate::{Result, Run, cached, scratch};

const PICOLIBC: &str = "/usr/lib/picolibc/riscv64-unknown-elf";

/// What a program runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    /// glibc, as a position-independent executable.
    Linux,
    /// glibc, linked statically with code whose floats are in software. Debian's build for MIPS uses
    /// the FPU, so no float may be passed to it but through `...`.
    SoftFloatLinux,
    /// picolibc, linked statically with `c/start.c`. Debian builds it for every RISC-V ABI.
    Bare {
        /// The value of `-march`.
        isa: &'static str,
        /// The value of `-mabi`.
        abi: &'static str,
    },
}

/// An instruction set, an ABI and a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// What reports and the benchmark's `--machine` call it.
    pub name: &'static str,
    /// The triple that clang is given.
    pub triple: &'static str,
    /// What the program runs on.
    pub system: System,
    /// The back end's flags, apart from the relocation model.
    flags: &'static [&'static str],
}

macro_rules! bare {
    ($triple:literal, $isa:literal, $abi:literal $(, $features:literal)?) => {
        Machine {
            name: $isa,
            triple: $triple,
            system: System::Bare { isa: $isa, abi: $abi },
            flags: &[concat!("-target-abi=", $abi) $(, concat!("-mattr=", $features))?],
        }
    };
}

#[allow(missing_docs, reason = "each is named after its instruction set")]
#[rustfmt::skip]
impl Machine {
    pub const RV32I:      Self = bare!("riscv32-unknown-elf", "rv32i",      "ilp32");
    pub const RV32EMAC:   Self = bare!("riscv32-unknown-elf", "rv32emac",   "ilp32e", "+e,+m,+a,+c");
    pub const RV32IMAC:   Self = bare!("riscv32-unknown-elf", "rv32imac",   "ilp32",  "+m,+a,+c");
    pub const RV32IMAFC:  Self = bare!("riscv32-unknown-elf", "rv32imafc",  "ilp32f", "+m,+a,+f,+c");
    pub const RV32IMAFDC: Self = bare!("riscv32-unknown-elf", "rv32imafdc", "ilp32d", "+m,+a,+f,+d,+c");
    pub const RV64IMAC:   Self = bare!("riscv64-unknown-elf", "rv64imac",   "lp64",   "+m,+a,+c");
    pub const RV64IMAFC:  Self = bare!("riscv64-unknown-elf", "rv64imafc",  "lp64f",  "+m,+a,+f,+c");
    pub const RV64GC:  Self = Self::linux("rv64gc",  "riscv64-linux-gnu", &["-target-abi=lp64d", "-mattr=+m,+a,+f,+d,+c"]);
    pub const X86_64:  Self = Self::linux("x86_64",  "x86_64-linux-gnu",  &[]);
    pub const AARCH64: Self = Self::linux("aarch64", "aarch64-linux-gnu", &[]);
    pub const MIPS32:   Self = Self::soft_float("mips32",   "mips-linux-gnu");
    pub const MIPS32EL: Self = Self::soft_float("mips32el", "mipsel-linux-gnu");
}

impl Machine {
    /// Every machine.
    pub const ALL: [Self; 12] = [
        Self::RV32EMAC,
        Self::RV32I,
        Self::RV32IMAC,
        Self::RV32IMAFC,
        Self::RV32IMAFDC,
        Self::RV64IMAC,
        Self::RV64IMAFC,
        Self::RV64GC,
        Self::X86_64,
        Self::AARCH64,
        Self::MIPS32,
        Self::MIPS32EL,
    ];

    const fn linux(name: &'static str, triple: &'static str, flags: &'static [&str]) -> Self {
        Machine { name, triple, system: System::Linux, flags }
    }

    const fn soft_float(name: &'static str, triple: &'static str) -> Self {
        Machine { name, triple, system: System::SoftFloatLinux, flags: &[] }
    }

    /// The first part of the triple.
    pub fn arch(&self) -> &'static str {
        self.triple.split_once('-').map_or(self.triple, |(arch, _)| arch)
    }

    /// Whether this computer runs the machine's programs without an emulator.
    pub fn is_host(&self) -> bool {
        self.system == System::Linux && self.arch() == std::env::consts::ARCH
    }

    /// The flags that select this machine and its C library in gcc and clang.
    pub fn c_flags(&self) -> Vec<String> {
        match self.system {
            System::Linux => Vec::new(),
            System::SoftFloatLinux => {
                let headers = format!("-isystem{}", c_file("soft_float").display());
                ["-msoft-float", "-mno-abicalls", "-mno-gpopt", "-fno-pic", &headers]
                    .map(String::from)
                    .into()
            }
            System::Bare { isa, abi } => {
                vec![
                    format!("-march={isa}"),
                    format!("-mabi={abi}"),
                    format!("-isystem{PICOLIBC}/include"),
                ]
            }
        }
    }

    /// clang for this machine, without warnings.
    pub fn clang(&self) -> Command {
        let mut clang = Command::new("clang-22");
        clang.arg(format!("--target={}", self.triple)).arg("-w").args(self.c_flags());
        clang
    }

    /// gcc for this machine, without warnings.
    pub fn gcc(&self) -> Command {
        let prefix =
            if let System::Bare { .. } = self.system { "riscv64-unknown-elf" } else { self.triple };
        let mut gcc = Command::new(format!("{prefix}-gcc"));
        gcc.args(["-w", "-Wno-psabi", "-Wno-packed-bitfield-compat"]).args(self.c_flags());
        gcc
    }

    /// Links `inputs` (objects, C files and linker flags) with the C library into `program`.
    pub fn link(&self, inputs: &[impl AsRef<OsStr>], program: &Path) -> Result {
        let mut gcc = self.gcc();
        gcc.arg("-O1").args(inputs).arg("-o").arg(program);
        match self.system {
            System::Linux => gcc.args(["-Wl,--as-needed", "-lstdc++", "-lm", "-latomic"]),
            System::SoftFloatLinux => gcc.arg(self.soft_float_routines()?).arg("-static"),
            System::Bare { isa, abi } => gcc
                .arg(self.start_up_code()?)
                .args(["-nostdlib", "-static", "-Wl,--gc-sections"])
                .arg(format!("-L{PICOLIBC}/lib/{isa}/{abi}"))
                .args(["-Wl,--start-group", "-lc", "-lgcc", "-Wl,--end-group"]),
        };
        gcc.run().map(drop)
    }

    fn start_up_code(&self) -> Result<PathBuf> {
        let source = c_file("start.c");
        cached("start.o", (self, std::fs::read(&source)?), |object| {
            self.gcc().args(["-O1", "-c"]).arg(&source).arg("-o").arg(object).run().map(drop)
        })
    }

    fn soft_float_routines(&self) -> Result<PathBuf> {
        let source = c_file("soft_float/on_fpu.c");
        cached("soft_float.o", (self, std::fs::read(&source)?), |object| {
            let mut gcc = Command::new(format!("{}-gcc", self.triple));
            gcc.args(["-O1", "-c"]).arg(&source).arg("-o").arg(object).run().map(drop)
        })
    }

    /// QEMU for this machine, which is stopped after `seconds`. The program is the next argument.
    pub fn emulator(&self, seconds: u32) -> Command {
        let mut qemu = time_limit(seconds);
        qemu.arg(format!("qemu-{}", self.arch()));
        if self.system == System::Linux && !self.is_host() {
            qemu.arg("-L").arg(Path::new("/usr").join(self.triple));
        }
        qemu
    }

    /// The command that runs `program`, emulated unless this is the host, for at most `seconds`.
    pub fn runner(&self, program: &Path, seconds: u32) -> Command {
        let mut command = if self.is_host() { time_limit(seconds) } else { self.emulator(seconds) };
        command.arg(program);
        command
    }

    /// Links `inputs` and returns what the program prints. It must exit with 0 within `seconds`.
    pub fn link_and_run(&self, inputs: &[impl AsRef<OsStr>], seconds: u32) -> Result<String> {
        let folder = scratch()?;
        let program = folder.path().join("program");
        self.link(inputs, &program)?;
        self.runner(&program, seconds).text()
    }
}

fn time_limit(seconds: u32) -> Command {
    let mut timeout = Command::new("timeout");
    timeout.arg(seconds.to_string());
    timeout
}

/// How clang turns C or C++ into IR.
#[derive(Clone, Debug, Hash)]
pub struct Front {
    machine: Machine,
    flags: Vec<String>,
}

impl Front {
    /// clang for `machine`, with `flags` such as `-O2`.
    pub fn new(machine: Machine, flags: &[&str]) -> Self {
        Front { machine, flags: Vec::new() }.with(flags)
    }

    /// The same front end with more flags.
    pub fn with(&self, flags: &[impl AsRef<str>]) -> Self {
        let more = flags.iter().map(|flag| flag.as_ref().to_owned());
        Front { machine: self.machine, flags: self.flags.iter().cloned().chain(more).collect() }
    }

    /// Writes the textual IR of `source` to `module`.
    pub fn emit(&self, source: &Path, module: &Path) -> Result {
        let mut clang = self.machine.clang();
        clang.args(&self.flags).args(["-S", "-emit-llvm"]).arg(source).arg("-o").arg(module);
        clang.run().map(drop)
    }
}

/// A command that takes llc's flags, set up for one machine.
#[derive(Clone, Debug)]
pub struct Backend {
    /// What it compiles for.
    pub machine: Machine,
    program: PathBuf,
    flags: Vec<String>,
}

impl Backend {
    /// `program` at its default level.
    pub fn new(program: impl Into<PathBuf>, machine: Machine) -> Self {
        Backend { machine, program: program.into(), flags: Vec::new() }
    }

    /// The reference.
    pub fn llc(machine: Machine) -> Self {
        Self::new("llc-22", machine)
    }

    /// The same back end with more flags. With `-filetype=asm`, objects are made by GNU as.
    pub fn with(&self, flags: &[&str]) -> Self {
        let mut backend = self.clone();
        backend.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        backend
    }

    /// The command with its flags. The input and the output are for the caller to add.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.machine.flags).args(&self.flags);
        if !self.has_flag("-relocation-model=") {
            let model = if self.machine.system == System::Linux { "pic" } else { "static" };
            command.arg(format!("-relocation-model={model}"));
        }
        command
    }

    fn has_flag(&self, prefix: &str) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(prefix))
    }

    /// Compiles `module` to `object`.
    pub fn compile(&self, module: &Path, object: &Path) -> Result {
        if self.has_flag("-filetype=asm") {
            let assembly = object.with_extension("s");
            self.command().arg(module).arg("-o").arg(&assembly).run()?;
            self.machine.gcc().arg("-c").arg(assembly).arg("-o").arg(object).run()?;
        } else {
            self.command().arg("-filetype=obj").arg(module).arg("-o").arg(object).run()?;
        }
        Ok(())
    }

    /// Compiles C or C++ `source` to `object`, through clang with `flags`.
    pub fn compile_source(&self, source: &Path, flags: &[&str], object: &Path) -> Result {
        let module = object.with_extension("ll");
        Front::new(self.machine, flags).emit(source, &module)?;
        self.compile(&module, object)
    }

    /// Compiles `module`, links it with `partners`, and returns what the program prints.
    pub fn run(&self, module: &Path, partners: &[&Path], seconds: u32) -> Result<String> {
        let folder = scratch()?;
        let object = folder.path().join("module.o");
        self.compile(module, &object)?;
        self.machine.link_and_run(&[&[object.as_path()], partners].concat(), seconds)
    }
}
