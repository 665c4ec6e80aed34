//! Assembly text and ELF objects from dagsmith's machine IR.

pub mod frame;

mod function;
mod module;
mod options;
mod output;

pub use function::{EmittedFunction, FunctionEmitter};
pub use module::ModuleWriter;
pub use options::{FileType, Options};
pub use output::Output;
