//! What one back end costs on one program, and what its code costs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use dagsmith_harness::{Backend, Failure, Machine, Result, Run, cached, scratch};
use object::{Object, ObjectSection};
use wait4::Wait4;

const TIME_LIMIT_SECONDS: u32 = 900;

/// What a whole process used. Times are in seconds, and `cpu` adds up all threads.
#[derive(Clone, Copy)]
pub struct Usage {
    pub cpu: f64,
    pub elapsed: f64,
    pub peak_bytes: f64,
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub compilation: Usage,
    pub executed: f64,
    /// The `.text` of the linked program, after the linker's relaxation.
    pub text_bytes: f64,
    /// The program's CPU time, where this computer runs it without an emulator.
    pub native_seconds: Option<f64>,
}

/// Compiles, links and runs `module`, which must print `expected`.
pub fn measure(backend: &Backend, module: &Path, expected: &str, runs: u32) -> Result<Figures> {
    let mut compile = backend.command();
    compile.arg("-filetype=obj").arg(module);
    measure_commands(backend.machine, vec![compile], expected, runs)
}

/// Makes an object with each of `commands`, and links and runs those. They must print `expected`.
pub fn measure_commands(
    machine: Machine,
    commands: Vec<Command>,
    expected: &str,
    runs: u32,
) -> Result<Figures> {
    let folder = scratch()?;
    let program = folder.path().join("program");
    let mut objects = Vec::new();
    let mut compilation = Usage { cpu: 0.0, elapsed: 0.0, peak_bytes: 0.0 };
    for (index, mut command) in commands.into_iter().enumerate() {
        let object = folder.path().join(format!("{index}.o"));
        let usage = median_usage(command.arg("-o").arg(&object), runs)?;
        compilation.cpu += usage.cpu;
        compilation.elapsed += usage.elapsed;
        compilation.peak_bytes = compilation.peak_bytes.max(usage.peak_bytes);
        objects.push(object);
    }
    machine.link(&objects, &program)?;
    let executed = count_instructions(machine, &program, expected)?;
    let native = machine.is_host().then(|| median_usage(&mut Command::new(&program), runs));
    let native_seconds = native.transpose()?.map(|usage| usage.cpu);
    Ok(Figures { compilation, executed, text_bytes: text_size(&program)?, native_seconds })
}

fn median_usage(command: &mut Command, runs: u32) -> Result<Usage> {
    let samples = (0..runs).map(|_| usage(command)).collect::<Result<Vec<_>>>()?;
    let median = |field: fn(&Usage) -> f64| {
        let mut values: Vec<f64> = samples.iter().map(field).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Ok(Usage {
        cpu: median(|usage| usage.cpu),
        elapsed: median(|usage| usage.elapsed),
        peak_bytes: median(|usage| usage.peak_bytes),
    })
}

fn usage(command: &mut Command) -> Result<Usage> {
    let start = Instant::now();
    let ended = command.stdout(Stdio::null()).spawn().and_then(|child| child.wait4());
    let ended = ended.map_err(|error| Failure(format!("cannot run {command:?}: {error}")))?;
    let elapsed = start.elapsed().as_secs_f64();
    if !ended.status.success() {
        return Err(Failure(format!("{command:?}: {}", ended.status)));
    }
    let used = ended.rusage;
    Ok(Usage {
        cpu: (used.utime + used.stime).as_secs_f64(),
        elapsed,
        peak_bytes: used.maxrss as f64,
    })
}

fn count_instructions(machine: Machine, program: &Path, expected: &str) -> Result<f64> {
    let mut qemu = machine.emulator(TIME_LIMIT_SECONDS);
    let output = qemu.arg("-plugin").arg(counting_plugin()?).arg(program).run()?;
    if output.stdout != expected.as_bytes() {
        return Err(Failure("the program does not print what its gcc build prints".into()));
    }
    let count = String::from_utf8_lossy(&output.stderr).lines().last().map(str::parse);
    count.and_then(|count| count.ok()).ok_or_else(|| Failure("QEMU gave no count".into()))
}

fn counting_plugin() -> Result<PathBuf> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("count.c");
    cached("count.so", fs::read(&source)?, |plugin| {
        let mut cc = Command::new("cc");
        cc.args(["-O1", "-shared", "-fPIC"]).arg(&source).arg("-o").arg(plugin).run().map(drop)
    })
}

fn text_size(program: &Path) -> Result<f64> {
    let bytes = fs::read(program)?;
    let file = object::File::parse(&*bytes).map_err(|error| Failure(error.to_string()))?;
    let text = file.section_by_name(".text").map(|text| text.size() as f64);
    text.ok_or_else(|| Failure("the program has no .text".into()))
}
