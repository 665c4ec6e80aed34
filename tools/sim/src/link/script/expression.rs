//! The expressions of a script, with C's operators and precedence.

use super::scanner::Scanner;
use crate::Result;

/// How deep an expression may be. Evaluation recurses as deep.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Number(u64),
    /// The location counter.
    Dot,
    Symbol(String),
    Query(Query, String),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
}

/// A function of a symbol's, a section's or a region's name.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Query {
    Defined,
    Address,
    LoadAddress,
    Size,
    Alignment,
    Origin,
    Length,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unary {
    Negate,
    Not,
    Complement,
    Absolute,
    Log2Ceil,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Xor,
    Or,
    Both,
    Either,
    Align,
    Max,
    Min,
}

/// Each operator with its precedence, before any that it starts with.
#[rustfmt::skip]
const OPERATORS: &[(&str, u8, Binary)] = {
    use Binary::*;
    &[
        ("*", 10, Multiply), ("/", 10, Divide), ("%", 10, Remainder),
        ("+", 9, Add), ("-", 9, Subtract),
        ("<<", 8, ShiftLeft), (">>", 8, ShiftRight),
        ("<=", 7, LessOrEqual), (">=", 7, GreaterOrEqual), ("<", 7, Less), (">", 7, Greater),
        ("==", 6, Equal), ("!=", 6, NotEqual),
        ("&&", 2, Both), ("||", 1, Either),
        ("&", 5, And), ("^", 4, Xor), ("|", 3, Or),
    ]
};

const QUERIES: &[(&str, Query)] = &[
    ("DEFINED", Query::Defined),
    ("ADDR", Query::Address),
    ("LOADADDR", Query::LoadAddress),
    ("SIZEOF", Query::Size),
    ("ALIGNOF", Query::Alignment),
    ("ORIGIN", Query::Origin),
    ("LENGTH", Query::Length),
];

impl Expr {
    pub fn binary(operator: Binary, left: Expr, right: Expr) -> Expr {
        Expr::Binary(operator, Box::new([left, right]))
    }

    /// Adds the symbols whose values it may read.
    pub fn collect_symbols<'a>(&'a self, symbols: &mut Vec<&'a str>) {
        let operands = match self {
            Expr::Symbol(name) => return symbols.push(name),
            Expr::Number(_) | Expr::Dot | Expr::Query(..) => return,
            Expr::Unary(_, operand) => std::slice::from_ref(&**operand),
            Expr::Binary(_, operands) => &operands[..],
            Expr::Conditional(operands) => &operands[..],
        };
        for operand in operands {
            operand.collect_symbols(symbols);
        }
    }
}

impl Scanner<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        self.conditional(0)
    }

    /// An expression, and the parenthesis that closes it.
    pub fn argument(&mut self) -> Result<Expr> {
        let value = self.expression()?;
        self.expect(")").map(|()| value)
    }

    /// The fill after an output section, which the name `/DISCARD/` may follow: it takes no operator.
    pub fn operand(&mut self) -> Result<Expr> {
        self.unary(0)
    }

    /// Takes an operator such as `+=`.
    pub fn compound_assignment(&mut self) -> Option<Binary> {
        let is_next =
            |text: &str| self.rest().strip_prefix(text).is_some_and(|it| it.starts_with('='));
        let mut operators = OPERATORS.iter().filter(|(text, ..)| !matches!(*text, "<" | ">"));
        let &(text, _, operator) = operators.find(|(text, ..)| is_next(text))?;
        self.advance(text.len() + 1);
        Some(operator)
    }

    fn conditional(&mut self, depth: usize) -> Result<Expr> {
        let condition = self.binary(0, depth)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.conditional(depth + 1)?;
        self.expect(":")?;
        Ok(Expr::Conditional(Box::new([condition, then, self.conditional(depth + 1)?])))
    }

    /// Takes the operators whose precedence is above `floor`.
    fn binary(&mut self, floor: u8, mut depth: usize) -> Result<Expr> {
        let mut left = self.unary(depth)?;
        loop {
            let next = OPERATORS.iter().find(|(text, ..)| self.rest().starts_with(text));
            match next {
                Some(&(text, precedence, operator)) if precedence > floor && self.eat(text) => {
                    depth += 1;
                    left = Expr::binary(operator, left, self.binary(precedence, depth)?);
                }
                _ => return Ok(left),
            }
        }
    }

    fn unary(&mut self, depth: usize) -> Result<Expr> {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("the expression is more than {MAX_DEPTH} deep")));
        }
        for (text, operator) in [("-", Unary::Negate), ("!", Unary::Not), ("~", Unary::Complement)]
        {
            if self.eat(text) {
                return Ok(Expr::Unary(operator, Box::new(self.unary(depth + 1)?)));
            }
        }
        if self.eat("+") {
            return self.unary(depth + 1);
        }
        if self.eat("(") {
            let inner = self.conditional(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        if self.rest().starts_with('"') {
            return Ok(Expr::Symbol(self.symbol()?.into()));
        }
        let location = self.location();
        let word = self.symbol().map_err(|_| self.expected("an expression"))?;
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            let not_a_number = || location.error(format!("`{word}` is not a number of 64 bits"));
            return number(word).map(Expr::Number).ok_or_else(not_a_number);
        }
        let is_keyword = word.chars().all(|it| matches!(it, 'A'..='Z' | '_' | '2'));
        match word {
            "." => Ok(Expr::Dot),
            "SIZEOF_HEADERS" => Err(location.error("`SIZEOF_HEADERS` is not supported")),
            _ if is_keyword && !self.at_section_kind() && self.eat("(") => {
                let unknown = || location.error(format!("the function `{word}` is not supported"));
                let call = self.call(word, depth + 1)?.ok_or_else(unknown)?;
                self.expect(")").map(|()| call)
            }
            _ => Ok(Expr::Symbol(word.into())),
        }
    }

    /// Reads the arguments of `function`, if there is one of that name.
    fn call(&mut self, function: &str, depth: usize) -> Result<Option<Expr>> {
        if let Some(&(_, query)) = QUERIES.iter().find(|(name, _)| *name == function) {
            return Ok(Some(Expr::Query(query, self.name()?.into())));
        }
        Ok(Some(match function {
            "ABSOLUTE" => Expr::Unary(Unary::Absolute, Box::new(self.conditional(depth)?)),
            "LOG2CEIL" => Expr::Unary(Unary::Log2Ceil, Box::new(self.conditional(depth)?)),
            "ALIGN" => {
                let first = self.conditional(depth)?;
                match self.eat(",") {
                    true => Expr::binary(Binary::Align, first, self.conditional(depth)?),
                    false => Expr::binary(Binary::Align, Expr::Dot, first),
                }
            }
            "MAX" | "MIN" => {
                let first = self.conditional(depth)?;
                self.expect(",")?;
                let operator = if function == "MAX" { Binary::Max } else { Binary::Min };
                Expr::binary(operator, first, self.conditional(depth)?)
            }
            _ => return Ok(None),
        }))
    }
}

/// Such as `4096`, `0x1000`, `1000h`, `010000` or `4K`.
fn number(word: &str) -> Option<u64> {
    let word = word.to_ascii_lowercase();
    let scaled = |suffix, scale| word.strip_suffix(suffix).map(|digits| (digits, scale));
    let (digits, scale) = scaled('k', 1 << 10).or(scaled('m', 1 << 20)).unwrap_or((&word, 1));
    let (digits, radix) = match digits.strip_prefix("0x").or(digits.strip_suffix('h')) {
        Some(hexadecimal) => (hexadecimal, 16),
        None if digits.starts_with('0') => (digits, 8),
        None => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok()?.checked_mul(scale)
}
