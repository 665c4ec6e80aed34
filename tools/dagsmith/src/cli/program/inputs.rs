//! From the files on a command line to a linked image, and the machine that they are all for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use dagsmith_codegen::Compiler;
use dagsmith_desc::{Machine, TargetOptions};
use dagsmith_emit::FileType;
use dagsmith_sim::{Image, Layout, LinkError};

use crate::cli::args::{Action::*, Group, Verdict, flag};
use crate::cli::assemble::includes;
use crate::cli::files::Input;
use crate::cli::flags::Settings;
use crate::cli::{Exit, Result, Targets, cc, compile};

#[rustfmt::skip]
pub const FRONT_END: Group<Vec<OsString>> = Group { title: "C and C++", flags: &[
    flag("cflag", "A flag for clang, which is otherwise run with -O2", Value("FLAG", |list, v| add(list, "", v))),
    flag("I",     "A folder of headers",                               Joined("DIR", |list, v| add(list, "-I", v))),
    flag("D",     "Define a macro",                                    Joined("NAME", |list, v| add(list, "-D", v))),
]};

fn add(list: &mut Vec<OsString>, prefix: &str, value: &str) -> Verdict {
    list.push(format!("{prefix}{value}").into());
    Ok(())
}

/// The files of a program, and how they are built.
#[derive(Default)]
pub struct Sources {
    pub paths: Vec<PathBuf>,
    pub settings: Settings,
    pub front_end: Vec<OsString>,
    pub layout: Layout,
}

struct Object {
    input: dagsmith_sim::Input,
    machine: Machine,
}

impl Sources {
    pub fn build(mut self, targets: Targets) -> Result<(Machine, Image)> {
        self.settings.options.output.file_type = FileType::Object;
        let is_assembly = |path: &&PathBuf| path.extension().is_some_and(|it| it == "s");
        let (assembly, others): (Vec<_>, Vec<_>) = self.paths.iter().partition(is_assembly);
        let mut objects = Vec::new();
        for path in others {
            objects.push(self.object(targets, path)?);
        }
        // Assembly does not say what it is for, so it follows the other files, or else the flags.
        for path in assembly {
            let machine = match objects.is_empty() {
                true => Compiler::new(targets, self.settings.options.clone())?.machine()?,
                false => unite(&objects)?,
            };
            objects.push(assemble(&machine, path)?);
        }
        let machine = unite(&objects)?;
        let inputs: Vec<_> = objects.into_iter().map(|object| object.input).collect();
        let image = match &inputs[..] {
            [only] if dagsmith_sim::is_linked(&only.bytes) => Image::read(&machine, &only.bytes)?,
            _ => dagsmith_sim::link(&machine, &inputs, &self.layout)?,
        };
        Ok((machine, image))
    }

    fn object(&self, targets: Targets, path: &Path) -> Result<Object> {
        let options = &self.settings.options;
        let object = |bytes, machine| Object {
            input: dagsmith_sim::Input { name: path.display().to_string(), bytes },
            machine,
        };
        let output = match path.extension().and_then(|extension| extension.to_str()) {
            Some("c" | "cc" | "cpp" | "cxx") => {
                cc::compile_alone(targets, path, &self.front_end, options)?
            }
            _ => {
                let input = Input::read(path)?;
                if dagsmith_sim::is_elf(input.as_ref()) {
                    let machine =
                        machine_of(targets, &self.settings, TargetOptions::default(), &input)?;
                    return Ok(object(input.as_ref().to_vec(), machine));
                }
                compile::compile_for_runtime(&Compiler::new(targets, options.clone())?, &input)?
            }
        };
        let machine = output.machine();
        let machine = Machine::new(machine.target(), machine.options().clone());
        Ok(object(output.to_vec(), machine.map_err(Exit::error)?))
    }
}

fn assemble(machine: &Machine, path: &Path) -> Result<Object> {
    let source = Input::read(path)?;
    let output = dagsmith_emit::assemble(machine, source.as_ref(), &includes(Vec::new()));
    let bytes = output.map_err(|error| Exit::in_input(&error, &source))?.to_vec();
    let mut options = machine.options().clone();
    options.abi = Some(machine.abi().names[0].into());
    let machine = dagsmith_sim::machine_of(&[machine.target()], &bytes, options)?;
    Ok(Object { input: dagsmith_sim::Input { name: source.name, bytes }, machine })
}

/// The machine of the first object, with the features of all.
fn unite(objects: &[Object]) -> Result<Machine> {
    let [first, ..] = objects else { return Err(Exit::error("no input files")) };
    let kind = |object: &Object| {
        format!("{} with the ABI {}", object.machine.target().name, object.machine.abi().names[0])
    };
    let mut options = first.machine.options().clone();
    options.abi = Some(first.machine.abi().names[0].into());
    for object in objects {
        if kind(object) != kind(first) {
            let [one, other] =
                [first, object].map(|it| format!("{} is for {}", it.input.name, kind(it)));
            return Err(Exit::error(format!("{one}, but {other}")));
        }
        let on =
            object.machine.target().features().filter(|feature| object.machine.has(feature.bit));
        options.function_features.extend(on.map(|feature| format!("+{}", feature.name)));
    }
    Machine::new(first.machine.target(), options).map_err(Exit::error)
}

/// The machine of an ELF file, as far as the flags leave it open.
pub fn machine_of(
    targets: Targets,
    settings: &Settings,
    mut options: TargetOptions,
    input: &Input,
) -> Result<Machine> {
    let choice = settings.options.target.clone();
    let candidates = match choice.march.is_some() || choice.triple.is_some() {
        true => vec![Compiler::new(targets, settings.options.clone())?.target()?],
        false => targets.to_vec(),
    };
    options.cpu = choice.cpu;
    options.features = choice.features;
    options.abi = choice.abi;
    options.struct_value_reg = choice.struct_value_reg;
    options.disabled_insts = choice.disabled_insts;
    options.relocation_model = choice.relocation_model.unwrap_or_default();
    options.code_model = choice.code_model.unwrap_or_default();
    dagsmith_sim::machine_of(&candidates, input.as_ref(), options).map_err(about(input))
}

/// Puts the name of `input` before an error.
pub fn about(input: &Input) -> impl Fn(LinkError) -> Exit {
    |error| Exit::error(format!("{}: {error}", input.name))
}
