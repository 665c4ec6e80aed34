//! From the files on a command line to a linked image, and the machine that they are all for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use dagsmith_codegen::Compiler;
use dagsmith_desc::{Machine, TargetOptions};
use dagsmith_emit::FileType;
use dagsmith_sim::{Image, Layout, LinkError};

use super::assembly::{assemble, is_assembly};
use super::link_files::LinkFiles;
use crate::cli::args::{Action::*, Group, Verdict, flag};
use crate::cli::files::{self, Input};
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
    pub link_files: LinkFiles,
}

struct Object {
    /// Its place among the files, which is its order in a section.
    position: usize,
    input: dagsmith_sim::Input,
    machine: Machine,
}

impl Sources {
    pub fn build(mut self, targets: Targets) -> Result<(Machine, Image)> {
        self.settings.options.target.for_simulator = true;
        let output = &mut self.settings.options.output;
        output.file_type = FileType::Object;
        output.function_sections |= self.layout.gc_sections;
        output.data_sections |= self.layout.gc_sections;

        let mut objects = Vec::new();
        let mut archives = Vec::new();
        for (position, path) in self.paths.iter().enumerate().filter(|(_, it)| !is_assembly(it)) {
            match self.object(targets, path)? {
                (input, Some(machine)) => objects.push(Object { position, input, machine }),
                (archive, None) => archives.push(archive),
            }
        }
        // Assembly does not say what it is for, so it follows the other files, or else the flags.
        for (position, path) in self.paths.iter().enumerate().filter(|(_, it)| is_assembly(it)) {
            let machine = self.machine(targets, &objects, &archives)?;
            let bytes = assemble(&machine, path, &self.front_end)?;
            let mut options = machine.options().clone();
            options.abi = Some(machine.abi().names[0].into());
            let machine = dagsmith_sim::machine_of(&[machine.target()], &bytes, options)?;
            let input = dagsmith_sim::Input { name: path.display().to_string(), bytes };
            objects.push(Object { position, input, machine });
        }
        if self.paths.is_empty() {
            return Err(Exit::error("no input files"));
        }
        let machine = self.machine(targets, &objects, &archives)?;
        objects.sort_by_key(|object| object.position);
        let inputs: Vec<_> = objects.into_iter().map(|it| it.input).chain(archives).collect();
        let image = self.link(&machine, &inputs)?;
        Ok((machine, image))
    }

    fn link(&self, machine: &Machine, inputs: &[dagsmith_sim::Input]) -> Result<Image> {
        match (inputs, &self.link_files.map) {
            ([only], None)
                if self.layout.script.is_none() && dagsmith_sim::is_linked(&only.bytes) =>
            {
                Ok(Image::read(machine, &only.bytes)?)
            }
            (_, None) => Ok(dagsmith_sim::link(machine, inputs, &self.layout)?),
            (_, Some(path)) => {
                let (image, map) = dagsmith_sim::link_with_map(machine, inputs, &self.layout)?;
                files::write(path, |out| out.write_all(map.as_bytes())).map(|()| image)
            }
        }
    }

    /// The machine of the objects; with none, that of the first archive, or else of the flags.
    fn machine(
        &self,
        targets: Targets,
        objects: &[Object],
        archives: &[dagsmith_sim::Input],
    ) -> Result<Machine> {
        if let [first, ..] = objects {
            return unite(first, objects);
        }
        for archive in archives {
            let member = dagsmith_sim::first_member(&archive.bytes)
                .map_err(|error| Exit::error(format!("{}: {error}", archive.name)))?;
            if let Some(bytes) = member {
                let input = Input::new(archive.name.clone(), bytes.to_vec());
                return machine_of(targets, &self.settings, TargetOptions::default(), &input);
            }
        }
        Ok(Compiler::new(targets, self.settings.options.clone())?.machine()?)
    }

    /// The file to link for `path`, and its machine unless it is an archive.
    fn object(
        &self,
        targets: Targets,
        path: &Path,
    ) -> Result<(dagsmith_sim::Input, Option<Machine>)> {
        let options = &self.settings.options;
        let object = |bytes, machine| {
            (dagsmith_sim::Input { name: path.display().to_string(), bytes }, machine)
        };
        let output = match cc::is_source(path) {
            true => cc::compile_alone(targets, path, &self.front_end, options)?,
            false => {
                let input = Input::read(path)?;
                if dagsmith_sim::is_elf(input.as_ref()) {
                    let machine =
                        machine_of(targets, &self.settings, TargetOptions::default(), &input)?;
                    return Ok(object(input.as_ref().to_vec(), Some(machine)));
                }
                if dagsmith_sim::is_archive(input.as_ref()) {
                    return Ok(object(input.as_ref().to_vec(), None));
                }
                compile::compile_for_runtime(&Compiler::new(targets, options.clone())?, &input)?
            }
        };
        let machine = output.machine();
        let machine = Machine::new(machine.target(), machine.options().clone());
        Ok(object(output.to_vec(), Some(machine.map_err(Exit::error)?)))
    }
}

/// The machine of the first object, with the features of all.
fn unite(first: &Object, objects: &[Object]) -> Result<Machine> {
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
    }
    let target = first.machine.target();
    let united = target.united_features(objects.iter().map(|object| object.machine.features()));
    for feature in target.features() {
        if united.contains(feature.bit) {
            options.function_features.push(format!("+{}", feature.name));
        } else if first.machine.has(feature.bit) {
            options.function_features.push(format!("-{}", feature.name));
        }
    }
    Machine::new(target, options).map_err(Exit::error)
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
