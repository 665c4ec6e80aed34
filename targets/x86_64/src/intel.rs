//! Rewrites assembly from Intel's syntax, which rustc uses by default, into AT&T's. Both sides are
//! templates of inline assembly, in which `$0` is an operand and `$$` a dollar sign.

use dagsmith_desc::Machine;

use crate::assembly::operand::{Register, split_operands};
use crate::assembly::suffix_for_memory;

/// The words that give the size of what is in memory, in bytes.
#[rustfmt::skip]
const SIZES: [(&str, u8); 12] = [
    ("byte", 1), ("word", 2), ("dword", 4), ("fword", 6), ("qword", 8), ("mmword", 8), ("tbyte", 10), ("xword", 10),
    ("oword", 16), ("xmmword", 16), ("ymmword", 32), ("zmmword", 64),
];

/// The template in AT&T syntax, or why it cannot be.
pub(crate) fn translate(machine: &Machine, template: &str) -> Result<String, String> {
    let mut out = String::new();
    let template = without_comments(template);
    let constants = constants(&template);
    for line in template.lines() {
        let code =
            line.split("//").next().and_then(|code| code.split('#').next()).unwrap_or_default();
        let statements = match line.trim_start().starts_with('.') && line.contains('"') {
            true => vec![line.to_owned()],
            false => code
                .split(';')
                .map(|text| statement(machine, text, &constants))
                .collect::<Result<_, _>>()?,
        };
        out += &statements.join("; ");
        out.push('\n');
    }
    Ok(out)
}

fn without_comments(mut text: &str) -> String {
    let mut out = String::new();
    while let Some((before, rest)) = text.split_once("/*")
        && let Some((_, after)) = rest.split_once("*/")
    {
        out += before;
        text = after;
    }
    out + text
}

/// The names that `template` sets.
fn constants(template: &str) -> Vec<&str> {
    let statements = template.split(['\n', ';']).map(str::trim);
    let named = statements.filter_map(|text| {
        let rest = [".set ", ".equ "].iter().find_map(|directive| text.strip_prefix(directive));
        rest.map_or_else(|| text.split_once('='), |rest| rest.split_once(','))
    });
    named.map(|(name, _)| name.trim()).collect()
}

fn statement(machine: &Machine, text: &str, constants: &[&str]) -> Result<String, String> {
    let mut out = String::new();
    let mut text = text.trim();
    // Labels and prefixes stay as they are.
    let (mut mnemonic, rest) = loop {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let small = word.to_ascii_lowercase();
        let is_prefix =
            word.starts_with('{') || machine.target().object.prefixes.contains(&&*small);
        if !word.ends_with(':') && !is_prefix {
            break (small, rest.trim());
        }
        out.extend([word, " "]);
        text = rest.trim_start();
    };
    if mnemonic.starts_with('.') || rest.starts_with('=') {
        return Ok(out + text);
    }
    let jumps = ["j", "call", "loop", "xbegin"].iter().any(|start| mnemonic.starts_with(start));
    let operands = split_operands(rest).into_iter();
    let operands = operands.map(|text| operand(text.trim(), jumps, constants));
    let mut operands = operands.collect::<Result<Vec<_>, _>>()?;
    if mnemonic != "enter" {
        operands.reverse();
    }
    let size = operands.iter().find_map(|operand| operand.size);
    let operands: Vec<_> = operands.into_iter().map(|operand| operand.text).collect();
    // Where the result is not on top of the x87 stack, AT&T syntax has the two orders exchanged.
    if let Some(end) = mnemonic.strip_prefix("fsub").or(mnemonic.strip_prefix("fdiv"))
        && let is_top = (|name: &String| ["%st", "%st(0)"].contains(&name.as_str()))
        && (end.ends_with('p')
            || operands.is_empty()
            || operands.get(1).is_some_and(|it| !is_top(it)))
    {
        let end = end.strip_prefix('r').map_or_else(|| format!("r{end}"), str::to_owned);
        mnemonic = format!("{}{end}", &mnemonic[..4]);
    }
    out += &match (mnemonic.as_str(), size) {
        ("movzx" | "movsx", Some(bytes @ (1 | 2 | 4))) => {
            format!("{mnemonic}{}", ["b", "w", "l"][bytes.ilog2() as usize])
        }
        ("iretd", _) => "iretl".into(),
        ("retf", _) => "lret".into(),
        ("retfq", _) => "lretq".into(),
        (_, size) => {
            let suffix = size.and_then(|bytes| suffix_for_memory(&mnemonic, bytes));
            mnemonic + &suffix.unwrap_or_default()
        }
    };
    Ok(format!("{out} {}", operands.join(", ")).trim_end().into())
}

struct Operand {
    text: String,
    /// The bytes that `qword ptr` or its like gives.
    size: Option<u8>,
}

/// `text` after its first word, if that is `word`.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()));
    first.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '@')
}

/// `text` with `0x0FF` for each number such as `0FFh`.
fn with_hex_prefixes(text: &str) -> String {
    let is_hex = |digits: &&str| {
        digits.starts_with(|c: char| c.is_ascii_digit())
            && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let respelled = text.split_inclusive(|c: char| !is_name_char(c)).map(|piece| {
        let word = piece.trim_end_matches(|c: char| !is_name_char(c));
        match word.strip_suffix(['h', 'H']).filter(is_hex) {
            Some(digits) => format!("0x{digits}{}", &piece[word.len()..]),
            None => piece.to_owned(),
        }
    });
    respelled.collect()
}

fn operand(whole: &str, jumps: bool, constants: &[&str]) -> Result<Operand, String> {
    let respelled = with_hex_prefixes(whole);
    let (text, marks) = split_marks(&respelled);
    let sized = SIZES.iter().find_map(|&(word, bytes)| Some((after_word(text, word)?, bytes)));
    let (text, size) = match sized.and_then(|(rest, bytes)| Some((after_word(rest, "ptr")?, bytes)))
    {
        Some((rest, bytes)) => (rest, Some(bytes)),
        None => (after_word(text, "short").unwrap_or(text), None),
    };
    let segment = text.split_once(':').and_then(|(name, rest)| {
        Some((register(name.trim()).filter(|name| name.starts_with('%'))?, rest.trim_start()))
    });
    let star = if jumps { "*" } else { "" };
    let text = if let Some(name) = register(text) {
        format!("{star}{name}")
    } else if text.contains('[') || size.is_some() || segment.is_some() {
        let (segment, sum) = segment.map_or((String::new(), text), |(name, sum)| (name + ":", sum));
        let address = address(sum).ok_or_else(|| format!("`{whole}` is not an address"))?;
        format!("{star}{segment}{address}")
    } else if jumps || text.is_empty() {
        text.to_owned()
    } else if let Some(symbol) = after_word(text, "offset") {
        format!("$${}", symbol.trim_start_matches("FLAT:"))
    } else if names_address(text, constants) {
        return Err(format!(
            "write `offset {text}` for this address, or `[{text}]` for what is there"
        ));
    } else {
        format!("$${}", text.trim_start_matches("$$"))
    };
    // A broadcast tells the length of the vector, and its size is that of one element.
    Ok(Operand { text: text + &marks, size: size.filter(|_| !marks.contains("1to")) })
}

/// An operand without the marks in braces at its end, and those in AT&T syntax.
fn split_marks(mut text: &str) -> (&str, String) {
    let mut marks = String::new();
    while let Some((rest, mark)) = text.strip_suffix('}').and_then(|it| it.rsplit_once('{'))
        && !rest.ends_with('$')
    {
        marks.insert_str(0, &format!("{{{}}}", register(mark).unwrap_or(mark.into())));
        text = rest.trim_end();
    }
    (text, marks)
}

/// Whether an expression is one symbol with an offset, which is no known constant.
fn names_address(text: &str, constants: &[&str]) -> bool {
    let is_symbol =
        |word: &&str| word.starts_with(|c: char| !c.is_ascii_digit()) && !constants.contains(word);
    !text.contains(['$', '\'', '\\'])
        && text.split(|c| !is_name_char(c)).filter(is_symbol).count() == 1
}

/// A register's name or an operand's placeholder, in AT&T syntax. Under `c` an operand is a constant.
fn register(text: &str) -> Option<String> {
    if let Some(inside) = text.strip_prefix('$') {
        let inside = inside.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(inside);
        let (number, letter) = inside.split_once(':').unwrap_or((inside, ""));
        let is_operand = number.parse::<u32>().is_ok() && letter.len() < 2;
        return (is_operand && !["c", "l", "P"].contains(&letter)).then(|| text.to_owned());
    }
    let name = text.trim_start_matches('%').to_ascii_lowercase();
    Register::named(&name).map(|_| format!("%{name}"))
}

/// A sum whose terms are registers, a scaled one, and constants. Brackets only separate terms.
fn address(sum: &str) -> Option<String> {
    let mut offset = String::new();
    let mut base = None;
    let mut index = None;
    let sum = sum.replace('-', "+-");
    let mut depth = 0;
    let separates = |next| {
        depth += i32::from(next == '(') - i32::from(next == ')');
        depth == 0 && matches!(next, '+' | '[' | ']')
    };
    for term in sum.split(separates).map(str::trim).filter(|term| !term.is_empty()) {
        let (left, right) =
            term.split_once('*').map_or((term, "1"), |(left, right)| (left.trim(), right.trim()));
        let scaled = register(left).zip(Some(right)).or_else(|| register(right).zip(Some(left)));
        match scaled {
            Some((name, _)) if base.is_none() && left == term && !name.contains("mm") => {
                base = Some(name)
            }
            // The stack pointer can be no index.
            Some((name, "1")) if name == "%rsp" && index.is_none() => {
                index = base.replace(name).map(|other| format!(",{other},1"))
            }
            Some((name, scale)) => {
                index.replace(format!(",{name},{scale}")).is_none().then_some(())?
            }
            None if offset.is_empty() || term.starts_with('-') || offset.ends_with(['*', '/']) => {
                offset += term
            }
            None => offset.extend(["+", term]),
        }
    }
    Some(match (base, index) {
        (None, None) => offset,
        (base, index) => {
            format!("{offset}({}{})", base.unwrap_or_default(), index.unwrap_or_default())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_turned_round_and_marked() {
        let machine = Machine::new(&crate::X86_64, Default::default()).unwrap();
        for (intel, att) in [
            ("mov ${0:q}, rbx /* saved */", "mov %rbx, ${0:q}"),
            (
                "2: lock add qword ptr [rdi + 8*rcx - 16], 1 // count",
                "2: lock addq $$1, - 16(%rdi,%rcx,8)",
            ),
            ("movzx eax, byte ptr [${1:q}]; jnz 2b", "movzxb (${1:q}), %eax; jnz 2b"),
            ("lea rax, [rip + ${0:c}]", "lea ${0:c}(%rip), %rax"),
            ("mov rax, qword ptr fs:[0]", "movq %fs:0, %rax"),
            ("call r11", "call *%r11"),
            (".equ N, 4; mov eax, N", ".equ N, 4; mov $$N, %eax"),
        ] {
            assert_eq!(translate(&machine, intel).unwrap().trim_end(), att);
        }
        assert!(translate(&machine, "mov rax, [rbx + rcx + rdx]").is_err());
        assert!(translate(&machine, "mov rax, symbol").is_err());
    }
}
