//! What only assembly text needs: the head of the file, and the directives between functions.

use std::fmt::Write;

use dagsmith_desc::object::AttributeValue;
use dagsmith_desc::{Features, Machine};
use dagsmith_ir::Module;

use super::debug::DebugInfo;
use crate::text::{AsmStreamer, FunctionText, push_number, push_string, put};

impl AsmStreamer<'_> {
    /// Names the source, and tells the assembler which machine the code is for.
    pub(super) fn head(&mut self, machine: &Machine, module: &Module) {
        let format = machine.target().object;
        let out = &mut self.out;
        for line in (format.preamble)(machine).lines() {
            out.extend(["\t", line, "\n"]);
        }
        for attribute in format.attributes.iter().flat_map(|section| (section.describe)(machine)) {
            put!(out, "\t.attribute\t{}, ", attribute.tag);
            match attribute.value {
                AttributeValue::Number(number) => put!(out, "{number}"),
                AttributeValue::Text(text) => push_string(out, text.as_bytes()),
            }
            out.push('\n');
        }
        for (name, number) in format.predefined {
            put!(out, "{name} = {number}\n");
        }
        self.options(machine, machine.features(), Features::all());
        if !module.source_filename.is_empty() && !module.source_filename.contains(&0) {
            self.out.push_str("\t.file\t");
            push_string(&mut self.out, &module.source_filename);
            self.out.push('\n');
        }
    }

    /// Sets the assembler's options to `features`, as far as they are among `changed`.
    pub(super) fn options(&mut self, machine: &Machine, features: Features, changed: Features) {
        let target = machine.target();
        let bit = |name| {
            target.features().find(|feature| feature.name == name).map(|feature| feature.bit)
        };
        let own = target
            .object
            .options
            .iter()
            .filter_map(|option| Some((option.word, bit(option.feature)?)));
        let pic = (!target.object.options.is_empty()).then_some(("pic", Features::PIC));
        for (word, bit) in own.chain(pic).filter(|&(_, bit)| changed.contains(bit)) {
            put!(self.out, "\t.option\t{}{word}\n", if features.contains(bit) { "" } else { "no" });
        }
    }

    /// Appends a function, with the numbers of its source files, each declared before its first use.
    pub(super) fn splice(
        &mut self,
        module: &Module,
        function: &FunctionText,
        debug: &mut DebugInfo,
    ) {
        let mut copied = 0;
        for gap in &function.file_gaps {
            let known = debug.paths.len();
            let number = debug.file_number(module, gap.file);
            if let Some(path) = debug.paths.get_index(known) {
                self.out
                    .push_str(&function.text[std::mem::replace(&mut copied, gap.line)..gap.line]);
                put!(self.out, "\t.file\t{number} ");
                push_string(&mut self.out, path);
                self.out.push('\n');
            }
            self.out.push_str(&function.text[std::mem::replace(&mut copied, gap.at)..gap.at]);
            push_number(&mut self.out, number.into());
        }
        self.verbatim(&function.text[copied..]);
        self.out.push('\n');
    }
}
