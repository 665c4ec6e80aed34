//! Joins emitted functions and the module's data into one file.

use dagsmith_desc::Machine;
use dagsmith_ir::{Module, Result, bail};

use crate::{EmittedFunction, Options, Output};

/// Writes one module.
pub struct ModuleWriter<'a>(std::marker::PhantomData<&'a Module>);

impl<'a> ModuleWriter<'a> {
    /// Starts the file. `machine` has every feature that any function has.
    pub fn new(_: &'a Options, _: &'a Machine, _: &'a Module) -> Result<Self> {
        bail!("this build has no emitter")
    }

    /// Appends a function.
    pub fn add(&mut self, _: EmittedFunction) {}

    /// Adds the variables and tables, and completes the file.
    pub fn finish(self) -> Result<Output> {
        bail!("this build has no emitter")
    }
}
