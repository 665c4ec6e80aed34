//! `dagsmith hardware-tests` and `run --compare-trace`: a core against its description.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use dagsmith_check::hardware::{self, Generator, Test, TraceComparison};
use dagsmith_codegen::Compiler;
use dagsmith_desc::{Inst, Machine};
use dagsmith_sim::{Image, ImageFormat, MemoryKind, Simulator};

use super::args::{self, Action, Action::Value, Bound, Group, Verdict, choose, flag, set};
use super::flags::{self, Settings};
use super::program::number;
use super::{Exit, Result, Targets, console, files};

const USAGE: &str = "Writes self-checking programs for a core: one for each instruction, and random ones full of hazards.\n\
    Each is an ELF file, a $readmemh file and the trace that the core must retire.\n\n\
    Usage: dagsmith hardware-tests -o DIR [FLAG...]\n";

/// Lists the tests of a folder, and marks it as one that a later run may replace.
const INDEX: &str = "tests.txt";
const UNTESTED: &str = "untested.txt";
const EXTENSIONS: [&str; 4] = ["elf", "mem", "trace", "ram"];
const MAX_LINE_BYTES: u64 = 1 << 16;

#[derive(Default)]
struct Request {
    folder: Option<PathBuf>,
    word_bytes: Option<u8>,
    tests: hardware::Settings,
}

#[rustfmt::skip]
const TESTS: Group<Request> = Group { title: "Tests", flags: &[
    flag("o", "The folder to write. Tests from an earlier run are replaced",
        Action::Path("DIR", |r, path| r.folder = Some(path))),
    flag("only", "Test these instructions alone, by name or mnemonic",
        Value("A,B", |r, v| args::extend(&mut r.tests.only, v))),
    flag("cases", "How often each instruction is tried; the default is 64",
        Value("N", |r, v| set(&mut r.tests.cases, count(v)?))),
    flag("programs", "How many random programs to write; the default is 20",
        Value("N", |r, v| set(&mut r.tests.programs, count(v)?))),
    flag("seed", "The seed of all random choices; the default is 0",
        Value("N", |r, v| set(&mut r.tests.seed, number(v)?))),
    flag("avoid-nans", "Keep NaNs out of operands and results",
        Action::Switch(|r, on| r.tests.avoid_nans = on)),
]};

#[rustfmt::skip]
const MEMORY: Group<Request> = Group { title: "Memory", flags: &[
    flag("text", "The address at which the core starts; the default is the linker's",
        Value("ADDRESS", |r, v| set(&mut r.tests.text, number(v)?))),
    flag("text-size", "The most bytes that an image takes from there; the default is 16384",
        Value("BYTES", |r, v| set(&mut r.tests.text_size, number(v)?))),
    flag("data", "The address of 2048 bytes of RAM; by default, after the text",
        Value("ADDRESS", |r, v| set(&mut r.tests.data, number(v)?))),
    flag("word-bytes", "The width of the memory that $readmemh fills; by default the CPU's word",
        Value("1|2|4|8", |r, v| set(&mut r.word_bytes, choose(v, &[("1", 1), ("2", 2), ("4", 4), ("8", 8)])?))),
]};

fn count(text: &str) -> Verdict<usize> {
    number(text).map(|count| count.try_into().unwrap_or(usize::MAX))
}

pub fn write_tests(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let mut request = Request::default();
    let tables: &mut [&mut dyn args::Table] = &mut [
        &mut Bound(&[&TESTS, &MEMORY], &mut request),
        &mut Bound(&[&flags::TARGET], &mut settings),
    ];
    if let [operand, ..] = &args::parse(words, USAGE, tables)?[..] {
        return Err(Exit::error(format!(
            "there is no input, so `{}` has no use",
            operand.display()
        )));
    }
    let folder = request.folder.ok_or_else(|| Exit::error("name the folder to write, with -o"))?;
    request.tests.machine = settings.options.target.clone();
    let target = Compiler::new(targets, settings.options)?.target()?;
    let generator = Generator::new(target, &request.tests)?;
    let machine = generator.machine();
    let memory = |image: &Image, kind: MemoryKind| {
        let word_bytes = request.word_bytes.unwrap_or(kind.word_bytes(machine));
        image.write_memory(machine, kind, ImageFormat::Verilog { word_bytes })
    };

    let failed = |error| Exit::error(format!("cannot write {}: {error}", folder.display()));
    let earlier = earlier_files(&folder).map_err(failed)?;
    // The files are made aside, so that a failure leaves the folder as it was.
    let absolute = std::path::absolute(&folder).map_err(failed)?;
    let nearest = absolute.ancestors().find(|path| path.exists()).unwrap_or(&absolute);
    let aside =
        tempfile::Builder::new().prefix(".dagsmith-").tempdir_in(nearest).map_err(failed)?;
    let write =
        |name: &str, bytes: &[u8]| fs::write(aside.path().join(name), bytes).map_err(failed);
    let mut index = String::new();
    let untested = generator.generate(&mut |test: Test| -> Result {
        let elf = test.image.write(machine, ImageFormat::Elf)?;
        let mut files = vec![elf, memory(&test.image, MemoryKind::Code)?, test.trace.into_bytes()];
        if machine.memories().code.is_some() {
            files.push(memory(&test.image, MemoryKind::Data)?);
        }
        for (extension, bytes) in EXTENSIONS.iter().zip(files) {
            write(&format!("{}.{extension}", test.name), &bytes)?;
        }
        index += &format!("{}\n", test.name);
        Ok(())
    })?;
    write(INDEX, index.as_bytes())?;
    let lines = untested.iter().map(|(inst, reason)| format!("{}: {reason}\n", inst.name));
    write(UNTESTED, lines.collect::<String>().as_bytes())?;
    move_files(aside.path(), &folder, &earlier).map_err(failed)?;
    let tests = match index.lines().count() {
        1 => "1 test".to_owned(),
        count => format!("{count} tests"),
    };
    console::print(&format!("Wrote {tests} to {}.\n{}", folder.display(), summary(&untested)))
}

/// The files of the tests that an earlier run wrote to `folder`. Without those it must be empty.
fn earlier_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<PathBuf>>>()?;
    if paths.is_empty() {
        return Ok(paths);
    }
    if ![INDEX, UNTESTED].iter().all(|name| folder.join(name).is_file()) {
        return Err(io::Error::other("it is not empty, and holds no earlier tests"));
    }
    let index = fs::read_to_string(folder.join(INDEX))?;
    let names: std::collections::BTreeSet<&str> = index.lines().collect();
    paths.retain(|path| {
        let parts = path.file_name().and_then(|name| name.to_str()?.rsplit_once('.'));
        parts.is_some_and(|(name, extension)| {
            names.contains(name) && EXTENSIONS.contains(&extension)
        })
    });
    Ok(paths)
}

fn move_files(from: &Path, folder: &Path, earlier: &[PathBuf]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    earlier.iter().try_for_each(fs::remove_file)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        fs::rename(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(())
}

fn summary(untested: &[(&Inst, String)]) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (inst, reason) in untested {
        by_reason.entry(reason).or_default().push(inst.name);
    }
    let line = |(reason, names): (&str, Vec<&str>)| {
        format!("Not tested, as {reason}: {}\n", names.join(" "))
    };
    by_reason.into_iter().map(line).collect()
}

/// Runs `simulator` along the trace at `path`, which is read as it comes.
pub fn compare_trace(machine: &Machine, simulator: &mut Simulator, path: &Path) -> Result {
    let is_piped = files::is_standard_stream(path);
    let name = if is_piped { "<stdin>".into() } else { path.to_string_lossy() };
    let failed = |error| Exit::error(format!("cannot read {name}: {error}"));
    let mut reader: Box<dyn BufRead> = match is_piped {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(File::open(path).map_err(failed)?)),
    };
    let mut comparison = TraceComparison::new(machine, simulator, &name);
    let mut line = Vec::new();
    for number in 1u64.. {
        line.clear();
        let mut limited = reader.by_ref().take(MAX_LINE_BYTES + 1);
        match limited.read_until(b'\n', &mut line).map_err(failed)? as u64 {
            0 => break,
            1..=MAX_LINE_BYTES => {}
            _ => {
                let cause =
                    format!("{name}:{number}: the line is over {MAX_LINE_BYTES} bytes long");
                return Err(Exit::error(cause));
            }
        }
        let mut printed = Vec::new();
        let exit = comparison.line(&String::from_utf8_lossy(&line), &mut printed)?;
        if !printed.is_empty() {
            files::write("-".as_ref(), |out| out.write_all(&printed))?;
        }
        if let Some(status) = exit {
            let agreed = comparison.agreed();
            console::eprint(&format!(
                "{name}: all {agreed} instructions agree; the status is {status}\n"
            ));
            return Ok(());
        }
    }
    Err(comparison.ended_early().into())
}
