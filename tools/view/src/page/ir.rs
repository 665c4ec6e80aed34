//! The IR pane, and the names by which all panes call values and blocks: those of the input.

use std::collections::BTreeMap;
use std::ops::Range;

use dagsmith_codegen::FunctionView;
use dagsmith_ir::{Block, ListedLine, Local, Value};
use dagsmith_mir::Origin;
use indexmap::IndexSet;

use super::html::{Key, Records, escape, item};
use super::listing::{Line, Listing, Passes, Section};
use crate::{abridged, put};

/// The most characters of a name outside the IR pane.
const LONGEST_NAME: usize = 60;

pub(super) struct Ir {
    pub passes: Passes,
    /// Every argument and instruction that the function has had.
    pub values: BTreeMap<Origin, ValueInfo>,
    /// The name of every block that it has had. Passes may renumber blocks, but keep their names.
    pub block_names: IndexSet<String>,
    /// For each block that it has now, the index of its name.
    blocks: Vec<usize>,
    /// How many digits the numbers of its lines have.
    digits: usize,
}

/// An argument or an instruction, as it was last seen.
pub(super) struct ValueInfo {
    /// `%sum`, or the operator if there is no result.
    pub name: String,
    pub text: String,
    /// Its line in the input, or zero.
    pub line: u32,
    /// The index of its block's name; `None` for an argument.
    pub block: Option<usize>,
    pub operands: Vec<Origin>,
}

impl Ir {
    pub fn new() -> Ir {
        let passes = Passes::new("ir");
        Ir {
            passes,
            values: BTreeMap::new(),
            block_names: IndexSet::new(),
            blocks: Vec::new(),
            digits: 0,
        }
    }

    /// Adds the IR as `pass` has left it.
    pub fn add(&mut self, view: &FunctionView, pass: &str, records: &mut Records) {
        let listed = view.module.list_body(view.body);
        let last = view.body.all_insts().map(|inst| view.body.line(inst)).max();
        self.digits = last.and_then(u32::checked_ilog10).map_or(0, |log| log as usize + 1);
        self.blocks.clear();
        for line in &listed {
            if let Some(Local::Block(_)) = line.defines {
                let name = format!("%{}", &line.text[line.mentions[0].1.clone()]);
                self.blocks.push(self.block_names.insert_full(name).0);
            }
        }
        let mut sections = vec![self.header(view, &listed[0])];
        let mut block = None;
        for line in &listed {
            match line.defines {
                Some(Local::Block(starting)) => {
                    let index = self.blocks[starting.index()];
                    block = Some(index);
                    let label = self.line(view, Key::IrBlock(index), 0, line, 0..line.text.len());
                    let name = self.block_name(index);
                    sections.push(Section { name, label, lines: Vec::new() });
                }
                Some(Local::Value(inst)) => {
                    let line = self.instruction(view, inst, block, line);
                    sections.last_mut().expect("the header is one").lines.push(line);
                }
                None => {}
            }
        }
        self.passes.add(pass, Listing { sections }, records);
    }

    /// The `define`, with a line for each argument.
    fn header(&mut self, view: &FunctionView, listed: &ListedLine) -> Section {
        let text = &listed.text;
        let number = view.module.global(view.id).line;
        let mut start =
            if listed.mentions.is_empty() { text.len() } else { parameters_start(text) };
        let label = self.line(view, Key::Function, number, listed, 0..start);
        let mut lines = Vec::new();
        for (arg, (_, name)) in view.body.args().zip(&listed.mentions) {
            let is_last = lines.len() + 1 == listed.mentions.len();
            let end = if is_last { text.len() } else { name.end + ", ".len() };
            let info = ValueInfo {
                name: abridged(&text[name.clone()], LONGEST_NAME),
                text: text[start..name.end].into(),
                line: number,
                block: None,
                operands: Vec::new(),
            };
            self.values.insert(origin(view, arg), info);
            let mut line = self.line(view, Key::Value(origin(view, arg)), 0, listed, start..end);
            line.html = line.html.replacen("</i>", "</i>    ", 1);
            lines.push(line);
            start = end;
        }
        Section { name: "the header".into(), label, lines }
    }

    fn instruction(
        &mut self,
        view: &FunctionView,
        inst: Value,
        block: Option<usize>,
        listed: &ListedLine,
    ) -> Line {
        let text = listed.text.trim_start();
        let (name, operands) = match listed.mentions.split_first() {
            Some(((first, name), rest)) if *first == Local::Value(inst) => {
                (&listed.text[name.clone()], rest)
            }
            _ => (view.body.op(inst).map_or("", |op| op.name()), &listed.mentions[..]),
        };
        let operands = operands.iter().filter_map(|&(local, _)| match local {
            Local::Value(value) => Some(origin(view, value)),
            Local::Block(_) => None,
        });
        let line = view.body.line(inst);
        let name = abridged(name, LONGEST_NAME);
        let info = ValueInfo { name, text: text.into(), line, block, operands: operands.collect() };
        self.values.insert(origin(view, inst), info);
        self.line(view, Key::Value(origin(view, inst)), line, listed, 0..listed.text.len())
    }

    /// The `part` of a listed line, after its `number` in the input. Each name in it is a link.
    fn line(
        &self,
        view: &FunctionView,
        key: Key,
        number: u32,
        listed: &ListedLine,
        part: Range<usize>,
    ) -> Line {
        let number = if number == 0 { String::new() } else { number.to_string() };
        let mut html = format!("<i class=\"gutter\">{number:>width$}</i>", width = self.digits);
        let mut done = part.start;
        for (local, name) in listed.mentions.iter().filter(|(_, name)| part.contains(&name.start)) {
            let mentioned = match *local {
                Local::Value(value) => Key::Value(origin(view, value)),
                Local::Block(block) => Key::IrBlock(self.blocks[block.index()]),
            };
            let link = mentioned.link(&listed.text[name.clone()]);
            put!(html, "{}{link}", escape(&listed.text[done..name.start]));
            done = name.end;
        }
        html += &escape(&listed.text[done..part.end]);
        Line { key, text: listed.text[part].trim().into(), attributes: item(key, []), html }
    }

    /// The index of the name of a block that the function has now.
    pub fn block(&self, block: Block) -> usize {
        self.blocks[block.index()]
    }

    pub fn block_name(&self, index: usize) -> String {
        abridged(&self.block_names[index], LONGEST_NAME)
    }

    pub fn block_link(&self, index: usize) -> String {
        Key::IrBlock(index).link(&self.block_name(index))
    }

    /// Those of `values` that are arguments or instructions, each once.
    pub fn known(&self, values: impl IntoIterator<Item = Origin>) -> Vec<Origin> {
        let known = values.into_iter().filter(|value| self.values.contains_key(value));
        known.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The names of the first few of some [known](Self::known) values.
    pub fn names(&self, values: &[Origin], most: usize) -> String {
        let names = values.iter().take(most).map(|value| &*self.values[value].name);
        let more = (values.len() > most).then_some("…");
        names.chain(more).collect::<Vec<_>>().join(" ")
    }

    /// A link with the name of each.
    pub fn links(&self, values: &[Origin]) -> Vec<String> {
        values.iter().map(|value| Key::Value(*value).link(&self.values[value].name)).collect()
    }

    /// A link with the text of each.
    pub fn quotes(&self, values: &[Origin]) -> Vec<String> {
        let quote = |value: &Origin| Key::Value(*value).link(&self.values[value].first_row());
        values.iter().map(quote).collect()
    }
}

impl ValueInfo {
    pub fn first_row(&self) -> String {
        abridged(self.text.lines().next().unwrap_or_default(), 160)
    }
}

/// The position after the parenthesis that follows the function's name in its `define`.
fn parameters_start(header: &str) -> usize {
    let past_name = |(at, _): &(usize, char)| header[..*at].contains(" @");
    let mut unquoted = super::machine::outside_quotes(header).filter(|&(_, c)| c == '(');
    unquoted.find(past_name).map_or(0, |(at, _)| at + 1)
}

fn origin(view: &FunctionView, value: Value) -> Origin {
    Origin::of(view.identity(value))
}
