//! The runtime: IR for any target, of which a link compiles the functions that it lacks.
//!
//! Each paragraph of a source defines one public function. `$int`, `$long` and `$size` stand for C's
//! types, and `integers.ll` is read once for each width, with `$T` and `$mode`.

use dagsmith_codegen::{Compiler, Options, SizeLevel};
use dagsmith_desc::{Abi, Machine};
use dagsmith_emit::FileType;

use crate::{CONSOLE_PORT, EXIT_PORT, Input, LinkError, Result};

/// GCC's name for each width.
const MODES: [(&str, u32); 5] = [("qi", 8), ("hi", 16), ("si", 32), ("di", 64), ("ti", 128)];

/// Who calls a function, which decides its convention.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    Program,
    Compiler,
}

struct Member {
    name: String,
    declaration: String,
    definition: String,
    caller: Caller,
    supplied: bool,
}

pub(crate) struct Runtime<'a> {
    machine: &'a Machine,
    members: Vec<Member>,
}

impl<'a> Runtime<'a> {
    pub fn new(machine: &'a Machine) -> Runtime<'a> {
        let mut runtime = Runtime { machine, members: Vec::new() };
        runtime.read(include_str!("start.ll"), Caller::Program);
        runtime.read(include_str!("library.ll"), Caller::Program);
        runtime.read(include_str!("printf.ll"), Caller::Program);
        runtime.read(include_str!("memory.ll"), Caller::Compiler);
        for (mode, bits) in MODES {
            let source = include_str!("integers.ll")
                .replace("$T", &format!("i{bits}"))
                .replace("$mode", mode);
            runtime.read(&source, Caller::Compiler);
        }
        runtime
    }

    fn read(&mut self, source: &str, caller: Caller) {
        let pointer = self.machine.pointer().bits();
        let source = source
            .replace("\r\n", "\n")
            .replace("$int", &format!("i{}", pointer.clamp(16, 32)))
            .replace("$long", &format!("i{}", pointer.max(32)))
            .replace("$size", &format!("i{pointer}"))
            .replace("$console", &CONSOLE_PORT.to_string())
            .replace("$exit", &EXIT_PORT.to_string());
        for paragraph in source.split("\n\n") {
            let mut headers = paragraph
                .lines()
                .filter_map(|line| line.strip_prefix("define ")?.strip_suffix(" {"));
            let Some(header) = headers.next() else { continue };
            let name = header.split(['@', '(']).nth(1).unwrap_or_default().into();
            let declaration =
                format!("declare {}\n", &header[..=header.find(')').unwrap_or_default()]);
            self.members.push(Member {
                name,
                declaration,
                definition: format!("{paragraph}\n"),
                caller,
                supplied: false,
            });
        }
    }

    /// An object for each of `wanted` that it has, and has not supplied before.
    pub fn supply(&mut self, wanted: &[&str]) -> Result<Vec<Input>> {
        let mut objects = Vec::new();
        for index in 0..self.members.len() {
            let member = &mut self.members[index];
            if wanted.contains(&member.name.as_str())
                && !std::mem::replace(&mut member.supplied, true)
            {
                objects.push(self.compile(&self.members[index])?);
            }
        }
        Ok(objects)
    }

    fn compile(&self, member: &Member) -> Result<Input> {
        let is_called = |other: &&Member| {
            other.name != member.name && member.definition.contains(&format!("@{}(", other.name))
        };
        let mut source = member.definition.clone();
        source
            .extend(self.members.iter().filter(is_called).map(|other| other.declaration.as_str()));
        let name = format!("the runtime's {}", member.name);
        let compiler = Compiler::new(&[self.machine.target()], self.options(member.caller));
        match compiler.and_then(|compiler| compiler.compile(source, &mut ())) {
            Ok(output) => Ok(Input { name, bytes: output.to_vec() }),
            Err(error) => Err(LinkError(format!("{name} does not compile: {error}"))),
        }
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
        options.size = SizeLevel::Small;
        options.threads = 1;
        options
    }
}
