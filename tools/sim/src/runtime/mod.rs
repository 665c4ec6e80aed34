//! The runtime: libgcc's functions and a small C library, for any target. A link compiles the
//! functions and variables that it lacks, one by one, so any of them can be replaced.
//!
//! Most of it is C, which [`sources`] lists and [`c`] translates. What C cannot say, and what must
//! work on a CPU with very few instructions, is IR. There each paragraph defines one function;
//! `$int` and `$size` stand for C's types, and `integers.ll` is read once for each width, with `$T`
//! and `$mode`.

mod advice;
mod assembly;
mod c;
mod complex;
mod float_output;
mod headers;
mod missing;
mod setjmp;
mod sources;

use dagsmith_codegen::{Compiler, Options, SizeLevel};
use dagsmith_desc::{Abi, Machine};
use dagsmith_emit::FileType;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

pub(crate) use self::advice::advice;
use self::c::{DataModel, Program, Translation, substitute};
pub use self::float_output::mark_float_output;
pub(crate) use self::float_output::may_print_floats;
pub use self::headers::headers;
use crate::board::Console;
use crate::{CONSOLE_PORT, EXIT_PORT, Input, LinkError, Result};

/// GCC's name for each width.
const MODES: [(&str, u32); 5] = [("qi", 8), ("hi", 16), ("si", 32), ("di", 64), ("ti", 128)];

/// The code generator calls `memcpy`, `sqrt` and their like by the ABI's library convention. Where a
/// program's own differs, the headers rename its calls with this suffix, and it gets a second copy.
const OWN_CONVENTION: &str = ".own";

/// Who calls a function, which decides its convention.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    Program,
    Compiler,
}

/// A function that is written in IR.
struct Member {
    declaration: String,
    definition: String,
    caller: Caller,
}

pub(crate) struct Runtime<'a> {
    machine: &'a Machine,
    members: IndexMap<String, Member>,
    program: Program,
    supplied: FxHashSet<String>,
}

/// The names that the runtime can define for `machine`.
pub fn runtime_symbols(machine: &Machine) -> Vec<String> {
    let Runtime { members, program, .. } = Runtime::new(machine, true);
    let mut names: Vec<_> =
        program.symbols().map(String::from).chain(members.into_keys()).collect();
    names.extend(assembly::symbols(machine).map(String::from));
    names.sort();
    names.dedup();
    names
}

fn data_model(machine: &Machine) -> DataModel {
    let pointer = machine.pointer().bits();
    DataModel { int: pointer.clamp(16, 32), long: pointer.max(32), pointer }
}

/// The line of IR that runs what an accumulator machine needs before its first call, if anything.
fn reset_code(machine: &Machine) -> String {
    match machine.target().hooks.accumulator.map(|it| it.reset) {
        None | Some("") => String::new(),
        Some(text) => {
            format!("  call void asm sideeffect \"{}\", \"\"()\n", setjmp::as_template(text))
        }
    }
}

fn has_two_conventions(machine: &Machine) -> bool {
    let abi = machine.abi();
    !std::ptr::eq(abi.c, abi.library) || machine.options().struct_value_reg.is_some()
}

impl<'a> Runtime<'a> {
    /// Without `prints_floats`, its `printf` has no conversions for floats.
    pub fn new(machine: &'a Machine, prints_floats: bool) -> Runtime<'a> {
        let mut runtime = Runtime {
            machine,
            members: IndexMap::new(),
            program: sources::read(machine, prints_floats),
            supplied: FxHashSet::default(),
        };
        runtime.read_start("");
        runtime.read(&complex::wrappers(machine), Caller::Program);
        runtime.read(include_str!("memory.ll"), Caller::Compiler);
        for (mode, bits) in MODES {
            let substitutions = [("$T", format!("i{bits}")), ("$mode", mode.into())];
            runtime
                .read(&substitute(include_str!("integers.ll"), &substitutions), Caller::Compiler);
        }
        for source in missing::sources(machine) {
            runtime.read(&source, Caller::Compiler);
        }
        let has_own_jumps = assembly::symbols(machine).any(|name| name == "setjmp");
        if let Some(source) = (!has_own_jumps).then(|| setjmp::source(machine)).flatten() {
            runtime.read(&source, Caller::Program);
        }
        runtime
    }

    /// Reads the start-up code, with the IR of `preinit` before the constructors.
    fn read_start(&mut self, preinit: &str) {
        let source = include_str!("start.ll").replace("$reset", &reset_code(self.machine));
        self.read(&source.replace("$preinit", preinit), Caller::Program);
    }

    /// Has the start-up code run `.preinit_array`, which few programs have. This resets the console.
    pub fn use_preinit_array(&mut self) {
        self.read_start("  call void @__run_preinit_array()\n");
    }

    /// Replaces the console by a board's UART.
    pub fn use_uart(&mut self, Console { data, status }: Console) {
        let origin = self.machine.memories().data.origin;
        let pointer = self.machine.pointer();
        let signed = |address: u64| pointer.wrap(address.wrapping_sub(origin) as i64).to_string();
        let source = include_str!("uart.ll").replace("$data", &signed(data));
        self.read(&source.replace("$status", &signed(status)), Caller::Program);
    }

    fn read(&mut self, source: &str, caller: Caller) {
        let model = data_model(self.machine);
        let rom = self.machine.memories().view_of_code().map_or(0, |space| space.number);
        // A byte would be stored by reading and writing its word, which a device does not allow.
        let port = 8 * self.machine.least_alignment();
        let cast = |name: &str| if port == 8 { "bitcast".into() } else { name.to_owned() };
        let substitutions = [
            ("$port", format!("i{port}")),
            ("$widen", cast("zext")),
            ("$narrow", cast("trunc")),
            ("$rom", format!("addrspace({rom})")),
            ("$int", format!("i{}", model.int)),
            ("$size", format!("i{}", model.pointer)),
            ("$console", CONSOLE_PORT.to_string()),
            ("$exit", EXIT_PORT.to_string()),
        ];
        for paragraph in substitute(&source.replace("\r\n", "\n"), &substitutions).split("\n\n") {
            let mut headers = paragraph
                .lines()
                .filter_map(|line| line.strip_prefix("define ")?.strip_suffix(" {"));
            let Some(header) = headers.next() else { continue };
            let name = header.split(['@', '(']).nth(1).unwrap_or_default().into();
            let declaration =
                format!("declare {}\n", &header[..=header.find(')').unwrap_or_default()]);
            let definition = format!("{paragraph}\n");
            self.members.insert(name, Member { declaration, definition, caller });
        }
    }

    /// Objects that define each of `wanted` that it has, and has not supplied before.
    pub fn supply(&mut self, wanted: &[&str]) -> Result<Vec<Input>> {
        let has_two = has_two_conventions(self.machine);
        let mut for_program = Translation::new(if has_two { OWN_CONVENTION } else { "" });
        let mut for_compiler = Translation::default();
        let mut objects = Vec::new();
        for &symbol in wanted {
            if !self.supplied.insert(symbol.into()) {
                continue;
            }
            if let Some((object, defined)) = assembly::supply(self.machine, symbol)? {
                self.supplied.extend(defined.map(String::from));
                objects.push(object);
                continue;
            }
            let copied = symbol.strip_suffix(OWN_CONVENTION).filter(|_| has_two);
            let name = copied.unwrap_or(symbol);
            if let Some(member) = self.members.get(name) {
                let caller = if copied.is_some() { Caller::Program } else { member.caller };
                let source = self.with_declarations(name, member);
                let source = source.replace(&format!("@{name}("), &format!("@{symbol}("));
                objects.push(self.compile(format!("the runtime's {symbol}"), source, caller)?);
            } else if let Some(is_libcall) = self.program.is_libcall(name) {
                let is_for_compiler = has_two && is_libcall && copied.is_none();
                let module = if is_for_compiler { &mut for_compiler } else { &mut for_program };
                self.program.translate(name, module);
            }
        }
        for (module, caller) in [(for_program, Caller::Program), (for_compiler, Caller::Compiler)] {
            if let Some(source) = module.finish() {
                objects.push(self.compile("the runtime".into(), source, caller)?);
            }
        }
        Ok(objects)
    }

    /// The definition of `member`, and the declarations of the runtime's functions that it calls.
    fn with_declarations(&self, name: &str, member: &Member) -> String {
        let mut source = member.definition.clone();
        let mut declared = FxHashSet::from_iter([name]);
        let after_sigils = member.definition.split('@').skip(1);
        for (callee, _) in after_sigils.filter_map(|text| text.split_once('(')) {
            if declared.insert(callee) {
                let in_ir = self.members.get(callee).map(|callee| callee.declaration.clone());
                source.extend(in_ir.or_else(|| self.program.declaration(callee)));
            }
        }
        source
    }

    fn compile(&self, name: String, source: String, caller: Caller) -> Result<Input> {
        let compiler = Compiler::new(&[self.machine.target()], self.options(caller));
        let output = compiler.and_then(|compiler| compiler.compile(source, &mut ()));
        let output =
            output.map_err(|error| LinkError(format!("{name} does not compile: {error}")))?;
        setjmp::check_frames(output.stack_usage())?;
        Ok(Input { name, bytes: output.to_vec() })
    }

    fn options(&self, caller: Caller) -> Options {
        let machine = self.machine;
        let target = self.machine.target();
        let mut options = Options::default();
        let own = machine.abi();
        let is_standard = |abi: &&Abi| {
            std::ptr::eq(abi.c, own.library) && abi.requires.met_by(machine.features())
        };
        let abi = target
            .abis
            .iter()
            .find(is_standard)
            .filter(|_| caller == Caller::Compiler)
            .unwrap_or(own);
        let sign = |on: bool| if on { '+' } else { '-' };
        let mut features: Vec<_> = target
            .features()
            .map(|it| format!("{}{}", sign(machine.has(it.bit)), it.name))
            .collect();
        features.sort_by_key(|feature| feature.starts_with('+'));

        let choice = &mut options.target;
        choice.march = Some(target.name.into());
        choice.abi = Some(abi.names[0].into());
        choice.cpu = machine.options().cpu.clone();
        choice.features = features;
        choice.relocation_model = Some(machine.options().relocation_model);
        choice.code_model = Some(machine.options().code_model);
        choice.disabled_insts = machine.options().disabled_insts.clone();
        choice.struct_value_reg =
            machine.options().struct_value_reg.clone().filter(|_| caller == Caller::Program);
        options.output.file_type = FileType::Object;
        options.output.function_sections = true;
        options.output.data_sections = true;
        options.reports.stack_usage = true;
        options.size = SizeLevel::Small;
        options.threads = 1;
        options
    }
}
