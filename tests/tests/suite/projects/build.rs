//! The folder and the environment in which a project's steps run.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use dagsmith_harness::{Failure, Result, Run};

use super::Case;
use super::files::{quoted, write_script};

/// What every step can call.
pub const FUNCTIONS: &str = r#"
# For a project that builds only in its own tree.
copy_source() { cp -a "$SOURCE/." .; }

autoconf_configure() { "$SOURCE/configure" ${QEMU:+--host=$HOST} "$@"; }
autoconf_findings() { grep -E '^(#define |[a-z]+_cv_|[A-Z0-9_]+_(TRUE|FALSE)=|CFLAGS)' config.log; }

cmake_configure() {
    CFLAGS="$CFLAGS $CPPFLAGS" CXXFLAGS="$CXXFLAGS $CPPFLAGS" cmake -B . \
        ${QEMU:+-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=${HOST%%-*}} "$@"
}
cmake_findings() {
    grep -E '^[A-Za-z0-9_]+:(BOOL=|INTERNAL=(1|TRUE|FALSE)?$)' CMakeCache.txt
    find . -name flags.make | sort | xargs grep -E '_(FLAGS|DEFINES) ='
}

kernel_make() {
    make -C "$SOURCE" O="$PWD" ARCH=riscv CROSS_COMPILE="$HOST-" CC=dagsmith-cc HOSTCC=dagsmith-cc "$@"
}

# rustc would link with `cc`.
cargo_dagsmith() {
    CARGO_TARGET_DIR="$PWD/target" CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER="$HOST-gcc" cargo-dagsmith "$@"
}

# Debian's cross compilers come without zlib. This builds it from $ZLIB, where the compiler looks.
provide_zlib() {
    [ "$QEMU" ] || return 0
    mkdir -p zlib
    (cd zlib && CFLAGS="$CFLAGS -fPIC" "$ZLIB/configure" --static --prefix="$PREFIX" && make install)
}
"#;

/// The names under which a build might reach another compiler.
const OTHER_COMPILERS: [&str; 8] = ["cc", "c++", "c89", "c99", "gcc", "g++", "clang", "clang++"];

/// Who compiles.
#[derive(Clone, Copy)]
pub enum Compiler {
    Dagsmith,
    /// clang-22 under the names of dagsmith's commands, so that the findings of both read the same.
    Clang,
}

/// One case's folder: the compilers in `bin`, the project in `tree`, and a log of each step.
///
/// | Variable of a step | Value |
/// |---|---|
/// | `SOURCE` | The project's source |
/// | `CC`, `CXX` | `dagsmith-cc` and `dagsmith-cxx`, after the triple of a machine that is not the host |
/// | `CC_FOR_BUILD`, `CXX_FOR_BUILD` | The compilers for the host |
/// | `CFLAGS`, `CXXFLAGS`, `CPPFLAGS`, `LDFLAGS` | What `dpkg-buildflags` gives |
/// | `HOST` | The machine's triple |
/// | `QEMU` | The command that runs the machine's programs; empty for the host |
/// | `PREFIX` | A folder whose `include` and `lib` the machine's compilers search |
pub struct Build {
    folder: PathBuf,
    source: PathBuf,
    case: Case,
    variables: Vec<(&'static str, OsString)>,
}

impl Build {
    pub fn new(case: Case, compiler: Compiler, folder: &Path) -> Result<Self> {
        let Case { project, machine } = case;
        let source = project.prepared_source()?;
        let bin = folder.join("bin");
        let prefix = folder.join("prefix");
        fs::create_dir_all(folder.join("tree"))?;
        fs::create_dir_all(&bin)?;

        let mut cross = String::new();
        let mut qemu = String::new();
        write_compilers(compiler, &bin, "", "")?;
        if !machine.is_host() {
            cross = format!("{}-", machine.triple);
            qemu = format!("qemu-{} -L /usr/{}", machine.arch(), machine.triple);
            let flags = format!(
                "--target={} --start-no-unused-arguments -isystem {} -L {} --end-no-unused-arguments",
                machine.triple,
                quoted(&prefix.join("include")),
                quoted(&prefix.join("lib")),
            );
            write_compilers(compiler, &bin, &cross, &flags)?;
        }
        let cargo = match compiler {
            Compiler::Dagsmith => format!("{} cargo", dagsmith()?),
            Compiler::Clang => "cargo".into(),
        };
        write_script(&bin.join("cargo-dagsmith"), &format!("exec {cargo} \"$@\""))?;
        for name in OTHER_COMPILERS {
            write_script(&bin.join(name), &format!("echo '{name} is not dagsmith' >&2; exit 1"))?;
        }

        let mut path = bin.into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let mut variables = vec![
            ("PATH", path),
            ("SOURCE", source.clone().into()),
            ("CC", format!("{cross}dagsmith-cc").into()),
            ("CXX", format!("{cross}dagsmith-cxx").into()),
            ("CC_FOR_BUILD", "dagsmith-cc".into()),
            ("CXX_FOR_BUILD", "dagsmith-cxx".into()),
            ("DAGSMITH_CLANG", "clang-22".into()),
            ("HOST", machine.triple.into()),
            ("QEMU", qemu.into()),
            ("PREFIX", prefix.into()),
            ("LC_ALL", "C.UTF-8".into()),
        ];
        for (name, source) in project.other_sources {
            variables.push((*name, source.folder()?.into()));
        }
        Ok(Build { folder: folder.into(), source, case, variables })
    }

    /// Where the steps run.
    pub fn tree(&self) -> PathBuf {
        self.folder.join("tree")
    }

    /// Runs `script`, and leaves what it prints in `name.log`. A failure shows the end of that.
    pub fn step(&self, name: &str, script: &str) -> Result {
        const LINES_SHOWN: usize = 30;
        let path = self.folder.join(format!("{name}.log"));
        let log = File::create(&path)?;
        let mut shell = self.shell(script);
        let status = shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).status()?;
        if status.success() {
            return Ok(());
        }
        let log = fs::read(&path)?;
        let log = String::from_utf8_lossy(&log);
        let mut report = format!("the step `{name}` ended with {status}; {} ends", path.display());
        for line in log.lines().skip(log.lines().count().saturating_sub(LINES_SHOWN)) {
            report += &format!("\n    {line:.300}");
        }
        Err(Failure(report))
    }

    /// What the step `findings` prints, without the paths that differ between two builds.
    pub fn findings(&self) -> Result<String> {
        let found = self.shell(self.case.project.findings).text()?;
        let folder = self.folder.to_string_lossy();
        // Autoconf makes the names of variables from flags, and one flag holds the folder.
        let in_a_name = folder.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let found = found.replace(&*folder, "FOLDER").replace(&in_a_name, "FOLDER");
        Ok(found.replace(&*self.source.to_string_lossy(), "SOURCE"))
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("timeout");
        shell.args(["3h", "sh", "-ec"]);
        shell.arg(format!("eval \"$(dpkg-buildflags --export=sh)\"\n{FUNCTIONS}\n{script}"));
        shell.current_dir(self.tree()).envs(self.variables.iter().cloned());
        shell
    }
}

/// The command under test, as a word of a script.
fn dagsmith() -> Result<String> {
    Ok(quoted(&std::path::absolute(crate::dagsmith_path())?))
}

/// Writes the commands for C and C++, with `cross` before their names and `flags` as their first.
fn write_compilers(compiler: Compiler, bin: &Path, cross: &str, flags: &str) -> Result {
    let dagsmith = dagsmith()?;
    for (name, subcommand, clang) in [("cc", "cc", "clang-22"), ("cxx", "c++", "clang++-22")] {
        let command = match compiler {
            Compiler::Dagsmith => format!("{dagsmith} {subcommand} -mllvm -verify-machineinstrs"),
            Compiler::Clang => clang.into(),
        };
        let script = format!("exec {command} {flags} \"$@\"");
        write_script(&bin.join(format!("{cross}dagsmith-{name}")), &script)?;
    }
    Ok(())
}

/// Copies `source` to `copy`, and runs `script` there.
pub fn prepare(source: &Path, copy: &Path, script: &str) -> Result {
    Command::new("cp").arg("-a").arg(source).arg(copy).run()?;
    Command::new("sh").args(["-ec", script]).current_dir(copy).run().map(drop)
}
