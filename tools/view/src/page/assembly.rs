//! The assembly pane: each instruction with its bytes, under the key that it has in machine IR.

use dagsmith_codegen::FunctionView;
use dagsmith_emit::{FunctionEmitter, Listed, ListingEntry, Options};
use dagsmith_mir::{BlockId, MachineFunction};

use super::html::{Key, escape, in_bands, item};
use super::ir::Ir;
use super::machine::MachineIr;

/// The entries of the assembly. `None` if it cannot be emitted, which the compilation will report.
pub(super) fn list(
    view: &FunctionView,
    function: &MachineFunction,
    options: &Options,
) -> Option<Vec<ListingEntry>> {
    FunctionEmitter::default().list(options, view.machine, view.module, view.body, function).ok()
}

/// The pane. It also tells each instruction of `machine` its assembly.
pub(super) fn render(entries: &[ListingEntry], machine: &mut MachineIr, ir: &Ir) -> String {
    let mut lines = Vec::new();
    let mut blocks = machine.latest.chunk_by(|a, b| a.block == b.block).peekable();
    // The instructions of the current block that have not been shown, the first last.
    let mut pending = Vec::new();
    for entry in entries {
        let text = plain(&entry.text);
        let number = match entry.shows {
            Listed::Block(block) => {
                let own = blocks.next_if(|own| own[0].block == block).unwrap_or_default();
                pending = own.iter().rev().collect();
                lines.push(label(block, &text, machine, ir));
                continue;
            }
            Listed::Inst(inst) => pending
                .iter()
                .rposition(|it| it.inst.id() == inst.id() && it.inst.desc == inst.desc)
                .and_then(|position| pending.remove(position).number),
            Listed::Directives => None,
        };
        if text.is_empty() {
            continue;
        }
        let Some(number) = number else {
            let attributes = item(Key::Directives, []);
            lines.push(format!(
                "<div class=\"line directives\"{attributes}>{}</div>",
                escape(&text)
            ));
            continue;
        };
        let info = &mut machine.insts[number];
        let bytes: Vec<String> = entry.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        lines.push(format!(
            "<div class=\"line\"{}><span class=\"code\">{}</span>{} <i class=\"bytes\">{}</i></div>",
            info.attributes(Key::Inst(number)),
            escape(&text),
            info.remark(ir),
            bytes.join(" ")
        ));
        info.assembly = Some(text.lines().map(str::trim).collect::<Vec<_>>().join("; "));
    }
    in_bands(&lines)
}

/// The start of a block: its labels, or its number if nothing jumps to it.
fn label(block: BlockId, text: &str, machine: &MachineIr, ir: &Ir) -> String {
    let labels: Vec<&str> = text.lines().filter(|line| line.ends_with(':')).collect();
    let shown = match &labels[..] {
        [] => format!("<i>bb{}</i>", block.0),
        _ => escape(&labels.join("\n")),
    };
    let attributes = machine.block_attributes(block);
    format!(
        "<div class=\"line label\"{attributes}>{shown}{}</div>",
        machine.block_remark(block, ir)
    )
}

/// Assembly with spaces for its tabs.
fn plain(text: &str) -> String {
    let lines = text.lines().map(|line| match line.strip_prefix('\t') {
        Some(statement) => format!("  {}", statement.replace('\t', " ")),
        None => line.replace('\t', " "),
    });
    lines.collect::<Vec<_>>().join("\n")
}
