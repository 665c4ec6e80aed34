//! The comment at the top of a snapshot test, which gives its flags, stages and assertions.

use dagsmith_codegen::{Options, passes};
use dagsmith_dag::Stage as DagStage;
use dagsmith_ir::Error;

use crate::cli::args::{self, Bound};
use crate::cli::files::Input;
use crate::cli::flags::{self, Settings};
use crate::cli::{Exit, Result};

const DIRECTIVES: [&str; 4] = ["flags", "stages", "has", "lacks"];

/// What a test asks for.
#[derive(Default)]
pub struct Header {
    /// One for each `flags:` line, and at least one.
    pub runs: Vec<Run>,
    pub stages: Vec<Stage>,
    pub assertions: Vec<Assertion>,
}

/// One compilation.
#[derive(Default)]
pub struct Run {
    pub flags: String,
    line: u32,
}

/// A point at which the code is recorded.
#[derive(Clone)]
pub struct Stage {
    /// As the header spells it.
    pub name: String,
    pub point: Point,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Point {
    Dag(DagStage),
    AfterPass(&'static str),
    Assembly,
}

/// That an instruction does, or does not, appear.
pub struct Assertion {
    pub mnemonic: String,
    pub appears: bool,
    pub line: u32,
}

impl Header {
    pub fn read(input: &Input) -> Result<Header> {
        let mut header = Header::default();
        for comment in comments(&text_of(input)) {
            let read = header.comment(&comment);
            read.map_err(|why| Exit::in_input(&Error::new(why).at_line(comment.line), input))?;
        }
        if header.runs.is_empty() {
            header.runs.push(Run::default());
        }
        if header.stages.is_empty() {
            header.stages.push(Stage { name: "selected".into(), point: Point::AfterPass("isel") });
        }
        Ok(header)
    }

    fn comment(&mut self, comment: &Comment) -> std::result::Result<(), String> {
        let (word, rest) = comment.split();
        let value = rest.trim_start().strip_prefix(':').map(str::trim);
        let value = match (value, DIRECTIVES.contains(&word), comment.in_header) {
            (Some(value), true, true) => value,
            (Some(_), true, false) => {
                return Err(format!("`{word}:` must stand in the comment at the top of the file"));
            }
            (None, true, true) => return Err(format!("`{word}` needs a colon")),
            (Some(_), false, in_header)
                if (in_header && !word.is_empty()) || looks_like_a_check(word) =>
            {
                return Err(format!(
                    "there is no directive `{word}:`; there are {}",
                    DIRECTIVES.join(", ")
                ));
            }
            _ => return Ok(()),
        };
        let items = value.split([',', ' ', '\t']).filter(|item| !item.is_empty());
        let line = comment.line;
        match word {
            "flags" => self.runs.push(Run { flags: value.into(), line }),
            _ if value.is_empty() => return Err(format!("`{word}:` names nothing")),
            "stages" => {
                for name in items {
                    self.stages.push(Stage { name: name.into(), point: point(name)? });
                }
            }
            _ => self.assertions.extend(items.map(|item| Assertion {
                mnemonic: item.into(),
                appears: word == "has",
                line,
            })),
        }
        Ok(())
    }
}

/// Whether someone who writes `word:` in a comment, wherever it is, expects it to be obeyed.
fn looks_like_a_check(word: &str) -> bool {
    let is_near =
        |directive: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), directive) <= 1;
    word.starts_with("CHECK") || DIRECTIVES.iter().any(is_near)
}

/// The options with which `input` is compiled: `base`, under each `flags:` line that it has.
pub fn options_of_runs(input: &Input, base: &Settings) -> Result<Vec<Options>> {
    let text = text_of(input);
    let runs = comments(&text).take_while(|comment| comment.in_header).filter_map(|comment| {
        Some(Run { flags: comment.text.strip_prefix("flags:")?.into(), line: comment.line })
    });
    let options: Vec<_> = runs.map(|run| run.options(input, base)).collect::<Result<_>>()?;
    Ok(if options.is_empty() { vec![base.options.clone()] } else { options })
}

impl Run {
    pub fn options(&self, input: &Input, base: &Settings) -> Result<Options> {
        let fail = |why: &str| Exit::in_input(&Error::new(why).at_line(self.line), input);
        let words = shlex::split(&self.flags).ok_or_else(|| fail("a quote is left open"))?;
        let mut settings = base.clone();
        let groups = [&flags::TARGET, &flags::CODE, &flags::PASSES, &flags::OUTPUT];
        let words = words.into_iter().map(Into::into).collect();
        let operands = args::parse(words, "", &mut [&mut Bound(&groups, &mut settings)]);
        let operands = operands.map_err(|exit| match exit {
            Exit::Failed(why) => Exit::Failed(format!("{why}\n --> {}:{}", input.name, self.line)),
            Exit::Status(_) => fail("a test cannot ask for help"),
        })?;
        let options = settings.options;
        let stops = options.passes.stop.is_some() || !options.passes.only.is_empty();
        let is_assembly = options.output.file_type == dagsmith_emit::FileType::Assembly;
        match operands.first() {
            Some(word) => Err(fail(&format!("`{}` is not a flag", word.display()))),
            None if stops || settings.output.is_some() || !is_assembly => {
                Err(fail("a test chooses its output with `stages:`, and not with flags"))
            }
            None => Ok(options),
        }
    }
}

fn point(name: &str) -> std::result::Result<Point, String> {
    let named = [
        ("dag", Point::Dag(DagStage::Recombined)),
        ("selected", Point::AfterPass("isel")),
        ("allocated", Point::AfterPass("greedy")),
        ("assembly", Point::Assembly),
    ];
    let dags =
        DagStage::ALL.iter().map(|&stage| (format!("dag:{}", stage.name()), Point::Dag(stage)));
    let after = passes().map(|pass| (format!("after:{}", pass.name), Point::AfterPass(pass.name)));
    let mut all =
        named.map(|(name, point)| (name.to_owned(), point)).into_iter().chain(dags).chain(after);
    all.find_map(|(known, point)| (known == name).then_some(point)).ok_or_else(|| {
        let dags: Vec<_> = DagStage::ALL.iter().map(|stage| format!("dag:{}", stage.name())).collect();
        format!(
            "there is no stage `{name}`; there are dag, selected, allocated, assembly, after:PASS, {}",
            dags.join(", ")
        )
    })
}

/// A line that is only a comment.
struct Comment<'a> {
    text: &'a str,
    line: u32,
    /// Whether no IR comes before it.
    in_header: bool,
}

impl<'a> Comment<'a> {
    /// Its first word, and the rest.
    fn split(&self) -> (&'a str, &'a str) {
        let end = self.text.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        self.text.split_at(end.unwrap_or(self.text.len()))
    }
}

fn text_of(input: &Input) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(input.as_ref())
}

fn comments(text: &str) -> impl Iterator<Item = Comment<'_>> {
    let mut in_header = true;
    text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..).filter_map(
        move |(text, line)| {
            in_header &= text.is_empty() || text.starts_with(';');
            Some(Comment {
                text: text.strip_prefix(';')?.trim_start_matches(';').trim(),
                line,
                in_header,
            })
        },
    )
}
