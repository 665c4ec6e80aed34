//! What a caller asks of one compilation. Each field is named after the flag that sets it.

use dagsmith_desc::{CodeModel, FramePointer, OptLevel, PicCalls, RelocationModel};

/// How to compile. Start from `Options::default()`, which is `-O2` to assembly.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
#[doc(alias = "TargetOptions")]
pub struct Options {
    /// Which machine the code is for.
    pub target: TargetChoice,
    /// How hard to work.
    pub level: OptLevel,
    /// Optimise the IR first, as a front end's own optimiser would have. It does nothing at `-O0`.
    pub optimize: bool,
    /// How much the size of the code matters, in every function.
    pub size: SizeLevel,
    /// What to write, and how.
    pub output: dagsmith_emit::Options,
    /// Write nothing: `-filetype=null`.
    pub discard_output: bool,
    /// Which functions keep a frame pointer, where their attributes do not say.
    pub frame_pointer: Option<FramePointer>,
    /// Make no tail call but `musttail`.
    pub disable_tail_calls: bool,
    /// Guarantee the tail calls between `fastcc` functions.
    pub tail_call_opt: bool,
    /// Put a trap where the IR says `unreachable`.
    pub trap_unreachable: bool,
    /// Refuse a module with a thread-local variable, unless the target reaches those by descriptors.
    pub require_tls_descriptors: bool,
    /// The number of threads; 0 for one on each core. The output does not depend on it.
    pub threads: usize,
    /// Check each DAG after each phase, the machine IR after each pass, and the register allocation.
    pub verify: bool,
    /// A seed with which to reorder each DAG at random after each phase, as a test of its edges.
    pub shuffle_dags: Option<u64>,
    /// Which passes run.
    pub passes: PassChoice,
    /// What to say about the work.
    pub reports: Reports,
}

/// The choice of machine. What is left open follows from the module, and then from the target.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct TargetChoice {
    /// The target's name, which beats any triple.
    pub march: Option<String>,
    /// The triple, which beats the module's.
    pub triple: Option<String>,
    /// The CPU of functions that name none.
    pub cpu: Option<String>,
    /// Features as `+name` or `-name`, which beat those of the functions.
    pub features: Vec<String>,
    /// The features of functions that have no `"target-features"`, and of a module without functions.
    pub default_features: Vec<String>,
    /// The ABI.
    pub abi: Option<String>,
    /// Whether the code is position-independent.
    pub relocation_model: Option<RelocationModel>,
    /// How far apart code and data may be.
    pub code_model: Option<CodeModel>,
    /// How position-independent code calls into other images.
    pub pic_calls: PicCalls,
    /// The register that carries the address of a returned struct.
    pub struct_value_reg: Option<String>,
    /// Mnemonics of instructions that the CPU lacks.
    pub disabled_insts: Vec<String>,
    /// The code is for the simulator, so it does without registers wider than 128 bits.
    pub for_simulator: bool,
}

/// How much the size of the code matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub enum SizeLevel {
    /// As each function's attributes say.
    #[default]
    Default,
    /// `-Os`: as if each function were `optsize`.
    Small,
    /// `-Oz`: as if each function were `minsize`.
    Smallest,
}

/// Which passes run, by the names that [`passes`](crate::passes) lists.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct PassChoice {
    /// Optional passes, or parts of passes, that do not run.
    pub disabled: Vec<String>,
    /// Where to take up machine IR that was read.
    pub start: Option<Boundary>,
    /// Where to stop, and write IR or machine IR in place of the output.
    pub stop: Option<Boundary>,
    /// If not empty, only these run, in this order, and machine IR is written.
    pub only: Vec<String>,
}

/// A point in the pipeline.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Boundary {
    /// Just before the pass of this name.
    Before(String),
    /// Just after it.
    After(String),
}

/// What to say about the work, through [`Observer::report`](crate::Observer::report).
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct Reports {
    /// Print each function after the passes of these names.
    pub print_after: Vec<String>,
    /// Print each function after every pass.
    pub print_after_all: bool,
    /// Print each function after every pass that changed it.
    pub print_changed: bool,
    /// If not empty, only the functions of these names are printed or observed.
    pub filter_functions: Vec<String>,
    /// Say how long each pass took.
    pub time_passes: bool,
    /// Say how much each pass did.
    pub stats: bool,
    /// Fill [`Output::stack_usage`](crate::Output::stack_usage).
    pub stack_usage: bool,
    /// Say what the passes of these names did.
    pub remarks: Vec<String>,
    /// Say what the passes of these names could not do, and why.
    pub remarks_missed: Vec<String>,
}

impl Reports {
    /// Whether the function of this name is printed and observed.
    pub(crate) fn shows(&self, name: &[u8]) -> bool {
        self.filter_functions.is_empty()
            || self.filter_functions.iter().any(|it| it.as_bytes() == name)
    }

    /// Whether to say what `pass` did, or else what it could not do.
    pub(crate) fn remarks_on(&self, pass: &str, is_done: bool) -> bool {
        (if is_done { &self.remarks } else { &self.remarks_missed }).iter().any(|name| name == pass)
    }

    /// Whether anything is said about single functions, which must then compile in order.
    pub(crate) fn follow_functions(&self) -> bool {
        let lists = [&self.print_after, &self.remarks, &self.remarks_missed];
        self.print_after_all || self.print_changed || lists.iter().any(|list| !list.is_empty())
    }
}
