//! Operands of inline assembly on the x87 stack, in MMX's registers, and in those that AVX-512 adds.
//!
//! Compiled code keeps nothing in any of these across a statement. So each operand lies in a slot,
//! and lines before and after the template move it. For `asm("fpatan" : "=t"(r) : "0"(x), "u"(y) : "st(1)")`:
//!
//! ```text
//! fldt $2; fldt $1; fpatan; fstpt $0
//! ```

use std::collections::BTreeMap;
use std::mem::discriminant;

use dagsmith_desc::assembly::{StagedOperand, Staging};

use super::inline_asm::vector_name;
use crate::assembly::operand::{Bank, Register};

pub(super) const STAGING: Staging =
    Staging { applies: |code, bits| place(code, bits).is_some(), rewrite };

/// The bank that a constraint stands for, and the register's number if it says which.
fn place(code: &str, bits: u64) -> Option<(Bank, Option<u8>)> {
    let vector = Bank::Vector((bits / 8).clamp(16, 64) as u8);
    let bank = match code {
        "f" => Bank::X87,
        "y" | "Ym" => Bank::Mmx,
        "k" | "Yk" => Bank::Mask,
        "x" | "v" if bits == 512 => vector,
        _ => {
            let Register { bank, number } = named(code)?;
            return match bank {
                Bank::X87 | Bank::Mmx | Bank::Mask => Some((bank, Some(number))),
                Bank::Vector(_) if number >= 16 => Some((vector, Some(number))),
                _ => None,
            };
        }
    };
    Some((bank, None))
}

fn named(code: &str) -> Option<Register> {
    Register::named(code.strip_prefix('{')?.strip_suffix('}')?)
}

/// What is added to a template.
#[derive(Default)]
struct Moves {
    before: Vec<String>,
    after: Vec<String>,
    /// The register of each operand, without its `%`.
    names: BTreeMap<usize, String>,
}

fn rewrite(template: &str, operands: &[StagedOperand], others: &[&str]) -> Result<String, String> {
    let clobbers: Vec<_> =
        others.iter().filter_map(|code| named(code.strip_prefix('~')?)).collect();
    let is_stacked = |it: &&StagedOperand| matches!(place(&it.code, it.bits), Some((Bank::X87, _)));
    let (stacked, flat): (Vec<_>, Vec<_>) = operands.iter().partition(is_stacked);
    let mut moves = Moves::default();
    moves.add_stack(&stacked, &clobbers)?;
    moves.add_registers(&flat, &clobbers, template)?;
    let body = substitute(template, &moves.names)?;
    Ok([moves.before, vec![body], moves.after].concat().join("\n\t"))
}

impl Moves {
    /// GCC's rules: the statement pops each input that is tied to an output or clobbered, and then
    /// pushes its outputs. The other inputs stay below those.
    fn add_stack(&mut self, all: &[&StagedOperand], clobbers: &[Register]) -> Result<(), String> {
        let depth =
            |operand: &StagedOperand| place(&operand.code, operand.bits).and_then(|it| it.1);
        let in_order = |is_output: bool| {
            let mut own: Vec<_> =
                all.iter().copied().filter(|it| it.is_output == is_output).collect();
            own.sort_by_key(|operand| depth(operand).unwrap_or(u8::MAX));
            let has_gap =
                own.iter().zip(0..).any(|(it, at)| depth(it).is_some_and(|own| own != at));
            match has_gap || own.len() > 8 {
                true => Err("the operands of inline assembly must fill the x87 stack from its top"),
                false => Ok(own),
            }
        };
        let inputs = in_order(false)?;
        let outputs = in_order(true)?;
        for (at, input) in inputs.iter().enumerate().rev() {
            self.before.push(format!("fld{} ${}", float_suffix(input)?, input.number));
            self.names.insert(input.number, stack_name(at));
        }
        for (at, output) in outputs.iter().enumerate() {
            depth(output).ok_or("an output on the x87 stack must be `t` or `u`")?;
            self.after.push(format!("fstp{} ${}", float_suffix(output)?, output.number));
            self.names.insert(output.number, stack_name(at));
        }
        let is_clobbered = |number| clobbers.contains(&Register { bank: Bank::X87, number });
        // An output also takes the place of an input that names its entry.
        let is_popped = |number: u8| is_clobbered(number) || usize::from(number) < outputs.len();
        let kept = inputs.iter().filter(|it| it.tie.is_none() && !depth(it).is_some_and(is_popped));
        self.after.extend(kept.map(|_| "fstp %st(0)".into()));
        Ok(())
    }

    /// Each operand gets a register of its own, which the template does not name.
    fn add_registers(
        &mut self,
        all: &[&StagedOperand],
        clobbers: &[Register],
        template: &str,
    ) -> Result<(), String> {
        let words = template.split(|c: char| !c.is_ascii_alphanumeric());
        let mut taken: Vec<_> = words.filter_map(Register::named).collect();
        taken.extend(clobbers.iter().copied().chain(all.iter().filter_map(|it| named(&it.code))));
        for operand in all {
            let Some((bank, number)) = place(&operand.code, operand.bits) else { continue };
            let (stem, mut numbers, instruction) = match (bank, operand.bits) {
                (Bank::Mmx, ..=32) => ("mm", 0..8, "movd"),
                (Bank::Mmx, 64) => ("mm", 0..8, "movq"),
                (Bank::Mask, ..=8) => ("k", 1..8, "kmovb"),
                (Bank::Mask, 16) => ("k", 1..8, "kmovw"),
                (Bank::Mask, 32) => ("k", 1..8, "kmovd"),
                (Bank::Mask, 64) => ("k", 1..8, "kmovq"),
                (Bank::Vector(_), 32) => ("xmm", 16..32, "vmovd"),
                (Bank::Vector(_), 64) => ("xmm", 16..32, "vmovq"),
                (Bank::Vector(_), 128) => ("xmm", 16..32, "vmovups"),
                (Bank::Vector(_), 256) => ("ymm", 16..32, "vmovups"),
                (Bank::Vector(_), 512) => ("zmm", 16..32, "vmovups"),
                _ => return Err(cannot_take(operand)),
            };
            let name = match operand.tie.and_then(|output| self.names.get(&output)) {
                Some(name) => name.clone(),
                None => {
                    let is_in_bank = |it: &&Register| discriminant(&it.bank) == discriminant(&bank);
                    let is_free =
                        |&it: &u8| taken.iter().filter(is_in_bank).all(|reg| reg.number != it);
                    let number = number.or_else(|| numbers.find(is_free));
                    let number = number
                        .ok_or("inline assembly has more operands than there are registers")?;
                    taken.push(Register { bank, number });
                    format!("{stem}{number}")
                }
            };
            match operand.is_output {
                true => self.after.push(format!("{instruction} %{name}, ${}", operand.number)),
                false => self.before.push(format!("{instruction} ${}, %{name}", operand.number)),
            }
            self.names.insert(operand.number, name);
        }
        Ok(())
    }
}

fn stack_name(depth: usize) -> String {
    if depth == 0 { "st".into() } else { format!("st({depth})") }
}

fn float_suffix(operand: &StagedOperand) -> Result<char, String> {
    match operand.bits {
        32 => Ok('s'),
        64 => Ok('l'),
        80 => Ok('t'),
        _ => Err(cannot_take(operand)),
    }
}

fn cannot_take(operand: &StagedOperand) -> String {
    format!(
        "the constraint `{}` of inline assembly cannot take {} bits",
        operand.code, operand.bits
    )
}

/// `template` with a register in place of each operand that has one in `names`.
fn substitute(mut template: &str, names: &BTreeMap<usize, String>) -> Result<String, String> {
    let mut out = String::new();
    while let Some((before, after)) = template.split_once('$') {
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (inside, len) = match after.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some((inside, _)) => (inside, inside.len() + 2),
            None => (&after[..digits], digits.max(after.starts_with('$').into())),
        };
        let (number, letter) = inside.split_once(':').unwrap_or((inside, ""));
        out += before;
        match (number.parse().ok().and_then(|number| names.get(&number)), letter.parse()) {
            (None, _) => out.extend(["$", &after[..len]]),
            (Some(name), Ok('V')) => out += name,
            (Some(name), Ok(letter @ ('x' | 't' | 'g'))) if name[1..].starts_with("mm") => {
                out.extend(vector_name(letter, name))
            }
            (Some(name), _) if ["", "b", "w", "k", "q", "y"].contains(&letter) => {
                out.extend(["%", name])
            }
            _ => {
                return Err(format!(
                    "operand {number} of the inline assembly cannot be written as `${{{inside}}}`"
                ));
            }
        }
        template = &after[len..];
    }
    Ok(out + template)
}
