//! One snapshot test: compiles its file, checks its assertions, and records its stages.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use dagsmith_codegen::{Compiler, FunctionView, Observer, Options, Output, Style};
use dagsmith_dag::{Grapher, View};
use dagsmith_desc::Target;
use dagsmith_ir::Error;
use dagsmith_mir::MachineFunction;

use super::header::{Assertion, Header, Point, Run};
use crate::cli::files::Input;
use crate::cli::flags::Settings;
use crate::cli::{Exit, Result, Targets};

/// A `.ll` file in a folder of snapshot tests.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its path below the folder, without the extension.
    pub name: String,
    /// Its path.
    pub path: PathBuf,
}

impl Case {
    /// The tests in `folder` and below it, by name.
    pub fn all_in(folder: &Path) -> std::result::Result<Vec<Case>, String> {
        let mut cases = Vec::new();
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let path = entry.map_err(unreadable)?.into_path();
            if path.extension().is_some_and(|extension| extension == "ll") {
                let below = path.strip_prefix(folder).ok().filter(|below| below != &Path::new(""));
                let name = below.unwrap_or(&path).with_extension("");
                cases.push(Case { name: name.to_string_lossy().replace('\\', "/"), path });
            }
        }
        if cases.is_empty() {
            Err(format!("{} has no .ll file", folder.display()))
        } else {
            Ok(cases)
        }
    }

    /// The text of its snapshot, or why it has none.
    pub fn record(&self, targets: &[&'static Target]) -> std::result::Result<String, String> {
        self.try_record(targets).map_err(|exit| match exit {
            Exit::Failed(message) => message,
            Exit::Status(status) => format!("status {status}"),
        })
    }

    fn try_record(&self, targets: Targets) -> Result<String> {
        let input = Input::read(&self.path)?;
        let header = Header::read(&input)?;
        let mut snapshot = String::new();
        for run in &header.runs {
            Compilation { targets, input: &input, header: &header, run }.record(&mut snapshot)?;
        }
        Ok(snapshot.trim_end().to_owned() + "\n")
    }
}

fn unreadable(error: walkdir::Error) -> String {
    match (error.path(), error.io_error()) {
        (Some(path), Some(cause)) => format!("cannot read {}: {cause}", path.display()),
        _ => error.to_string(),
    }
}

/// A test under one of its `flags:` lines.
struct Compilation<'a> {
    targets: Targets<'a>,
    input: &'a Input,
    header: &'a Header,
    run: &'a Run,
}

impl Compilation<'_> {
    fn record(&self, snapshot: &mut String) -> Result {
        let mut options = self.run.options(self.input, &Settings::default())?;
        options.verify = true;
        options.threads = 1;
        let stages = &self.header.stages;
        let mut recorder = Recorder(stages.iter().map(|stage| (stage.point, None)).collect());
        let output = self.compile(options.clone(), &mut recorder)?;
        let assembly = String::from_utf8_lossy(&output.to_vec()).into_owned();
        if !self.header.assertions.is_empty() {
            self.check_assertions(options, &assembly, output.machine().target())?;
        }
        for (stage, (point, text)) in stages.iter().zip(recorder.0) {
            let text = if point == Point::Assembly { Some(assembly.clone()) } else { text };
            let missing = || format!("no function reaches the stage `{}`", stage.name);
            let text = text.ok_or_else(|| Exit::in_input(&Error::new(missing()), self.input))?;
            let title = format!("{} {}", stage.name, self.run.flags);
            _ = writeln!(snapshot, "=== {} ===\n{}\n", title.trim_end(), text.trim_end());
        }
        Ok(())
    }

    fn compile(&self, options: Options, observer: &mut dyn Observer) -> Result<Output> {
        let compiled = Compiler::new(self.targets, options)
            .and_then(|it| it.compile(self.input.clone(), observer));
        compiled.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: Error) -> Exit {
        let flags = &self.run.flags;
        let error = if flags.is_empty() { error } else { error.with_note(format!("with {flags}")) };
        Exit::in_input(&error, self.input)
    }

    /// An instruction goes by its own mnemonic, and by that of the alias that is printed for it.
    fn check_assertions(&self, mut options: Options, assembly: &str, target: &Target) -> Result {
        options.output.no_aliases = true;
        let unaliased = self.compile(options, &mut ())?.to_vec();
        let unaliased = String::from_utf8_lossy(&unaliased);
        let statements =
            assembly.lines().chain(unaliased.lines()).filter(|line| line.starts_with('\t'));
        let found: HashSet<&str> =
            statements.filter_map(|line| line.split_whitespace().next()).collect();
        for Assertion { mnemonic, appears, line } in &self.header.assertions {
            let why = match (appears, found.contains(mnemonic.as_str())) {
                (true, true) => continue,
                (false, true) => format!("`{mnemonic}` appears in the assembly"),
                _ if !is_mnemonic(target, mnemonic) => {
                    format!("{} has no instruction `{mnemonic}`", target.name)
                }
                (true, false) => format!("`{mnemonic}` does not appear in the assembly"),
                (false, false) => continue,
            };
            return Err(self.failure(Error::new(why).at_line(*line)));
        }
        Ok(())
    }
}

fn is_mnemonic(target: &Target, word: &str) -> bool {
    let aliases =
        target.extensions.iter().flat_map(|extension| extension.aliases).copied().flatten();
    let own = target.instructions().map(|inst| inst.mnemonic);
    own.chain(aliases.map(|alias| alias.mnemonic)).any(|mnemonic| mnemonic == word)
}

/// The text at each point that a test asks for.
struct Recorder(Vec<(Point, Option<String>)>);

impl Recorder {
    fn append(&mut self, point: Point, text: impl Fn() -> String) {
        for (_, recorded) in self.0.iter_mut().filter(|(wanted, _)| *wanted == point) {
            *recorded.get_or_insert_default() += &text();
        }
    }
}

impl Observer for Recorder {
    fn watches(&self) -> bool {
        true
    }

    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        if self.0.iter().any(|(point, _)| matches!(point, Point::Dag(_))) {
            Some(self)
        } else {
            None
        }
    }

    fn after_ir(&mut self, view: &FunctionView, pass: Option<&str>) {
        if let Some(pass) = dagsmith_codegen::passes().find(|known| Some(known.name) == pass) {
            self.append(Point::AfterPass(pass.name), || view.module.print_body(view.body));
        }
    }

    fn after_pass(&mut self, view: &FunctionView, pass: &str, function: &MachineFunction) {
        if let Some(pass) = dagsmith_codegen::passes().find(|known| known.name == pass) {
            let text = || format!("{}\n", view.print(function, Style::Canonical));
            self.append(Point::AfterPass(pass.name), text);
        }
    }
}

impl dagsmith_dag::Observer for Recorder {
    fn stage(&mut self, view: &View) {
        self.append(Point::Dag(view.stage), || {
            // Numbered afresh, so that a change to an earlier phase leaves this one's text alone.
            let graph = Grapher::default().graph(view);
            let function = view.module.global(view.body.function()).display_name();
            format!(
                "@{}, block %{}:\n{graph}\n",
                function.escape_debug(),
                graph.block.escape_debug()
            )
        });
    }
}
