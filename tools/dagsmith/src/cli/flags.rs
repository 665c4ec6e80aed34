//! The flags that steer the compiler, a row each. Subcommands share the groups that they need.

use std::path::PathBuf;

use dagsmith_codegen::{Boundary, Options, SizeLevel};
use dagsmith_desc::{CodeModel, FramePointer, OptLevel, PicCalls, RelocationModel};
use dagsmith_emit::FileType;

use super::args::{Action::*, Group, Verdict, choose, extend, flag, set};
use super::foreign_flags::FOREIGN;

/// What the flags of a compilation ask for.
#[derive(Clone)]
pub struct Settings {
    pub options: Options,
    pub output: Option<PathBuf>,
    /// `-mattr=help` or `-mcpu=help`.
    pub lists_features: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let mut options = Options::default();
        options.output.includes = super::assemble::includes(Vec::new());
        Settings { options, output: None, lists_features: false }
    }
}

/// Every flag of `dagsmith FILE`.
pub const ALL: &[&Group<Settings>] = &[&OUTPUT, &TARGET, &CODE, &PASSES, &REPORTS, &FOREIGN];

#[rustfmt::skip]
pub const OUTPUT: Group<Settings> = Group { title: "Output", flags: &[
    flag("o", "Where to write; - is standard output. By default, beside the input",
        Path("FILE", |s, path| s.output = Some(path))),
    flag("filetype", "What to write",
        Value("asm|obj|null", file_type)),
    flag("function-sections", "Put each function in a section of its own",
        Switch(|s, on| s.options.output.function_sections = on)),
    flag("data-sections", "Put each variable in a section of its own",
        Switch(|s, on| s.options.output.data_sections = on)),
    flag("nozero-initialized-in-bss", "Put variables that start as zero in .data",
        Switch(|s, on| s.options.output.zeros_in_bss = !on)),
    flag("use-ctors", "List constructors in .ctors, not .init_array",
        Switch(|s, on| s.options.output.init_array = !on)),
    flag("stack-size-section", "Record the size of each frame in .stack_sizes",
        Switch(|s, on| s.options.output.stack_size_section = on)),
    flag("asm-verbose", "Comment the assembly",
        Switch(|s, on| s.options.output.verbose = on)),
    flag("show-mc-encoding", "Show each instruction's bytes in the assembly",
        Switch(|s, on| s.options.output.show_encoding = on)),
    flag("M", "Print instructions without aliases, or registers by number",
        Value("no-aliases|numeric", syntax)),
    flag("riscv-no-aliases", "",
        Switch(|s, on| s.options.output.no_aliases = on)),
    flag("riscv-arch-reg-names", "",
        Switch(|s, on| s.options.output.numeric_registers = on)),
    flag("no-integrated-as", "Copy inline assembly into the assembly without checking it",
        Switch(|s, on| s.options.output.check_inline_asm = !on)),
]};

#[rustfmt::skip]
pub const TARGET: Group<Settings> = Group { title: "Target", flags: &[
    flag("march", "The target; it beats any triple",
        Value("NAME", |s, v| set(&mut s.options.target.march, given(v)))),
    flag("mtriple", "The triple; it beats the module's",
        Value("TRIPLE", |s, v| set(&mut s.options.target.triple, given(v)))),
    flag("mcpu", "The CPU of functions that name none; help lists them",
        Value("NAME", |s, v| match v {
            "help" => set(&mut s.lists_features, true),
            #[cfg(target_arch = "x86_64")]
            "native" => set(&mut s.options.target.default_features, dagsmith_x86_64::native_features()),
            _ => set(&mut s.options.target.cpu, given(v)),
        })),
    flag("mattr", "Features to turn on or off in every function; help lists them",
        Value("+A,-B", |s, v| match v {
            "help" | "+help" => set(&mut s.lists_features, true),
            _ => extend(&mut s.options.target.features, v),
        })),
    flag("target-abi", "The ABI; by default the module's, or the best for the features",
        Value("NAME", |s, v| set(&mut s.options.target.abi, given(v)))),
    flag("relocation-model", "Whether the code is position-independent; by default as the module says",
        Value("static|pic", |s, v| set(&mut s.options.target.relocation_model, choose(v, RELOCATION_MODELS)?))),
    flag("code-model", "How far apart code and data may be; by default as the module says",
        Value("small|medium", |s, v| set(&mut s.options.target.code_model, choose(v, CODE_MODELS)?))),
    flag("pic-calls", "How position-independent code calls into other images",
        Value("plt|got", |s, v| set(&mut s.options.target.pic_calls, choose(v, PIC_CALLS)?))),
    flag("struct-value-reg", "The register for the address of a returned struct",
        Value("REG", |s, v| set(&mut s.options.target.struct_value_reg, given(v)))),
    flag("disable-insts", "Instructions that the CPU lacks",
        Value("MNEMONIC,...", |s, v| extend(&mut s.options.target.disabled_insts, v))),
]};

#[rustfmt::skip]
pub const CODE: Group<Settings> = Group { title: "Code generation", flags: &[
    flag("O", "How hard to optimise, or for size; the default is 2",
        Joined("0|1|2|3|s|z", level)),
    flag("optimize", "Optimise the IR first: promote locals, inline, and remove redundancy",
        Switch(|s, on| s.options.optimize = on)),
    flag("frame-pointer", "Which functions keep a frame pointer, unless their attributes say",
        Value("all|non-leaf|none", |s, v| set(&mut s.options.frame_pointer, choose(v, FRAME_POINTERS)?))),
    flag("disable-tail-calls", "Make no tail call but musttail",
        Switch(|s, on| s.options.disable_tail_calls = on)),
    flag("tailcallopt", "Guarantee tail calls between fastcc functions",
        Switch(|s, on| s.options.tail_call_opt = on)),
    flag("trap-unreachable", "Put a trap where the IR says unreachable",
        Switch(|s, on| s.options.trap_unreachable = on)),
    flag("enable-tlsdesc", "",
        Switch(|s, on| s.options.require_tls_descriptors = on)),
    flag("threads", "The number of threads; by default one for each core",
        Value("N", |s, v| set(&mut s.options.threads, thread_count(v)?))),
    flag("verify-machineinstrs", "Check each DAG, the code after each pass, and the register allocation",
        Switch(|s, on| s.options.verify = on)),
    flag("shuffle-dags", "Reorder each DAG at random after each phase, to test its chains and glue",
        Value("SEED", |s, v| set(&mut s.options.shuffle_dags, Some(seed(v)?)))),
]};

#[rustfmt::skip]
pub const PASSES: Group<Settings> = Group { title: "Passes", flags: &[
    flag("disable-pass", "Leave out optional passes",
        Value("PASS,...", |s, v| extend(&mut s.options.passes.disabled, v))),
    flag("stop-before", "Stop before a pass, and write IR or machine IR",
        Value("PASS", |s, v| bound(&mut s.options.passes.stop, Boundary::Before(v.into())))),
    flag("stop-after", "Stop after a pass",
        Value("PASS", |s, v| bound(&mut s.options.passes.stop, Boundary::After(v.into())))),
    flag("start-before", "Take up machine IR before a pass",
        Value("PASS", |s, v| bound(&mut s.options.passes.start, Boundary::Before(v.into())))),
    flag("start-after", "Take it up after a pass",
        Value("PASS", |s, v| bound(&mut s.options.passes.start, Boundary::After(v.into())))),
    flag("run-pass", "Run only these passes, and write machine IR",
        Value("PASS,...", |s, v| extend(&mut s.options.passes.only, v))),
]};

#[rustfmt::skip]
pub const REPORTS: Group<Settings> = Group { title: "Reports, on standard error", flags: &[
    flag("print-after", "Print each function after these passes",
        Value("PASS,...", |s, v| extend(&mut s.options.reports.print_after, v))),
    flag("print-after-all", "Print each function after every pass",
        Switch(|s, on| s.options.reports.print_after_all = on)),
    flag("print-changed", "Print each function after every pass that changed it",
        Switch(|s, on| s.options.reports.print_changed = on)),
    flag("filter-print-funcs", "Print only these functions",
        Value("NAME,...", |s, v| extend(&mut s.options.reports.filter_functions, v))),
    flag("time-passes", "Say how long each pass took",
        Switch(|s, on| s.options.reports.time_passes = on)),
    flag("stats", "Say how much each pass did",
        Switch(|s, on| s.options.reports.stats = on)),
    flag("pass-remarks", "Say what these passes did; .* is all",
        Value("PASS,...", |s, v| remarks(&mut s.options.reports.remarks, v))),
    flag("pass-remarks-missed", "Say what these passes could not do, and why",
        Value("PASS,...", |s, v| remarks(&mut s.options.reports.remarks_missed, v))),
]};

const RELOCATION_MODELS: &[(&str, RelocationModel)] =
    &[("static", RelocationModel::Static), ("pic", RelocationModel::Pic)];
const CODE_MODELS: &[(&str, CodeModel)] =
    &[("small", CodeModel::Small), ("medium", CodeModel::Medium)];
const PIC_CALLS: &[(&str, PicCalls)] = &[("plt", PicCalls::Plt), ("got", PicCalls::Got)];
const FRAME_POINTERS: &[(&str, FramePointer)] = &[
    ("all", FramePointer::All),
    ("non-leaf", FramePointer::NonLeaf),
    ("none", FramePointer::None),
];

/// An empty value, as in `-mcpu=$(CPU)`, leaves the choice open.
fn given(value: &str) -> Option<String> {
    (!value.is_empty()).then(|| value.to_owned())
}

fn file_type(settings: &mut Settings, value: &str) -> Verdict {
    let types =
        [("asm", Some(FileType::Assembly)), ("obj", Some(FileType::Object)), ("null", None)];
    let chosen = choose(value, &types)?;
    settings.options.discard_output = chosen.is_none();
    set(&mut settings.options.output.file_type, chosen.unwrap_or(FileType::Object))
}

fn syntax(settings: &mut Settings, value: &str) -> Verdict {
    type Style = fn(&mut dagsmith_emit::Options);
    let styles: [(&str, Style); 2] = [
        ("no-aliases", |output| output.no_aliases = true),
        ("numeric", |output| output.numeric_registers = true),
    ];
    value
        .split(',')
        .try_for_each(|name| choose(name, &styles).map(|apply| apply(&mut settings.options.output)))
}

/// `-O`.
pub fn level(settings: &mut Settings, value: &str) -> Verdict {
    let levels = [
        ("0", (OptLevel::O0, SizeLevel::Default)),
        ("1", (OptLevel::O1, SizeLevel::Default)),
        ("2", (OptLevel::O2, SizeLevel::Default)),
        ("3", (OptLevel::O3, SizeLevel::Default)),
        ("s", (OptLevel::O2, SizeLevel::Small)),
        ("z", (OptLevel::O2, SizeLevel::Smallest)),
    ];
    (settings.options.level, settings.options.size) = choose(value, &levels)?;
    Ok(())
}

fn thread_count(value: &str) -> Verdict<usize> {
    const MOST: usize = 1024;
    let count = value.parse().ok().filter(|&count| count <= MOST);
    count.ok_or_else(|| format!("`{value}` is not a number from 0 to {MOST}"))
}

fn seed(value: &str) -> Verdict<u64> {
    value.parse().map_err(|_| format!("`{value}` is not a number"))
}

fn bound(field: &mut Option<Boundary>, boundary: Boundary) -> Verdict {
    match field.replace(boundary.clone()) {
        Some(earlier) if earlier != boundary => {
            Err("another flag has set that point already".into())
        }
        _ => Ok(()),
    }
}

/// llc takes a regular expression, of which people write `.*` and `a|b`.
fn remarks(list: &mut Vec<String>, value: &str) -> Verdict {
    if matches!(value, ".*" | ".") {
        list.extend(dagsmith_codegen::passes().map(|pass| pass.name.to_owned()));
        return Ok(());
    }
    extend(list, &value.replace('|', ","))
}
