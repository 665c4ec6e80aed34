//! Test suites that others wrote: GCC's execution tests, and csmith's random programs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::{Result, Run, cached, scratch};

/// Where Debian's gcc-12-source puts the release.
const GCC_SOURCE: &str = "/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz";

/// The language of a part of GCC's test suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C.
    C,
    /// C++.
    Cxx,
}

impl Language {
    /// The dialect that GCC's tests are written in.
    pub fn dialect(self) -> &'static [&'static str] {
        match self {
            Language::C => &["-std=gnu89", "-fwrapv", "-Wno-everything"],
            Language::Cxx => &["-std=gnu++14"],
        }
    }
}

/// GCC's tests that check themselves when run, in a fixed order.
pub fn torture_tests(language: Language) -> Result<Vec<PathBuf>> {
    const C: &str = "gcc.c-torture/execute";
    const CXX: [&str; 3] = ["g++.dg/eh", "g++.dg/opt", "g++.dg/torture"];
    let root = cached("gcc-testsuite", GCC_SOURCE, |root| {
        fs::create_dir(root)?;
        let mut tar = Command::new("tar");
        tar.args(["-xf", GCC_SOURCE, "--strip-components=3", "--wildcards", "-C"]).arg(root);
        tar.args(CXX.iter().chain([&C]).map(|folder| format!("*/gcc/testsuite/{folder}")));
        tar.run().map(drop)
    })?;
    let (folders, extension) = match language {
        Language::C => (vec![root.join(C), root.join(C).join("ieee")], "c"),
        Language::Cxx => (CXX.map(|folder| root.join(folder)).to_vec(), "C"),
    };
    let mut tests = Vec::new();
    for folder in folders {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            // Many of the C++ tests are only meant to be compiled.
            if path.extension().is_some_and(|found| found == extension)
                && (language == Language::C
                    || String::from_utf8_lossy(&fs::read(&path)?).contains("dg-do run"))
            {
                tests.push(path);
            }
        }
    }
    tests.sort();
    Ok(tests)
}

/// csmith's program for `seed`. Its header is in `/usr/include/csmith`.
pub fn csmith_program(seed: u32) -> Result<PathBuf> {
    cached("csmith.c", seed, |program| {
        // csmith leaves a platform.info where it runs.
        let folder = scratch()?;
        let mut csmith = Command::new("csmith");
        csmith.current_dir(&folder).args(["--seed", &seed.to_string(), "--output"]).arg(program);
        csmith.run().map(drop)
    })
}
