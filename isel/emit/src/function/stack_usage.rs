//! Reports the size of each frame: to the caller for `-fstack-usage`, and in `.stack_sizes`.

use dagsmith_ir::Module;

use super::EmittedFunction;
use super::printer::AsmPrinter;
use crate::globals::placement::record_section;
use crate::streamer::{Streamer, push_uleb};

/// How much stack a function takes, without its callees.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct StackUsage {
    /// The function's name in the IR.
    pub name: Vec<u8>,
    /// The source file that declares it: by its debug entry, or else the module's.
    pub file: Vec<u8>,
    /// The line that declares it, if it has a debug entry.
    pub line: Option<u32>,
    /// The bytes of its frame, less a return address that the call has pushed.
    pub bytes: u64,
    /// It takes more at run time, as `alloca` does.
    pub dynamic: bool,
}

impl EmittedFunction {
    /// The function's share of the stack. It belongs to `module`.
    pub fn stack_usage(&self, module: &Module) -> StackUsage {
        let entry = module.function(self.id).subprogram.and_then(|id| module.subprogram(id));
        let file = entry.as_ref().and_then(|entry| module.source_file(entry.file?));
        StackUsage {
            name: module.global(self.id).name().into(),
            file: file.map_or_else(|| module.source_filename.clone(), |file| file.name),
            line: entry.map(|entry| entry.line),
            bytes: self.frame_size,
            dynamic: self.has_dynamic_frame,
        }
    }
}

impl<S: Streamer> AsmPrinter<'_, S> {
    /// Writes the function's entry of `.stack_sizes`: its address, and the size as LEB128.
    pub fn write_stack_size(&mut self) {
        let context = self.context;
        if !context.options.stack_size_section || context.function.frame.dynamic {
            return;
        }
        self.out.section(record_section(context.module, context.body.function(), ".stack_sizes"));
        self.out.value(self.start.into(), context.machine.pointer().bytes() as u8);
        let mut size = Vec::new();
        push_uleb(&mut size, context.function.frame.size);
        self.out.bytes(&size);
    }
}
