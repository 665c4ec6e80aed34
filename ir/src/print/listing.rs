//! A body as text for people to read beside their input, in lines that say what they mention.

use std::ops::Range;

use super::Printer;
use crate::{Block, Body, Module, Value};

/// Something that a body names with `%`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Local {
    /// An argument or an instruction.
    Value(Value),
    /// A block.
    Block(Block),
}

/// The function's header, a label, an instruction or the closing brace.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct ListedLine {
    /// The instruction that it is, or the block that it starts.
    pub defines: Option<Local>,
    /// Its text, without a line end. A `switch` has several rows.
    pub text: String,
    /// Each name in `text`, in order.
    pub mentions: Vec<(Local, Range<usize>)>,
}

/// Where things are in a printer's output.
#[derive(Default)]
pub(super) struct Spans {
    pub lines: Vec<(Local, Range<usize>)>,
    pub mentions: Vec<(Local, Range<usize>)>,
}

impl Module {
    /// One definition, a line at a time. Unlike [`Module::print_body`], this keeps the numbers of
    /// the input, so after a pass they may be out of order, and the text need not read back.
    pub fn list_body(&self, body: &Body) -> Vec<ListedLine> {
        let mut printer = Printer { spans: Some(Spans::default()), ..Printer::new(self) };
        printer.function(self.global(body.function()), Some(body));
        let text = printer.out;
        let spans = printer.spans.unwrap_or_default();
        let header = 0..text.find('\n').unwrap_or(0);
        let footer = text.trim_end().len() - 1..text.len();
        let inner = spans.lines.into_iter().map(|(local, span)| (Some(local), span));
        let lines = [(None, header)].into_iter().chain(inner).chain([(None, footer)]);
        let listed = |(defines, span): (Option<Local>, Range<usize>)| {
            let first = spans.mentions.partition_point(|(_, at)| at.start < span.start);
            let own = spans.mentions[first..].iter().take_while(|(_, at)| at.start < span.end);
            let shifted =
                own.map(|(local, at)| (*local, at.start - span.start..at.end - span.start));
            let mentions = shifted.collect();
            ListedLine { defines, text: text[span].trim_end().into(), mentions }
        };
        lines.map(listed).collect()
    }
}

impl Printer<'_> {
    /// Notes that the output from `start` on is the line of `local`.
    pub(super) fn note_line(&mut self, local: Local, start: usize) {
        if let Some(spans) = &mut self.spans {
            spans.lines.push((local, start..self.out.len()));
        }
    }

    /// Notes that the output from `start` on is the name of `local`.
    pub(super) fn note_mention(&mut self, local: Local, start: usize) {
        if let Some(spans) = &mut self.spans {
            spans.mentions.push((local, start..self.out.len()));
        }
    }
}
