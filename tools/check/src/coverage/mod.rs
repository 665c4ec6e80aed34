//! Which operations the target cannot compile, even by expansion, and what it should add.
//!
//! Each operation is a small function, which is taken through selection. To find what would close
//! the gap, the target is given imaginary instructions, and they are taken away again while
//! everything still compiles.

mod imaginary;

use dagsmith_codegen::{Boundary, Compiler};
use dagsmith_desc::Target;
use imaginary::Candidate;

use crate::subject::{Subject, Variant};
use crate::{Progress, Section};

/// The most sets of imaginary instructions that are tried for one that is smaller still.
const MAX_TRIES: usize = 300;

struct Probe {
    name: String,
    /// The body of a function with the parameters `%a` and `%b` of type `ty`, and `ptr %p`.
    body: String,
    ty: String,
}

#[rustfmt::skip]
const BINARY: &[&str] = &["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor", "shl", "lshr", "ashr"];
const PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// The names and bodies of the probes that are made for each integer type `T`.
#[rustfmt::skip]
const TYPED: &[(&str, &str)] = &[
    ("a constant",  "ret T 93"),
    ("load",        "%r = load T, ptr %p\nret T %r"),
    ("store",       "store T %a, ptr %p\nret T %a"),
    ("sext",        "%w = sext T %a to i128\n%h = lshr i128 %w, 64\n%r = trunc i128 %h to T\nret T %r"),
    ("zext",        "%w = zext T %a to i128\nstore i128 %w, ptr %p\nret T %a"),
    ("select",      "%c = load i1, ptr %p\n%r = select i1 %c, T %a, T %b\nret T %r"),
    ("ctpop",       "%r = call T @llvm.ctpop.T(T %a)\nret T %r"),
    ("ctlz",        "%r = call T @llvm.ctlz.T(T %a, i1 false)\nret T %r"),
    ("fshl",        "%r = call T @llvm.fshl.T(T %a, T %b, T %b)\nret T %r"),
    ("sadd.sat",    "%r = call T @llvm.sadd.sat.T(T %a, T %b)\nret T %r"),
    ("float add",   "%x = sitofp T %a to float\n%y = fadd float %x, 1.5\n%r = fptosi float %y to T\nret T %r"),
    ("double less", "%x = uitofp T %a to double\n%c = fcmp olt double %x, 2.5\n%r = zext i1 %c to T\nret T %r"),
];

#[rustfmt::skip]
const UNTYPED: &[(&str, &str)] = &[
    ("a return",            "ret T %a"),
    ("a large constant",    "store i64 -81985529216486895, ptr %p\nret T %a"),
    ("a global's address",  "store ptr @global, ptr %p\nret T %a"),
    ("a local's address",   "%m = alloca T\nstore ptr %m, ptr %p\nret T %a"),
    ("a dynamic alloca",    "%m = alloca i8, T %a\nstore ptr %m, ptr %p\nret T %a"),
    ("a direct call",       "call void @function()\nret T %a"),
    ("an indirect call",    "call void %p()\nret T %a"),
    ("an indirect jump",    "indirectbr ptr %p, [label %x, label %y]\nx:\nret T %a\ny:\nret T %b"),
    ("a switch",            "switch T %a, label %x [T 1, label %y T 2, label %z T 3, label %w T 4, label %y T 5, label %z T 6, label %w]\n\
                             x:\nret T %a\ny:\nret T %b\nz:\nret T 7\nw:\nret T 9"),
    ("a trap",              "call void @llvm.trap()\nunreachable"),
];

fn probes() -> Vec<Probe> {
    let mut probes = Vec::new();
    let mut add = |name: String, body: &str, ty: &str| {
        probes.push(Probe { name, body: body.replace('T', ty), ty: ty.into() })
    };
    for (name, body) in UNTYPED.iter() {
        add((*name).into(), body, "i8");
    }
    for ty in ["i8", "i16", "i32", "i64"] {
        for op in BINARY {
            add(
                format!("{op} {ty}"),
                &format!("%x = {op} T %a, %b\n%r = {op} T %x, 5\nret T %r"),
                ty,
            );
        }
        for test in PREDICATES {
            let compare = format!("%c = icmp {test} T %a, %b\n");
            add(
                format!("icmp {test} {ty}"),
                &format!("{compare}%r = zext i1 %c to T\nret T %r"),
                ty,
            );
            add(
                format!("branch {test} {ty}"),
                &format!("{compare}br i1 %c, label %x, label %y\nx:\nret T %a\ny:\nret T %b"),
                ty,
            );
        }
        for (name, body) in TYPED.iter() {
            add(format!("{name} {ty}"), body, ty);
        }
    }
    probes
}

pub(crate) fn check(subject: &Subject, section: &mut Section, progress: &mut dyn Progress) {
    let probes = probes();
    section.checked = probes.len();
    progress.begin(section.title, probes.len() * subject.variants.len());
    for variant in &subject.variants {
        let outcomes = probes
            .iter()
            .map(|probe| (probe, select(subject.target, variant, &[probe])))
            .inspect(|_| progress.step());
        let (failed, errors): (Vec<&Probe>, Vec<String>) =
            outcomes.filter_map(|(probe, outcome)| Some((probe, outcome.err()?))).unzip();
        if failed.is_empty() {
            continue;
        }
        let names: Vec<&str> = failed.iter().map(|probe| probe.name.as_str()).collect();
        let lines: Vec<String> = names.chunks(6).map(|line| line.join(", ")).collect();
        let evidence = format!("{}\n\nfor {}: {}", lines.join(",\n"), names[0], errors[0]);
        let advice = match closing_set(variant, &failed) {
            Some(set) => {
                let rows = set.iter().map(|candidate| format!("\n      {}", candidate.text));
                format!(
                    "add an instruction or a pattern for each of these, and the rest follows:{}",
                    rows.collect::<String>()
                )
            }
            None => "no basic instruction closes the gap, so start from that error".into(),
        };
        section.fail(
            format!("{} operations cannot be compiled with {}", failed.len(), variant.flags()),
            evidence,
            advice,
        );
        section.blocks_programs = true;
        return;
    }
}

/// Takes `probes` through selection for `target`.
fn select(target: &'static Target, variant: &Variant, probes: &[&Probe]) -> Result<(), String> {
    let mut text = String::from(
        "@global = external dso_local global i8\ndeclare dso_local void @function()\n",
    );
    for (index, Probe { body, ty, .. }) in probes.iter().enumerate() {
        text += &format!("define {ty} @probe{index}({ty} %a, {ty} %b, ptr %p) {{\n{body}\n}}\n");
    }
    let mut options = variant.options();
    options.passes.stop = Some(Boundary::After("isel".into()));
    let compiled =
        Compiler::new(&[target], options).and_then(|compiler| compiler.compile(text, &mut ()));
    compiled.map(drop).map_err(|error| error.message().into())
}

/// The fewest imaginary instructions with which all of `failed` compile.
fn closing_set(variant: &Variant, failed: &[&Probe]) -> Option<Vec<Candidate>> {
    let candidates = imaginary::candidates(&variant.machine)?;
    let closes = |set: u32| {
        let chosen: Vec<Candidate> = members(set).map(|index| candidates[index]).collect();
        select(imaginary::extend(variant.machine.target(), &chosen), variant, failed).is_ok()
    };
    let all = Some((1 << candidates.len()) - 1).filter(|&all| closes(all))?;
    let mut best = members(all).rev().fold(all, |set, index| {
        Some(set & !(1 << index)).filter(|&less| closes(less)).unwrap_or(set)
    });

    // None of `best` can go, but several may give way to one other. Those without which nothing
    // works are in every set, which leaves few sets to try.
    let vital: u32 = members(best).map(|index| 1 << index).filter(|bit| !closes(all & !bit)).sum();
    let mut sets = vec![vital];
    let mut tries = 0;
    while sets.first().is_some_and(|set| set.count_ones() < best.count_ones()) && tries < MAX_TRIES
    {
        best =
            sets.iter().take(MAX_TRIES - tries).copied().find(|&set| closes(set)).unwrap_or(best);
        tries += sets.len();
        let later = |set: u32| {
            members(all & !vital)
                .filter(move |&index| (set & !vital) >> index == 0)
                .map(move |index| set | 1 << index)
        };
        sets = sets.into_iter().flat_map(later).collect();
    }
    Some(members(best).map(|index| candidates[index]).collect())
}

fn members(set: u32) -> impl DoubleEndedIterator<Item = usize> {
    (0..32).filter(move |index| set >> index & 1 != 0)
}
