//! dagsmith as the compiler of make, CMake, Meson, libtool and the `cc` crate.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Machine, Program, Result, Run};
use dagsmith_tests::desk::{Desk, Outcome};

use super::{CC, desk, run};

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
fn installed() -> Result<Desk> {
    let desk =
        desk().with("next.S", NEXT).with("next_main.c", USES_NEXT).with("catch.cpp", CATCHES);
    fs::create_dir(desk.path("bin"))?;
    symlink(std::path::absolute(crate::dagsmith_path())?, desk.path("bin/dagsmith"))?;
    // Another process copies it: a thread that forks while this one writes would make the file busy.
    desk.tool("cp").args([env!("CARGO_BIN_EXE_launcher-under-test"), "bin/dagsmith-cc"]).run()?;
    symlink("dagsmith-cc", desk.path("bin/dagsmith-c++"))?;
    Ok(desk)
}

/// A shell script, with the installed commands as `CC` and `CXX`.
fn shell(desk: &Desk, script: &str) -> Command {
    let mut shell = desk.tool("sh");
    shell.args(["-ec", &format!("PATH=$PWD/bin:$PATH; {script}")]);
    shell.env("CC", "dagsmith-cc").env("CXX", "dagsmith-c++");
    shell
}

/// clang's own back end would have added this section.
fn assert_ours(desk: &Desk, object: &str) {
    let bytes = desk.read(object);
    assert!(bytes.contains(".text") && !bytes.contains(".llvm_addrsig"), "{object}");
}

#[test]
#[ignore = "needs clang-22"]
fn the_name_of_the_command_chooses_the_target_and_the_language() -> Result {
    let desk = installed()?;
    let host = format!("#define __{}", std::env::consts::ARCH.trim_end_matches("64"));
    for (name, file, flags, wanted) in [
        ("cc", "dagsmith-cc", "", host.as_str()),
        ("riscv64-linux-gnu-dagsmith-cc", "dagsmith-cc", "", "__riscv_xlen 64"),
        ("aarch64-linux-gnu-dagsmith-c++", "dagsmith-cc", "", "__aarch64__"),
        ("aarch64-linux-gnu-dagsmith-cxx", "dagsmith", "", "__cplusplus"),
        ("tiny16-dagsmith-cc", "dagsmith", "", "__tiny16__"),
        ("x86_64-linux-gnu-dagsmith-cc", "dagsmith", "--target=myriscvx32", "__riscv_xlen 32"),
    ] {
        symlink(file, desk.path(&format!("bin/{name}")))?;
        let macros = shell(&desk, &format!("{name} {flags} -w -E -dM twice.c")).text()?;
        assert!(macros.contains(wanted), "{name}");
    }
    fs::remove_file(desk.path("bin/dagsmith"))?;
    Outcome::of(&mut shell(&desk, "$CC --version"), "").fails(&["the `dagsmith` beside"]);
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
    let desk = installed()?.with("meson.build", build);
    shell(&desk, "meson setup build; ninja -C build").run()?;
    assert_eq!(shell(&desk, "build/p; build/q").text()?, "9\n7\n");
    assert_ours(&desk, "build/p.p/next_main.c.o");
    let rebuilt = shell(&desk, "touch inc/twice.h; ninja -C build -n").text()?;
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
    let desk = installed()?.with("CMakeLists.txt", lists);
    shell(&desk, "cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo; cmake --build build").run()?;
    assert_eq!(shell(&desk, "build/p; build/q").text()?, "9\n7\n");
    assert_ours(&desk, "build/CMakeFiles/p.dir/next_main.c.o");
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
    let desk = installed()?.with("configure.ac", configure).with("Makefile.am", makefile);
    shell(&desk, "autoreconf -i; ./configure; make").run()?;
    assert_eq!(shell(&desk, "./p").text()?, "9\n");
    assert!(desk.path(".libs/libtwice.so").exists() && desk.path(".libs/libtwice.a").exists());
    assert_ours(&desk, ".libs/twice.o");
    Ok(())
}

#[test]
#[ignore = "needs clang-22, make, the cross gcc and qemu-user"]
fn the_makefile_of_bzip2_builds_a_working_program() -> Result {
    let desk = desk();
    desk.tool("cp").arg("-R").arg(Program::BZIP2.folder()?).arg("bzip2").run()?;
    desk.tool("make").args(["-C", "bzip2", "bzip2", &format!("CC={}", compiler())]).run()?;
    let bzip2 = |flag: &str, file: &Path| {
        Machine::RV64GC.runner(&desk.path("bzip2/bzip2"), 60).arg(flag).arg(file).run()
    };
    let (original, packed) = (desk.path("bzip2/bzlib.c"), desk.path("bzlib.c.bz2"));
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
    let desk = desk().with("CMakeLists.txt", lists);
    let flags = ["-B", "build", "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_BUILD_TYPE=Release"];
    let said = desk.tool("cmake").args(flags).env("CC", compiler()).text()?;
    assert!(said.contains("Detecting C compiler ABI info - done"), "{said}");
    desk.tool("cmake").args(["--build", "build"]).run()?;
    assert_eq!(run(&desk, "build/p")?, "8\n");
    Ok(())
}

/// The crate reads `CC` from the environment, so the test runs itself again with that set.
#[test]
#[ignore = "needs clang-22, the cross gcc and qemu-user"]
fn the_cc_crate_builds_with_it() -> Result {
    if std::env::var("CC") != Ok(compiler()) {
        let mut again = Command::new(std::env::current_exe()?);
        again.args(["--ignored", "--exact", "cc::build_systems::the_cc_crate_builds_with_it"]);
        assert!(again.env("CC", compiler()).text()?.contains("1 passed"));
        return Ok(());
    }
    let desk = desk();
    let mut build = ::cc::Build::new();
    build.target("riscv64gc-unknown-linux-gnu").host("x86_64-unknown-linux-gnu").opt_level(2);
    build.debug(true).cargo_metadata(false).out_dir(desk.path("")).file(desk.path("twice.c"));
    build.compile("twice");
    desk.run(&format!("{CC} -Iinc main.c libtwice.a")).quiet();
    assert_eq!(run(&desk, "a.out")?, "8\n");
    Ok(())
}
