//! The README and the pages under `docs/` stay true: their links lead somewhere, the page on the
//! command line has every flag, and their `console` blocks print what they show.
//!
//! In a `console` block, a line that starts with `$ ` runs in a shell, in a folder that holds a
//! copy of `docs/`. The lines under it must appear in its output in that order, white space aside;
//! `...` marks lines left out.

use std::fs;
use std::path::{Path, PathBuf};

use dagsmith_harness::{Failure, Result, Run, repository};
use dagsmith_tests::workdir::{Outcome, Workdir};
use dagsmith_tests::{Verdict, check_all, fixtures};

fn pages() -> Result<Vec<PathBuf>> {
    Ok([vec![repository().join("README.md")], fixtures("../docs", &["md"])?].concat())
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() -> Result {
    let readme = fs::read_to_string(repository().join("README.md"))?;
    check_all(pages()?, |page| {
        let name = page.file_name().unwrap_or_default().to_string_lossy();
        if name != "README.md" && !readme.contains(&format!("(docs/{name})")) {
            return Err(Failure("the README does not link to it".into()));
        }
        let text = fs::read_to_string(page)?;
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        let mut files = links.filter(|link| !link.is_empty() && !link.contains("://"));
        match files.find(|link| !page.with_file_name(link).exists()) {
            Some(link) => Err(Failure(format!("there is no {link}"))),
            None => Ok(Verdict::Passed),
        }
    })
}

#[test]
fn every_flag_and_command_is_documented() -> Result {
    let manual = fs::read_to_string(repository().join("docs/command-line.md"))?;
    let help = crate::workdir().run("--help").quiet();
    let rows = help.lines().filter_map(|line| line.strip_prefix("  "));
    let names: Vec<&str> = rows.filter_map(|row| row.split([' ', '=', '0']).next()).collect();
    assert!(names.contains(&"-filetype") && names.contains(&"cc"));
    let is_documented = |name: &&str| {
        manual.contains(&format!("`{name}")) || manual.contains(&format!("`dagsmith {name}"))
    };
    let missing: Vec<&str> = names.into_iter().filter(|name| !is_documented(name)).collect();
    assert!(missing.is_empty(), "docs/command-line.md lacks {missing:?}");
    Ok(())
}

#[test]
fn the_reference_pages_have_every_field_and_variant() -> Result {
    let references: [(&str, &str, &[&str]); 3] = [
        ("frame.md", "hooks/frame.rs", &["struct Frame "]),
        ("convention.md", "cc/mod.rs", &["struct Convention ", "enum Action ", "enum VaField "]),
        (
            "object-format.md",
            "object.rs",
            &["struct ObjectFormat ", "enum Base ", "enum DataAction "],
        ),
    ];
    for (page, source, items) in references {
        let text = fs::read_to_string(repository().join("docs").join(page))?;
        let source = fs::read_to_string(repository().join("isel/desc/src").join(source))?;
        for item in items {
            let body = source.split(item).nth(1).and_then(|rest| rest.split("\n}").next());
            let members = body.unwrap_or_default().lines().skip(1).map(str::trim);
            let names: Vec<&str> = members
                .filter(|line| !line.starts_with('/'))
                .filter_map(|line| line.trim_start_matches("pub ").split([':', '(', ',']).next())
                .collect();
            assert!(!names.is_empty(), "{item} has no members");
            for name in names {
                assert!(text.contains(&format!("`{name}")), "{page} lacks `{name}`");
            }
        }
    }
    Ok(())
}

#[cfg(unix)]
#[test]
#[ignore = "needs the packages in .ci/packages"]
fn console_blocks_print_what_they_show() -> Result {
    let has_block =
        |page: &PathBuf| fs::read_to_string(page).is_ok_and(|text| text.contains("```console"));
    check_all(pages()?.into_iter().filter(has_block), |page| {
        let workdir = crate::workdir();
        workdir.tool("cp").arg("-R").arg(repository().join("docs")).arg(".").run()?;
        fs::create_dir(workdir.path("bin"))?;
        std::os::unix::fs::symlink(crate::dagsmith_path(), workdir.path("bin/dagsmith"))?;
        run_page(&workdir, page).map(|()| Verdict::Passed)
    })
}

fn run_page(workdir: &Workdir, page: &Path) -> Result {
    let text = fs::read_to_string(page)?.replace("\\\n", " ");
    let blocks = text.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let script = format!("exec 2>&1; PATH=$PWD/bin:$PATH; {command}");
        let Outcome { status, out, .. } = Outcome::of(workdir.tool("sh").args(["-c", &script]), "");
        let mut printed = out.lines().map(words);
        let mut shown =
            shown.lines().map(words).filter(|line| !matches!(&line[..], "" | "...")).peekable();
        let wanted = i32::from(shown.peek().is_some_and(|line| line.starts_with("error")));
        if status != Some(wanted) || !shown.all(|line| printed.any(|found| found == line)) {
            return Err(Failure(format!("`{command}` ended with {status:?} and printed\n{out}")));
        }
    }
    Ok(())
}
