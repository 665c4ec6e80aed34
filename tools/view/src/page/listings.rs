//! The columns of the page that are text: IR, machine IR and assembly.

use dagsmith_codegen::{FunctionView, Style};
use dagsmith_emit::{FunctionEmitter, Listed};
use dagsmith_ir::{Body, Name};
use dagsmith_mir::{MachineFunction, Origin, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{escape, link};
use crate::put;
use crate::source::{Source, origin_of};

/// Machine IR at one point.
pub(super) struct Listing {
    pub html: String,
    pub precedes_allocation: bool,
    /// Each label and instruction, with the block that has it.
    lines: Vec<(u32, String)>,
}

pub(super) fn ir(body: &Body, source: &Source) -> String {
    let defined =
        source.lines.iter().filter(|line| line.origin != Origin::NONE).filter_map(|line| {
            let text = line.text.trim_start();
            Some((text[..local_name(text)?].to_owned(), line.origin))
        });
    let parameters = body.args().filter_map(|arg| match body.name(arg) {
        Name::Number(number) => Some((format!("%{number}"), origin_of(arg))),
        Name::Text(text) => Some((format!("%{}", String::from_utf8_lossy(text)), origin_of(arg))),
        Name::None => None,
    });
    let origins: FxHashMap<String, Origin> = parameters.chain(defined).collect();
    let mut html = String::new();
    for line in &source.lines {
        let text = with_links(&line.text, |name| origins.get(name).map(|&origin| link(origin)));
        let number = if line.number == 0 { String::new() } else { line.number.to_string() };
        put!(html, "<div{}><i>{number}</i>{text}</div>", link(line.origin));
    }
    html
}

/// The listing of `function`, unless it is the same as `last`. Lines that are new are marked.
pub(super) fn machine_ir(
    view: &FunctionView,
    function: &MachineFunction,
    last: Option<&Listing>,
) -> Option<Listing> {
    let labels = view.print(function, Style::Canonical);
    let printer = view.print(function, Style::Readable);
    let old: FxHashSet<&(u32, String)> = last.iter().flat_map(|last| &last.lines).collect();
    let mut html = String::new();
    let mut lines = Vec::new();
    for &block in &function.layout {
        let label = labels.label(block).to_string();
        let name = dagsmith_dag::block_name(view.body, function, block);
        put!(
            html,
            "<div class=\"label\">{} <i>%{}</i></div>",
            escape(&label),
            escape(&crate::abridged(&name, 60))
        );
        lines.push((block.0, label));
        for inst in &function[block].insts {
            let line = (block.0, printer.inst(inst).to_string());
            let class = if last.is_some() && !old.contains(&line) { " class=\"new\"" } else { "" };
            let text = with_links(&line.1, |name| {
                Some(format!(" data-r=\"{}\"", name[1..].parse::<u32>().ok()?))
            });
            put!(html, "<div{class}{}>  {text}</div>", link(inst.origin));
            lines.push(line);
        }
    }
    let precedes_allocation = function.stage == Stage::Ssa;
    last.is_none_or(|last| last.lines != lines).then_some(Listing {
        html,
        precedes_allocation,
        lines,
    })
}

/// The assembly with its bytes. `None` if it cannot be emitted, which the compilation will report.
pub(super) fn assembly(
    view: &FunctionView,
    function: &MachineFunction,
    options: &dagsmith_emit::Options,
) -> Option<String> {
    let entries =
        FunctionEmitter::default().list(options, view.machine, view.module, view.body, function);
    let mut html = String::new();
    for entry in entries.ok()? {
        let text = entry.text.lines().map(|line| match line.strip_prefix('\t') {
            Some(statement) => format!("  {}", statement.replace('\t', " ")),
            None => line.into(),
        });
        let text = text.collect::<Vec<_>>().join("\n");
        let hex = |bytes: &[u8]| {
            bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
        };
        let bytes = entry.bytes.chunks(4).map(hex).collect::<Vec<_>>().join("\n");
        if !text.is_empty() {
            put!(
                html,
                "<div{}><i>{bytes}</i><span>{}</span></div>",
                link(if let Listed::Inst(inst) = entry.shows { inst.origin } else { Origin::NONE }),
                escape(&text)
            );
        }
    }
    Some(html)
}

/// `text` as HTML, in which each `%name` has the attributes that `attributes` gives it.
fn with_links(mut text: &str, attributes: impl Fn(&str) -> Option<String>) -> String {
    let mut html = String::new();
    while let Some(start) = text.find('%') {
        let (before, rest) = text.split_at(start);
        let (name, after) = rest.split_at(local_name(rest).unwrap_or(1));
        html += &escape(before);
        match attributes(name) {
            Some(attributes) => put!(html, "<b{attributes}>{}</b>", escape(name)),
            None => html += &escape(name),
        }
        text = after;
    }
    html + &escape(text)
}

/// The length of the `%name` or `%"name"` with which `text` starts.
fn local_name(text: &str) -> Option<usize> {
    let name = text.strip_prefix('%')?;
    Some(match name.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 3,
        None => {
            1 + name
                .find(|c: char| !c.is_alphanumeric() && !"$._-".contains(c))
                .unwrap_or(name.len())
        }
    })
}
