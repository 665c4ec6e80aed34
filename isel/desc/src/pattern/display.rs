//! Prints trees, guards and results in the notation that declares them.

use std::fmt::{self, Display, Formatter};

use crate::{Build, Expr, Guard, Target, Ty};

/// A part of a pattern, with the names that it needs to print.
pub struct Notation<'a, T> {
    /// What is printed.
    pub item: &'a T,
    /// The names of the variables.
    pub names: &'a [&'static str],
    /// The target, for the names of registers.
    pub target: &'a Target,
}

impl<'a, T> Notation<'a, T> {
    fn name(&self, var: u8) -> &'static str {
        self.names[usize::from(var)]
    }

    fn list(&self, f: &mut Formatter, head: &dyn Display, items: &'a [T]) -> fmt::Result
    where
        Self: Display,
    {
        write!(f, "({head}")?;
        items.iter().try_for_each(|item| write!(f, " {}", Notation { item, ..*self }))?;
        f.write_str(")")
    }

    fn register(&self, f: &mut Formatter, reg: crate::Reg) -> fmt::Result {
        write!(f, "[{}]", self.target.registers[reg.index()].name.to_uppercase())
    }
}

fn suffixed(op: crate::Op, suffix: Ty) -> String {
    if suffix == Ty::none { op.name().into() } else { format!("{}.{suffix}", op.name()) }
}

/// A formula on one line, without the spaces and the `$crate` that `stringify!` leaves in it.
fn tidy(formula: &str) -> String {
    let mut text = String::new();
    for word in formula.split_whitespace() {
        let is_call = word.starts_with('(') && text.ends_with(char::is_alphanumeric);
        if !text.is_empty() && !is_call {
            text.push(' ');
        }
        text += word;
    }
    text.replace(" :: ", "::").replace("$crate::", "")
}

fn number(f: &mut Formatter, value: i64) -> fmt::Result {
    match value {
        ..0 => write!(f, "{{{value}}}"),
        0..255 => write!(f, "{value}"),
        _ => write!(f, "{value:#x}"),
    }
}

impl Display for Notation<'_, Expr> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self.item {
            Expr::Var(var) => f.write_str(self.name(var)),
            Expr::Lit(value) => number(f, value),
            Expr::Phys(reg) => self.register(f, reg),
            Expr::Node(op, suffix, operands) => self.list(f, &suffixed(op, suffix), operands),
            Expr::Address(mode, parts) => self.list(f, &format_args!("@{}", mode.name), parts),
        }
    }
}

impl Display for Notation<'_, Build> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self.item {
            Build::Var(var) => f.write_str(self.name(var)),
            Build::Lit(value) => number(f, value),
            Build::Computed(formula) => write!(f, "{{{}}}", tidy(formula.text)),
            Build::Phys(reg) => self.register(f, reg),
            Build::Symbol { name, symbol, offset: None, .. } => {
                write!(f, "(%{name} {})", self.name(symbol))
            }
            Build::Symbol { name, symbol, offset: Some(offset), .. } => {
                write!(f, "(%{name} {} {})", self.name(symbol), self.name(offset))
            }
            Build::Node(op, suffix, operands) => self.list(f, &suffixed(op, suffix), operands),
            Build::Inst(inst, None, inputs) => self.list(f, &inst.name, inputs),
            Build::Inst(inst, Some(output), inputs) => {
                self.list(f, &format_args!("{}.{output}", inst.name), inputs)
            }
        }
    }
}

impl Display for Notation<'_, Guard> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self.item {
            Guard::Holds(test) => f.write_str(&tidy(test.text)),
            Guard::Unshared => f.write_str("one_use()"),
            Guard::OneUse(var) => write!(f, "one_use({})", self.name(var)),
            Guard::SignBits(var, count) => {
                write!(f, "sign_bits({}, {})", self.name(var), count.text)
            }
            Guard::ZeroBits(var, mask) => write!(f, "zero_bits({}, {})", self.name(var), mask.text),
            Guard::LowBitsUsed(bits) => write!(f, "low_bits_used({bits})"),
            Guard::Aligned(bytes) => write!(f, "aligned({bytes})"),
            Guard::SmallCode(true) => f.write_str("small_code()"),
            Guard::SmallCode(false) => f.write_str("fast_code()"),
        }
    }
}
