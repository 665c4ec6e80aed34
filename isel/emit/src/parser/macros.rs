//! Reads the directives that choose and repeat text: macros, loops, conditions and included files.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use dagsmith_ir::{Error, Result, bail};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::statements::{literal_len, without_comments};
use super::{AsmParser, Cursor};
use crate::symbol::PRIVATE;
use crate::text::{put, source_text};

const LOOPS: &[&str] = &[".rept", ".rep", ".irp", ".irpc"];

pub(super) struct Macro {
    name: Box<str>,
    parameters: IndexMap<Box<str>, Parameter, FxBuildHasher>,
    body: Arc<str>,
}

#[derive(Default)]
struct Parameter {
    default: Box<str>,
    required: bool,
    /// It takes all the arguments that are left.
    greedy: bool,
}

/// An `.if` whose `.endif` is still to come.
pub(super) struct Condition {
    pub line: u32,
    state: ArmState,
    had_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ArmState {
    Reading,
    /// No arm has been chosen yet.
    Seeking,
    /// An arm has been read, or the whole `.if` is skipped.
    Done,
}

pub(super) fn is_conditional(directive: &str) -> bool {
    directive.starts_with(".if") || matches!(directive, ".else" | ".elseif" | ".endif")
}

fn is_parameter_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$')
}

/// Reads one argument. A comma ends it, and so does a blank that is next to no operator.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let is_operator = |byte: Option<&u8>| byte.is_some_and(|byte| b"+-*/%|&^<>=".contains(byte));
    let rest = cursor.rest().as_bytes();
    let mut len = 0;
    let mut depth = 0usize;
    while let Some(&byte) = rest.get(len) {
        let blanks = rest[len..].len() - rest[len..].trim_ascii_start().len();
        let parts =
            blanks != 0 && !is_operator(rest[..len].last()) && !is_operator(rest.get(len + blanks));
        match byte {
            _ if depth == 0 && (byte == b',' || parts) => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        len += literal_len(&rest[len..]).max(blanks);
    }
    let text = cursor.take(len).trim_ascii_end();
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    quoted.filter(|_| literal_len(text.as_bytes()) == text.len()).unwrap_or(text)
}

/// What is between the `<` that starts `text` and its `>`, and the length of all that. A `!` makes
/// the next character plain.
fn bracketed(text: &str) -> Option<(String, usize)> {
    let mut inside = String::new();
    let mut depth = 0;
    let mut characters = text.strip_prefix('<')?.chars();
    loop {
        match characters.next()? {
            '!' => inside.push(characters.next()?),
            '>' if depth == 0 => return Some((inside, text.len() - characters.as_str().len())),
            other => {
                depth += i32::from(other == '<') - i32::from(other == '>');
                inside.push(other);
            }
        }
    }
}

impl AsmParser<'_> {
    pub(super) fn define_macro(&mut self, cursor: &mut Cursor) -> Result<()> {
        let name: Box<str> = cursor.name()?.into();
        if self.definitions.macros.contains_key(&name) {
            bail!("the macro `{name}` is defined twice");
        }
        let mut parameters = IndexMap::default();
        while cursor.eat(",") || !cursor.at_end() {
            let own = cursor.take_while(is_parameter_char);
            let mut parameter = Parameter::default();
            match cursor.eat(":").then(|| cursor.word()) {
                _ if own.is_empty() => return Err(cursor.expected("the name of a parameter")),
                Some("req") => parameter.required = true,
                Some("vararg") => parameter.greedy = true,
                Some(_) => bail!("expected `req` or `vararg`"),
                None => {}
            }
            if cursor.eat("=") {
                parameter.default = argument(cursor).into();
            }
            parameters.insert(own.into(), parameter);
        }
        let body = self.input.block(&[".macro"], &[".endm", ".endmacro"])?;
        let defined = Macro { name: name.clone(), parameters, body };
        Arc::make_mut(&mut self.definitions.macros).insert(name, Arc::new(defined));
        Ok(())
    }

    /// The macro `name`. Failing that, as in GNU as, the one with that name in small letters.
    pub(super) fn macro_named(&self, name: &str) -> Option<Arc<Macro>> {
        let macros = Some(&self.definitions.macros).filter(|macros| !macros.is_empty())?;
        macros.get(name).or_else(|| macros.get(&*name.to_ascii_lowercase())).cloned()
    }

    pub(super) fn purge_macro(&mut self, cursor: &mut Cursor) -> Result<()> {
        let name = cursor.name()?;
        let removed = Arc::make_mut(&mut self.definitions.macros).remove(&*name);
        removed.map(drop).ok_or_else(|| Error::new(format!("there is no macro `{name}`")))
    }

    pub(super) fn exit_macro(&mut self) -> Result<()> {
        let Some(conditions) = self.input.leave_macro() else {
            bail!("`.exitm` is outside any macro")
        };
        self.conditions.truncate(conditions);
        Ok(())
    }

    pub(super) fn invoke(&mut self, found: &Macro, cursor: &mut Cursor) -> Result<()> {
        self.input.charge(found.parameters.len() as u64)?;
        let mut values = vec![Cow::Borrowed(""); found.parameters.len()];
        let mut next = 0;
        while !cursor.at_end() {
            let mut ahead = cursor.clone();
            let named = found.parameters.get_index_of(ahead.take_while(is_parameter_char));
            if let Some(index) = named.filter(|_| ahead.eat("=") && !ahead.rest().starts_with('='))
            {
                *cursor = ahead;
                next = index;
            }
            let Some((_, parameter)) = found.parameters.get_index(next) else {
                return Err(cursor.expected(&format!("no more arguments for `{}`", found.name)));
            };
            values[next] =
                if parameter.greedy { cursor.take_rest().into() } else { self.argument(cursor)? };
            next += 1;
            cursor.eat(",");
        }
        for (value, (name, parameter)) in
            values.iter_mut().zip(&found.parameters).filter(|(value, _)| value.is_empty())
        {
            if parameter.required {
                bail!("`{}` needs its argument `{name}`", found.name);
            }
            *value = Cow::Borrowed(&parameter.default);
        }
        let mut text = String::new();
        let (locals, body) = self.local_names(&found.body);
        self.substitute(&mut text, body, |name| match found.parameters.get_index_of(name) {
            Some(index) => Some(&values[index]),
            None => locals.get(name).map(String::as_str),
        })?;
        self.definitions.expansions += 1;
        self.input.push(text.into(), 1, Some(self.conditions.len()))
    }

    /// One argument of a macro. Under `.altmacro` it may be `%expression` or `<text>`.
    fn argument<'t>(&mut self, cursor: &mut Cursor<'t>) -> Result<Cow<'t, str>> {
        if self.definitions.has_alternate_macros {
            if cursor.eat("%") {
                return Ok(self.number(cursor)?.to_string().into());
            }
            if let Some((text, len)) = bracketed(cursor.rest()) {
                cursor.take(len);
                return Ok(text.into());
            }
        }
        Ok(argument(cursor).into())
    }

    /// A new label for each name after a `LOCAL` at the start of `body`, and the rest of the body.
    fn local_names<'t>(&self, mut body: &'t str) -> (FxHashMap<&'t str, String>, &'t str) {
        let mut locals = FxHashMap::default();
        while self.definitions.has_alternate_macros
            && let Some((line, rest)) = body.trim_start().split_once(['\n', '\r'])
            && let mut cursor = Cursor::new(line)
            && cursor.word().eq_ignore_ascii_case("local")
        {
            for name in cursor.rest().split(',').map(str::trim) {
                let label = format!("{PRIVATE}local{}_{name}", self.definitions.expansions);
                locals.insert(name, label);
            }
            body = rest;
        }
        (locals, body)
    }

    /// Appends `body`, with the value of each `\name`, and under `.altmacro` of each plain name.
    fn substitute<'v>(
        &mut self,
        text: &mut String,
        mut body: &str,
        value: impl Fn(&str) -> Option<&'v str>,
    ) -> Result<()> {
        self.input.charge(1 + body.len() as u64 / 8)?;
        let is_alternate = self.definitions.has_alternate_macros;
        while let Some(at) = body.find(|c| c == '\\' || is_alternate && is_parameter_char(c)) {
            let (before, marked) = body.split_at(at);
            text.push_str(before);
            let after = marked.strip_prefix('\\').unwrap_or(marked);
            let (name, rest) =
                after.split_at(after.find(|c| !is_parameter_char(c)).unwrap_or(after.len()));
            body = if let Some(value) = value(name) {
                if is_alternate && before.ends_with('&') && !before.ends_with("&&") {
                    text.pop();
                }
                text.push_str(value);
                rest.strip_prefix('&')
                    .filter(|it| is_alternate && !it.starts_with('&'))
                    .unwrap_or(rest)
            } else if let Some(rest) = marked.strip_prefix("\\@") {
                put!(text, "{}", self.definitions.expansions);
                rest
            } else if let Some(rest) = marked.strip_prefix("\\()") {
                rest
            } else {
                // It may be an escape in a string, or belong to a macro or loop inside this one.
                let end = marked.len() - rest.strip_prefix("\\()").unwrap_or(rest).len();
                text.push_str(&marked[..end]);
                &marked[end..]
            };
            self.input.check_room(text.len())?;
        }
        text.extend([body, "\r"]);
        self.input.check_room(text.len())
    }

    pub(super) fn repeat(&mut self, cursor: &mut Cursor) -> Result<()> {
        let times = self.bounded(cursor)?;
        let line = self.input.line();
        let body = self.input.block(LOOPS, &[".endr"])?;
        self.input.push(body, times, None).map_err(|error| self.at_own_line(error, line))
    }

    /// Repeats a block for each argument, or with `letters` for each character of one.
    pub(super) fn iterate(&mut self, cursor: &mut Cursor, letters: bool) -> Result<()> {
        let parameter = cursor.take_while(is_parameter_char);
        if parameter.is_empty() {
            return Err(cursor.expected("the name of a parameter"));
        }
        let mut values = Vec::new();
        while cursor.eat(",") || !cursor.at_end() || values.is_empty() {
            values.push(argument(cursor));
        }
        if letters {
            values = values.iter().flat_map(|value| value.split_inclusive(|_| true)).collect();
        }
        let body = self.input.block(LOOPS, &[".endr"])?;
        let mut text = String::new();
        for value in values {
            self.substitute(&mut text, &body, |name| (name == parameter).then_some(value))?;
        }
        self.input.push(text.into(), 1, None)
    }

    /// Reading a block moves on in the source, but an error belongs to the line that began it.
    fn at_own_line(&self, error: Error, line: u32) -> Error {
        if self.source == super::Source::File { error.at_line(line) } else { error }
    }

    pub(super) fn include(&mut self, cursor: &mut Cursor) -> Result<()> {
        let text = source_text(&self.read_file(cursor)?);
        self.input.push(
            without_comments(text.trim_start_matches('\u{feff}'), self.machines.comment()).into(),
            1,
            None,
        )
    }

    pub(super) fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| condition.state != ArmState::Reading)
    }

    pub(super) fn skipped_statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let word = cursor.first_word().to_ascii_lowercase();
        if is_conditional(&word) { self.conditional(&word, cursor) } else { Ok(()) }
    }

    pub(super) fn conditional(&mut self, directive: &str, cursor: &mut Cursor) -> Result<()> {
        let chosen = |holds| if holds { ArmState::Reading } else { ArmState::Seeking };
        if directive.starts_with(".if") {
            let state = if self.is_skipping() {
                ArmState::Done
            } else {
                chosen(self.test(directive, cursor)?)
            };
            self.conditions.push(Condition { line: self.out.line, state, had_else: false });
            return Ok(());
        }
        let Some(open) = self.conditions.pop() else { bail!("there is no `.if` before this") };
        let state = match (directive, open.state) {
            (".endif", _) => return Ok(()),
            _ if open.had_else => bail!("this `.if` has had its `.else`"),
            (".else", ArmState::Seeking) => ArmState::Reading,
            (_, ArmState::Seeking) => chosen(self.test(".if", cursor)?),
            _ => {
                cursor.take_rest();
                ArmState::Done
            }
        };
        self.conditions.push(Condition { state, had_else: directive == ".else", ..open });
        Ok(())
    }

    fn test(&mut self, directive: &str, cursor: &mut Cursor) -> Result<bool> {
        Ok(match directive {
            ".if" | ".ifne" => self.number(cursor)? != 0,
            ".ifeq" => self.number(cursor)? == 0,
            ".iflt" => self.number(cursor)? < 0,
            ".ifle" => self.number(cursor)? <= 0,
            ".ifgt" => self.number(cursor)? > 0,
            ".ifge" => self.number(cursor)? >= 0,
            ".ifb" | ".ifnb" => cursor.take_rest().is_empty() == (directive == ".ifb"),
            ".ifdef" | ".ifndef" | ".ifnotdef" => {
                let name = cursor.name()?;
                let placed = self
                    .out
                    .find(&name)
                    .is_some_and(|symbol| self.out.symbol_info(symbol).is_defined());
                (placed || self.constant(&name).is_some()) == (directive == ".ifdef")
            }
            ".ifc" | ".ifnc" => {
                let Some((left, right)) = cursor.take_rest().split_once(',') else {
                    bail!("expected two texts and a comma")
                };
                (left.trim() == right.trim()) == (directive == ".ifc")
            }
            ".ifeqs" | ".ifnes" => {
                let left = cursor.string()?;
                cursor.expect(",")?;
                (left == cursor.string()?) == (directive == ".ifeqs")
            }
            _ => bail!("the directive `{directive}` is not supported"),
        })
    }
}
