//! Finds the structs that clang has taken apart in its calls for the AVR.
//!
//! avr-gcc places a struct as one argument. clang makes an argument of each member, and no flag stops
//! it. Optimised IR cannot tell `f(struct { char a, b; })` from `f(char, char)`, but the IR that clang
//! first writes can: there each member is loaded through a `getelementptr` of the struct's type just
//! before a call, and stored through one at the start of the callee.
//!
//! ```text
//! %2 = getelementptr %struct.pair, ptr %s, i32 0, i32 1
//! %3 = load i8, ptr %2
//! call void @f(i8 %1, i8 %3)        becomes        call void @f(i8 %1, i8 inreg %3)
//! ```
//!
//! Each member after the first gets `inreg`, which the optimiser keeps, and which joins it to the
//! argument before it in a `Downward` row. The text is edited, so that the optimiser loses nothing.

use std::collections::HashMap;

/// clang's unoptimised `ir` with its members marked, or nothing if it has none to mark. Its values
/// must have their names.
pub fn mark_members(ir: &str) -> Option<String> {
    let structs: Structs = ir.lines().filter_map(struct_definition).collect();
    let lines: Vec<_> = ir.lines().collect();
    let mut marked = String::with_capacity(ir.len());
    let mut is_changed = false;
    for part in lines.chunk_by(|_, next| !next.starts_with("define ")) {
        let function = Function::read(&structs, part);
        for line in part {
            let mut copied = 0;
            for name in function.later_members(line) {
                let at = name.as_ptr().addr() - line.as_ptr().addr();
                marked.extend([&line[copied..at], "inreg "]);
                (copied, is_changed) = (at, true);
            }
            marked.extend([&line[copied..], "\n"]);
        }
    }
    is_changed.then_some(marked)
}

/// The body of each named struct type.
type Structs<'a> = HashMap<&'a str, &'a str>;

fn struct_definition(line: &str) -> Option<(&str, &str)> {
    line.starts_with('%').then(|| line.split_once(" = type ")).flatten()
}

/// What a function's text says of its values, by their names.
struct Function<'a> {
    structs: &'a Structs<'a>,
    /// The address from which each is loaded, or else to which it is first stored.
    homes: HashMap<&'a str, &'a str>,
    /// The operands of each `getelementptr` that has no name in the source.
    steps: HashMap<&'a str, &'a str>,
}

/// The address of one member of a struct.
struct Member<'a> {
    of: &'a str,
    base: &'a str,
    index: usize,
}

impl<'a> Function<'a> {
    fn read(structs: &'a Structs<'a>, lines: &[&'a str]) -> Self {
        let mut function = Function { structs, homes: HashMap::new(), steps: HashMap::new() };
        let address = |operands| Some(pointer_in(split(operands).get(1)?));
        for line in lines {
            let (name, instruction) = parts_of(line);
            match instruction.split_once(' ') {
                Some(("load", operands)) => {
                    function.homes.extend(address(operands).map(|at| (name, at)));
                }
                Some(("store", operands)) => {
                    let value = last_word(split(operands)[0]);
                    if let Some(at) = address(operands).filter(|_| value.starts_with('%')) {
                        function.homes.entry(value).or_insert(at);
                    }
                }
                Some(("getelementptr", operands)) if name[1..].parse::<u32>().is_ok() => {
                    function.steps.insert(name, without_flags(operands));
                }
                _ => {}
            }
        }
        function
    }

    /// The names in a call or a definition that are members of the same struct as the one before.
    fn later_members(&self, line: &'a str) -> Vec<&'a str> {
        let words = || parts_of(line).1.split(' ');
        let has_convention = words().take(2).any(|it| matches!(it, "define" | "call" | "invoke"))
            && !words().any(|word| word == "asm" || word.starts_with("@llvm."));
        let mut names = Vec::new();
        let lists = if has_convention { parenthesised(line) } else { Default::default() };
        for list in lists {
            for pair in split(list).windows(2) {
                if self.continues(pair[0], pair[1]) == Some(true) {
                    names.push(last_word(pair[1]));
                }
            }
        }
        names
    }

    fn continues(&self, before: &str, argument: &str) -> Option<bool> {
        let home = |argument| self.homes.get(last_word(argument)).copied();
        let (previous, own) = (home(before)?, home(argument)?);
        let member = self.member_at(own)?;
        let follows = match self.member_at(previous) {
            Some(it) if it.base == member.base => it.index + 1 == member.index,
            // A constant address of a first member is folded to that of its struct.
            _ => previous == member.base && member.index == 1,
        };
        let types = self.members_of(member.of)?;
        // `f(s.a, s.b)` has the same loads. But a scalar is `noundef`, and a struct of one member is
        // loaded as that member's type. Only a complex number's halves are `noundef` too.
        let is_complex = member.of.starts_with('{') && own.starts_with('%');
        let is_scalar = argument.split(' ').any(|word| word == "noundef") && !is_complex;
        let has_its_type = argument.strip_prefix(types.get(member.index)?)?.starts_with(' ');
        // Members of no size give it nothing to join.
        let is_first = types[..member.index].iter().all(|ty| self.is_empty(ty));
        Some(follows && has_its_type && !is_scalar && !is_first)
    }

    fn member_at(&self, address: &'a str) -> Option<Member<'a>> {
        let operands = match address.starts_with("getelementptr") {
            true => address.split_once('(')?.1.strip_suffix(')')?,
            false => self.steps.get(address)?,
        };
        let [of, base, "i32 0", index, ..] = split(operands)[..] else { return None };
        Some(Member {
            of,
            base: pointer_in(base),
            index: index.strip_prefix("i32 ")?.parse().ok()?,
        })
    }

    fn members_of(&self, ty: &'a str) -> Option<Vec<&'a str>> {
        let body = self.structs.get(ty).copied().unwrap_or(ty);
        let body = body.strip_prefix('<').and_then(|it| it.strip_suffix('>')).unwrap_or(body);
        Some(split(body.strip_prefix('{')?.strip_suffix('}')?))
    }

    fn is_empty(&self, ty: &'a str) -> bool {
        match ty.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.split_once(" x ")) {
            Some((count, element)) => count == "0" || self.is_empty(element),
            None => self.members_of(ty).is_some_and(|all| all.iter().all(|it| self.is_empty(it))),
        }
    }
}

/// The name that a line defines, if any, and the rest of it.
fn parts_of(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    line.split_once(" = ").filter(|_| line.starts_with('%')).unwrap_or(("%", line))
}

fn last_word(text: &str) -> &str {
    text.rsplit(' ').next().unwrap_or(text)
}

/// An operand of a pointer's type, less that type.
fn pointer_in(operand: &str) -> &str {
    let value = operand.strip_prefix("ptr ").unwrap_or(operand);
    value.strip_prefix("addrspace(").and_then(|it| it.split_once(") ")).map_or(value, |it| it.1)
}

fn without_flags(operands: &str) -> &str {
    let flags = ["inbounds ", "nusw ", "nuw "];
    flags.iter().fold(operands, |rest, flag| rest.strip_prefix(flag).unwrap_or(rest))
}

/// The bytes outside quotes and brackets, with their offsets. The outermost brackets are among them.
fn outermost(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut depth, mut is_quoted) = (0, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        is_quoted ^= byte == b'"';
        let before = depth;
        match byte {
            _ if is_quoted => return false,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
        before == 0 || depth == 0
    })
}

/// The items between commas.
fn split(list: &str) -> Vec<&str> {
    let commas = outermost(list).filter(|&(_, byte)| byte == b',').map(|(at, _)| at);
    let mut start = 0;
    let item = |end: usize| list[std::mem::replace(&mut start, end + 1)..end].trim();
    commas.chain([list.len()]).map(item).filter(|item| !item.is_empty()).collect()
}

/// What each outermost pair of parentheses holds.
fn parenthesised(line: &str) -> Vec<&str> {
    let ends: Vec<_> = outermost(line).filter(|(_, byte)| b"()".contains(byte)).collect();
    ends.chunks_exact(2).map(|pair| &line[pair[0].0 + 1..pair[1].0]).collect()
}
