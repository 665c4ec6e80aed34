//! The source pane: the lines that the debug information gives for the function's instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use dagsmith_codegen::FunctionView;
use dagsmith_ir::{DebugLoc, Location, MetaId};
use dagsmith_mir::Origin;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::card::Card;
use super::html::{Key, Records, escape, item};
use super::ir::Ir;
use crate::put;

/// The most inlined calls that are followed outwards from an instruction.
const MAX_INLINED: usize = 64;
/// Between two lines of one function that are further apart, the text is left out.
const MAX_GAP: u32 = 40;

#[derive(Default)]
pub(super) struct SourceLines {
    files: IndexMap<PathBuf, File>,
    /// The place of each instruction, and after it those of the calls that were inlined.
    places: FxHashMap<Origin, Vec<(usize, u32)>>,
}

#[derive(Default)]
struct File {
    /// The IR instructions of each line.
    values: BTreeMap<u32, Vec<Origin>>,
    /// The lines that matter, by their function.
    functions: BTreeMap<Option<usize>, BTreeSet<u32>>,
}

impl SourceLines {
    pub fn of(view: &FunctionView) -> SourceLines {
        let FunctionView { module, body, .. } = *view;
        let mut lines = SourceLines::default();
        let mut files: FxHashMap<MetaId, Option<usize>> = FxHashMap::default();
        let mut functions: IndexSet<MetaId> = IndexSet::new();
        let decode = |loc: Option<DebugLoc>| module.location(body, loc?);
        for inst in body.all_insts() {
            let outwards = |inner: &Location| decode(inner.inlined_at);
            let chain = std::iter::successors(decode(body.debug_loc(inst)), outwards);
            let chain: Vec<Location> = chain.take(MAX_INLINED).filter(|it| it.line > 0).collect();
            // The function's own file comes first.
            for location in chain.iter().rev() {
                let Some(id) = location.file else { continue };
                let Some(index) = *files.entry(id).or_insert_with(|| lines.add_file(view, id))
                else {
                    continue;
                };
                let file = &mut lines.files[index];
                file.values.entry(location.line).or_default().push(Origin::of(inst));
                let function = location.subprogram.map(|id| functions.insert_full(id).0);
                let shown = file.functions.entry(function).or_insert_with(|| {
                    let entry = location.subprogram.and_then(|id| module.subprogram(id));
                    entry.filter(|it| it.file == Some(id)).map(|it| it.line).into_iter().collect()
                });
                shown.insert(location.line);
                lines.places.entry(Origin::of(inst)).or_default().insert(0, (index, location.line));
            }
        }
        lines
    }

    fn add_file(&mut self, view: &FunctionView, id: MetaId) -> Option<usize> {
        let file = view.module.source_file(id)?;
        let directory = String::from_utf8_lossy(&file.directory);
        let path = Path::new(&*directory).join(&*String::from_utf8_lossy(&file.name));
        let entry = self.files.entry(path);
        let index = entry.index();
        entry.or_default();
        Some(index)
    }

    /// A link to the line of `value`, and to each call that was inlined to bring it here.
    pub fn links(&self, value: Origin) -> Option<String> {
        let link = |&(file, line): &(usize, u32)| {
            Key::SourceLine { file, line }.link(&format!("{}:{line}", self.file_name(file)))
        };
        let links: Vec<String> = self.places.get(&value)?.iter().map(link).collect();
        Some(links.join(", inlined at "))
    }

    fn file_name(&self, index: usize) -> String {
        let (path, _) = self.files.get_index(index).expect("it was added");
        path.file_name().unwrap_or_default().display().to_string()
    }

    /// Adds the pane, and a card for each line. `read` gives the text of a file.
    pub fn add_to(
        &self,
        read: &mut dyn FnMut(&Path) -> Option<String>,
        ir: &Ir,
        records: &mut Records,
    ) {
        let mut html = String::new();
        for (index, (path, file)) in self.files.iter().enumerate() {
            let text = read(path);
            let name = self.file_name(index);
            let missing = if text.is_none() { " <i>cannot be read</i>" } else { "" };
            let title = escape(&path.display().to_string());
            put!(
                html,
                "<div class=\"line label\" title=\"{title}\">{}{missing}</div>",
                escape(&name)
            );
            let lines: Vec<&str> = text.as_deref().unwrap_or_default().lines().collect();
            let shown = file.shown(text.is_some());
            let digits = shown.last().map_or(0, |last| last.to_string().len());
            let mut previous = None;
            for line in shown {
                if previous.replace(line).is_some_and(|previous| previous + 1 < line) {
                    html += "<div class=\"line\"><i class=\"gutter\">⋮</i></div>";
                }
                let key = Key::SourceLine { file: index, line };
                let text = lines.get(line as usize - 1).unwrap_or(&"").replace('\t', "    ");
                let values = ir.known(file.values.get(&line).into_iter().flatten().copied());
                put!(
                    html,
                    "<div class=\"line{}\"{}><i class=\"gutter\">{line:>digits$}</i>{}</div>",
                    if values.is_empty() { " codeless" } else { "" },
                    item(key, Key::values(&values)),
                    escape(&text)
                );
                let mut card = Card::new(key, &format!("{name}:{line}"), text.trim());
                card.follows.extend(Key::values(&values));
                card.list("Its IR", ir.quotes(&values));
                if values.is_empty() {
                    card.say("No instruction of the IR has this line.");
                }
                card.add_to(records);
            }
        }
        if !html.is_empty() {
            records.add("source", &html);
        }
    }
}

impl File {
    /// The lines that have code or start a function and, `with_context`, those between them.
    fn shown(&self, with_context: bool) -> BTreeSet<u32> {
        let mut shown: BTreeSet<u32> = self.functions.values().flatten().copied().collect();
        for lines in self.functions.values().filter(|_| with_context) {
            for (&line, &next) in lines.iter().zip(lines.iter().skip(1)) {
                if next - line <= MAX_GAP {
                    shown.extend(line..next);
                }
            }
        }
        shown.remove(&0);
        shown
    }
}
