//! What only assembly text needs: the head of the file, and the directives between functions.

use std::fmt::Write;

use dagsmith_desc::object::AttributeValue;
use dagsmith_desc::{Features, Machine};
use dagsmith_ir::{MetaId, Module, Result};

use crate::debug::line_table::Files;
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

    /// Appends a function, with the numbers of its source files, which are declared before it.
    pub(super) fn splice(
        &mut self,
        module: &Module,
        function: &FunctionText,
        files: Option<&mut Files>,
    ) -> Result<()> {
        let mut copied = 0;
        if let Some(files) = files.filter(|_| !function.file_gaps.is_empty()) {
            let gaps = function.file_gaps.iter();
            let numbers =
                gaps.map(|gap| files.number(module, MetaId::from_index(gap.file as usize)));
            let numbers = numbers.collect::<Result<Vec<u32>>>()?;
            self.declare_files(files);
            for (gap, number) in function.file_gaps.iter().zip(numbers) {
                self.out.push_str(&function.text[std::mem::replace(&mut copied, gap.at)..gap.at]);
                push_number(&mut self.out, number.into());
            }
        }
        self.verbatim(&function.text[copied..]);
        self.out.push('\n');
        Ok(())
    }
}
