//! Inline assembly that the target supplies: for an intrinsic, or for one step of a protection.

use dagsmith_desc::lowering::Snippet;
use dagsmith_ir as ir;
use dagsmith_mir::{InstFlags, Operand, Properties};

use super::constraints::parse;
use super::{Outcome, Source, Statement};
use crate::build::{DagBuilder, asm};
use crate::graph::Value;

/// The one input of a snippet.
pub(in crate::build) enum SnippetInput {
    Value(Value),
    /// A number or a symbol.
    Constant(Operand),
}

/// Builds the assembly that stands for the intrinsic `name`, and says whether the target has
/// any. A result that is wider than a word is in several outputs.
pub(in crate::build) fn build_snippet(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    name: &str,
) -> bool {
    let Some(snippet) = snippet_for(builder, name) else { return false };
    let mut asm = ir::InlineAsm::default();
    asm.text = snippet.text.into();
    asm.constraints = snippet.constraints.into();
    let source = Source::Target { returns_twice: name == "llvm.eh.sjlj.setjmp" };
    let ty = builder.body.ty(inst);
    if ty.int_bits().is_none_or(|bits| bits <= builder.word.bits()) {
        asm::build_statement(builder, inst, call, &asm, source);
        return true;
    }
    let ty = builder.ty(ty);
    let words = vec![builder.word; crate::graph::Parts::of(builder.machine, ty).count as usize];
    if let Some(parts) = asm::run_asm(builder, call, &asm, (builder.body.ty(inst), &words), source)
    {
        let whole = builder.join(ty, &parts);
        builder.define(inst, whole);
    }
    true
}

fn snippet_for(builder: &DagBuilder, name: &str) -> Option<Snippet> {
    let hooks = &builder.machine.target().hooks;
    let is_protected = builder.cx.function.properties.contains(Properties::MARKS_TARGETS)
        || builder.module.int_flag("cf-protection-return").is_some_and(|value| value != 0);
    let usual = (hooks.lowering.intrinsic)(builder.machine, name)?;
    let protected = (hooks.protected_intrinsic)(name).filter(|_| is_protected);
    Some(Snippet { text: protected.unwrap_or(usual.text), ..usual })
}

/// The pointer that `snippet` computes from `input`.
pub(in crate::build) fn apply_snippet(
    builder: &mut DagBuilder,
    snippet: Snippet,
    input: SnippetInput,
) -> Value {
    match plan_snippet(builder, snippet, input) {
        Ok(statement) => {
            let operands = statement.operands.clone();
            let mut run = asm::emit_statement(builder, operands, &statement, InstFlags::empty());
            asm::take_outputs(builder, &statement, &mut run)[0]
        }
        Err(message) => {
            builder.fail(message);
            builder.dag.zero(builder.pointer)
        }
    }
}

fn plan_snippet(
    builder: &mut DagBuilder,
    snippet: Snippet,
    input: SnippetInput,
) -> Outcome<Statement> {
    let [output, item] = &parse(builder.machine, snippet.constraints)?[..] else {
        return Err(format!("`{}` must have one output and one input", snippet.text));
    };
    let mut statement = Statement::new(snippet.text.into());
    asm::add_output(builder, &mut statement, output, builder.pointer, None)?;
    match input {
        SnippetInput::Value(value) => asm::add_input(builder, &mut statement, item, value)?,
        SnippetInput::Constant(operand) => statement.add([operand], false, None),
    }
    statement.use_stand_ins(builder.machine)?;
    Ok(statement)
}
