//! The flags that show selection and allocation at work: dumps of DAGs, `-debug` and `-explain-isel`.

use std::fmt::Arguments;
use std::io::{ErrorKind, Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use dagsmith_codegen::{Compiler, FunctionView, Observer, Output};
use dagsmith_dag::{Graph, Grapher, Stage, View};
use dagsmith_mir::MachineFunction;
use dagsmith_view::{Explainer, FileNames, cfg_to_dot, dag_to_dot};

use super::args::{Action::*, Group, Verdict, choose, extend, flag, set};
use super::console::{self, Console};
use super::files::{self, Input};
use super::{Exit, Result};

/// What the user wants to see.
#[derive(Clone, Default)]
pub struct Wanted {
    /// The stages whose DAGs are written and named on standard error.
    viewed: Vec<Stage>,
    /// If not empty, only the DAGs of these blocks are shown.
    blocks: Vec<String>,
    /// Where every stage is written.
    folder: Option<PathBuf>,
    /// What Graphviz makes of each file.
    picture: Option<&'static str>,
    debug_selection: bool,
    debug_allocation: bool,
    explain: bool,
}

#[rustfmt::skip]
pub const FLAGS: Group<Wanted> = Group { title: "Viewing", flags: &[
    flag("view-dag-combine1-dags", "Write each DAG as it is built, for Graphviz",
        Switch(|w, on| w.view(Stage::Built, on))),
    flag("view-legalize-vectors-dags", "The same before its vectors are legalized, if it has any",
        Switch(|w, on| w.view(Stage::VectorsCombined, on))),
    flag("view-legalize-types-dags", "The same before its types are legalized",
        Switch(|w, on| w.view(Stage::Combined, on))),
    flag("view-legalize-dags", "The same before its operations are legalized",
        Switch(|w, on| w.view(Stage::TypesLegalized, on))),
    flag("view-dag-combine2-dags", "The same once its operations are legalized, which is the DAG of -view-isel-dags",
        Switch(|w, on| w.view(Stage::Legalized, on))),
    flag("view-isel-dags", "The same before selection",
        Switch(|w, on| w.view(Stage::Recombined, on))),
    flag("view-sched-dags", "The same after selection",
        Switch(|w, on| w.view(Stage::Selected, on))),
    flag("dump-dags", "Write every stage of every DAG, and each control-flow graph, into a folder",
        Path("DIR", |w, path| w.folder = Some(path))),
    flag("filter-view-dags", "Show only the DAGs of these blocks",
        Value("BLOCK,...", |w, v| extend(&mut w.blocks, v))),
    flag("dag-format", "Have Graphviz draw the graphs",
        Value("dot|svg|png", |w, v| set(&mut w.picture, choose(v, FORMATS)?))),
    flag("explain-isel", "Say why each instruction was selected",
        Switch(|w, on| w.explain = on)),
    flag("debug", "Print each DAG at each stage, and the allocator's decisions",
        Switch(|w, on| (w.debug_selection, w.debug_allocation) = (on, on))),
    flag("debug-only", "Print one of the two",
        Value("isel|regalloc,...", debug_only)),
]};

const FORMATS: &[(&str, Option<&str>)] =
    &[("dot", None), ("svg", Some("svg")), ("png", Some("png"))];

fn debug_only(wanted: &mut Wanted, value: &str) -> Verdict {
    for name in value.split(',') {
        match choose(name, &[("isel", true), ("isel-dump", true), ("regalloc", false)])? {
            true => wanted.debug_selection = true,
            false => wanted.debug_allocation = true,
        }
    }
    Ok(())
}

impl Wanted {
    fn view(&mut self, stage: Stage, on: bool) {
        self.viewed.retain(|&other| other != stage);
        self.viewed.extend(on.then_some(stage));
    }

    fn writes_dags(&self) -> bool {
        !self.viewed.is_empty() || self.folder.is_some()
    }

    fn shows_dags(&self) -> bool {
        self.writes_dags() || self.debug_selection || self.explain
    }
}

/// Compiles `input`, and shows what is `wanted` on the way.
pub fn compile(compiler: &Compiler, input: &Input, wanted: Wanted) -> Result<Output> {
    if wanted.picture.is_some() && !wanted.writes_dags() {
        console::warn("-dag-format has no effect without -dump-dags or one of the -view flags");
    }
    if !wanted.shows_dags() && !wanted.debug_allocation {
        return super::compile::compile(compiler, input);
    }
    if let Some(folder) = &wanted.folder {
        let failed = |error| Exit::error(format!("cannot create {}: {error}", folder.display()));
        std::fs::create_dir_all(folder).map_err(failed)?;
    }
    let mut watcher = Watcher { wanted, ..Watcher::default() };
    let output = compiler.compile(input.clone(), &mut watcher);
    let output = output.map_err(|error| Exit::in_input(&error, input))?;
    if watcher.wanted.shows_dags() && !watcher.has_shown {
        console::warn(
            "there is no DAG to show: the module has no code, or the filters leave out all of it",
        );
    }
    watcher.failure.map_or(Ok(output), Err)
}

#[derive(Default)]
struct Watcher {
    wanted: Wanted,
    grapher: Grapher,
    explainer: Option<Explainer>,
    names: FileNames,
    function: String,
    /// How the names of the files for the current function and the current DAG start.
    function_stem: String,
    dag_stem: String,
    has_shown: bool,
    has_decided: bool,
    /// The first file that could not be written.
    failure: Option<Exit>,
}

impl Watcher {
    fn write_dag(&mut self, graph: &Graph) {
        if graph.stage == Stage::Built {
            self.dag_stem = self.names.block(&self.function_stem, &graph.block);
        }
        let viewed = self.wanted.viewed.contains(&graph.stage);
        if viewed || self.wanted.folder.is_some() {
            let stem = format!("{}.{}", self.dag_stem, graph.stage.name());
            if let Some(path) =
                self.write(&stem, &dag_to_dot(&self.function, graph)).filter(|_| viewed)
            {
                console::eprint(&format!("{}\n", path.display()));
            }
        }
    }

    /// Writes a graph, and gives its path.
    fn write(&mut self, stem: &str, dot: &str) -> Option<PathBuf> {
        if self.failure.is_some() {
            return None;
        }
        let name = format!("{stem}.{}", self.wanted.picture.unwrap_or("dot"));
        let path = self.wanted.folder.clone().unwrap_or_default().join(name);
        let bytes = self.wanted.picture.map_or(Ok(dot.into()), |format| draw(dot, format));
        self.failure =
            bytes.and_then(|bytes| files::write(&path, |out| out.write_all(&bytes))).err();
        self.failure.is_none().then_some(path)
    }
}

/// Runs Graphviz.
fn draw(dot: &str, format: &str) -> Result<Vec<u8>> {
    let run = || {
        let mut source = tempfile::tempfile()?;
        source.write_all(dot.as_bytes())?;
        source.rewind()?;
        Command::new("dot").arg(format!("-T{format}")).stdin(source).output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            Err(Exit::error(format!("Graphviz's `dot` failed: {}", said.trim())))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Exit::error(format!(
            "-dag-format={format} needs Graphviz's `dot`, which is not on the PATH; \
             install it with `apt install graphviz` or `brew install graphviz`"
        ))),
        Err(error) => Err(Exit::error(format!("cannot run Graphviz's `dot`: {error}"))),
    }
}

impl Observer for Watcher {
    fn warning(&mut self, message: &str) {
        Console.warning(message);
    }

    fn report(&mut self, text: &str) {
        Console.report(text);
    }

    fn watches(&self) -> bool {
        true
    }

    fn begin_function(&mut self, view: &FunctionView) {
        self.function = view.module.global(view.id).display_name().into_owned();
        self.function_stem = self.names.function(&self.function);
        self.explainer = self.wanted.explain.then(|| Explainer::new(view));
        self.has_decided = false;
    }

    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        if self.wanted.shows_dags() { Some(self) } else { None }
    }

    fn allocator(&mut self) -> Option<&mut dyn dagsmith_regalloc::Observer> {
        if self.wanted.debug_allocation { Some(self) } else { None }
    }

    fn after_pass(&mut self, view: &FunctionView, pass: &str, function: &MachineFunction) {
        if pass == "isel" && self.wanted.folder.is_some() {
            self.write(&format!("{}.cfg", self.function_stem), &cfg_to_dot(view, function));
        }
    }
}

impl dagsmith_dag::Observer for Watcher {
    fn stage(&mut self, view: &View) {
        let block = dagsmith_dag::block_name(view.body, view.function, view.block);
        let is_named = |name: &String| name.strip_prefix('%').unwrap_or(name) == block;
        if !self.wanted.blocks.is_empty() && !self.wanted.blocks.iter().any(is_named) {
            return;
        }
        self.has_shown = true;
        let graph = self.grapher.graph(view);
        if self.wanted.debug_selection {
            let place = format!("{}:{block}", self.function);
            console::eprint(&format!(
                "{} selection DAG: %bb.{} '{}'\nSelectionDAG has {} nodes:\n{graph}\n",
                view.stage.title(),
                view.block.0,
                place.escape_debug(),
                graph.nodes.len()
            ));
        }
        if let Some(text) = self.explainer.as_mut().and_then(|it| it.stage(view, &graph)) {
            console::eprint(&text);
        }
        if self.wanted.writes_dags() {
            self.write_dag(&graph);
        }
    }

    fn wants_near_misses(&self) -> bool {
        self.wanted.explain
    }
}

impl dagsmith_regalloc::Observer for Watcher {
    fn decision(&mut self, text: Arguments) {
        if !std::mem::replace(&mut self.has_decided, true) {
            console::eprint(&format!("Register allocation: '{}'\n", self.function.escape_debug()));
        }
        console::eprint(&format!("  {text}\n"));
    }
}
