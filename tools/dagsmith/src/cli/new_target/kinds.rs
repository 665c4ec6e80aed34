//! The CPUs that `new-target` can start from.

/// One value of `--kind`.
pub struct Kind {
    pub name: &'static str,
    pub about: &'static str,
    /// The path and text of each of its own files.
    files: &'static [File],
    /// Whether it has snapshot tests, which take a harness of their own.
    pub has_snapshots: bool,
}

type File = (&'static str, &'static str);

macro_rules! files {
    ($folder:literal: $($path:literal)+) => {
        &[$(($path, include_str!(concat!("../../../", $folder, "/", $path)))),+]
    };
}

/// What every kind has.
const COMMON: &[File] = files!("template": "src/main.rs" "tests/check.rs");

/// The first is the default.
#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    Kind { name: "risc32", about: "a 32-bit CPU with sixteen registers, and its Verilog", has_snapshots: true,
        files: files!("template":
            "README.md" "hello.c"
            "src/lib.rs" "src/registers.rs" "src/instructions.rs" "src/patterns.rs" "src/abi.rs" "src/frame.rs"
            "hardware/core.v" "hardware/bench.v" "hardware/test.sh"
            "tests/snapshots.rs" "tests/snapshots/constant.ll" "tests/snapshots/constant.snap"
            "tests/snapshots/field.ll" "tests/snapshots/field.snap") },
    Kind { name: "word16", about: "a 16-bit teaching CPU with word addresses and literal pools", has_snapshots: false,
        files: files!("templates/word16":
            "README.md" "hello.c"
            "src/lib.rs" "src/registers.rs" "src/instructions.rs" "src/patterns.rs" "src/abi.rs" "src/frame.rs") },
    Kind { name: "cpu8", about: "an 8-bit accumulator machine", has_snapshots: false,
        files: files!("templates/cpu8": "README.md" "hello.c" "src/lib.rs" "src/registers.rs" "src/instructions.rs") },
];

impl Kind {
    pub fn named(name: &str) -> Result<&'static Kind, String> {
        KINDS.iter().find(|kind| kind.name == name).ok_or_else(|| {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            format!("there is no kind `{name}`; the kinds are {}", names.join(", "))
        })
    }

    /// Its files for a crate called `name`, which the templates write as `new_target`.
    pub fn files(&self, name: &str) -> Vec<(&'static str, String)> {
        let all = COMMON.iter().chain(self.files);
        all.map(|&(path, text)| (path, text.replace("new_target", name))).collect()
    }
}
