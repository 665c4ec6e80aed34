//! Parses a script's commands. [`sections`](super::sections) has the output sections.

use super::scanner::Scanner;
use super::{Action, Command, Expr, Include, Region, Script, Statement};
use crate::Result;

/// How many files one script may include, directly or not.
const MAX_INCLUDES: usize = 100;

/// The commands that name inputs.
const INPUT_COMMANDS: &[&str] = &["INPUT", "GROUP", "STARTUP", "SEARCH_DIR", "AS_NEEDED", "OUTPUT"];

/// The other commands of GNU ld's that are refused.
#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    "OVERLAY", "INSERT", "VERSION", "TARGET", "NOCROSSREFS", "NOCROSSREFS_TO", "LD_FEATURE", "FORCE_COMMON_ALLOCATION",
    "INHIBIT_COMMON_ALLOCATION", "FORCE_GROUP_ALLOCATION", "OVERWRITE_SECTIONS", "CLASS", "INPUT_SECTION_FLAGS",
    "CREATE_OBJECT_SYMBOLS", "ASCIZ", "LINKER_VERSION", "ONLY_IF_RO", "ONLY_IF_RW", "REVERSE", "FILEHDR",
];

/// The block that is being read, which says what may stand in it.
#[derive(Clone, Copy)]
pub(super) enum Block {
    File,
    Memory,
    Headers,
    Sections,
    /// The last of the script's output sections.
    Output,
}

pub(super) struct Parser<'a> {
    pub script: &'a mut Script,
    include: Include<'a>,
    includes: usize,
}

pub(super) fn read(script: &mut Script, name: &str, text: &[u8], include: Include) -> Result {
    Parser { script, include, includes: 0 }.file(name, text, Block::File)
}

impl Parser<'_> {
    fn file(&mut self, name: &str, text: &[u8], block: Block) -> Result {
        let text = String::from_utf8_lossy(text);
        let mut scanner = Scanner::new(name, &text);
        while !scanner.rest().is_empty() {
            self.entry(&mut scanner, block)?;
        }
        Ok(())
    }

    pub fn braces(&mut self, scanner: &mut Scanner, block: Block) -> Result {
        let start = scanner.location();
        scanner.expect("{")?;
        while !scanner.eat("}") {
            if scanner.rest().is_empty() {
                return Err(start.error("this `{` is never closed"));
            }
            self.entry(scanner, block)?;
        }
        Ok(())
    }

    fn entry(&mut self, scanner: &mut Scanner, block: Block) -> Result {
        refuse_unsupported(scanner)?;
        if scanner.eat(";") || scanner.eat(",") {
            return Ok(());
        }
        if scanner.peek_symbol() == "INCLUDE" {
            return self.include(scanner, block);
        }
        match block {
            Block::Memory => self.region(scanner),
            Block::Headers => self.program_header(scanner),
            Block::Output => self.item(scanner),
            Block::File | Block::Sections => {
                if let Some(statement) = statement(scanner)? {
                    self.script.commands.push(Command::Statement(statement));
                    Ok(())
                } else if scanner.eat_call("ENTRY") {
                    self.script.entry = Some(scanner.symbol()?.into());
                    scanner.expect(")")
                } else if matches!(block, Block::File) {
                    self.command(scanner)
                } else {
                    self.output(scanner)
                }
            }
        }
    }

    fn include(&mut self, scanner: &mut Scanner, block: Block) -> Result {
        let location = scanner.location();
        scanner.symbol()?;
        let name = scanner.name()?;
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            let why =
                format!("more than {MAX_INCLUDES} files are included; does one include itself?");
            return Err(location.error(why));
        }
        let text = (self.include)(name)
            .map_err(|error| location.error(format!("cannot read {name}: {error}")))?;
        self.file(name, &text, block)
    }

    fn command(&mut self, scanner: &mut Scanner) -> Result {
        let blocks =
            [("MEMORY", Block::Memory), ("PHDRS", Block::Headers), ("SECTIONS", Block::Sections)];
        if let Some((_, block)) = blocks.iter().find(|(name, _)| scanner.eat_keyword(name)) {
            return self.braces(scanner, *block);
        }
        let location = scanner.location();
        if scanner.eat_call("EXTERN") {
            self.script.externs.extend(words(scanner)?);
        } else if scanner.eat_call("OUTPUT_ARCH") {
            // The objects say what they are for.
            words(scanner)?;
        } else if scanner.eat_call("OUTPUT_FORMAT") {
            if let Some(format) = words(scanner)?.iter().find(|name| !name.starts_with("elf")) {
                return Err(location.error(format!("`{format}` is not ELF; use -format instead")));
            }
        } else if scanner.eat_call("REGION_ALIAS") {
            let Ok([alias, region]) = <[String; 2]>::try_from(words(scanner)?) else {
                return Err(location.error("`REGION_ALIAS` takes a new name and a region"));
            };
            if self.script.region(&alias).is_some() {
                return Err(location.error(format!("there is already a region `{alias}`")));
            }
            self.script.aliases.push((alias, region));
        } else {
            return Err(scanner.expected("a command or an assignment"));
        }
        Ok(())
    }

    fn region(&mut self, scanner: &mut Scanner) -> Result {
        let location = scanner.location();
        let name = scanner.name()?.to_owned();
        if self.script.region(&name).is_some() {
            return Err(location.error(format!("there is already a region `{name}`")));
        }
        let mut letters = String::new();
        if scanner.eat("(") {
            letters = words(scanner)?.concat().to_lowercase();
        }
        if let Some(letter) = letters.chars().find(|&letter| !"rwxail!".contains(letter)) {
            return Err(location.error(format!("`{letter}` is no attribute of a region")));
        }
        let allowed = letters.split('!').step_by(2).collect();
        let denied = letters.split('!').skip(1).step_by(2).collect();
        scanner.expect(":")?;
        let origin = region_field(scanner, ["ORIGIN", "org", "o"])?;
        scanner.eat(",");
        let length = region_field(scanner, ["LENGTH", "len", "l"])?;
        self.script.regions.push(Region { location, name, allowed, denied, origin, length });
        Ok(())
    }

    /// Program headers follow from the sections' addresses, so only the name is kept.
    fn program_header(&mut self, scanner: &mut Scanner) -> Result {
        self.script.headers.push(scanner.name()?.into());
        if !["PT_LOAD", "PT_TLS", "PT_NULL"].iter().any(|kind| scanner.eat_keyword(kind)) {
            return Err(scanner.expected("`PT_LOAD`, `PT_TLS` or `PT_NULL`"));
        }
        if scanner.eat_call("FLAGS") {
            scanner.argument()?;
        }
        refuse_unsupported(scanner)?;
        scanner.expect(";")
    }
}

pub(super) fn refuse_unsupported(scanner: &Scanner) -> Result {
    let word = scanner.peek_symbol();
    if INPUT_COMMANDS.contains(&word) {
        Err(scanner.error(format!("`{word}` is not supported; name files on the command line")))
    } else if UNSUPPORTED.contains(&word) {
        Err(scanner.error(format!("`{word}` is not supported")))
    } else {
        Ok(())
    }
}

/// The words up to a closing parenthesis, with or without commas between them.
pub(super) fn words(scanner: &mut Scanner) -> Result<Vec<String>> {
    let mut words = Vec::new();
    while !scanner.eat(")") {
        words.push(scanner.pattern().map_err(|_| scanner.expected("a name or `)`"))?.into());
        scanner.eat(",");
    }
    Ok(words)
}

fn region_field(scanner: &mut Scanner, spellings: [&str; 3]) -> Result<Expr> {
    if !spellings.iter().any(|keyword| scanner.eat_keyword(keyword)) {
        return Err(scanner.expected(&format!("`{}`", spellings[0])));
    }
    scanner.expect("=")?;
    scanner.expression()
}

/// Takes an assignment or an assertion, if one comes next.
pub(super) fn statement(scanner: &mut Scanner) -> Result<Option<Statement>> {
    let location = scanner.location();
    if scanner.eat_call("ASSERT") {
        let value = scanner.expression()?;
        scanner.expect(",")?;
        let action = Action::Assert(scanner.name()?.into());
        return scanner.expect(")").map(|()| Some(Statement { location, action, value }));
    }
    let provides = scanner.eat_call("PROVIDE") || scanner.eat_call("PROVIDE_HIDDEN");
    let is_wrapped = provides || scanner.eat_call("HIDDEN");
    let mut ahead = scanner.clone();
    let name = ahead.symbol().unwrap_or_default();
    let operator = ahead.compound_assignment();
    if name.is_empty() || operator.is_none() && !ahead.eat("=") {
        return if is_wrapped { Err(scanner.expected("an assignment")) } else { Ok(None) };
    }
    *scanner = ahead;
    let mut value = scanner.expression()?;
    if let Some(operator) = operator {
        let old = if name == "." { Expr::Dot } else { Expr::Symbol(name.into()) };
        value = Expr::binary(operator, old, value);
    }
    if is_wrapped {
        scanner.expect(")")?;
    } else if !scanner.eat(";") && !scanner.eat(",") {
        return Err(location.error(format!("the assignment to `{name}` needs a `;` at its end")));
    }
    let action = match name {
        "." => Action::MoveDot,
        _ if provides => Action::Provide(name.into()),
        _ => Action::Assign(name.into()),
    };
    Ok(Some(Statement { location, action, value }))
}
