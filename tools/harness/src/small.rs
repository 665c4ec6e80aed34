//! Programs for a microcontroller, and the size of their code for the AVR.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Failure, Result, Run, repository, scratch};

const CHIP: &str = "atmega1284p";
const C_FLAGS: [&str; 3] = ["-Os", "-ffreestanding", "-std=c11"];

/// The bytes of one program's code, with its jump tables and without library routines.
#[derive(Clone, Debug)]
pub struct AvrSizes {
    /// The name of the program.
    pub program: String,
    /// From dagsmith.
    pub dagsmith: u64,
    /// From llc, with the same IR.
    pub llc: u64,
    /// From avr-gcc.
    pub gcc: u64,
}

/// Compiles each program in `tools/bench/small` three times. Each checks its own results, and
/// dagsmith's code must pass on the simulator.
pub fn avr_sizes(dagsmith: &Path) -> Result<Vec<AvrSizes>> {
    let entries = std::fs::read_dir(repository().join("tools/bench/small"))?;
    let mut sources = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
    sources.sort();
    sources.iter().map(|source| measure(dagsmith, source)).collect()
}

fn measure(dagsmith: &Path, source: &Path) -> Result<AvrSizes> {
    let folder = scratch()?;
    let [module, object] = ["a.ll", "a.o"].map(|name| folder.path().join(name));
    let compile_c = |compiler: &str, flags: &[&str], output: &Path| {
        let mut command = Command::new(compiler);
        command.arg(format!("-mmcu={CHIP}")).args(C_FLAGS).args(flags);
        command.arg(source).arg("-o").arg(output).run()
    };
    let machine = ["-march=avr".into(), format!("-mcpu={CHIP}")];
    let size_from = |backend: &Path| {
        let mut command = Command::new(backend);
        command.args(&machine).args(["-O2", "-filetype=obj"]);
        command.arg(&module).arg("-o").arg(&object).run()?;
        code_bytes(&object)
    };
    compile_c("clang-22", &["--target=avr", "-S", "-emit-llvm"], &module)?;
    compile_c("avr-gcc", &["-c"], &object)?;
    let sizes = AvrSizes {
        program: source.file_stem().unwrap_or_default().to_string_lossy().into(),
        gcc: code_bytes(&object)?,
        llc: size_from(Path::new("llc-22"))?,
        dagsmith: size_from(dagsmith)?,
    };
    let ran = Command::new(dagsmith).arg("run").args(&machine).arg(&object).run();
    ran.map_err(|failure| Failure(format!("{}: {failure}", sizes.program)))?;
    Ok(sizes)
}

fn code_bytes(object: &Path) -> Result<u64> {
    let table = Command::new("avr-size").arg("-A").arg(object).text()?;
    let is_code = |line: &&str| line.starts_with(".text") || line.starts_with(".progmem");
    let size = |line: &str| {
        let size = line.split_whitespace().nth(1).and_then(|size| size.parse::<u64>().ok());
        size.ok_or_else(|| Failure(format!("avr-size gives no size in `{line}`")))
    };
    table.lines().filter(is_code).map(size).sum()
}
