//! Assembly text and ELF objects from dagsmith's machine IR.

pub mod frame;

mod assembler;
mod binary;
mod function;
mod module;
mod options;
mod output;
mod section;
mod stream;
mod symbol;
mod text;

pub use assembler::assemble;
pub use function::{EmittedFunction, FunctionEmitter, ListingEntry, StackUsage};
pub use module::ModuleWriter;
pub use options::{FileType, Includes, Options};
pub use output::Output;
