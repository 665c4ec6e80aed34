//! `docs/support.md` is the table, printed. `DAGSMITH_UPDATE=1` prints it again.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;

use dagsmith::TARGETS;
use dagsmith::ir::support::{Class, Kind, Row, Scope, general_rows};
use dagsmith_harness::{Result, repository};

use super::LINUX_TARGETS;

/// What follows this line is printed from the rows.
const MARKER: &str = "<!-- The rest is printed from the rows. -->\n";

const HEADINGS: [(Kind, &str); 14] = [
    (Kind::FunctionAttribute, "Function attributes"),
    (Kind::ParameterAttribute, "Parameter attributes"),
    (Kind::StringAttribute, "String attributes"),
    (Kind::GlobalProperty, "Properties of globals"),
    (Kind::Convention, "Calling conventions"),
    (Kind::Bundle, "Operand bundles"),
    (Kind::Metadata, "Attached metadata"),
    (Kind::NamedMetadata, "Named metadata"),
    (Kind::ModuleFlag, "Module flags"),
    (Kind::TriplePart, "Parts of a triple"),
    (Kind::LayoutItem, "Items of a data layout"),
    (Kind::AddressSpace, "Address spaces"),
    (Kind::Clobber, "Clobbers"),
    (Kind::Feature, "Features"),
];

fn line(names: impl Iterator<Item = String>, class: &str, reason: &str) -> String {
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    format!("| {} | {class} | {reason} |\n", names.join(", "))
}

fn row_line(row: &Row) -> String {
    let class = match (row.class, row.scope) {
        (Class::Implemented, _) => "Implemented".into(),
        (Class::Harmless, _) => "Harmless".into(),
        (Class::Refused, Scope::With(attribute)) => format!("Refused with `{attribute}`"),
        (Class::Refused, Scope::Calls) => "Refused, in a call too".into(),
        (Class::Refused, _) => "Refused".into(),
    };
    line(row.names().map(String::from), &class, row.reason)
}

/// A table for each kind. `features` is the line of those that a target declares.
fn section(page: &mut String, title: &str, rows: &[&Row], features: &str) {
    _ = write!(page, "\n## {title}\n");
    for (kind, heading) in HEADINGS {
        let mut lines = String::from(if kind == Kind::Feature { features } else { "" });
        lines.extend(rows.iter().filter(|row| row.kind == kind).map(|row| row_line(row)));
        if !lines.is_empty() {
            _ = write!(
                page,
                "\n### {heading}\n\n| Names | Class | Effect or reason |\n|---|---|---|\n{lines}"
            );
        }
    }
}

#[test]
fn the_page_follows_the_table() -> Result {
    let path = repository().join("docs/support.md");
    let found = fs::read_to_string(&path)?;
    let (introduction, _) = found.split_once(MARKER).expect("the page has its marker");
    let mut page = format!("{introduction}{MARKER}");
    section(&mut page, "Every target", &general_rows().collect::<Vec<_>>(), "");
    for (target, _) in LINUX_TARGETS {
        let declared = target.features().map(|feature| format!("+{}", feature.name));
        let features = line(declared, "Implemented", "`-mattr=help` describes each");
        let title = target.name.replace("myriscvx64", "myriscvx32 and myriscvx64");
        section(&mut page, &title, &target.support_rows().collect::<Vec<_>>(), &features);
    }
    if std::env::var_os("DAGSMITH_UPDATE").is_some() {
        return Ok(fs::write(path, page)?);
    }
    let stale = page.lines().zip(found.lines()).find(|(wanted, found)| wanted != found);
    assert!(page == found, "run this test with DAGSMITH_UPDATE=1; the first change is {stale:?}");
    Ok(())
}

#[test]
fn no_name_has_two_classes() {
    let check = |rows: Vec<&Row>, declared: Vec<String>| {
        let mut seen: HashSet<_> = declared.iter().map(|name| (Kind::Feature, &name[..])).collect();
        for row in rows.iter().filter(|row| !matches!(row.scope, Scope::With(_))) {
            assert!(HEADINGS.iter().any(|heading| heading.0 == row.kind), "{row:?}");
            for name in row.names() {
                assert!(!name.is_empty() && seen.insert((row.kind, name)), "`{name}` has two rows");
            }
        }
    };
    check(general_rows().collect(), Vec::new());
    for target in TARGETS {
        let declared = target.features().map(|feature| format!("+{}", feature.name));
        check(target.support_rows().collect(), declared.collect());
    }
}
