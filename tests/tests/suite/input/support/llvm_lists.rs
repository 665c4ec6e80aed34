//! Each name in the lists of LLVM 14 and 22 has a row: those of their headers, and of `llc -mattr=help`.

use std::fs;
use std::process::Command;

use dagsmith::ir::support::{Class, Kind, Table};
use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all};

use super::{LINUX_TARGETS, compile};

const VERSIONS: [u32; 2] = [14, 22];

fn header(version: u32, name: &str) -> Result<String> {
    let folder = Command::new(format!("llvm-config-{version}")).arg("--includedir").text()?;
    Ok(fs::read_to_string(format!("{}/llvm/{name}", folder.trim()))?)
}

/// The text in the first pair of quotes after each `opening`.
fn quoted_after<'a>(text: &'a str, opening: &str) -> Vec<&'a str> {
    text.split(opening).skip(1).filter_map(|rest| rest.split('"').nth(1)).collect()
}

/// Fails unless there are at least `floor` names, and each has a row of one of `kinds`.
fn expect_rows(table: &Table, kinds: &[Kind], names: &[impl AsRef<str>], floor: usize) {
    assert!(names.len() >= floor, "only {} names of {kinds:?} were found", names.len());
    let lacks_row = |name: &&str| kinds.iter().all(|&kind| table.find(kind, name, "").is_none());
    let missing: Vec<&str> = names.iter().map(AsRef::as_ref).filter(lacks_row).collect();
    assert!(missing.is_empty(), "{kinds:?} lacks {missing:?}");
}

#[test]
#[ignore = "needs llvm-14-dev and llvm-22-dev"]
fn every_attribute_metadata_kind_and_bundle_has_a_row() -> Result {
    let table = Table::default();
    for version in VERSIONS {
        let definitions = header(version, "IR/Attributes.td")?;
        let definitions: Vec<&str> =
            definitions.split("\ndef ").skip(1).filter_map(|rest| rest.split(';').next()).collect();
        let names = |keep: &dyn Fn(&str) -> bool| -> Vec<&str> {
            let kept = definitions
                .iter()
                .filter(|text| text.contains("Attr<\"") && !text.contains("Rule") && keep(text));
            kept.filter_map(|text| text.split('"').nth(1)).collect()
        };
        let is_string = |text: &str| text.contains("StrBoolAttr") || text.contains("StrAttr");
        expect_rows(&table, &[Kind::StringAttribute], &names(&is_string), 8);
        let on_values = names(&|text| text.contains("ParamAttr") || text.contains("RetAttr"));
        expect_rows(&table, &[Kind::ParameterAttribute], &on_values, 25);
        // On a call, `preallocated` only stands beside the same attribute of an argument.
        let on_functions = names(&|text| {
            text.contains("FnAttr") && !is_string(text) && !text.contains("\"preallocated")
        });
        expect_rows(&table, &[Kind::FunctionAttribute], &on_functions, 50);

        let kinds = header(version, "IR/FixedMetadataKinds.def")?;
        expect_rows(&table, &[Kind::Metadata], &quoted_after(&kinds, "\nLLVM_FIXED_MD_KIND("), 30);
        let context = header(version, "IR/LLVMContext.h")?;
        let tags = context.lines().filter(|line| line.trim_start().starts_with("OB_"));
        let tags: Vec<&str> = tags.filter_map(|line| line.split('"').nth(1)).collect();
        expect_rows(&table, &[Kind::Bundle], &tags, 7);
    }
    Ok(())
}

#[test]
#[ignore = "needs llvm-14 and llvm-22"]
fn every_feature_has_a_row() -> Result {
    for (target, triple) in LINUX_TARGETS {
        for version in VERSIONS {
            let mut llc = Command::new(format!("llc-{version}"));
            let help = llc.args(["-mtriple", triple, "-mattr=help"]).run()?.stderr;
            let help = String::from_utf8_lossy(&help);
            let list = help.split("Available features").nth(1).unwrap_or_default();
            let lines = list.lines().skip(2).take_while(|line| !line.is_empty());
            let names = lines.filter_map(|line| line.split_whitespace().next());
            let undeclared = names.filter(|name| target.features().all(|it| it.name != *name));
            let words: Vec<String> = undeclared.map(|name| format!("+{name}")).collect();
            expect_rows(&target.support(), &[Kind::Feature], &words, 60);
        }
    }
    Ok(())
}

/// The members of the C++ enumeration `name`, each with what follows it.
fn enumerators(header: &str, name: &str) -> Vec<String> {
    let body =
        header.split(name).nth(1).and_then(|rest| rest.split("};").next()).unwrap_or_default();
    let code: String = body.lines().filter_map(|line| line.split("//").next()).collect();
    code.split(',')
        .map(|member| member.trim().into())
        .filter(|it: &String| !it.is_empty())
        .collect()
}

#[test]
#[ignore = "needs llvm-14-dev and llvm-22-dev"]
fn every_part_of_a_triple_has_a_row() -> Result {
    // A part is its enumerator in lower case, but for these.
    #[rustfmt::skip]
    const SPELLINGS: &[(&str, &str)] = &[
        ("Freescale", "fsl"), ("ImaginationTechnologies", "img"), ("MipsTechnologies", "mti"), ("OpenEmbedded", "oe"),
        ("HermitCore", "hermit"), ("GNUILP32", "gnu_ilp32"), ("OpenHOS", "ohos"),
    ];
    for (version, file) in [(14, "ADT/Triple.h"), (22, "TargetParser/Triple.h")] {
        let header = header(version, file)?;
        let lists = ["VendorType", "OSType", "EnvironmentType", "ObjectFormatType"];
        let members =
            lists.iter().flat_map(|list| enumerators(&header, &format!("enum {list} {{")));
        let spell = |member: String| match SPELLINGS.iter().find(|spelling| spelling.0 == member) {
            Some(spelling) => spelling.1.into(),
            None => member.to_lowercase(),
        };
        let is_part =
            |member: &String| !member.starts_with("Unknown") && !member.starts_with("Last");
        let parts: Vec<String> = members.filter(is_part).map(spell).collect();
        expect_rows(&Table::default(), &[Kind::TriplePart], &parts, 70);
    }
    Ok(())
}

#[test]
#[ignore = "needs llvm-22 and llvm-22-dev"]
fn every_convention_is_implemented_by_a_row_or_refused() -> Result {
    let members = enumerators(&header(22, "IR/CallingConv.h")?, "enum {");
    let numbers = members.iter().filter_map(|member| member.split_once('=')?.1.trim().parse().ok());
    let numbers: Vec<u32> = numbers.collect();
    assert!(numbers.len() >= 70, "{numbers:?}");

    // LLVM prints the keyword of each.
    let folder = scratch()?;
    let declare = |(index, number)| format!("declare cc {number} void @f{index}()\n");
    fs::write(
        folder.path().join("all.ll"),
        numbers.iter().enumerate().map(declare).collect::<String>(),
    )?;
    let printed = Command::new("opt-22")
        .args(["-disable-verify", "-S", "all.ll"])
        .current_dir(&folder)
        .text()?;
    let heads =
        printed.lines().filter_map(|line| line.strip_prefix("declare")?.split("void").next());
    let keywords = heads.map(|head| if head.trim().is_empty() { "ccc" } else { head.trim() });
    let conventions: Vec<(u32, &str)> = numbers.iter().copied().zip(keywords).collect();
    assert_eq!(conventions.len(), numbers.len());

    LINUX_TARGETS.iter().try_for_each(|(target, _)| {
        let table = target.support();
        check_all(&conventions, |(number, keyword)| {
            let row = table.find(Kind::Convention, keyword, "");
            let is_implemented = row.is_some_and(|row| row.class == Class::Implemented);
            let definition = format!("define cc {number} void @f() {{ ret void }}");
            let call =
                format!("define void @f(ptr %p) {{ call cc {number} void %p()\n ret void }}");
            match [definition, call].map(|ir| compile(target, ir).is_ok()) {
                found if found == [is_implemented; 2] => Ok(Verdict::Passed),
                found => Err(Failure(format!(
                    "on {}, a definition and a call compile: {found:?}",
                    target.name
                ))),
            }
        })
    })
}
