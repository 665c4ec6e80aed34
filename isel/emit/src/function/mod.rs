//! Turns one machine function into its share of the output.
//!
//! A function is always encoded, since only its bytes say which branches reach. For assembly it is
//! then written a second time, as text, with the long branches spelled out.

mod code;
mod exceptions;
mod inline_asm;
mod lines;
mod patches;
mod stack_usage;
mod tables;

use code::{Reach, Walk};
use dagsmith_desc::{Features, Machine};
use dagsmith_ir::{Body, GlobalId, Module, Result, Subprogram};
use dagsmith_mir::{MachineFunction, Origin, Symbol};
use inline_asm::{Assembling, Copying, Prelude};
pub use stack_usage::StackUsage;

use crate::binary::{Caution, Draft, Part};
use crate::module::notes::AsmNotes;
use crate::module::placement::function_section;
use crate::stream::Stream;
use crate::text::{Names, Passage, Text};
use crate::{FileType, Options};

/// The rounds in which only the jumps that do not reach are made longer.
const EXACT_ROUNDS: u32 = 4;

/// Emits functions. A thread keeps one, so that its buffers are allocated once.
#[derive(Default)]
pub struct FunctionEmitter {
    draft: Draft,
    /// The form of each branch, in the order of emission. Those past the end are direct.
    reaches: Vec<Reach>,
    prelude: Prelude,
}

/// A function's code and tables, ready for [`ModuleWriter::add`](crate::ModuleWriter::add).
pub struct EmittedFunction {
    pub(crate) id: GlobalId,
    pub(crate) contents: Contents,
    pub(crate) features: Features,
    /// The globals that its code names.
    pub(crate) references: Vec<GlobalId>,
    /// The globals that its exception tables reach through a pointer in memory.
    pub(crate) indirect: Vec<GlobalId>,
    pub(crate) subprogram: Option<Box<Subprogram>>,
    pub(crate) asm_notes: AsmNotes,
    frame_size: u64,
    has_dynamic_frame: bool,
}

pub(crate) enum Contents {
    /// It starts in the function's section, which it does not name.
    Text(Passage),
    /// Its first piece is the function's section.
    Binary(Part),
}

/// One machine instruction in a [listing](FunctionEmitter::list), or what stands between two.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct ListingEntry {
    /// The IR instruction that it came from.
    pub origin: Origin,
    /// Whole lines of assembly.
    pub text: String,
    /// Its bytes in the function's section, before linking.
    pub bytes: Vec<u8>,
}

/// What is being emitted.
#[derive(Clone, Copy)]
struct Subject<'a> {
    options: &'a Options,
    machine: &'a Machine,
    module: &'a Module,
    body: &'a Body,
    function: &'a MachineFunction,
    /// Its entry in the debug information, if it is to have one.
    subprogram: Option<&'a Subprogram>,
    /// Each instruction starts an entry of a listing.
    listed: bool,
}

impl FunctionEmitter {
    /// Saves time before a few hundred instructions or more are emitted, if other work came between.
    #[doc(hidden)]
    pub fn warm_up(&self) {
        self.draft.warm_up();
    }

    /// Emits `function`, whose frame is lowered and whose IR is `body`.
    ///
    /// # Errors
    /// If its inline assembly is wrong, or the output cannot express it.
    pub fn emit(
        &mut self,
        options: &Options,
        machine: &Machine,
        module: &Module,
        body: &Body,
        function: &MachineFunction,
    ) -> Result<EmittedFunction> {
        let (id, subprogram) = (body.function(), lines::subprogram(module, body));
        let subject = Subject {
            options,
            machine,
            module,
            body,
            function,
            subprogram: subprogram.as_deref(),
            listed: false,
        };
        let contents = self.encode(subject).and_then(|()| match options.file_type {
            FileType::Object => self.draft.finish(machine).map(Contents::Binary),
            FileType::Assembly => self.print(subject).0.finish().map(Contents::Text),
        });
        let global = module.global(id);
        let contents =
            contents.map_err(|error| error.at_line(global.line).in_function(global.name()))?;
        let named =
            |symbol: &Symbol| if let &Symbol::Global(id) = symbol { Some(id) } else { None };
        Ok(EmittedFunction {
            id,
            contents,
            features: machine.features(),
            references: function.symbols.iter().filter_map(named).collect(),
            indirect: exceptions::indirect_globals(subject),
            subprogram,
            asm_notes: if function.inline_asms.is_empty() {
                AsmNotes::empty()
            } else {
                AsmNotes::of(machine, &self.draft)
            },
            frame_size: function.frame.size,
            has_dynamic_frame: function.frame.dynamic,
        })
    }

    /// The function's assembly beside its bytes, an instruction at a time.
    ///
    /// # Errors
    /// As for [`emit`](FunctionEmitter::emit).
    pub fn list(
        &mut self,
        options: &Options,
        machine: &Machine,
        module: &Module,
        body: &Body,
        function: &MachineFunction,
    ) -> Result<Vec<ListingEntry>> {
        let subject =
            Subject { options, machine, module, body, function, subprogram: None, listed: true };
        self.encode(subject)?;
        let offsets: Vec<_> = self.draft.bookmarks().map(|at| at.offset as usize).collect();
        let code = self.draft.finish(machine)?.pieces[0].bytes.to_vec();
        let (mut text, origins) = self.print(subject);
        let starts = std::mem::take(&mut text.bookmarks);
        let text = text.finish()?.text;
        let entry = |(index, origin): (usize, Origin)| ListingEntry {
            origin,
            text: text[starts[index]..*starts.get(index + 1).unwrap_or(&text.len())].into(),
            bytes: code[offsets[index]..*offsets.get(index + 1).unwrap_or(&code.len())].into(),
        };
        Ok(origins
            .into_iter()
            .enumerate()
            .map(entry)
            .filter(|entry| !entry.text.is_empty())
            .collect())
    }

    /// Lays the function out in the draft, with every branch in a form that reaches.
    fn encode(&mut self, subject: Subject) -> Result<()> {
        let Subject { options, machine, module, .. } = subject;
        self.reaches.clear();
        for round in 0.. {
            self.draft.start(machine);
            self.draft.section(function_section(options, module, subject.body.function(), false));
            let mut asm = Assembling::new(&mut self.prelude);
            Walk::new(subject, &mut self.draft, &self.reaches).run(&mut asm)?;
            self.draft.lay_out(
                machine,
                if round < EXACT_ROUNDS { Caution::Exact } else { Caution::Wary },
            )?;
            if !self.lengthen(|stretch| stretch.too_far) {
                break;
            }
        }
        Ok(())
    }

    /// Gives the next longer form to the stretched branches that `chosen` picks. Says if there were any.
    fn lengthen(&mut self, chosen: impl Fn(&crate::binary::Stretch) -> bool) -> bool {
        let mut changed = false;
        for stretch in self.draft.stretched().filter(chosen) {
            let tag = stretch.tag as usize;
            self.reaches.resize(self.reaches.len().max(tag + 1), Reach::Direct);
            let before = self.reaches[tag];
            self.reaches[tag] = before.longer();
            changed |= self.reaches[tag] != before;
        }
        changed
    }

    /// The function as text, and the origin of each entry if it is listed.
    fn print<'a>(&mut self, subject: Subject<'a>) -> (Text<'a>, Vec<Origin>) {
        /// About how long the text of a block is.
        const BLOCK_TEXT: usize = 128;
        self.lengthen(|_| true);
        let mut text = Text::new(
            subject.options,
            subject.machine,
            Names::new(subject.module, Some(subject.body.function())),
        );
        text.out.reserve(BLOCK_TEXT * subject.function.layout.len());
        let origins = Walk::new(subject, &mut text, &self.reaches).run(&mut Copying);
        let origins = origins.unwrap_or_else(|error| {
            text.fail(error);
            Vec::new()
        });
        (text, origins)
    }
}
