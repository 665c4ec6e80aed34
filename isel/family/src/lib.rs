//! The expander behind `dagsmith_desc::family!`, where the syntax is described, and [`at_row!`].
//!
//! An instruction set repeats itself: one operation comes in four sizes, each with five kinds of
//! operand. `macro_rules!` can write such rows, but it takes its arguments by position and cannot
//! build a string. This macro copies tokens, repeats those under a `for`, and replaces each `$name`
//! by the cell of that name. It knows nothing about instructions.
//!
//! Every token keeps its place in the source, so an error, and a row's line in `dagsmith patterns`,
//! point at the row and not at the macro.

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// How deep one cell may name another. Only a cell that names itself gets there.
const MAX_DEPTH: usize = 32;

/// Expands the tables, loops and names of its input.
#[proc_macro]
pub fn expand(input: TokenStream) -> TokenStream {
    Scope::default().expand(input).unwrap_or_else(Error::into_tokens)
}

/// Takes a token of a row and then a call, and gives the call, placed at that token.
///
/// rustc reports a failed `const` check at the call that made it. A call that a `macro_rules!` wrote
/// is shown as the macro's whole invocation, which for a table is every row.
#[proc_macro]
pub fn at_row(input: TokenStream) -> TokenStream {
    let mut tokens = input.into_iter();
    let row = tokens.next().map_or_else(Span::call_site, own_span);
    tokens.map(|token| placed(token.clone(), token.span().located_at(row))).collect()
}

/// Where the user wrote `token`, which a macro may have wrapped in an invisible group.
fn own_span(token: TokenTree) -> Span {
    match &token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            group.stream().into_iter().next().map_or(token.span(), own_span)
        }
        _ => token.span(),
    }
}

struct Error {
    span: Span,
    message: String,
}

type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn at<T>(span: Span, message: String) -> Result<T> {
        Err(Error { span, message })
    }

    fn into_tokens(self) -> TokenStream {
        let message = TokenTree::from(Literal::string(&self.message));
        let call: [TokenTree; 3] = [
            Ident::new("compile_error", self.span).into(),
            Punct::new('!', Spacing::Alone).into(),
            Group::new(Delimiter::Brace, message.into()).into(),
        ];
        call.into_iter().map(|token| placed(token, self.span)).collect()
    }
}

#[derive(Clone)]
struct Table {
    name: String,
    columns: Vec<String>,
    /// Each has a cell for each column. The first cell is the row's key.
    rows: Vec<Vec<TokenTree>>,
}

impl Table {
    fn parse(name: &Ident, body: &Group) -> Result<Table> {
        let tokens: Vec<TokenTree> = body.stream().into_iter().collect();
        let mut lines = tokens.split(|token| is_punct(token, ';')).filter(|line| !line.is_empty());
        let columns: Vec<String> =
            lines.next().unwrap_or_default().iter().map(ToString::to_string).collect();
        let mut rows = Vec::new();
        for cells in lines {
            if cells.len() != columns.len() {
                let counts =
                    format!("{} columns, and this row has {} cells", columns.len(), cells.len());
                return Error::at(cells[0].span(), format!("the table `{name}` has {counts}"));
            }
            rows.push(cells.to_vec());
        }
        Ok(Table { name: name.to_string(), columns, rows })
    }

    fn row(&self, key: &TokenTree) -> Result<&[TokenTree]> {
        match self.rows.iter().find(|row| row[0].to_string() == key.to_string()) {
            Some(row) => Ok(row),
            None => Error::at(key.span(), format!("the table `{}` has no row `{key}`", self.name)),
        }
    }
}

/// The tables and names that are in force, the innermost last.
#[derive(Default)]
struct Scope {
    tables: Vec<Table>,
    names: Vec<(String, TokenStream)>,
    /// How many names are being expanded, one within another.
    depth: usize,
}

impl Scope {
    /// What `input` defines lasts to its end.
    fn expand(&mut self, input: TokenStream) -> Result<TokenStream> {
        let outer_tables = self.tables.len();
        let outer_names = self.names.len();
        let tokens: Vec<TokenTree> = input.into_iter().collect();
        let mut rest = &tokens[..];
        let mut out = TokenStream::new();
        while !rest.is_empty() {
            rest = self.expand_first(rest, &mut out)?;
        }
        self.tables.truncate(outer_tables);
        self.names.truncate(outer_names);
        Ok(out)
    }

    /// Expands the construct that starts `tokens`, and gives what follows it.
    fn expand_first<'a>(
        &mut self,
        tokens: &'a [TokenTree],
        out: &mut TokenStream,
    ) -> Result<&'a [TokenTree]> {
        use TokenTree as Token;
        Ok(match tokens {
            [word, Token::Ident(name), Token::Group(body), rest @ ..] if is_word(word, "table") => {
                self.tables.push(Table::parse(name, body)?);
                rest
            }
            [word, Token::Ident(name), Token::Group(keys), Token::Group(body), rest @ ..]
                if is_word(word, "for") && keys.delimiter() == Delimiter::Bracket =>
            {
                out.extend(self.repeat(name, Some(keys), body)?);
                rest
            }
            [word, Token::Ident(name), Token::Group(body), rest @ ..] if is_word(word, "for") => {
                out.extend(self.repeat(name, None, body)?);
                rest
            }
            [word, dollar, Token::Ident(name), equals, rest @ ..]
                if is_word(word, "let") && is_punct(dollar, '$') && is_punct(equals, '=') =>
            {
                let Some(end) = rest.iter().position(|token| is_punct(token, ';')) else {
                    return Error::at(name.span(), format!("`let ${name}` needs a `;` at its end"));
                };
                self.names.push((name.to_string(), rest[..end].iter().cloned().collect()));
                &rest[end + 1..]
            }
            [dollar, Token::Ident(name), rest @ ..] if is_punct(dollar, '$') => {
                out.extend(self.value_of(&name.to_string(), name.span())?);
                rest
            }
            [Token::Group(group), rest @ ..] => {
                let expanded = Group::new(group.delimiter(), self.expand(group.stream())?);
                out.extend([placed(expanded.into(), group.span())]);
                rest
            }
            [Token::Literal(literal), rest @ ..] => {
                out.extend([self.interpolate(literal)?]);
                rest
            }
            [other, rest @ ..] => {
                out.extend([other.clone()]);
                rest
            }
            [] => tokens,
        })
    }

    /// `body` once for each of the rows that `keys` name, or for every row.
    fn repeat(&mut self, name: &Ident, keys: Option<&Group>, body: &Group) -> Result<TokenStream> {
        let Some(table) = self.tables.iter().rfind(|table| table.name == name.to_string()).cloned()
        else {
            return Error::at(name.span(), format!("there is no table `{name}`"));
        };
        let rows: Vec<&[TokenTree]> = match keys {
            Some(keys) => self
                .expand(keys.stream())?
                .into_iter()
                .map(|key| table.row(&key))
                .collect::<Result<_>>()?,
            None => table.rows.iter().map(Vec::as_slice).collect(),
        };
        let outer_names = self.names.len();
        let mut out = TokenStream::new();
        for row in rows {
            self.names.extend(table.columns.iter().cloned().zip(row.iter().map(contents)));
            out.extend(self.expand(body.stream())?);
            self.names.truncate(outer_names);
        }
        Ok(out)
    }

    /// What `$name` stands for. The names within it are looked up here, where it is used.
    fn value_of(&mut self, name: &str, span: Span) -> Result<TokenStream> {
        let Some((_, tokens)) = self.names.iter().rfind(|(known, _)| known == name).cloned() else {
            return Error::at(span, format!("no enclosing `for` or `let` defines `${name}`"));
        };
        if self.depth == MAX_DEPTH {
            return Error::at(span, format!("`${name}` is defined by itself"));
        }
        self.depth += 1;
        let value = self.expand(tokens);
        self.depth -= 1;
        value
    }

    /// Replaces each `$name` in a string by its text. Of the names that fit, the longest is meant.
    fn interpolate(&mut self, literal: &Literal) -> Result<TokenTree> {
        let source = literal.to_string();
        if !source.starts_with('"') || !source.contains('$') {
            return Ok(literal.clone().into());
        }
        let mut pieces = source.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let word =
                piece.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            if !word.starts_with(char::is_alphabetic) {
                text.extend(["$", piece]);
                continue;
            }
            let known =
                self.names.iter().map(|(name, _)| name).filter(|name| word.starts_with(*name));
            let name = &word[..known.map(String::len).max().unwrap_or(word.len())];
            for token in self.value_of(name, literal.span())? {
                let part = token.to_string();
                text +=
                    part.strip_prefix('"').and_then(|part| part.strip_suffix('"')).unwrap_or(&part);
            }
            text += &piece[name.len()..];
        }
        match text.parse::<Literal>() {
            Ok(string) => Ok(placed(string.into(), literal.span())),
            Err(_) => Error::at(literal.span(), format!("{text} is no string")),
        }
    }
}

/// The tokens of a cell. Brackets only hold several together, or none.
fn contents(cell: &TokenTree) -> TokenStream {
    match cell {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => group.stream(),
        _ => cell.clone().into(),
    }
}

fn placed(mut token: TokenTree, span: Span) -> TokenTree {
    token.set_span(span);
    token
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn is_word(token: &TokenTree, wanted: &str) -> bool {
    matches!(token, TokenTree::Ident(word) if word.to_string() == wanted)
}
