//! A card: the explanation of one thing, and what selecting it lights and brings into view.

use dagsmith_mir::Origin;

use super::html::{Key, Records, attribute, escape};
use crate::put;

/// The most items that a list on a card shows.
const MAX_ITEMS: usize = 40;

pub(super) struct Card {
    key: Key,
    /// All that is tagged with one of these is lit.
    pub follows: Vec<Key>,
    /// These are marked as the thing itself is.
    pub own: Vec<Key>,
    /// The values that it reads, which are lit faintly.
    pub reads: Vec<Origin>,
    /// The DAG to turn to.
    pub dag: Option<usize>,
    /// The pass to turn to, if the one that is shown has nothing of its own.
    pub pass: Option<String>,
    html: String,
}

impl Card {
    /// `kind` says what sort of thing it is, and `title` is its text.
    pub fn new(key: Key, kind: &str, title: &str) -> Card {
        Card {
            key,
            follows: Vec::new(),
            own: Vec::new(),
            reads: Vec::new(),
            dag: None,
            pass: None,
            html: format!("<h3><i>{}</i> {}</h3>", escape(kind), escape(title)),
        }
    }

    pub fn say(&mut self, html: &str) {
        put!(self.html, "<p>{html}</p>");
    }

    /// Items of HTML in a sentence, unless there are none.
    pub fn mention(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items = shortened(items);
        if !items.is_empty() {
            put!(self.html, "<p>{heading} {}.</p>", items.join(", "));
        }
    }

    /// Items of HTML, a line each, unless there are none.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items = shortened(items);
        if !items.is_empty() {
            put!(self.html, "<h4>{heading}</h4><ul><li>{}</ul>", items.join("<li>"));
        }
    }

    pub fn add_to(mut self, records: &mut Records) {
        self.follows.sort_unstable();
        self.follows.dedup();
        let mut html = String::from("<div");
        html += &attribute("follows", self.follows);
        html += &attribute("own", self.own);
        html += &attribute("reads", Key::values(&self.reads));
        html.extend(self.dag.map(|dag| format!(" data-dag=\"{dag}\"")));
        html.extend(self.pass.map(|pass| format!(" data-pass=\"{pass}\"")));
        put!(html, ">{}</div>", self.html);
        records.add(format_args!("card:{}", self.key), &html);
    }
}

fn shortened(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(MAX_ITEMS).collect();
    let more = items.count();
    shown.extend((more > 0).then(|| format!("and {more} more")));
    shown
}
