//! The files that a build leaves: whose objects they are, and how another machine's programs run.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_harness::{Failure, Machine, Result, Run, scratch};

/// What other back ends leave in an object, as `readelf` shows its sections and its comment.
const MARKS: [(&str, &str); 2] = [(".llvm_addrsig", "LLVM"), ("GCC: (", "GCC")];

/// Fails unless `tree` has objects, and none is from LLVM's back end or GCC's.
pub fn check_objects(tree: &Path) -> Result {
    let objects = find(tree, &["(", "-name", "*.o", "-o", "-name", "*.lo", ")"])?;
    let mut count = 0;
    for object in objects {
        if elf_machine(&object)?.is_none() {
            continue;
        }
        count += 1;
        let mut readelf = Command::new("readelf");
        let shown = readelf.args(["-SW", "--string-dump=.comment"]).arg(&object).text()?;
        if let Some((_, back_end)) = MARKS.iter().find(|(mark, _)| shown.contains(mark)) {
            return Err(Failure(format!("{back_end} compiled {}", object.display())));
        }
    }
    if count == 0 { Err(Failure("the build left no object".into())) } else { Ok(()) }
}

/// Hides each program in `tree` that is not the host's, and puts a script that emulates it in its
/// place. Tests can then start it in any way, as they could with `binfmt_misc`, which needs root. The
/// script has the program's date, so `make` sees no change.
pub fn emulate_programs(tree: &Path, machine: Machine) -> Result {
    let host = elf_machine(Path::new("/bin/sh"))?;
    let programs =
        ["-perm", "-u+x", "!", "-name", ".*", "!", "-name", "*.so", "!", "-name", "*.so.*"];
    for program in find(tree, &programs)? {
        let found = elf_machine(&program)?;
        if found.is_none() || found == host {
            continue;
        }
        let name = program.file_name().unwrap_or_default().display();
        let hidden = program.with_file_name(format!(".{name}"));
        fs::rename(&program, &hidden)?;
        let qemu = format!("qemu-{} -L /usr/{}", machine.arch(), machine.triple);
        write_script(&program, &format!("exec {qemu} -0 \"$0\" {} \"$@\"", quoted(&hidden)))?;
        File::open(&program)?.set_modified(hidden.metadata()?.modified()?)?;
    }
    Ok(())
}

/// The regular files under `tree` that pass the `tests` of `find`.
fn find(tree: &Path, tests: &[&str]) -> Result<Vec<PathBuf>> {
    let found = Command::new("find").arg(tree).args(["-type", "f"]).args(tests).text()?;
    Ok(found.lines().map(PathBuf::from).collect())
}

/// The bytes of `e_machine`, if the file is ELF.
fn elf_machine(path: &Path) -> Result<Option<[u8; 2]>> {
    let mut header = Vec::new();
    File::open(path)?.take(20).read_to_end(&mut header)?;
    Ok(match header[..] {
        [0x7f, b'E', b'L', b'F', .., first, second] if header.len() == 20 => Some([first, second]),
        _ => None,
    })
}

/// Writes an executable shell script.
pub fn write_script(path: &Path, body: &str) -> Result {
    fs::write(path, format!("#!/bin/sh\n{body}\n"))?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755))?)
}

/// `path` as one word of a shell script.
pub fn quoted(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', r"'\''"))
}

#[test]
#[ignore = "needs clang-22 and gcc"]
fn objects_of_other_back_ends_are_noticed() -> Result {
    assert!(check_objects(scratch()?.path()).is_err());
    let workdir = crate::workdir().with("f.c", "int f(void) { return 1; }");
    workdir.run("cc -c f.c").quiet();
    check_objects(&workdir.path(""))?;
    for (compiler, back_end) in [("clang-22", "LLVM"), ("gcc", "GCC")] {
        workdir.tool(compiler).args(["-c", "f.c", "-o", "other.o"]).run()?;
        assert!(check_objects(&workdir.path("")).unwrap_err().0.starts_with(back_end));
    }
    Ok(())
}
