//! Turns one machine function into its share of the output.
//!
//! Machine IR has one form of each branch and knows no distances, so only a function's bytes say
//! which branches are in range. A function is therefore always encoded, even for assembly:
//!
//! 1. The [`AsmPrinter`] walks it into an [`Assembler`], and tags each branch with its number.
//! 2. Layout lengthens what it can by itself, and reports the branches that are still out of range.
//! 3. Those get their next [`BranchForm`], which needs the target's far jump, and step 1 is repeated.
//! 4. For assembly, the printer walks it once more into text, with the long forms spelled out, since
//!    not every outside assembler would lengthen them.
//!
//! A branch `beq a0, a1, far` so becomes `bne a0, a1, 1f; j far; 1:`, and if the jump is out of range
//! too, a far jump takes its place. Forms only grow, so the rounds end; nearly always there is one.
//!
//! In a function that reads literals, step 1 also places their [`pools`].

mod delay_slots;
mod exceptions;
mod inline_asm;
mod lines;
mod patches;
mod pools;
mod printer;
mod stack_usage;
mod tables;

use dagsmith_desc::{Features, Machine};
use dagsmith_ir::{Body, GlobalId, Module, Result};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Symbol};
use inline_asm::{Assembling, Copying, Prelude};
use pools::{Plan, Pools};
use printer::{AsmPrinter, BranchForm};
pub use stack_usage::StackUsage;

use crate::binary::{Assembler, Chunk, RangeCheck};
use crate::debug::{FunctionDebug, NodeCache};
use crate::globals::placement::function_section;
use crate::parser::AsmNotes;
use crate::streamer::Streamer;
use crate::text::{AsmStreamer, FunctionText, Names};
use crate::{FileType, Options};

/// The rounds in which only the jumps that do not reach are made longer.
const EXACT_ROUNDS: u32 = 4;

/// Emits the functions of one module. A thread keeps one, so that its buffers are allocated once.
#[derive(Default)]
#[doc(alias("AsmPrinter", "BranchRelaxation"))]
pub struct FunctionEmitter {
    assembler: Assembler,
    /// The form of each branch, in the order of emission. Those past the end are direct.
    branch_forms: Vec<BranchForm>,
    prelude: Prelude,
    /// Where the function's literals go, if it reads any.
    plan: Option<Plan>,
    /// The pieces of inline assembly that read literals of their own.
    asm_with_literals: Vec<u32>,
    debug_nodes: NodeCache,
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
    pub(crate) debug: Option<Box<FunctionDebug>>,
    pub(crate) asm_notes: AsmNotes,
    frame_size: u64,
    has_dynamic_frame: bool,
}

pub(crate) enum Contents {
    /// Assembly, which starts in the function's section and does not name it.
    Text(FunctionText),
    /// Bytes, whose first section is the function's.
    Binary(Chunk),
}

/// One machine instruction in a [listing](FunctionEmitter::list), or what stands between two.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListingEntry {
    /// What it shows.
    pub shows: Listed,
    /// Whole lines of assembly.
    pub text: String,
    /// Its bytes in the function's section, before linking.
    pub bytes: Vec<u8>,
}

/// What a [`ListingEntry`] shows.
#[derive(Clone, Copy, Debug)]
pub enum Listed {
    /// The start of a block.
    Block(BlockId),
    /// An instruction of the block that started last.
    Inst(MachineInst),
    /// Directives, or tables.
    Directives,
}

/// The function that is being emitted, with all that is known about it.
#[derive(Clone, Copy)]
struct FunctionContext<'a> {
    options: &'a Options,
    machine: &'a Machine,
    module: &'a Module,
    body: &'a Body,
    function: &'a MachineFunction,
    /// Its debug information, if it is to have any.
    debug: Option<&'a FunctionDebug>,
    /// Each instruction starts an entry of a listing.
    listed: bool,
}

impl FunctionEmitter {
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
        let id = body.function();
        let context = FunctionContext {
            options,
            machine,
            module,
            body,
            function,
            debug: None,
            listed: false,
        };
        let global = module.global(id);
        let placed =
            |error: dagsmith_ir::Error| error.at_line(global.line).in_function(global.name());
        let mut debug = lines::plan(context, &mut self.debug_nodes).map_err(placed)?;
        self.encode(FunctionContext { debug: debug.as_deref(), ..context }).map_err(placed)?;
        if let Some(debug) = &mut debug {
            debug.set_offsets(self.assembler.bookmarks().map(|at| at.offset));
        }
        let contents = match options.file_type {
            FileType::Object => self.assembler.finish(machine).map(Contents::Binary),
            FileType::Assembly => {
                let context = FunctionContext { debug: debug.as_deref(), ..context };
                self.print(context).0.finish().map(Contents::Text)
            }
        };
        let contents = contents.map_err(placed)?;
        let named =
            |symbol: &Symbol| if let &Symbol::Global(id) = symbol { Some(id) } else { None };
        Ok(EmittedFunction {
            id,
            contents,
            features: machine.features(),
            references: function.symbols.iter().filter_map(named).collect(),
            indirect: exceptions::indirect_globals(context),
            debug,
            asm_notes: if function.inline_asms.is_empty() {
                AsmNotes::empty()
            } else {
                AsmNotes::of(machine, &self.assembler)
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
        let context =
            FunctionContext { options, machine, module, body, function, debug: None, listed: true };
        self.encode(context)?;
        let offsets: Vec<_> = self.assembler.bookmarks().map(|at| at.offset as usize).collect();
        let code = self.assembler.finish(machine)?.sections[0].bytes.to_vec();
        let (mut text, entries) = self.print(context);
        let starts = std::mem::take(&mut text.bookmarks);
        let text = text.finish()?.text;
        let entry = |(index, shows): (usize, Listed)| ListingEntry {
            shows,
            text: text[starts[index]..*starts.get(index + 1).unwrap_or(&text.len())].into(),
            bytes: code[offsets[index]..*offsets.get(index + 1).unwrap_or(&code.len())].into(),
        };
        Ok(entries.into_iter().enumerate().map(entry).collect())
    }

    /// Lays the function out in the assembler, with every branch in a form that reaches.
    fn encode(&mut self, context: FunctionContext) -> Result<()> {
        let machine = context.machine;
        self.branch_forms.clear();
        self.plan = None;
        for round in 0.. {
            if self.plan.is_none() {
                self.assemble(context, None)?;
            }
            if !self.assembler.literals().requests.is_empty() {
                self.assemble_with_pools(context)?;
            }
            self.assembler.lay_out(
                machine,
                if round < EXACT_ROUNDS { RangeCheck::Exact } else { RangeCheck::Conservative },
            )?;
            if !self.lengthen(|branch| branch.too_far) {
                break;
            }
        }
        Ok(())
    }

    /// Writes the function to the assembler, in place of what that holds.
    fn assemble(&mut self, context: FunctionContext, pools: Option<Pools>) -> Result<()> {
        let FunctionContext { options, machine, module, body, .. } = context;
        self.assembler.start(machine);
        self.assembler.section(function_section(options, module, body.function(), false));
        let mut asm = Assembling::new(&mut self.prelude, &mut self.asm_with_literals);
        AsmPrinter::new(context, &mut self.assembler, &self.branch_forms, pools)
            .run(&mut asm)
            .map(drop)
    }

    #[cold]
    fn assemble_with_pools(&mut self, context: FunctionContext) -> Result<()> {
        let mut points = Vec::new();
        // The survey has its own use for bookmarks.
        let unlisted = FunctionContext { listed: false, debug: None, ..context };
        self.assemble(unlisted, Some(Pools::Survey(&mut points)))?;
        let plan = pools::plan_pools(context, &mut self.assembler, points)?;
        self.assemble(context, Some(Pools::write(&plan)))?;
        self.plan = Some(plan);
        Ok(())
    }

    /// Gives the next longer form to the long branches that `chosen` picks. Says if there were any.
    fn lengthen(&mut self, chosen: impl Fn(&crate::binary::LongBranch) -> bool) -> bool {
        let mut changed = false;
        for branch in self.assembler.long_branches().filter(chosen) {
            let tag = branch.tag as usize;
            self.branch_forms.resize(self.branch_forms.len().max(tag + 1), BranchForm::Direct);
            let before = self.branch_forms[tag];
            self.branch_forms[tag] = before.longer();
            changed |= self.branch_forms[tag] != before;
        }
        changed
    }

    /// The function as text, and what each entry shows if it is listed.
    fn print<'a>(&mut self, context: FunctionContext<'a>) -> (AsmStreamer<'a>, Vec<Listed>) {
        /// About how long the text of a block is.
        const BLOCK_TEXT: usize = 128;
        self.lengthen(|_| true);
        let mut text = AsmStreamer::new(
            context.options,
            context.machine,
            Names::new(context.module, Some(context.body.function())),
        );
        text.out.reserve(BLOCK_TEXT * context.function.layout.len());
        let pools = self.plan.as_ref().map(Pools::write);
        let mut asm = Copying { with_literals: &self.asm_with_literals };
        let entries = AsmPrinter::new(context, &mut text, &self.branch_forms, pools).run(&mut asm);
        let entries = entries.unwrap_or_else(|error| {
            text.fail(error);
            Vec::new()
        });
        (text, entries)
    }
}
