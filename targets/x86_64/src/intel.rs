//! Rewrites inline assembly from Intel's dialect, which rustc uses by default, into AT&T syntax.

use dagsmith_desc::Machine;

/// The template in AT&T syntax, or why it cannot be.
pub(crate) fn translate(machine: &Machine, template: &str) -> Result<String, String> {
    let mut out = String::new();
    for line in without_comments(template).lines() {
        let code =
            line.split("//").next().and_then(|code| code.split('#').next()).unwrap_or_default();
        let statements = match line.trim_start().starts_with('.') && line.contains('"') {
            true => vec![line.to_owned()],
            false => {
                code.split(';').map(|text| statement(machine, text)).collect::<Result<_, _>>()?
            }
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

fn statement(machine: &Machine, text: &str) -> Result<String, String> {
    let mut out = String::new();
    let mut text = text.trim();
    // Labels and prefixes stay as they are.
    let (mnemonic, rest) = loop {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if !word.ends_with(':') && !machine.target().object.prefixes.contains(&word) {
            break (word.to_ascii_lowercase(), rest.trim());
        }
        out.extend([word, " "]);
        text = rest.trim_start();
    };
    if mnemonic.starts_with('.') || rest.is_empty() {
        return Ok(out + text);
    }
    let jumps = mnemonic.starts_with('j') || mnemonic == "call";
    let operands: Vec<_> = rest
        .rsplit(',')
        .map(|text| operand(machine, text.trim(), jumps))
        .collect::<Result<_, _>>()?;
    // A register tells the size, but not that of what is extended into it.
    let size = operands.iter().find_map(|operand| operand.size).unwrap_or_default();
    out += &match mnemonic.as_str() {
        "movzx" | "movsx" | "movsxd" if !size.is_empty() => format!("{}{size}", &mnemonic[..4]),
        _ if operands.iter().any(|operand| operand.is_register) => mnemonic,
        _ => mnemonic + size,
    };
    let operands: Vec<_> = operands.into_iter().map(|operand| operand.text).collect();
    Ok(format!("{out} {}", operands.join(", ")))
}

struct Operand {
    text: String,
    /// The suffix for the size that `qword ptr` or its like gives.
    size: Option<&'static str>,
    is_register: bool,
}

fn operand(machine: &Machine, text: &str, jumps: bool) -> Result<Operand, String> {
    let star = if jumps { "*" } else { "" };
    if let Some((before, inside)) = text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        let before = before.to_ascii_lowercase();
        let sizes = [("byte", "b"), ("word", "w"), ("dword", "l"), ("qword", "q")];
        let size = sizes
            .iter()
            .find(|(name, _)| before.split_whitespace().next() == Some(name))
            .map(|row| row.1);
        let segment = before.split_whitespace().find(|word| word.ends_with(':'));
        let segment = segment.map(|name| format!("%{name}")).unwrap_or_default();
        let address =
            address(machine, inside).ok_or_else(|| format!("`{text}` is not an address"))?;
        return Ok(Operand { text: format!("{star}{segment}{address}"), size, is_register: false });
    }
    let (text, is_register) = match register(machine, text) {
        Some(name) => (format!("{star}{name}"), true),
        None if jumps => (text.to_owned(), false),
        None => {
            (format!("$${}", text.trim_start_matches("offset ").trim_start_matches("$$")), false)
        }
    };
    Ok(Operand { text, size: None, is_register })
}

/// A register's name or an operand's placeholder, in AT&T syntax. Under `c` an operand is a constant.
fn register(machine: &Machine, text: &str) -> Option<String> {
    if text.starts_with('$')
        && !text.starts_with("$$")
        && !text.ends_with(":c}")
        && !text.ends_with(":l}")
    {
        return Some(text.to_owned());
    }
    let name = text.to_ascii_lowercase();
    machine.reg_named(&name).map(|_| format!("%{name}"))
}

/// The sum between brackets, whose terms are registers, a scaled one, and constants.
fn address(machine: &Machine, sum: &str) -> Option<String> {
    let mut offset = String::new();
    let mut base = None;
    let mut index = None;
    let sum = sum.replace('-', "+-");
    for term in sum.split('+').map(str::trim).filter(|term| !term.is_empty()) {
        let (left, right) =
            term.split_once('*').map_or((term, "1"), |(left, right)| (left.trim(), right.trim()));
        let scaled = register(machine, left)
            .zip(Some(right))
            .or_else(|| register(machine, right).zip(Some(left)));
        match scaled {
            Some((name, "1")) if base.is_none() => base = Some(name),
            Some((name, scale)) => {
                index.replace(format!(",{name},{scale}")).is_none().then_some(())?
            }
            None if offset.is_empty() || term.starts_with('-') => offset += term,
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
            ("movzx eax, byte ptr [${1:q}]; jnz 2b", "movzb (${1:q}), %eax; jnz 2b"),
            ("lea rax, [rip + ${0:c}]", "lea ${0:c}(%rip), %rax"),
            ("mov rax, qword ptr fs:[0]", "mov %fs:0, %rax"),
            ("call r11", "call *%r11"),
        ] {
            assert_eq!(translate(&machine, intel).unwrap().trim_end(), att);
        }
        assert!(translate(&machine, "mov rax, [rbx + rcx + rdx]").is_err());
    }
}
