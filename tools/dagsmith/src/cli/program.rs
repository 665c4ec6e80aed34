//! `dagsmith run`, `link` and `objdump`: the commands that work on whole programs.

mod assembly;
mod background;
mod board;
mod debug;
mod inputs;
mod link_files;

use std::ffi::OsString;
use std::path::PathBuf;

use dagsmith_desc::{Style, TargetOptions};
use dagsmith_sim::{Cause, Debugger, ImageFormat, Layout, LinkError, MemoryKind, Simulator};

use self::board::{BoardFile, Keyboard};
pub(super) use self::inputs::FRONT_END;
use self::inputs::Sources;
use super::args::{self, Action::*, Bound, Group, Table, Verdict, choose, flag, set};
use super::files::{self, Input};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets, console};

const RUN_USAGE: &str = "Compiles and links a program, and runs it on the simulator. Its status is the program's.\n\n\
    Usage: dagsmith run [FLAG...] FILE...\n\n\
    A file is IR, C, C++, assembly, an object or an archive; or the only one is an image.\n";

const LINK_USAGE: &str = "Links a program with dagsmith's runtime, for a CPU that has no linker.\n\n\
    Usage: dagsmith link [FLAG...] FILE...\n\n\
    A file is IR, C, C++, assembly, an object or an archive.\n";

const OBJDUMP_USAGE: &str = "Disassembles ELF objects and executables.\n\n\
    Usage: dagsmith objdump [FLAG...] FILE...\n";

#[rustfmt::skip]
const LAYOUT: Group<Layout> = Group { title: "Memory", flags: &[
    flag("text", "The address of the code, which starts with the entry point",
        Value("ADDRESS", |l, v| set(&mut l.text, number(v)?))),
    flag("text-size", "The size of the memory there, which the image must fit",
        Value("BYTES", |l, v| set(&mut l.text_size, number(v)?))),
    flag("data", "The address of the variables, which are then copied from after the code",
        Value("ADDRESS", |l, v| set(&mut l.data, number(v)?))),
    flag("stack-top", "The end of memory, where the stack starts",
        Value("ADDRESS", |l, v| set(&mut l.stack_top, number(v)?))),
    flag("entry", "The function that runs first; the default is the runtime's _start",
        Value("NAME", |l, v| set(&mut l.entry, v.to_owned()))),
    flag("e", "", Value("NAME", |l, v| set(&mut l.entry, v.to_owned()))),
    flag("defsym", "Define a symbol, such as a device's",
        Value("NAME=ADDRESS", define_symbol)),
    flag("u", "Link a symbol that nothing refers to",
        Value("NAME", |l, v| args::extend(&mut l.undefined, v))),
    flag("gc-sections", "Drop the functions and variables that nothing reaches",
        Switch(|l, on| l.gc_sections = on)),
    flag("strip-debug", "Drop debug information",
        Switch(|l, on| l.strip_debug = on)),
]};

#[derive(Default)]
struct Simulation {
    trace: bool,
    count: bool,
    max_steps: Option<u64>,
    core_trace: Option<PathBuf>,
    board: Option<PathBuf>,
    input: Option<PathBuf>,
    debug: Option<debug::Mode>,
}

#[rustfmt::skip]
const SIMULATION: Group<Simulation> = Group { title: "Simulation", flags: &[
    flag("board",     "The TOML file that describes the memories and devices",     Path("FILE", |s, path| s.board = Some(path))),
    flag("input",     "What the board's UART receives, in place of standard input", Path("FILE", |s, path| s.input = Some(path))),
    flag("trace",     "Print each instruction, and the registers that it changes", Switch(|s, on| s.trace = on)),
    flag("count",     "Count the instructions, by mnemonic and by function",       Switch(|s, on| s.count = on)),
    flag("max-steps", "Stop with an error after this many instructions",           Value("N", |s, v| set(&mut s.max_steps, number(v)?))),
    flag("compare-trace", "Hold a core's log of retired instructions against the simulator", Path("FILE", |s, path| s.core_trace = Some(path))),
    flag("debug",     "Stop at the entry point, and take commands at a prompt",    Switch(|s, on| s.debug = on.then_some(debug::Mode::Prompt))),
    flag("gdb",       "Wait for gdb on a port of 127.0.0.1, or on standard input", Value("PORT|-", |s, v| set(&mut s.debug, debug::gdb_mode(v)?))),
]};

#[derive(Default)]
struct Destination {
    path: Option<PathBuf>,
    format: Option<ImageFormat>,
    word_bytes: Option<u8>,
    memory: Option<MemoryKind>,
    board: Option<PathBuf>,
}

/// Each format's name, which is also its extension. The width of a word is resolved later.
const FORMATS: &[(&str, ImageFormat)] = &[
    ("elf", ImageFormat::Elf),
    ("bin", ImageFormat::Binary),
    ("hex", ImageFormat::IntelHex),
    ("mem", ImageFormat::Verilog { word_bytes: 0 }),
];

#[rustfmt::skip]
const DESTINATION: Group<Destination> = Group { title: "Output", flags: &[
    flag("o", "Where to write; the default is a.out",
        Path("FILE", |d, path| d.path = Some(path))),
    flag("board", "The TOML file that describes the memories and devices",
        Path("FILE", |d, path| d.board = Some(path))),
    flag("format", "ELF, flat binary, Intel HEX or $readmemh; by default as the extension says, or ELF",
        Value("elf|bin|hex|mem", |d, v| set(&mut d.format, choose(v, FORMATS)?))),
    flag("word-bytes", "The width of the memory that $readmemh fills; by default the CPU's word",
        Value("1|2|4|8", |d, v| set(&mut d.word_bytes, choose(v, &[("1", 1), ("2", 2), ("4", 4), ("8", 8)])?))),
    flag("memory", "Of a CPU with two memories, the one to write a flat file for",
        Value("code|data", |d, v| set(&mut d.memory, choose(v, &[("code", MemoryKind::Code), ("data", MemoryKind::Data)])?))),
]};

#[rustfmt::skip]
const LISTING: Group<Style> = Group { title: "Listing", flags: &[
    flag("M", "Print instructions without aliases, or registers by number",
        Value("no-aliases|numeric", syntax)),
    flag("print-imm-hex", "Print numbers in hexadecimal", Switch(|style, on| style.hex = on)),
    flag("d", "", Switch(|_, _| {})),
]};

/// Decimal, or hexadecimal after `0x`.
pub(super) fn number(text: &str) -> Verdict<u64> {
    let digits = text.to_ascii_lowercase().replace('_', "");
    let parsed = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    parsed.map_err(|_| format!("`{text}` is not a number"))
}

fn define_symbol(layout: &mut Layout, text: &str) -> Verdict {
    let (name, address) = text.rsplit_once('=').ok_or("write NAME=ADDRESS")?;
    layout.symbols.push((name.into(), number(address)?));
    Ok(())
}

fn syntax(style: &mut Style, list: &str) -> Verdict {
    for word in list.split(',') {
        let numeric = choose(word, &[("no-aliases", false), ("numeric", true)])?;
        if numeric { style.numeric = true } else { style.aliases = false }
    }
    Ok(())
}

impl From<LinkError> for Exit {
    fn from(error: LinkError) -> Exit {
        Exit::error(error)
    }
}

/// Reads the flags that `run` and `link` share, and those of `own`.
fn parse(words: Vec<OsString>, usage: &str, own: &mut dyn Table) -> Result<Sources> {
    let mut sources = Sources::default();
    let tables: &mut [&mut dyn Table] = &mut [
        own,
        &mut Bound(&[&LAYOUT], &mut sources.layout),
        &mut Bound(&[&flags::TARGET, &flags::CODE], &mut sources.settings),
        &mut Bound(&[&FRONT_END], &mut sources.front_end),
        &mut Bound(&[&link_files::FLAGS], &mut sources.link_files),
    ];
    sources.paths = args::parse(words, usage, tables)?;
    sources.paths.extend(sources.link_files.library_paths()?);
    sources.link_files.check_map(&sources.paths)?;
    sources.layout.script = sources.link_files.read_scripts()?;
    Ok(sources)
}

/// The format that the extension of `path` names.
fn format_of(path: &std::path::Path) -> Option<ImageFormat> {
    choose(&path.extension()?.to_str()?.to_ascii_lowercase(), FORMATS).ok()
}

pub fn link(targets: Targets, words: Vec<OsString>) -> Result {
    let mut destination = Destination::default();
    let mut sources = parse(words, LINK_USAGE, &mut Bound(&[&DESTINATION], &mut destination))?;
    let path = destination.path.unwrap_or_else(|| "a.out".into());
    for input in sources.paths.iter().cloned().chain(sources.link_files.script_paths()) {
        files::check_distinct(&input, &path)?;
    }
    destination.board.iter().try_for_each(|input| files::check_distinct(input, &path))?;
    let board = BoardFile::read(destination.board.as_deref(), &mut sources.layout)?;
    let (machine, image) = sources.build(targets)?;
    board.iter().try_for_each(|board| board.check(&machine, &image))?;
    let mut format = destination.format.or_else(|| format_of(&path)).unwrap_or(ImageFormat::Elf);
    if let ImageFormat::Verilog { word_bytes } = &mut format {
        let memory = destination.memory.unwrap_or(MemoryKind::Code);
        *word_bytes = destination.word_bytes.unwrap_or(memory.word_bytes(&machine));
    }
    let bytes = match destination.memory {
        Some(memory) => image.write_memory(&machine, memory, format)?,
        None => image.write(&machine, format)?,
    };
    files::write(&path, |out| out.write_all(&bytes))
}

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut simulation = Simulation::default();
    let mut sources = parse(words, RUN_USAGE, &mut Bound(&[&SIMULATION], &mut simulation))?;
    if simulation.debug.is_some() {
        if simulation.trace || simulation.count || simulation.core_trace.is_some() {
            return Err(Exit::error("-trace, -count and -compare-trace do not go with a debugger"));
        }
        sources.front_end.insert(0, "-g".into());
    }
    let board = BoardFile::read(simulation.board.as_deref(), &mut sources.layout)?;
    let listens = board.as_ref().is_some_and(BoardFile::has_uart) && simulation.input.is_none();
    let (machine, image) = board::program(targets, sources, board.is_some())?;
    let mut simulator = board::simulator(&machine, &image, board, simulation.input.as_deref())?;
    if let Some(path) = &simulation.core_trace {
        if simulation.trace || simulation.count || simulation.max_steps.is_some() {
            return Err(Exit::error("--compare-trace goes with no other flag of the simulation"));
        }
        return super::hardware::compare_trace(&machine, &mut simulator, path);
    }
    let most = simulation.max_steps.unwrap_or(u64::MAX);
    if let Some(mode) = simulation.debug {
        let debugger = Debugger::new(&machine, &image, &mut simulator, most);
        if let Some(status) = debug::session(mode, debugger)? {
            return Err(Exit::Status(status));
        }
    }
    let keyboard = listens.then(Keyboard::new);
    // The output is shown between bursts, so that a program that never ends is seen at work.
    let outcome = loop {
        let mut printed = Vec::new();
        let mut trace = String::new();
        let outcome = match simulation.trace {
            true => simulator.trace(most.min(simulator.steps() + 100), &mut printed, &mut trace),
            false => simulator.run(most.min(simulator.steps() + 1_000_000), &mut printed),
        };
        console::eprint(&trace);
        if !printed.is_empty() {
            files::write("-".as_ref(), |out| out.write_all(&printed))?;
        }
        match (outcome.as_ref().map_err(|fault| &fault.cause), &keyboard) {
            (Err(Cause::AwaitsInput), Some(keyboard)) => keyboard.feed(&mut simulator, true),
            (Err(Cause::Limit(_)), _) if simulator.steps() < most => {
                if let Some(keyboard) = &keyboard {
                    keyboard.feed(&mut simulator, false);
                }
            }
            _ => break outcome,
        }
    };
    if simulation.count {
        console::eprint(&counts(&simulator));
    }
    Err(outcome.map_or_else(Exit::error, Exit::Status))
}

fn counts(simulator: &Simulator) -> String {
    let profile = simulator.profile();
    let table = |title, rows: Vec<(String, u64)>| {
        console::table(title, rows.into_iter().map(|(name, count)| [format!("{count:>12}"), name]))
    };
    let tables = [table("By mnemonic", profile.mnemonics), table("By function", profile.functions)];
    format!("{} instructions\n\n{}", simulator.steps(), tables.join("\n"))
}

pub fn objdump(targets: Targets, words: Vec<OsString>) -> Result {
    let mut style = Style::default();
    let mut settings = Settings::default();
    let tables: &mut [&mut dyn Table] =
        &mut [&mut Bound(&[&LISTING], &mut style), &mut Bound(&[&flags::TARGET], &mut settings)];
    let paths = args::parse(words, OBJDUMP_USAGE, tables)?;
    if paths.is_empty() {
        return Err(Exit::error("no input files"));
    }
    // A file that does not say what it needs may use anything.
    let mut options = TargetOptions::default();
    options.function_features = targets
        .iter()
        .flat_map(|target| target.additive_features())
        .map(|it| format!("+{}", it.name))
        .collect();
    for path in paths {
        let input = Input::read(&path)?;
        let machine = inputs::machine_of(targets, &settings, options.clone(), &input)?;
        let listing = dagsmith_sim::disassemble(&machine, input.as_ref(), style)
            .map_err(inputs::about(&input))?;
        console::print(&format!("{}: {}\n{listing}", input.name, machine.target().name))?;
    }
    Ok(())
}
