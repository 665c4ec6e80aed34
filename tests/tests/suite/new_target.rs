//! `new-target`, and the tutorial that starts from it.

use std::path::Path;

use dagsmith_tests::desk::{Desk, Outcome};
use dagsmith_tests::fixture;

use crate::desk;

#[test]
fn the_crate_has_the_name_that_it_was_given() {
    let desk = desk();
    desk.run("new-target my_cpu").quiet();
    assert!(desk.read("my_cpu/Cargo.toml").contains("name = \"my_cpu\""));
    assert!(desk.read("my_cpu/src/main.rs").contains("my_cpu::TARGET"));
}

#[test]
fn nothing_is_written_for_a_bad_request() {
    let desk = desk().with("taken/notes.txt", "mine");
    desk.run("new-target My-CPU").fails(&["cannot name a target"]);
    desk.run("new-target match").fails(&["cannot name a target"]);
    desk.run("new-target demo --path taken").fails(&["not an empty folder"]);
    desk.run("new-target demo --dagsmith-path taken").fails(&["not a checkout"]);
    assert_eq!(
        (desk.names(), desk.read("taken/notes.txt")),
        (vec!["taken".to_owned()], "mine".to_owned())
    );
}

/// Runs cargo in the new crate. What it builds is kept for the next run.
fn cargo(desk: &Desk, words: &str) -> Outcome {
    let mut command = desk.tool(env!("CARGO"));
    command.current_dir(desk.path("demo")).args(words.split_whitespace());
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-target"));
    Outcome::of(command.env("CARGO_PROFILE_DEV_DEBUG", "false"), "")
}

/// Applies the tutorial's `diff` blocks, one after another. Each starts with the name of its file.
fn edits() -> impl Iterator<Item = impl Fn(&Desk)> {
    let page = std::fs::read_to_string(fixture("../docs/new-target.md")).unwrap();
    let blocks: Vec<String> = page
        .split("```diff\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect();
    blocks.into_iter().map(|block| {
        move |desk: &Desk| {
            let (heading, lines) = block.split_once('\n').unwrap();
            let side = |other: char| {
                lines
                    .lines()
                    .filter(|line| !line.starts_with(other))
                    .map(|line| format!("{}\n", &line[1..]))
                    .collect::<String>()
            };
            let name = format!("demo/{}", heading.trim_start_matches("--- "));
            let old = desk.read(&name);
            assert!(old.contains(&side('+')), "{name} does not have\n{}", side('+'));
            std::fs::write(desk.path(&name), old.replacen(&side('+'), &side('-'), 1)).unwrap();
        }
    })
}

/// Changes to the template's convention that the stand-in's own would contradict.
const OTHER_CONVENTIONS: [(&str, &str); 4] = [
    ("stack_align: 8", "stack_align: 4"),
    ("any  if BYVAL        => CopyToStack;", ""),
    ("word unless VARIADIC", "word"),
    (
        "stack_align: 8,",
        "stack_align: 8, va_list: { use dagsmith::desc::cc::{VaField, VaList};
            VaList::Record { banks: &[], fields: &[VaField::Area, VaField::Stack] } },",
    ),
];

#[test]
#[ignore = "needs clang, and builds a crate"]
fn the_tutorial_works() {
    let (desk, mut edits) = (desk(), edits());
    desk.run(&format!("new-target demo --dagsmith-path {}", fixture("..").display())).quiet();
    let greets =
        || assert_eq!(cargo(&desk, "run -q -- run hello.c").quiet(), "hello from (360, -480)\n");
    let check = || cargo(&desk, "run -q -- check-target -programs=30");
    cargo(&desk, "test").says(&[]);
    greets();

    edits.next().unwrap()(&desk);
    assert!(cargo(&desk, "run -q -- cc -O2 -S hello.c -o -").quiet().contains("\tmul\t"));
    greets();

    edits.next().unwrap()(&desk);
    assert!(check().fails(&[]).out.contains("halve (src/patterns.rs"));
    edits.next().unwrap()(&desk);
    check().quiet();

    edits.next().unwrap()(&desk);
    assert!(desk.read("demo/src/lib.rs").contains("BYTE_ORDER: ByteOrder = ByteOrder::Big"));
    assert!(check().quiet().contains("ok    C programs: 2 checked"));
    greets();
    assert!(edits.next().is_none());

    let macros = cargo(&desk, "run -q -- cc -E -dM hello.c").quiet().to_lowercase();
    assert!(!macros.contains("mips") && !macros.contains("sparc"), "{macros}");
    let original = desk.read("demo/src/abi.rs");
    for (old, new) in OTHER_CONVENTIONS {
        assert!(original.contains(old), "{old}");
        std::fs::write(desk.path("demo/src/abi.rs"), original.replace(old, new)).unwrap();
        let report = cargo(&desk, "run -q -- check-target -programs=0").quiet();
        assert!(report.contains("ok    C programs: 2 checked"), "{new}\n{report}");
    }
}
