//! The syntax tree of a function's body.

use std::borrow::Cow;

use super::types::Type;

/// A token, an identifier or an operator.
pub type Name = Cow<'static, str>;

pub enum Expr {
    Number(i128),
    String(Vec<u8>),
    Name(Name),
    /// One of `- ~ ! * &`.
    Unary(Name, Box<Expr>),
    Binary(Name, Box<Expr>, Box<Expr>),
    Assign {
        /// The operator of a compound assignment, without its `=`.
        operator: Option<Name>,
        place: Box<Expr>,
        value: Box<Expr>,
        /// Whether the result is the old value, as for `x++`.
        is_postfix: bool,
    },
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Cast(Type, Box<Expr>),
    BitCast(Type, Box<Expr>),
    Member(Box<Expr>, Name),
    Call(Box<Expr>, Vec<Expr>),
    /// `va_start`, `va_copy` or `va_end` without its `va_`, and the lists that it takes.
    VaOperation(&'static str, Vec<Expr>),
    VaArg(Box<Expr>, Type),
}

pub enum Statement {
    Expr(Expr),
    Declare(Name, Type, Option<Expr>),
    Block(Vec<Statement>),
    If(Expr, Box<Statement>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Option<Expr>),
}

pub struct Loop {
    /// The condition before each turn, as in `while` and `for`.
    pub before: Option<Expr>,
    pub body: Statement,
    pub step: Option<Expr>,
    /// The condition after each turn, as in `do`.
    pub after: Option<Expr>,
    /// The variables that it assigns to, which need a phi.
    pub assigned: Vec<Name>,
}

pub struct Body {
    pub block: Statement,
    /// The variables whose address is taken, which live in memory.
    pub addressed: Vec<Name>,
}

/// The result of a binary operator on numbers, before it is cut to its type.
pub fn fold(operator: &str, x: i128, y: i128, signed: bool) -> i128 {
    let order = if signed { x.cmp(&y) } else { x.cast_unsigned().cmp(&y.cast_unsigned()) };
    match operator {
        "+" => x.wrapping_add(y),
        "-" => x.wrapping_sub(y),
        "*" => x.wrapping_mul(y),
        "/" if signed => x / y,
        "%" if signed => x % y,
        ">>" if signed => x >> y,
        "/" => (x.cast_unsigned() / y.cast_unsigned()).cast_signed(),
        "%" => (x.cast_unsigned() % y.cast_unsigned()).cast_signed(),
        ">>" => (x.cast_unsigned() >> y).cast_signed(),
        "<<" => x << y,
        "&" => x & y,
        "|" => x | y,
        "^" => x ^ y,
        "==" => order.is_eq().into(),
        "!=" => order.is_ne().into(),
        "<" => order.is_lt().into(),
        "<=" => order.is_le().into(),
        ">" => order.is_gt().into(),
        ">=" => order.is_ge().into(),
        _ => panic!("`{operator}` is not allowed in a constant"),
    }
}

impl Expr {
    /// The value of an array's length, a width or an enumerator.
    pub fn constant(&self) -> i128 {
        match self {
            Expr::Number(number) => *number,
            Expr::Unary(operator, x) if operator == "-" => -x.constant(),
            Expr::Binary(operator, x, y) => fold(operator, x.constant(), y.constant(), true),
            Expr::Conditional(test, x, y) => if test.constant() != 0 { x } else { y }.constant(),
            _ => panic!("a constant is expected"),
        }
    }
}
