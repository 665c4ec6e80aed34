//! Printing the metadata that a module keeps beside debug information: flags, named strings and
//! hints on instructions. Only nodes that are shared get a number.

use super::{Printer, put};
use crate::{Body, FlagValue, Flags, ModuleFlag, Result, Value};

impl Printer<'_> {
    pub(super) fn attachments(&mut self, body: &Body, inst: Value) {
        let flags = body.flags(inst);
        self.put_if(flags.contains(Flags::INVARIANT), ", !invariant.load !{}");
        self.put_if(flags.contains(Flags::NONTEMPORAL), ", !nontemporal !{i32 1}");
        self.put_if(flags.contains(Flags::UNPREDICTABLE), ", !unpredictable !{}");
        if let Some(weights) = body.branch_weights(inst).filter(|weights| !weights.is_empty()) {
            self.put(", !prof !{!\"branch_weights\"");
            for weight in weights.iter() {
                put!(self, ", i32 {weight}");
            }
            self.put("}");
        }
        if let Some(range) = body.range(inst) {
            put!(self, ", !range !{{{0:?} {1}, {0:?} {2}}}", body.ty(inst), range.start, range.end);
        }
        if self.is_whole_module {
            self.debug_attachments(body, inst);
        }
    }

    /// Defines the debug nodes that have been mentioned, and the named metadata.
    pub(super) fn metadata(&mut self) -> Result<()> {
        let module = self.module;
        self.put_if(!(module.flags.is_empty() && module.idents.is_empty()), "\n");
        if !module.compile_units().is_empty() {
            self.put("!llvm.dbg.cu = !{");
            self.list(module.compile_units().iter().copied(), Self::node);
            self.put("}\n");
        }
        self.debug_nodes()?;
        let mut next = self.nodes.len();
        self.named_list("llvm.module.flags", &mut next, &module.flags, Self::flag);
        let string = |printer: &mut Self, text: &Vec<u8>| {
            printer.put("!");
            printer.string(text);
        };
        self.named_list("llvm.ident", &mut next, &module.idents, string);
        self.named_list("llvm.commandline", &mut next, &module.command_lines, string);
        self.named_list("llvm.dependent-libraries", &mut next, &module.dependent_libraries, string);
        self.named_list(
            "llvm.linker.options",
            &mut next,
            &module.linker_options,
            |printer, words| printer.list(words, string),
        );
        Ok(())
    }

    /// Prints named metadata with a tuple for each item, numbering those from `next`.
    fn named_list<T>(
        &mut self,
        name: &str,
        next: &mut usize,
        items: &[T],
        print: impl Fn(&mut Self, &T),
    ) {
        if items.is_empty() {
            return;
        }
        put!(self, "!{name} = !{{");
        self.list(*next..*next + items.len(), |printer, number| put!(printer, "!{number}"));
        self.put("}\n");
        for item in items {
            put!(self, "!{next} = !{{");
            print(self, item);
            self.put("}\n");
            *next += 1;
        }
    }

    fn flag(&mut self, flag: &ModuleFlag) {
        let string = |printer: &mut Self, text: &String| {
            printer.put("!");
            printer.string(text.as_bytes());
        };
        put!(self, "i32 {}, ", flag.behavior);
        string(self, &flag.key);
        self.put(", ");
        match &flag.value {
            &FlagValue::Int(value) if i32::try_from(value).is_ok() => put!(self, "i32 {value}"),
            FlagValue::Int(value) => put!(self, "i64 {value}"),
            FlagValue::String(text) => string(self, text),
            FlagValue::Strings(texts) => {
                self.put("!{");
                self.list(texts, string);
                self.put("}");
            }
        }
    }
}
