//! The static linker.
//!
//! There is one way to lay out an image, and that is a [`Script`]. A link without one writes its own
//! from the addresses in the [`Layout`]. The phases, in order:
//!
//! | Module | Decides |
//! |---|---|
//! | [`symbols`] | Each name's definition: in an object, an archive, the script or the runtime |
//! | [`sections`] | The output section of each input section, after [`gc`] has dropped the unused |
//! | [`addresses`] | Where each runs and where it is loaded, and the values of the script's symbols |
//! | [`startup`] | The symbols that start-up code needs, and the script does not define |
//! | [`output`] | The bytes, with [`relocate`], and the [`Image`] |

mod addends;
mod addresses;
mod archive;
mod builtin;
mod evaluate;
mod gc;
mod harvard;
mod map;
mod object;
mod output;
mod padding;
mod pointers;
mod relocate;
mod script;
mod sections;
mod startup;
mod symbols;
mod words;

use dagsmith_desc::Machine;

pub use self::archive::{first_member, is_archive};
pub use self::script::{Include, Script};
use self::sections::Assignment;
use self::symbols::Linker;
use crate::{Image, Result, bail};

/// An object or an archive to link.
#[derive(Clone, Debug)]
pub struct Input {
    /// What messages call it, and what a script's patterns for files are held against.
    pub name: String,
    /// The file.
    pub bytes: Vec<u8>,
}

/// What goes into an image, and where. Each has a default that suits the simulator.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The address of the code, which starts with the entry point; constants follow it.
    pub text: Option<u64>,
    /// The size of the memory at `text`, which must hold all that is loaded there.
    pub text_size: Option<u64>,
    /// The address of the variables, which the heap and the stack follow. Their initial values are
    /// then loaded after the constants, if the start-up code copies them from `__data_source`.
    pub data: Option<u64>,
    /// The address below which the stack grows.
    pub stack_top: Option<u64>,
    /// The function that runs first, in place of the script's or of the runtime's `_start`.
    pub entry: Option<String>,
    /// Symbols to define at an address, such as a device's.
    pub symbols: Vec<(String, u64)>,
    /// A script. If it has output sections, it takes the place of `text`, `text_size` and `data`.
    pub script: Option<Script>,
    /// Symbols to link although nothing refers to them.
    pub undefined: Vec<String>,
    /// Whether to drop the sections that nothing reaches.
    pub gc_sections: bool,
    /// Whether to drop debug information.
    pub strip_debug: bool,
    /// The board's UART, which the runtime's console then uses.
    pub(crate) console: Option<crate::board::Console>,
}

impl Layout {
    /// Whether a script places the sections.
    pub(crate) fn is_scripted(&self) -> bool {
        self.script.as_ref().is_some_and(|script| !script.outputs.is_empty())
    }
}

/// Links `inputs` with the parts of the runtime that they need, which are compiled for `machine`.
pub fn link(machine: &Machine, inputs: &[Input], layout: &Layout) -> Result<Image> {
    run(machine, inputs, layout, None)
}

/// Links as [`link`] does, and also gives a map: a text that says what went where, and why.
pub fn link_with_map(
    machine: &Machine,
    inputs: &[Input],
    layout: &Layout,
) -> Result<(Image, String)> {
    let mut map = String::new();
    run(machine, inputs, layout, Some(&mut map)).map(|image| (image, map))
}

fn run(
    machine: &Machine,
    inputs: &[Input],
    layout: &Layout,
    map: Option<&mut String>,
) -> Result<Image> {
    let mut script = layout.script.clone().unwrap_or_default();
    let is_builtin = !layout.is_scripted();
    if !is_builtin && layout.text.or(layout.text_size).or(layout.data).is_some() {
        bail!("the script places the sections, so -text, -text-size and -data have no meaning");
    }
    if is_builtin && !script.regions.is_empty() {
        bail!("the script has `MEMORY`, but no `SECTIONS` that says what goes there");
    }
    let mut linker = Linker::resolve(machine, inputs, layout, &script)?;
    words::round_sections(&mut linker);
    if is_builtin {
        builtin::convert_ctors(&mut linker);
        builtin::add_sections(&mut script, &linker, layout)?;
    }

    let mut assignment = Assignment::new(&mut linker, &script, layout);
    if is_builtin {
        assignment.put_entry_first(&linker);
        if machine.memories().code.is_some() {
            assignment.adopt(&linker, &script, ".data", harvard::is_data);
        }
    }
    if layout.gc_sections {
        gc::collect(&mut linker, &assignment.kept);
    }
    linker.check_defined()?;
    let got = linker.size_got()?;
    let plan = assignment.finish(&linker, &mut script)?;

    let mut placement = addresses::assign(&mut linker, &script, plan)?;
    builtin::check_text_size(machine, layout, &placement)?;
    words::check_reach(machine, &placement)?;
    for section in placement.sections.iter().filter(|section| section.takes_memory()) {
        crate::page_zero::check_free(machine, &section.name, &(section.address..section.end()))?;
    }
    let mut free_memory = startup::provide(&mut linker, layout, &placement)?;
    if is_builtin {
        harvard::check_reach(machine, &placement)?;
        placement.sections.extend(free_memory.take().map(builtin::heap_and_stack));
    }
    let image = output::image(&linker, &placement, &got, free_memory)?;
    if let Some(map) = map {
        *map = map::write(&linker, &placement);
    }
    Ok(image)
}
