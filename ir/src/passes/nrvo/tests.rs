//! Each rule of the pass, on the smallest function that shows it.

use super::{RemarkKind, Scope, nrvo};
use crate::{Body, Module, Result};

const PRELUDE: &str = r#"
@returned = constant [9 x i8] c"returned\00"
@file = constant [4 x i8] c"f.c\00"
@global = global ptr null
declare void @make(ptr sret([16 x i8]))
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind
declare void @read(ptr captures(none) readonly) memory(argmem: read) nounwind
declare void @keep(ptr)
declare ptr @same(ptr)
declare void @other()
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.var.annotation.p0.p0(ptr, ptr, ptr, i32, ptr)
"#;

const SLOT: &str = "ptr dead_on_unwind noalias sret([32 x i8]) align 8 %slot";

/// Spells out one statement of the tests' shorthand; anything else is IR already.
fn expand(statement: &str) -> String {
    match *statement.split_whitespace().collect::<Vec<_>>() {
        ["copy", to, from] => {
            format!("call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 16, i1 false)")
        }
        ["make", at] => format!("call void @make(ptr sret([16 x i8]) {at})"),
        [name @ ("fill" | "read" | "keep"), at] => format!("call void @{name}(ptr {at})"),
        [name @ ("start" | "end"), at] => format!("call void @llvm.lifetime.{name}.p0(ptr {at})"),
        ["other"] => "call void @other()".into(),
        ["assert", at] => format!(
            "call void @llvm.var.annotation.p0.p0(ptr {at}, ptr @returned, ptr @file, i32 7, ptr null)"
        ),
        _ => statement.into(),
    }
}

struct Outcome {
    elided: u32,
    reasons: String,
    text: String,
}

/// Runs the pass on `code`, whose statements end in `;` and which has the locals `%a` and `%b`.
fn run_with(slot: &str, scope: Scope, code: &str) -> Result<Outcome> {
    let code: Vec<String> = code.split(';').map(expand).collect();
    let source = format!(
        "{PRELUDE}define void @f({slot}, i1 %c, ptr %p) personality ptr @personality {{
         entry:\n%a = alloca [16 x i8], align 8\n%b = alloca [16 x i8], align 8\n{}\nret void\n}}",
        code.join("\n")
    );
    let module = Module::read(source)?;
    let mut body = Body::new();
    module.read_body(module.find("f").unwrap(), &mut body)?;
    let mut remarks = Vec::new();
    let elided = nrvo(&module, &mut body, scope, Some(&mut remarks))?;
    module.verify_body(&body)?;
    let (passed, missed): (Vec<_>, _) = remarks.iter().partition(|r| r.kind == RemarkKind::Passed);
    assert_eq!(passed.len(), elided as usize);
    let reasons = missed.iter().map(|remark| format!("{}\n", remark.message)).collect();
    Ok(Outcome { elided, reasons, text: module.print_body(&body) })
}

#[track_caller]
fn elides(code: &str) -> String {
    let outcome = run_with(SLOT, Scope::All, code).unwrap();
    assert!(outcome.elided > 0 && !outcome.text.contains("memcpy"), "{}", outcome.reasons);
    outcome.text
}

#[track_caller]
fn keeps_with(slot: &str, code: &str, reason: &str) {
    let Outcome { reasons, text, .. } = run_with(slot, Scope::All, code).unwrap();
    assert!(reasons.contains(reason) && text.contains("memcpy"), "{reasons}{text}");
}

#[track_caller]
fn keeps(code: &str, reason: &str) {
    keeps_with(SLOT, code, reason)
}

#[test]
fn a_returned_local_lives_in_the_slot() {
    let text = elides("start %a; keep %a; copy %slot %a; end %a");
    assert!(text.contains("@keep(ptr %slot)") && !text.contains("lifetime"), "{text}");
}

#[test]
fn locals_live_in_fields_of_the_slot() {
    let text = elides(
        "keep %a; keep %b; %f = getelementptr i8, ptr %slot, i64 16; copy %slot %a; copy %f %b",
    );
    assert!(text.contains("%b = getelementptr inbounds i8, ptr %slot, i64 16"), "{text}");
}

#[test]
fn the_slot_is_handed_down_a_chain() {
    assert!(elides("make %a; copy %b %a; copy %slot %b").contains("i8]) %slot)"));
}

#[test]
fn locals_take_the_slot_in_turn_unless_both_are_live() {
    let choice = "br i1 %c, label %x, label %y; x:; copy %slot %a; ret void; y:";
    elides(&format!("fill %a; {choice}; fill %b; copy %slot %b"));
    keeps(&format!("fill %a; fill %b; {choice}; copy %slot %b"), "while `%a` is live");
}

#[test]
fn a_local_may_be_read_but_not_written_after_the_copy() {
    elides("fill %a; copy %slot %a; read %a");
    keeps("fill %a; copy %slot %a; store i8 1, ptr %a", "`%a` is written");
}

#[test]
fn once_an_address_escapes_calls_use_it_until_its_lifetime_ends() {
    keeps("start %a; keep %a; copy %slot %a; other; end %a", "through its escaped address");
    elides("start %a; keep %a; copy %slot %a; end %a; other");
    keeps("keep %a; copy %slot %a; fence seq_cst", "through its escaped address");
}

#[test]
fn a_stored_address_outlasts_a_lifetime() {
    let code = "start %a; fill %a; copy %slot %a; other; end %a";
    keeps(&format!("store ptr %a, ptr @global; {code}"), "through its escaped address");
}

#[test]
fn the_local_must_fit_and_be_aligned() {
    keeps("%big = alloca [48 x i8]; fill %big; copy %slot %big", "`%big` does not fit");
    keeps("%x = alloca [16 x i8], align 16; fill %x; copy %slot %x", "alignment of 16");
    keeps("fill %a; %f = getelementptr i8, ptr %slot, i64 4; copy %f %a", "would have only 4");
}

#[test]
fn a_local_host_takes_on_the_alignment_of_its_guest() {
    let text = elides("%x = alloca [16 x i8], align 64; make %x; copy %a %x; read %a");
    assert!(text.contains("%a = alloca [16 x i8], align 64"), "{text}");
}

#[test]
fn a_volatile_copy_stays() {
    keeps("call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %a, i64 16, i1 true)", "volatile");
}

#[test]
fn an_address_must_not_be_compared_with_what_may_be_the_slot() {
    let compared = "may be compared";
    keeps("%e = icmp eq ptr %a, %p; copy %slot %a", compared);
    keeps("%q = call ptr @same(ptr %a); %e = icmp eq ptr %q, %p; copy %slot %a", compared);
    keeps("%n = ptrtoint ptr %a to i64; %e = icmp eq i64 %n, 64; copy %slot %a", compared);
    elides("%n = ptrtoint ptr %a to i64; %low = and i64 %n, 7; copy %slot %a");
    elides("%e = icmp eq ptr %a, %b; %z = icmp eq ptr %a, null; copy %slot %a");
}

#[test]
fn the_slot_must_be_dead_on_unwinding_or_nothing_unwind() {
    let slot = "ptr noalias sret([16 x i8]) align 8 %slot";
    keeps_with(slot, "fill %a; other; copy %slot %a", "not dead_on_unwind");
    assert_eq!(run_with(slot, Scope::All, "fill %a; copy %slot %a").unwrap().elided, 1);
}

#[test]
fn others_can_see_a_slot_that_is_not_noalias() {
    let slot = "ptr dead_on_unwind sret([16 x i8]) align 8 %slot";
    keeps_with(slot, "fill %a; %v = load i8, ptr %p; copy %slot %a", "the return slot is live");
}

#[test]
fn a_call_builds_in_its_target_unless_it_can_reach_it() {
    let assign = "start %b; make %b; copy %a %b; end %b";
    elides(&format!("fill %a; {assign}; {assign}; keep %a"));
    keeps(&format!("keep %a; {assign}"), "`%a` has escaped");
    let again = "br i1 %c, label %top, label %out; out:";
    keeps(&format!("br label %top; top:; {assign}; keep %a; {again}"), "`%a` has escaped");
    elides(&format!("br label %top; top:; start %a; {assign}; keep %a; end %a; {again}"));
    keeps("make %b; copy @global %b", "the destination is not a local");
}

#[test]
fn the_target_must_be_dead_if_the_call_unwinds() {
    let code = "fill %a; invoke void @make(ptr sret([16 x i8]) %b) to label %x unwind label %y;
                x:; copy %a %b; read %a; ret void; y:; %e = landingpad { ptr, i32 } cleanup";
    elides(code);
    keeps(&format!("{code}; read %a"), "while `%a` is live");
}

#[test]
fn setjmp_adds_paths_and_forbids_building_in_a_local() {
    let set = "%j = call i32 @setjmp(ptr %p)";
    keeps(&format!("{set}; make %b; copy %a %b"), "calls setjmp");
    elides(&format!("{set}; fill %a; other; copy %slot %a"));
    let branch = "br i1 %c, label %x, label %y; x:; ret void; y:";
    keeps(&format!("{set}; {branch}; fill %a; copy %slot %a; other"), "`%a` is written");
}

#[test]
fn pointers_are_followed_through_scalar_allocas_and_loops() {
    elides(
        "%cell = alloca ptr; store ptr %a, ptr %cell; br label %top;
         top:; %at = load ptr, ptr %cell; store i8 0, ptr %at;
         %next = getelementptr i8, ptr %at, i64 1; store ptr %next, ptr %cell;
         br i1 %c, label %top, label %out; out:; copy %slot %a; other",
    );
}

#[test]
fn a_cleanup_switch_does_not_lead_from_a_return_back_into_the_loop() {
    elides(
        "%dest = alloca i32; br label %top;
         top:; start %a; fill %a; br i1 %c, label %return, label %continue;
         return:; copy %slot %a; store i32 1, ptr %dest; br label %cleanup;
         continue:; store i32 2, ptr %dest; br label %cleanup;
         cleanup:; end %a; %d = load i32, ptr %dest;
         switch i32 %d, label %out [ i32 2, label %top ]; out:",
    );
}

#[test]
fn an_assertion_is_honoured_alone_and_before_other_locals() {
    let choice = "br i1 %c, label %x, label %y; x:; copy %slot %a; ret void; y:; copy %slot %b";
    for (scope, local) in [(Scope::All, "%a"), (Scope::All, "%b"), (Scope::Asserted, "%a")] {
        let code = format!("assert {local}; fill %a; fill %b; {choice}");
        let text = run_with(SLOT, scope, &code).unwrap().text;
        assert!(!text.contains(&format!("{local} = alloca")), "{text}");
    }
    assert_eq!(run_with(SLOT, Scope::Asserted, "fill %a; copy %slot %a").unwrap().elided, 0);
}

#[test]
fn a_failed_assertion_gives_the_reason_and_the_declaration() {
    for (slot, code, reason) in [
        (SLOT, "assert %a; copy %slot %a; fill %a", "`%a` is written"),
        (SLOT, "assert %a; fill %a", "never copied there"),
        ("ptr %slot", "assert %a; copy %slot %a", "returns in registers"),
    ] {
        let error = run_with(slot, Scope::Asserted, code).err().unwrap();
        assert!(error.message().contains(reason), "{error}");
        assert_eq!(error.notes(), ["it is declared at f.c:7"]);
    }
}

#[test]
fn a_thousand_temporaries_share_one_local_and_the_budget_bounds_more() {
    let assign = |n| {
        let temporary = format!("%t{n} = alloca [16 x i8]; start %t{n}; make %t{n}");
        format!("{temporary}; copy %a %t{n}; end %t{n}; read %a;")
    };
    elides(&(0..1000).map(assign).collect::<String>());
    keeps(&(0..3000).map(assign).collect::<String>(), "budget");
}
