//! How a caller hears about the work. The library itself prints nothing.

use dagsmith_desc::Machine;
use dagsmith_ir::{Body, Error, GlobalId, Module, Value};
use dagsmith_mir::MachineFunction;
use dagsmith_mir::text::{Printer, Style};

use crate::Warning;

/// Hears warnings and reports. `()` is the observer that ignores everything.
// The hidden methods show the insides of the compiler, to the tools that come with it.
pub trait Observer {
    /// Something in the input was set aside.
    fn warning(&mut self, _message: &str) {}

    /// The code has earned a warning that its attributes ask for. These come in source order, after
    /// the last function is compiled. By default each is passed to [`warning`](Self::warning).
    fn named_warning(&mut self, warning: &Warning) {
        self.warning(&warning.to_string());
    }

    /// Whole lines that [`Reports`](crate::Reports) asked for.
    fn report(&mut self, _text: &str) {}

    /// Whether the methods below are called. If so, functions compile in order, on this thread.
    #[doc(hidden)]
    fn watches(&self) -> bool {
        false
    }

    /// A function has been read, or the IR pass of this name has changed it.
    #[doc(hidden)]
    fn after_ir(&mut self, _view: &FunctionView, _pass: Option<&str>) {}

    /// The IR passes have run on a function, and selection is next.
    #[doc(hidden)]
    fn begin_function(&mut self, _view: &FunctionView) {}

    /// Who watches the function's DAGs.
    #[doc(hidden)]
    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        None
    }

    /// Who watches the function's register allocation.
    #[doc(hidden)]
    fn allocator(&mut self) -> Option<&mut dyn dagsmith_regalloc::Observer> {
        None
    }

    /// The pass of this name has written or worked on the function's machine IR.
    #[doc(hidden)]
    fn after_pass(&mut self, _view: &FunctionView, _pass: &str, _function: &MachineFunction) {}

    /// The function that began last is done, or has failed.
    #[doc(hidden)]
    fn end_function(&mut self, _view: &FunctionView, _error: Option<&Error>) {}
}

impl Observer for () {}

/// The function that is being compiled.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct FunctionView<'a> {
    /// Its module.
    pub module: &'a Module,
    /// Its id there.
    pub id: GlobalId,
    /// Its IR.
    pub body: &'a Body,
    /// The machine that it is compiled for.
    pub machine: &'a Machine,
    pub(crate) identities: &'a [Value],
}

impl<'a> FunctionView<'a> {
    /// What tells `value` from the others in all views of the function. The optimiser numbers values
    /// anew as it goes; from its last pass on, a value is its own identity.
    pub fn identity(&self, value: Value) -> Value {
        self.identities.get(value.index()).copied().unwrap_or(value)
    }

    /// Its machine IR as text, whole (`to_string`) or an instruction at a time.
    pub fn print(&self, function: &'a MachineFunction, style: Style) -> Printer<'a> {
        Printer::new(self.module, self.body, self.machine, function, style)
    }
}
