//! dagsmith as the compiler of make, CMake, Meson, libtool and the `cc` crate.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Machine, Program, Result, Run};
use dagsmith_tests::workdir::{Outcome, Workdir};

use super::{CC, run, workdir};

/// Returns its argument plus one, on each host that dagsmith has a target for.
const NEXT: &str = "#define NAME next
.globl NAME
NAME:
#if defined __x86_64__
    lea 1(%rdi), %eax
#elif defined __aarch64__
    add w0, w0, 1
#else
    addiw a0, a0, 1
#endif
    ret
.section .note.GNU-stack, \"\", %progbits
";
const USES_NEXT: &str = "#include <stdio.h>\n#include \"twice.h\"\nint next(int);
int main(void) { printf(\"%d\\n\", next(twice(N))); }\n";
const CATCHES: &str = "#include <cstdio>
int main() { try { throw 7; } catch (int n) { std::printf(\"%d\\n\", n); } }\n";

/// The compiler as a build system is told of it.
fn compiler() -> String {
    format!("{} {CC}", crate::dagsmith_path().display())
}

/// A project's sources, and the commands in `bin` as `cargo install` and the README leave them.
fn installed() -> Result<Workdir> {
    let workdir =
        workdir().with("next.S", NEXT).with("next_main.c", USES_NEXT).with("catch.cpp", CATCHES);
    fs::create_dir(workdir.path("bin"))?;
    symlink(std::path::absolute(crate::dagsmith_path())?, workdir.path("bin/dagsmith"))?;
    // Another process copies it: a thread that forks while this one writes would make the file busy.
    workdir
        .tool("cp")
        .args([env!("CARGO_BIN_EXE_launcher-under-test"), "bin/dagsmith-cc"])
        .run()?;
    symlink("dagsmith-cc", workdir.path("bin/dagsmith-c++"))?;
    Ok(workdir)
}

/// A shell script, with the installed commands as `CC` and `CXX`.
fn shell(workdir: &Workdir, script: &str) -> Command {
    let mut shell = workdir.tool("sh");
    shell.args(["-ec", &format!("PATH=$PWD/bin:$PATH; {script}")]);
    shell.env("CC", "dagsmith-cc").env("CXX", "dagsmith-c++");
    shell
}

/// clang's own back end would have added this section.
fn assert_ours(workdir: &Workdir, object: &str) {
    let bytes = workdir.read(object);
    assert!(bytes.contains(".text") && !bytes.contains(".llvm_addrsig"), "{object}");
}

#[test]
#[ignore = "needs clang-22"]
fn the_name_of_the_command_chooses_the_target_and_the_language() -> Result {
    let workdir = installed()?;
    let host = format!("#define __{}", std::env::consts::ARCH.trim_end_matches("64"));
    for (name, file, flags, wanted) in [
        ("cc", "dagsmith-cc", "", host.as_str()),
        ("riscv64-linux-gnu-dagsmith-cc", "dagsmith-cc", "", "__riscv_xlen 64"),
        ("aarch64-linux-gnu-dagsmith-c++", "dagsmith-cc", "", "__aarch64__"),
        ("aarch64-linux-gnu-dagsmith-cxx", "dagsmith", "", "__cplusplus"),
        ("tiny16-dagsmith-cc", "dagsmith", "", "__tiny16__"),
        ("x86_64-linux-gnu-dagsmith-cc", "dagsmith", "--target=myriscvx32", "__riscv_xlen 32"),
    ] {
        symlink(file, workdir.path(&format!("bin/{name}")))?;
        let macros = shell(&workdir, &format!("{name} {flags} -w -E -dM twice.c")).text()?;
        assert!(macros.contains(wanted), "{name}");
    }
    fs::remove_file(workdir.path("bin/dagsmith"))?;
    Outcome::of(&mut shell(&workdir, "$CC --version"), "").fails(&["the `dagsmith` beside"]);
    Ok(())
}

#[test]
#[ignore = "needs clang-22, g++, meson and ninja"]
fn meson_builds_with_it() -> Result {
    let build = "project('p', 'c', 'cpp', default_options: ['werror=true', 'c_std=c17'])
cc = meson.get_compiler('c')
assert(cc.get_id() == 'clang' and cc.version().version_compare('>=14'))
assert(cc.has_argument('-fno-common') and not cc.has_argument('-fbasic-block-sections=all'))
assert(cc.has_function('printf') and cc.sizeof('short') == 2)
twice = shared_library('twice', 'twice.c')
executable('p', 'next_main.c', 'next.S', include_directories: 'inc', link_with: twice)
executable('q', 'catch.cpp')
";
    let workdir = installed()?.with("meson.build", build);
    shell(&workdir, "meson setup build; ninja -C build").run()?;
    assert_eq!(shell(&workdir, "build/p; build/q").text()?, "9\n7\n");
    assert_ours(&workdir, "build/p.p/next_main.c.o");
    let rebuilt = shell(&workdir, "touch inc/twice.h; ninja -C build -n").text()?;
    assert!(rebuilt.contains("next_main.c.o") && !rebuilt.contains("catch.cpp.o"), "{rebuilt}");
    Ok(())
}

#[test]
#[ignore = "needs clang-22, g++, cmake and make"]
fn cmake_builds_assembly_and_precompiled_headers_with_it() -> Result {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX ASM)\ninclude_directories(inc)
if(NOT c IN_LIST CMAKE_C_IMPLICIT_LINK_LIBRARIES OR NOT CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
  message(FATAL_ERROR \"-v does not show the libraries or the headers\")\nendif()
add_library(twice STATIC twice.c next.S)\nadd_executable(p next_main.c)\ntarget_link_libraries(p twice)
target_precompile_headers(p PRIVATE <stdio.h>)\nadd_executable(q catch.cpp)\n";
    let workdir = installed()?.with("CMakeLists.txt", lists);
    shell(&workdir, "cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo; cmake --build build")
        .run()?;
    assert_eq!(shell(&workdir, "build/p; build/q").text()?, "9\n7\n");
    assert_ours(&workdir, "build/CMakeFiles/p.dir/next_main.c.o");
    Ok(())
}

#[test]
#[ignore = "needs clang-22, autoconf, automake, libtool and make"]
fn libtool_builds_with_it() -> Result {
    let configure =
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAM_PROG_AS\nLT_INIT
AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let makefile =
        "AM_CPPFLAGS = -Iinc\nlib_LTLIBRARIES = libtwice.la\nlibtwice_la_SOURCES = twice.c next.S
bin_PROGRAMS = p\np_SOURCES = next_main.c\np_LDADD = libtwice.la\n";
    let workdir = installed()?.with("configure.ac", configure).with("Makefile.am", makefile);
    shell(&workdir, "autoreconf -i; ./configure; make").run()?;
    assert_eq!(shell(&workdir, "./p").text()?, "9\n");
    assert!(
        workdir.path(".libs/libtwice.so").exists() && workdir.path(".libs/libtwice.a").exists()
    );
    assert_ours(&workdir, ".libs/twice.o");
    Ok(())
}

#[test]
#[ignore = "needs clang-22, make, the cross gcc and qemu-user"]
fn the_makefile_of_bzip2_builds_a_working_program() -> Result {
    let workdir = workdir();
    workdir.tool("cp").arg("-R").arg(Program::BZIP2.folder()?).arg("bzip2").run()?;
    workdir.tool("make").args(["-C", "bzip2", "bzip2", &format!("CC={}", compiler())]).run()?;
    let bzip2 = |flag: &str, file: &Path| {
        Machine::RV64GC.runner(&workdir.path("bzip2/bzip2"), 60).arg(flag).arg(file).run()
    };
    let original = workdir.path("bzip2/bzlib.c");
    let packed = workdir.path("bzlib.c.bz2");
    fs::write(&packed, bzip2("-c", &original)?.stdout)?;
    assert!(fs::metadata(&packed)?.len() < fs::metadata(&original)?.len() / 3);
    assert!(bzip2("-dc", &packed)?.stdout == fs::read(original)?);
    Ok(())
}

#[test]
#[ignore = "needs clang-22, cmake, make, the cross gcc and qemu-user"]
fn cmake_builds_with_it() -> Result {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\ninclude_directories(inc)
add_library(twice SHARED twice.c)\nadd_executable(p main.c)\ntarget_link_libraries(p twice)\n";
    let workdir = workdir().with("CMakeLists.txt", lists);
    let flags = ["-B", "build", "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_BUILD_TYPE=Release"];
    let said = workdir.tool("cmake").args(flags).env("CC", compiler()).text()?;
    assert!(said.contains("Detecting C compiler ABI info - done"), "{said}");
    workdir.tool("cmake").args(["--build", "build"]).run()?;
    assert_eq!(run(&workdir, "build/p")?, "8\n");
    Ok(())
}

/// The crate reads `CC` from the environment, so the test runs itself again with that set.
#[test]
#[ignore = "needs clang-22, the cross gcc and qemu-user"]
fn the_cc_crate_builds_with_it() -> Result {
    if std::env::var("CC") != Ok(compiler()) {
        let mut again = Command::new(std::env::current_exe()?);
        again.args([
            "--ignored",
            "--exact",
            "tools::cc::build_systems::the_cc_crate_builds_with_it",
        ]);
        assert!(again.env("CC", compiler()).text()?.contains("1 passed"));
        return Ok(());
    }
    let workdir = workdir();
    let mut build = ::cc::Build::new();
    build.target("riscv64gc-unknown-linux-gnu").host("x86_64-unknown-linux-gnu").opt_level(2);
    build.debug(true).cargo_metadata(false).out_dir(workdir.path("")).file(workdir.path("twice.c"));
    build.compile("twice");
    workdir.run(&format!("{CC} -Iinc main.c libtwice.a")).quiet();
    assert_eq!(run(&workdir, "a.out")?, "8\n");
    Ok(())
}
