//! A pane that shows IR or machine IR after each pass, with what the pass did marked.

use rustc_hash::FxHashMap;

use super::diff::{self, Mark, Row};
use super::html::{Key, Records, escape, in_bands};
use crate::put;

/// A function at one point.
pub(super) struct Listing {
    pub sections: Vec<Section>,
}

/// A block.
pub(super) struct Section {
    pub name: String,
    pub label: Line,
    pub lines: Vec<Line>,
}

pub(super) struct Line {
    pub key: Key,
    /// What is compared from pass to pass.
    pub text: String,
    /// The attributes that tie it to the other panes.
    pub attributes: String,
    pub html: String,
}

/// The listings of one pane so far.
pub(super) struct Passes {
    /// The pane's name, with which those of its records start.
    pane: &'static str,
    last: Option<Listing>,
    /// An `<option>` for each pass.
    options: String,
    /// For each line, what the passes have done to it.
    histories: FxHashMap<Key, Vec<Event>>,
}

/// One thing that a pass has done to a line.
pub(super) struct Event {
    pub pass: String,
    pub mark: Mark,
    note: String,
    text: String,
}

impl Passes {
    pub fn new(pane: &'static str) -> Passes {
        Passes { pane, last: None, options: String::new(), histories: FxHashMap::default() }
    }

    /// Adds the listing that `pass` has left. The first has no marks.
    pub fn add(&mut self, pass: &str, listing: Listing, records: &mut Records) {
        let rows = match &self.last {
            Some(last) => diff::compare(last, &listing),
            None => unmarked(&listing),
        };
        let is_first = self.last.is_none();
        for row in &rows {
            let mark = if is_first { Mark::Came } else { row.mark };
            if !matches!(mark, Mark::Same | Mark::Left | Mark::Was) {
                let text = row.line.text.clone();
                let event = Event { pass: pass.into(), mark, note: row.note.clone(), text };
                self.histories.entry(row.line.key).or_default().push(event);
            }
        }
        let summary = summary(&rows);
        if is_first || !summary.is_empty() {
            records.add(format_args!("{}:{pass}", self.pane), &render(&rows));
            let about = escape(about(pass));
            put!(self.options, "<option value=\"{pass}\" title=\"{about}\">{pass}{summary}");
        } else {
            put!(self.options, "<option disabled>{pass}: no change");
        }
        self.last = Some(listing);
    }

    /// Adds the last listing once more without marks, if it has any.
    pub fn add_result(&mut self, name: &str, about: &str, records: &mut Records) {
        if let Some(last) = &self.last
            && self.histories.values().flatten().any(|event| event.pass != "input")
        {
            records.add(format_args!("{}:{name}", self.pane), &render(&unmarked(last)));
            put!(self.options, "<option value=\"{name}\" title=\"{about}\" selected>{name}");
        }
    }

    /// Adds the list of passes.
    pub fn finish(&self, records: &mut Records) {
        if self.last.is_some() {
            records.add(self.pane, &self.options);
        }
    }

    pub fn history(&self, key: Key) -> &[Event] {
        self.histories.get(&key).map_or(&[], Vec::as_slice)
    }

    /// The pass that removed a line.
    pub fn remover(&self, key: Key) -> Option<&str> {
        self.history(key).last().filter(|event| event.mark == Mark::Went).map(|it| &*it.pass)
    }
}

impl Event {
    /// The event as HTML, which leads to its pass in `pane`.
    pub fn describe(&self, pane: &str) -> String {
        let Event { pass, note, text, .. } = self;
        let what = match self.mark {
            Mark::Came if pass == "input" => format!("has <code>{}</code>", escape(text)),
            Mark::Came => format!("made <code>{}</code>", escape(text)),
            Mark::Went => "removed it".into(),
            Mark::Moved => format!("moved it {}", escape(note)),
            _ => format!("changed it to <code>{}</code>", escape(text)),
        };
        format!("<b data-turn=\"{pane}:{pass}\">{pass}</b> {what}")
    }
}

/// What a pass does, in a line.
fn about(pass: &str) -> &'static str {
    let found = dagsmith_codegen::passes().find(|info| info.name == pass);
    found.map_or("The function as it was read", |info| info.about)
}

fn unmarked(listing: &Listing) -> Vec<Row<'_>> {
    let lines = listing.sections.iter().flat_map(|it| [&it.label].into_iter().chain(&it.lines));
    lines.map(|line| Row { line, mark: Mark::Same, note: String::new() }).collect()
}

/// The counts of the changes: ` +2 −1`.
fn summary(rows: &[Row]) -> String {
    let mut text = String::new();
    for (mark, sign) in
        [(Mark::Came, '+'), (Mark::Went, '−'), (Mark::Moved, '↕'), (Mark::Changed, '~')]
    {
        let count = rows.iter().filter(|row| row.mark == mark).count();
        text.extend((count > 0).then(|| format!(" {sign}{count}")));
    }
    text
}

fn render(rows: &[Row]) -> String {
    let render = |Row { line, mark, note }: &Row| {
        let class = match mark {
            Mark::Same => "",
            Mark::Came => " change came",
            Mark::Went => " change went old",
            Mark::Moved => " change moved",
            Mark::Changed => " change changed",
            Mark::Left => " left old",
            Mark::Was => " was old",
        };
        let is_label = matches!(line.key, Key::Block(_) | Key::IrBlock(_));
        let label = if is_label { " label" } else { "" };
        let note =
            if note.is_empty() { String::new() } else { format!(" <em>{}</em>", escape(note)) };
        format!("<div class=\"line{label}{class}\"{}>{}{note}</div>", line.attributes, line.html)
    };
    in_bands(&rows.iter().map(render).collect::<Vec<_>>())
}
