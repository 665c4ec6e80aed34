//! Joins emitted functions and the module's data into one file.

mod assembly_file;
mod notes;
mod variables;

use dagsmith_desc::{Features, Machine};
use dagsmith_ir::{Error, FnFlags, MetaId, Module, Result};
use variables::VariableWriter;

use crate::binary::{Assembler, ObjectWriter, RangeCheck};
use crate::debug::ModuleDebug;
use crate::function::Contents;
use crate::globals::placement;
use crate::parser::{AsmNotes, AsmParser, Definitions, Source};
use crate::section::Section;
use crate::streamer::{Streamer, UnwindTables};
use crate::text::{AsmStreamer, Names, source_text};
use crate::{EmittedFunction, FileType, Options, Output};

/// Writes one module. The output depends only on the order in which functions are added.
#[doc(alias = "doFinalization")]
pub struct ModuleWriter<'a> {
    options: &'a Options,
    machine: &'a Machine,
    module: &'a Module,
    file: File<'a>,
    /// By global.
    usage: Vec<Usage>,
    debug: ModuleDebug<'a>,
    /// The features that the assembler takes the next function to have.
    features: Features,
    asm_notes: AsmNotes,
    error: Option<Error>,
}

enum File<'a> {
    Text(AsmStreamer<'a>),
    Object(ObjectWriter<'a>),
}

bitflags::bitflags! {
    /// What the module does with a global.
    #[derive(Clone, Copy)]
    struct Usage: u8 {
        /// Code or data holds its address.
        const REFERENCED = 1;
        /// An exception table reaches it through a pointer.
        const INDIRECT = 1 << 1;
        /// The linker must keep it.
        const RETAINED = 1 << 2;
    }
}

impl<'a> ModuleWriter<'a> {
    /// Starts the file. `machine` has every feature that any function has.
    ///
    /// # Errors
    /// If the module's own assembly is wrong.
    pub fn new(options: &'a Options, machine: &'a Machine, module: &'a Module) -> Result<Self> {
        let asm = source_text(&module.asm);
        let is_assembled = options.file_type == FileType::Object || options.check_inline_asm;
        let mut assembled = None;
        let mut asm_notes = AsmNotes::empty();
        if is_assembled && !asm.is_empty() {
            let mut assembler = assemble(options, machine, &asm)?;
            asm_notes = AsmNotes::of(machine, &assembler);
            assembled = Some(assembler.finish(machine)?);
        }
        let only_debug_frame = only_debuggers_unwind(module);
        let file = match options.file_type {
            FileType::Assembly => {
                let mut text = AsmStreamer::new(options, machine, Names::new(module, None));
                text.head(machine, module);
                if only_debug_frame {
                    text.verbatim("\t.cfi_sections .debug_frame");
                }
                if !asm.is_empty() {
                    text.section(Section::standard(".text"));
                    text.verbatim(&asm);
                    text.options(machine, machine.features(), Features::all());
                }
                text.code_modes(true);
                File::Text(text)
            }
            FileType::Object => {
                let mut object = ObjectWriter::new(machine, Some(module));
                object.source.clone_from(&module.source_filename);
                if only_debug_frame {
                    object.set_unwind_tables(UnwindTables::DEBUG_FRAME);
                }
                if let Some(chunk) = assembled {
                    object.append(chunk)?;
                }
                File::Object(object)
            }
        };
        let mut usage = vec![Usage::empty(); module.global_count()];
        for id in module.used() {
            usage[id.index()] |= Usage::RETAINED;
        }
        Ok(ModuleWriter {
            options,
            machine,
            module,
            file,
            usage,
            debug: ModuleDebug::new(machine, module)?,
            features: machine.features(),
            asm_notes,
            error: None,
        })
    }

    /// Appends a function that was emitted with the same options. [`finish`](Self::finish) reports
    /// what goes wrong.
    pub fn add(&mut self, function: EmittedFunction) {
        let name = self.module.global(function.id).name();
        if let Err(error) = self.try_add(function) {
            self.error.get_or_insert(error.in_function(name));
        }
    }

    fn try_add(&mut self, function: EmittedFunction) -> Result<()> {
        let module = self.module;
        let id = function.id;
        for id in &function.references {
            self.usage[id.index()] |= Usage::REFERENCED;
        }
        for id in &function.indirect {
            self.usage[id.index()] |= Usage::INDIRECT;
        }
        self.asm_notes |= function.asm_notes;
        let retained = self.usage[id.index()].contains(Usage::RETAINED);
        let section = || placement::function_section(self.options, module, id, retained);
        let debug = function.debug.map(|debug| self.debug.add(debug)).transpose()?;
        match (&mut self.file, function.contents) {
            (File::Text(text), Contents::Text(code)) => {
                let before = std::mem::replace(&mut self.features, function.features);
                text.options(self.machine, function.features, before ^ function.features);
                text.section(section());
                text.splice(module, &code, debug.map(|added| added.files))
            }
            (File::Object(object), Contents::Binary(mut chunk)) => {
                if retained {
                    chunk.sections[0].header = section();
                }
                let Some(debug) = debug else { return object.append(chunk).map(drop) };
                let code = &mut chunk.sections[0];
                for (_, row) in &mut code.rows {
                    row.file = debug.files.number(module, MetaId::from_index(row.file as usize))?;
                    row.table = debug.line_table;
                }
                debug.function.has_fixed_size = code.relax_points.is_empty();
                debug.function.start = object.append(chunk)?;
                Ok(())
            }
            _ => Err(Error::new("it was emitted for another type of file")),
        }
    }

    /// Adds the variables and tables, and completes the file.
    ///
    /// # Errors
    /// If a symbol is defined twice, or the file cannot express a constant, a name or a size.
    pub fn finish(self) -> Result<Output> {
        let ModuleWriter {
            options, machine, module, file, mut usage, debug, asm_notes, error, ..
        } = self;
        error.map_or(Ok(()), Err)?;
        let debug = debug.finish(matches!(file, File::Text(_)))?;
        let mut write_rest = |out: &mut dyn Streamer| {
            let startup_symbols = Default::default();
            VariableWriter { options, machine, module, usage: &mut usage, out, startup_symbols }
                .write()?;
            notes::write(out, machine, module, asm_notes);
            Ok::<_, Error>(())
        };
        match file {
            File::Text(mut text) => {
                if let Some(debug) = &debug {
                    text.debug_sections(debug);
                }
                write_rest(&mut text)?;
                Ok(text.finish()?.text.into_bytes().into())
            }
            File::Object(mut object) => {
                if let Some(debug) = debug {
                    object.add_debug_sections(debug);
                }
                let mut assembler = Assembler::default();
                assembler.start(machine);
                write_rest(&mut assembler)?;
                assembler.lay_out(machine, RangeCheck::Exact)?;
                object.append(assembler.finish(machine)?)?;
                object.finish()
            }
        }
    }
}

/// Whether functions have unwind rules only for the sake of their debug information.
fn only_debuggers_unwind(module: &Module) -> bool {
    let mut has_debug_info = false;
    for function in module.definitions().map(|id| module.function(id)) {
        let attrs = module.attrs(function.attrs);
        if !attrs.has(FnFlags::NOUNWIND)
            || attrs.has(FnFlags::UWTABLE)
            || function.personality.is_some()
        {
            return false;
        }
        has_debug_info |= function.subprogram.is_some();
    }
    has_debug_info
}

/// Assembles the module's own assembly.
fn assemble(options: &Options, machine: &Machine, source: &str) -> Result<Assembler> {
    let mut assembler = Assembler::default();
    assembler.start(machine);
    assembler.section(Section::standard(".text"));
    AsmParser::new(machine, &options.includes, &mut assembler, Definitions::default())
        .read(source, Source::Embedded { line: 0 })?;
    assembler.lay_out(machine, RangeCheck::Exact)?;
    Ok(assembler)
}
