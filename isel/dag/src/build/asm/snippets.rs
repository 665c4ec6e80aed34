//! Inline assembly that the target supplies: for an intrinsic, or for one step of a protection.

use dagsmith_desc::lowering::Snippet;
use dagsmith_ir as ir;
use dagsmith_mir::{InstFlags, Operand, Properties};

use super::constraints::parse;
use super::{Outcome, Source, Statement};
use crate::Value;
use crate::build::DagBuilder;

/// The one input of a snippet.
pub(in crate::build) enum SnippetInput {
    Value(Value),
    /// A number or a symbol.
    Constant(Operand),
}

impl DagBuilder<'_> {
    /// Builds the assembly that stands for the intrinsic `name`, and says whether the target has
    /// any. A result that is wider than a word is in several outputs.
    pub(in crate::build) fn build_snippet(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        name: &str,
    ) -> bool {
        let Some(snippet) = self.snippet_for(name) else { return false };
        let mut asm = ir::InlineAsm::default();
        asm.text = snippet.text.into();
        asm.constraints = snippet.constraints.into();
        let source = Source::Target { returns_twice: name == "llvm.eh.sjlj.setjmp" };
        let ty = self.body.ty(inst);
        if ty.int_bits().is_none_or(|bits| bits <= self.word.bits()) {
            self.build_statement(inst, call, &asm, source);
            return true;
        }
        let ty = self.ty(ty);
        let words = vec![self.word; crate::Parts::of(self.machine, ty).count as usize];
        if let Some(parts) = self.run_asm(call, &asm, &words, source) {
            let whole = self.join(ty, &parts);
            self.define(inst, whole);
        }
        true
    }

    fn snippet_for(&self, name: &str) -> Option<Snippet> {
        let hooks = &self.machine.target().hooks;
        let is_protected = self.cx.function.properties.contains(Properties::MARKS_TARGETS)
            || self.module.int_flag("cf-protection-return").is_some_and(|value| value != 0);
        let usual = (hooks.lowering.intrinsic)(self.machine, name)?;
        let protected = (hooks.protected_intrinsic)(name).filter(|_| is_protected);
        Some(Snippet { text: protected.unwrap_or(usual.text), ..usual })
    }

    /// The pointer that `snippet` computes from `input`.
    pub(in crate::build) fn apply_snippet(
        &mut self,
        snippet: Snippet,
        input: SnippetInput,
    ) -> Value {
        match self.plan_snippet(snippet, input) {
            Ok(statement) => {
                let operands = statement.operands.clone();
                let mut run = self.emit_statement(operands, &statement, InstFlags::empty());
                self.take_outputs(&statement, &mut run)[0]
            }
            Err(message) => {
                self.fail(message);
                self.zero(self.pointer)
            }
        }
    }

    fn plan_snippet(&mut self, snippet: Snippet, input: SnippetInput) -> Outcome<Statement> {
        let [output, item] = &parse(self.machine, snippet.constraints)?[..] else {
            return Err(format!("`{}` must have one output and one input", snippet.text));
        };
        let mut statement = Statement::new(snippet.text.into());
        self.add_output(&mut statement, output, self.pointer, None)?;
        match input {
            SnippetInput::Value(value) => self.add_input(&mut statement, item, value)?,
            SnippetInput::Constant(operand) => statement.add([operand], false, None),
        }
        statement.use_stand_ins(self.machine)?;
        Ok(statement)
    }
}
