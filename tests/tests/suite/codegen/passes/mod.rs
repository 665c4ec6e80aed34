//! Each optimisation of the pass table does its job, and `-disable-pass` turns it off.

mod machine;
mod optimizer;

use crate::workdir;

/// The instructions and labels of `ir`, a line each.
fn assembly(ir: &str, flags: &str) -> Vec<String> {
    let features = if flags.contains("-march") { "" } else { "-mattr=+m" };
    let text = workdir()
        .with("a.ll", ir)
        .run(&format!("{features} -verify-machineinstrs -asm-verbose=false a.ll -o - {flags}"))
        .quiet();
    let lines = text.lines().map(|line| line.trim().replace('\t', " "));
    lines
        .filter(|line| !line.is_empty() && (!line.starts_with('.') || line.starts_with(".LBB")))
        .collect()
}

/// `measure` of the code with `pass`, and without it.
fn with_and_without<T>(pass: &str, ir: &str, measure: impl Fn(&[String]) -> T) -> [T; 2] {
    [String::new(), format!("-disable-pass={pass}")].map(|flags| {
        let lines = assembly(ir, &flags);
        println!("{flags}\n{}\n", lines.join("\n"));
        measure(&lines)
    })
}

fn count(start: &str) -> impl Fn(&[String]) -> usize {
    move |lines| lines.iter().filter(|line| line.starts_with(start)).count()
}

/// Whether the first line that starts with `first` comes before the first that starts with `second`.
fn comes_before(first: &str, second: &str) -> impl Fn(&[String]) -> bool {
    move |lines| {
        let position = |start| lines.iter().position(|line| line.starts_with(start)).unwrap();
        position(first) < position(second)
    }
}

#[test]
fn loop_reduce_steps_a_pointer() {
    let ir = "define void @f(ptr %a, i64 %n) {
        entry: br label %loop
        loop:  %i = phi i64 [0, %entry], [%next, %loop]
               %p = getelementptr inbounds i32, ptr %a, i64 %i
               store i32 0, ptr %p
               %next = add i64 %i, 1
               %done = icmp eq i64 %next, %n
               br i1 %done, label %end, label %loop
        end:   ret void }";
    let in_loop = |lines: &[String]| {
        lines
            .iter()
            .skip_while(|line| !line.starts_with(".LBB"))
            .skip(1)
            .take_while(|line| *line != "ret")
            .count()
    };
    assert_eq!(with_and_without("loop-reduce", ir, in_loop), [3, 5]);
}

#[test]
fn machine_cse_reuses_what_a_dominator_computed() {
    let ir = "define void @f(i64 %a, i64 %b, ptr %p, i1 %c) {
               %x = mul i64 %a, %b
               store volatile i64 %x, ptr %p
               br i1 %c, label %more, label %end
        more:  %y = mul i64 %a, %b
               store volatile i64 %y, ptr %p
               br label %end
        end:   ret void }";
    assert_eq!(with_and_without("machine-cse", ir, count("mul")), [1, 2]);
}

#[test]
fn machinelicm_hoists_a_constant() {
    let ir = "define void @f(ptr %p) {
        entry: br label %loop
        loop:  %x = load volatile i64, ptr %p
               %done = icmp eq i64 %x, 8192
               br i1 %done, label %end, label %loop
        end:   ret void }";
    assert_eq!(with_and_without("machinelicm", ir, comes_before("lui", ".LBB")), [true, false]);
}

#[test]
fn machine_sink_moves_work_to_the_path_that_needs_it() {
    let ir = "define i64 @f(i64 %a, i64 %b, i64 %c) {
               %x = mul i64 %a, %b
               %rare = icmp eq i64 %c, 0
               br i1 %rare, label %yes, label %no
        yes:   ret i64 %x
        no:    ret i64 %a }";
    assert_eq!(with_and_without("machine-sink", ir, comes_before("b", "mul")), [true, false]);
}

#[test]
fn shrink_wrap_spares_an_early_return_the_frame() {
    let ir = "declare void @g()
        define void @f(i64 %a) {
               %skip = icmp slt i64 %a, 9
               br i1 %skip, label %end, label %work
        work:  call void @g()
               br label %end
        end:   ret void }";
    assert_eq!(with_and_without("shrink-wrap", ir, comes_before("b", "addi sp")), [true, false]);
}

#[test]
fn branch_folder_drops_a_branch_that_decides_nothing() {
    let ir = "define void @f(i64 %a, i64 %b, ptr %p) {
               %c = icmp slt i64 %a, %b
               br i1 %c, label %one, label %two
        one:   br label %end
        two:   br label %end
        end:   store i64 %a, ptr %p
               ret void }";
    assert_eq!(with_and_without("branch-folder", ir, count("b")), [0, 1]);
}

#[test]
fn tail_merge_shares_a_common_end() {
    let end = "store volatile i64 %a, ptr %p\nstore volatile i32 0, ptr %p\nstore volatile i16 0, ptr %p\nstore volatile i8 0, ptr %p\nret void";
    let ir = format!(
        "define void @f(i64 %a, ptr %p, i1 %c) {{
               br i1 %c, label %one, label %two
        one:   store volatile i64 1, ptr %p\n{end}
        two:   store volatile i32 2, ptr %p\n{end} }}"
    );
    assert_eq!(with_and_without("tail-merge", &ir, count("sh ")), [1, 2]);
}

#[test]
fn block_placement_follows_branch_weights() {
    let ir = r#"define void @f(ptr %p, i1 %c) {
               br i1 %c, label %rare, label %usual, !prof !0
        rare:  store i8 0, ptr %p
               ret void
        usual: store i64 0, ptr %p
               ret void }
        !0 = !{!"branch_weights", i32 1, i32 2000}"#;
    assert_eq!(with_and_without("block-placement", ir, comes_before("sd", "sb")), [true, false]);
}

#[test]
fn tailduplication_gives_each_handler_its_own_jump() {
    let ir = "define void @f(ptr %code) {
        entry: br label %next
        next:  %at = phi ptr [%code, %entry], [%one, %short], [%two, %long]
               %to = load ptr, ptr %at
               indirectbr ptr %to, [label %short, label %long, label %end]
        short: %one = getelementptr ptr, ptr %at, i64 1
               br label %next
        long:  %two = getelementptr ptr, ptr %at, i64 2
               br label %next
        end:   ret void }
        @table = constant [3 x ptr] [ptr blockaddress(@f, %short), ptr blockaddress(@f, %long), ptr blockaddress(@f, %end)]";
    assert!(matches!(with_and_without("tailduplication", ir, count("jr")), [2..=4, 1]));
}

#[test]
fn the_scheduler_separates_a_load_from_its_use() {
    let ir = "define i64 @f(ptr %p, i64 %b, i64 %c) {
               %x = load i64, ptr %p
               %y = add i64 %x, 3
               %z = mul i64 %b, %c
               %r = xor i64 %y, %z
               ret i64 %r }";
    assert_eq!(with_and_without("post-RA-sched", ir, comes_before("mul", "addi")), [true, false]);
}

#[test]
fn global_merge_reaches_variables_from_one_register() {
    let ir = "@a = internal global i32 0
        @b = internal global i64 0
        @c = dso_local global i8 0
        @apart = weak dso_local global i8 0
        define void @f() {
               store i32 1, ptr @a
               store i64 2, ptr @b
               store i8 3, ptr @c
               store i8 4, ptr @apart
               ret void }";
    assert_eq!(with_and_without("global-merge", ir, count("lui")), [2, 4]);
    assert_eq!(count("lui")(&assembly(ir, "-data-sections")), 4);
}

#[test]
fn merged_variables_keep_their_values_and_alignments() {
    let ir = "@byte = internal global i8 5
        @word = dso_local global i64 30, align 16
        @link = internal global ptr @word
        @pair = internal global [2 x i16] [i16 1, i16 7]
        define i32 @main() {
               %a = load i8, ptr @byte
               %p = load ptr, ptr @link
               %b = load i8, ptr %p
               %c = load i8, ptr getelementptr (i16, ptr @pair, i64 1)
               %address = ptrtoint ptr %p to i8
               %askew = and i8 %address, 15
               %ab = add i8 %a, %b
               %abc = add i8 %ab, %c
               %all = add i8 %abc, %askew
               %status = zext i8 %all to i32
               ret i32 %status }";
    assert_eq!(workdir().with("a.ll", ir).run("run a.ll").status, Some(42));
}

#[test]
fn rename_registers_gives_the_busiest_value_a_short_name() {
    let ir = "declare void @g()
        define void @f(ptr %a, ptr %b, ptr %busy) optsize {
               call void @g()
               store volatile i64 0, ptr %busy
               store volatile i64 0, ptr %busy
               store volatile i64 0, ptr %busy
               call void @g()
               store ptr %a, ptr %b
               ret void }";
    assert_eq!(with_and_without("rename-registers", ir, count("sd zero, 0(s0)")), [3, 0]);
}

#[test]
fn orient_branches_leaves_the_jump_to_the_rare_way() {
    let ir = r#"define void @f(ptr %p, i64 %a) {
        entry: br label %outer
        outer: store volatile i8 0, ptr %p
               br label %inner
        inner: %x = load volatile i64, ptr %p
               %c = icmp slt i64 %x, %a
               br i1 %c, label %outer, label %inner, !prof !0 }
        !0 = !{!"branch_weights", i32 1, i32 100}"#;
    assert_eq!(with_and_without("orient-branches", ir, count("bge")), [1, 0]);
}

#[test]
fn split_at_calls_lets_an_early_return_leave_its_arguments_in_place() {
    let ir = "declare void @g()
        define void @f(i64 %a, ptr %p) {
               %skip = icmp slt i64 %a, 9
               br i1 %skip, label %end, label %work
        work:  call void @g()
               store i64 %a, ptr %p
               br label %end
        end:   ret void }";
    assert_eq!(with_and_without("split-at-calls", ir, comes_before("b", "addi sp")), [true, false]);
}

#[test]
fn each_part_changes_the_instructions_that_it_is_about() {
    for case in include_str!("../../../../passes/parts.txt").split("\n;; ").skip(1) {
        let (heading, ir) = case.split_once('\n').unwrap();
        let [part, start, expected] = heading.split(": ").collect::<Vec<_>>()[..] else {
            panic!("the heading `{heading}` has not three fields")
        };
        let flags = ["-O3".into(), format!("-O3 -disable-pass={part}")];
        let [with, without] = flags.map(|flags| count(start)(&assembly(ir, &flags)));
        assert_eq!(format!("{with} {without}"), expected, "{heading}");
    }
}

#[test]
fn ipra_gives_the_same_code_on_any_number_of_threads() {
    let pair = |n| {
        format!(
            "define internal i64 @leaf{n}(i64 %a) {{ %r = xor i64 %a, {n}\n ret i64 %r }}
            define i64 @caller{n}(i64 %a, i64 %b) {{
               %x = call i64 @leaf{}(i64 %a)
               %r = add i64 %x, %b
               ret i64 %r }}\n",
            n * 7 % 600
        )
    };
    let ir: String = (0..600).map(pair).collect();
    assert!(assembly(&ir, "-O3 -threads=1") == assembly(&ir, "-O3 -threads=4"));
}

#[test]
fn small_code_divides_with_the_instruction() {
    let ir = |attribute| {
        format!("define i64 @f(i64 %a) {attribute} {{ %r = udiv i64 %a, 10\n ret i64 %r }}")
    };
    let divisions = |attribute, flags| count("divu")(&assembly(&ir(attribute), flags));
    assert_eq!([divisions("", ""), divisions("minsize", ""), divisions("", "-Oz")], [0, 1, 1]);
}

#[test]
fn only_optional_passes_can_be_turned_off() {
    workdir().run("-disable-pass=greedy").fails(&["correct code needs the pass `greedy`"]);
    workdir().run("-disable-pass=nonsense").fails(&["no pass `nonsense`", "machine-cse"]);
}

#[test]
fn shrink_wrap_works_with_a_frame_pointer() {
    let ir = "declare void @g()
        define void @f(i64 %a) \"frame-pointer\"=\"non-leaf\" {
               %skip = icmp slt i64 %a, 9
               br i1 %skip, label %end, label %work
        work:  call void @g()
               br label %end
        end:   ret void }";
    assert!(comes_before("b", "addi s0")(&assembly(ir, "")));
    assert!(comes_before("b.", "stp")(&assembly(ir, "-march=aarch64")));
}

/// A signal overwrites whatever lies below the stack pointer.
#[test]
fn shrink_wrap_keeps_the_frame_while_a_pointer_may_lead_into_it() {
    let ir = |last| {
        format!(
            "declare void @fill(ptr)
            define i8 @f(ptr %p, i64 %a) {{
            entry: %buffer = alloca [16 x i8]
                   %skip = icmp slt i64 %a, 9
                   br i1 %skip, label %end, label %work
            work:  call void @fill(ptr %buffer)
                   br label %end
            end:   %q = phi ptr [%p, %entry], [%buffer, %work]
                   {last} }}"
        )
    };
    let wraps = |last| comes_before("b", "addi sp")(&assembly(&ir(last), ""));
    assert_eq!(["ret i8 0", "%x = load i8, ptr %q  ret i8 %x"].map(wraps), [true, false]);
}

#[test]
fn no_load_moves_past_the_release_of_its_stack() {
    let folded = "%r = xor i64 %v, %x  ret i64 %r";
    let narrowed = "%r = lshr i64 %v, 56  ret i64 %r";
    let sunk = "br i1 %c, label %rare, label %end, !prof !{!\"branch_weights\", i32 1, i32 99}
        rare: ret i64 %v
        end:  ret i64 0";
    for rest in [folded, narrowed, sunk] {
        let ir = format!(
            "declare ptr @fill(ptr)
            define i64 @f(i64 %n, i64 %x, i1 %c) {{
            %top = call ptr @llvm.stacksave()
            %p = alloca i64, i64 %n
            %q = call ptr @fill(ptr %p)
            %v = load i64, ptr %q
            call void @llvm.stackrestore(ptr %top)
            {rest} }}"
        );
        let lines = assembly(&ir, "-march=x86-64");
        let after_call = || lines.iter().skip_while(|line| !line.starts_with("call"));
        let [load, release] =
            ["(%rax)", ", %rsp"].map(|text| after_call().position(|line| line.contains(text)));
        assert!(load.is_some() && load < release, "{lines:#?}");
    }
}

#[test]
fn likely_cases_tests_before_the_table() {
    let arms: String = (0..7).map(|n| format!("c{n}: store i8 {n}, ptr %p  ret void\n")).collect();
    let cases: String = (0..7).map(|n| format!("i64 {n}, label %c{n} ")).collect();
    let ir = format!(
        "define void @f(i64 %a, ptr %p) {{
        switch i64 %a, label %end [{cases}], !prof !0
        {arms} end: ret void }}
        !0 = !{{!\"branch_weights\", i32 1, i32 1, i32 1, i32 2000, i32 1, i32 1, i32 1, i32 1}}"
    );
    let tests_equality = |lines: &[String]| count("bne")(lines) + count("beq")(lines);
    assert_eq!(with_and_without("likely-cases", &ir, tests_equality), [1, 0]);
}

#[test]
fn goto_edges_makes_a_constant_after_the_jump() {
    let ir = "define i64 @f(ptr %to, i64 %a) {
        entry: store volatile ptr blockaddress(@f, %more), ptr %to
               store volatile ptr blockaddress(@f, %end), ptr %to
               indirectbr ptr %to, [label %more, label %end]
        more:  %b = mul i64 %a, %a
               br label %end
        end:   %r = phi i64 [77, %entry], [%b, %more]
               ret i64 %r }";
    assert_eq!(with_and_without("goto-edges", ir, comes_before("jr", "li")), [true, false]);
}

#[test]
fn share_outputs_has_one_instruction_give_two_values() {
    let divide = "define i64 @f(i64 %a, i64 %b) {
        %q = udiv i64 %a, %b  %r = urem i64 %a, %b  %x = xor i64 %q, %r  ret i64 %x }";
    let divisions = |more| count("div")(&assembly(divide, &format!("-march=x86-64 {more}")));
    assert_eq!(["", "-disable-pass=share-outputs"].map(divisions), [1, 2]);
    let add = "define i128 @f(i128 %a, i128 %b) { %x = add i128 %b, %a  ret i128 %x }";
    let lines = assembly(add, "-march=aarch64");
    assert_eq!(["add", "adc", "cset"].map(|start| count(start)(&lines)), [1, 1, 0], "{lines:?}");
}

#[test]
fn a_misaligned_copy_joins_no_bytes() {
    let ir = "define void @f(ptr %to, ptr %from) {
        %x = load i64, ptr %from, align 1  store i64 %x, ptr %to, align 1  ret void }";
    let lines = assembly(ir, "-march=myriscvx64");
    assert_eq!(["lb", "sb", "or", "sr"].map(|start| count(start)(&lines)), [8, 8, 0, 0]);
}
