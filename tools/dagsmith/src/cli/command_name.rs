//! What the name of the command asks for: `riscv64-linux-gnu-dagsmith-cc` is
//! `dagsmith cc --target=riscv64-linux-gnu`. The launchers include this file too.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// Cargo cannot give a program a name with `+`, so it installs `dagsmith-cxx`.
const COMPILERS: [(&str, &str); 3] =
    [("dagsmith-cc", "cc"), ("dagsmith-c++", "c++"), ("dagsmith-cxx", "c++")];

/// The subcommand and the flags that `command` stands for, if it is the name of a C compiler.
pub fn implied_words(command: &OsStr) -> Option<Vec<OsString>> {
    let name = Path::new(command).file_name()?.to_str()?;
    let name = name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(name);
    COMPILERS.iter().find_map(|(ending, subcommand)| {
        let prefix = name.strip_suffix(ending)?;
        let target = prefix.strip_suffix('-').map(|triple| format!("--target={triple}").into());
        Some([subcommand.into()].into_iter().chain(target).collect())
    })
}
