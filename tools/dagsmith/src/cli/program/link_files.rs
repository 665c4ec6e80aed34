//! The files of a link that flags name: scripts, libraries and the map.

use std::io;
use std::path::{Path, PathBuf};

use dagsmith_sim::Script;

use crate::cli::args::{Action::*, Group, Verdict, flag};
use crate::cli::files::{self, Input};
use crate::cli::{Exit, Result};

#[derive(Default)]
pub struct LinkFiles {
    scripts: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    libraries: Vec<PathBuf>,
    pub map: Option<PathBuf>,
}

#[rustfmt::skip]
pub const FLAGS: Group<LinkFiles> = Group { title: "Scripts and libraries", flags: &[
    flag("T",      "A linker script, in GNU ld's language",       Joined("FILE", |f, v| add(&mut f.scripts, v))),
    flag("script", "",                                            Path("FILE", |f, path| f.scripts.push(path))),
    flag("L",      "A folder of libraries and scripts",           Joined("DIR", |f, v| add(&mut f.folders, v))),
    flag("l",      "Link libNAME.a, from one of those folders",   Joined("NAME", |f, v| add(&mut f.libraries, &format!("lib{v}.a")))),
    flag("Map",    "Write what went where; - is standard output", Path("FILE", |f, path| f.map = Some(path))),
    // Any archive may depend on any other, so a group changes nothing.
    flag("start-group", "", Switch(|_, _| {})),
    flag("end-group",   "", Switch(|_, _| {})),
]};

/// The libraries whose place the runtime takes, if no folder has them.
const IN_THE_RUNTIME: [&str; 3] = ["libc.a", "libm.a", "libgcc.a"];

fn add(list: &mut Vec<PathBuf>, path: &str) -> Verdict {
    list.push(path.into());
    Ok(())
}

impl LinkFiles {
    fn search(&self, name: &Path) -> Option<PathBuf> {
        self.folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
    }

    /// A script is in the working folder, or else in one of the others.
    fn locate(&self, script: &Path) -> PathBuf {
        self.search(script).filter(|_| !script.exists()).unwrap_or_else(|| script.into())
    }

    pub fn script_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.scripts.iter().map(|script| self.locate(script))
    }

    pub fn library_paths(&self) -> Result<Vec<PathBuf>> {
        let find = |name: &PathBuf| {
            let missing = || Exit::error(format!("no folder that -L names has {}", name.display()));
            self.search(name).ok_or_else(missing)
        };
        let is_needed = |name: &&PathBuf| {
            self.search(name).is_some() || !IN_THE_RUNTIME.iter().any(|it| name.as_os_str() == *it)
        };
        self.libraries.iter().filter(is_needed).map(find).collect()
    }

    /// All the scripts, as one.
    pub fn read_scripts(&self) -> Result<Option<Script>> {
        let mut script = None;
        for path in self.script_paths() {
            let include = |name: &str| -> io::Result<Vec<u8>> {
                let found = self.locate(name.as_ref());
                std::fs::read(if found.exists() { found } else { path.with_file_name(name) })
            };
            let input = Input::read(&path)?;
            script.get_or_insert_with(Script::default).read(
                &input.name,
                input.as_ref(),
                &include,
            )?;
        }
        Ok(script)
    }

    /// Refuses a map that would replace one of `inputs`, or a script.
    pub fn check_map(&self, inputs: &[PathBuf]) -> Result {
        let Some(map) = &self.map else { return Ok(()) };
        let mut all = inputs.iter().cloned().chain(self.script_paths());
        all.try_for_each(|input| files::check_distinct(&input, map))
    }
}
