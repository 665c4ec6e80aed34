//! Reads the constraint string of inline assembly.

use dagsmith_desc::lowering::Constraint;
use dagsmith_desc::{Machine, Reg, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Direction {
    Input,
    Output,
    Clobber,
    Label,
}

/// The constraint on one operand.
pub(super) struct Item<'a> {
    pub text: &'a str,
    pub direction: Direction,
    /// The argument is the operand's address.
    pub is_indirect: bool,
    /// An output is written before all inputs are read.
    pub is_early: bool,
    /// The output whose register an input shares.
    pub tie: Option<usize>,
    /// The condition on the flags whose truth an output gets.
    pub condition: Option<&'a str>,
    /// The alternatives as they are written.
    pub codes: Vec<&'a str>,
    /// An input shares this output's place.
    pub is_tied: bool,
    /// The alternatives for passing it.
    pub choices: Vec<Constraint>,
}

impl Item<'_> {
    /// The registers that it names.
    pub fn registers(&self) -> impl Iterator<Item = Reg> {
        let named = self.choices.iter().flat_map(|choice| match choice {
            Constraint::Register(reg) => std::slice::from_ref(reg),
            Constraint::Pair(pair) => pair,
            _ => &[],
        });
        named.copied()
    }

    pub fn takes_memory(&self) -> bool {
        self.choices.iter().any(|choice| matches!(choice, Constraint::Memory))
    }

    pub fn takes_register(&self) -> bool {
        let has_class = self.choices.iter().any(|choice| matches!(choice, Constraint::Class(_)));
        has_class || self.registers().next().is_some()
    }
}

pub(super) fn parse<'a>(machine: &Machine, text: &'a str) -> Result<Vec<Item<'a>>, String> {
    let items = text.split_terminator(',').map(|text| parse_item(machine, text));
    let mut items = items.collect::<Result<Vec<_>, _>>()?;
    let operands = items.iter().filter(|item| item.direction != Direction::Clobber);
    for reg in operands.flat_map(Item::registers) {
        machine.check_holds_values(reg)?;
    }
    for index in 0..items.len() {
        if let Some(output) = items[index].tie.and_then(|number| items.get_mut(number)) {
            output.is_tied = true;
        }
    }
    Ok(items)
}

fn parse_item<'a>(machine: &Machine, text: &'a str) -> Result<Item<'a>, String> {
    let mut rest = text.trim_start_matches(['=', '~', '!', '*', '&', '%']);
    let prefix = &text[..text.len() - rest.len()];
    let direction = match prefix.chars().next() {
        Some('=') => Direction::Output,
        Some('~') => Direction::Clobber,
        Some('!') => Direction::Label,
        _ => Direction::Input,
    };
    let mut item = Item {
        text,
        direction,
        is_indirect: prefix.contains('*'),
        is_early: prefix.contains('&'),
        tie: None,
        condition: None,
        codes: Vec::new(),
        is_tied: false,
        choices: Vec::new(),
    };
    let unknown =
        || format!("{} has no constraint `{text}` for inline assembly", machine.target().name);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '{' => rest.find('}').ok_or_else(unknown)? + 1,
            '^' => 3,
            '0'..='9' => rest.bytes().take_while(u8::is_ascii_digit).count(),
            _ => first.len_utf8(),
        };
        let code;
        (code, rest) = rest.split_at_checked(length).ok_or_else(unknown)?;
        let bare = code.trim_start_matches('^');
        item.codes.push(bare);
        let staging = machine.target().hooks.lowering.staging;
        match first {
            _ if staging.is_some_and(|staging| (staging.applies)(bare, 64)) => {}
            '<' | '>' => item.choices.push(Constraint::Memory),
            // Of several alternatives, each a whole set of choices, any that fits will do.
            '|' | '&' | '%' | '*' | '?' => item.is_early |= first == '&',
            '0'..='9' => item.tie = item.tie.or(Some(code.parse().map_err(|_| unknown())?)),
            '{' if code.starts_with("{@cc") && direction == Direction::Output => {
                item.condition = Some(&code["{@cc".len()..length - 1]);
                add_choices(machine, "r", &mut item.choices).ok_or_else(unknown)?
            }
            '{' => {
                let name = code[1..length - 1].to_ascii_lowercase();
                match machine.reg_named(&name) {
                    Some(reg) => item.choices.push(Constraint::Register(reg)),
                    None if direction == Direction::Clobber => {
                        item.choices.extend(overlapped(machine, &name).map(Constraint::Register));
                    }
                    None => {
                        return Err(format!("{} has no register `{name}`", machine.target().name));
                    }
                }
            }
            _ => add_choices(machine, bare, &mut item.choices).ok_or_else(unknown)?,
        }
    }
    Ok(item)
}

/// The registers that a clobber overwrites which is not itself the name of one: a part or a wider
/// view of a register, or a tuple, whose members LLVM joins with underscores. That leaves `memory`,
/// the flags, and registers of extensions, in which no value lives across inline assembly.
fn overlapped(machine: &Machine, name: &str) -> impl Iterator<Item = Reg> {
    let alias = machine.target().hooks.register_alias;
    name.split('_').filter_map(move |member| machine.reg_named(member).or_else(|| alias(member)))
}

fn add_choices(machine: &Machine, code: &str, choices: &mut Vec<Constraint>) -> Option<()> {
    let any_number = Constraint::Number(|_| true);
    let own = machine.target().hooks.lowering.constraints.iter().filter(|(name, _)| *name == code);
    if own.clone().next().is_some() {
        choices.extend(own.map(|&(_, choice)| choice));
        return Some(());
    }
    let value_map = |types: &[Ty]| {
        types
            .iter()
            .filter_map(|&ty| machine.class_for(ty))
            .map(Constraint::Class)
            .collect::<Vec<_>>()
    };
    match code {
        "r" | "p" => choices.extend(value_map(&[Ty::i8, Ty::i16, Ty::i32, Ty::i64])),
        "m" | "o" | "V" => choices.push(Constraint::Memory),
        "n" => choices.push(any_number),
        "s" => choices.push(Constraint::Symbol),
        "i" => choices.extend([any_number, Constraint::Symbol]),
        "g" | "X" => {
            ["i", "m", "r"].into_iter().try_for_each(|code| add_choices(machine, code, choices))?
        }
        _ => return None,
    }
    Some(())
}
