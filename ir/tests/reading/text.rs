//! What the text reader accepts, and what it makes of it.

use crate::{CURRENT, LEGACY, assert_holds, body_of, printed, reprint};
use dagsmith_ir::{ConstantKind, FlagValue, FnFlags, IntRange, Module, Op, ValueKind};

#[test]
fn printing_keeps_every_construct() {
    insta::assert_snapshot!("current", printed(CURRENT));
}

#[test]
fn old_forms_are_upgraded() {
    insta::assert_snapshot!("legacy", printed(LEGACY));
}

#[test]
fn printed_text_reads_back_the_same() {
    let once = printed(CURRENT);
    assert_eq!(printed(&once), once);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = printed(CURRENT);
    let variants = [
        CURRENT.replace('\n', "\r\n"),
        CURRENT.replace('\n', "\r"),
        format!("\u{feff}{CURRENT}"),
        CURRENT.replace("  ", "\t"),
        CURRENT.trim_end().to_owned(),
        CURRENT.replace('\n', " ; größe } \" ) blockaddress(@control, %gone) /*\n"),
        CURRENT.replace("\n  ", " /* } ; \" */\n"),
        CURRENT.split_once('\n').unwrap().1.replace('\n', " "),
    ];
    for variant in variants {
        assert_eq!(printed(variant), clean);
    }
}

#[test]
fn empty_input_is_a_module() {
    for source in ["", "\u{feff}", " \n; nothing"] {
        assert_eq!(Module::read(source).unwrap().global_count(), 0);
    }
}

#[test]
fn unnamed_things_take_the_next_number() {
    let source =
        "define i32 @f(i32, i32) {\n add i32 %0, %1\n br label %4\n mul i32 %3, 2\n ret i32 %5\n}";
    assert_holds(&printed(source), &["%3 = add i32 %0, %1", "\n4:", "%5 = mul i32 %3, 2"]);
}

#[test]
fn numbers_may_skip_ahead() {
    let source = "define i8 @f() { %4000000000 = add i8 1, 2, !note !4000000000 ret i8 %4000000000 }\n!4000000000 = !{}";
    assert_holds(&printed(source), &["ret i8 %1"]);
}

#[test]
fn quoted_and_plain_names_are_one() {
    let source = r#"define i8 @"f"(i8 %"\41") { "the end": ret i8 %A }"#;
    assert_holds(&printed(source), &["@f(i8 %A)", "\"the end\":"]);
}

#[test]
fn things_may_be_used_before_they_are_defined() {
    let source = "@a = global %late { ptr @b }\n@b = global %0 zeroinitializer\n%late = type { ptr }\n%0 = type { %late }";
    assert_holds(&printed(source), &["@a = global %late { ptr @b }", "%\"0\" = type { %late }"]);
}

#[test]
fn an_old_tutorial_compiles() {
    let source = r#"
        @.str = private constant [3 x i8] c"%d\00"
        declare i32 @printf(i8* nocapture, ...) nounwind
        define i32 @main(i32* %p, {i8}* byval %s) #0 {
          %n = load i32* %p
          %q = getelementptr inbounds i32* %p, i32 1
          call void @llvm.memset.p0i8.i64(i8* null, i8 0, i64 4, i32 4, i1 false)
          %r = call i32 (i8*, ...)* @printf(i8* getelementptr inbounds ([3 x i8]* @.str, i32 0, i32 1), i32 %n)
          ret i32 %r
        }
        !0 = metadata !{metadata !"old"}"#;
    let expected = [
        "ptr byval({ i8 }) %s",
        "%n = load i32, ptr %p, align 4",
        "%q = getelementptr inbounds i32, ptr %p, i32 1",
        "(ptr align 4 null, i8 0, i64 4, i1 false)",
        "call i32 (ptr, ...) @printf(ptr getelementptr (i8, ptr @.str, i64 1), i32 %n)",
    ];
    assert_holds(&printed(source), &expected);
}

#[test]
fn attributes_and_metadata_from_the_future_are_skipped() {
    let new = r#"
        @g = global i8 0, novel_property, align 2, !novel !0
        define novel(1) signext i8 @f(ptr novel novel(a: (1, 2)) "k"="v" %p) novel nounwind #0 !novel !0 {
          %x = call novel signext i8 @f(ptr novel null) novel(3) [ "convergencectrl"(i32 1) ], !novel !DINovel(field: "(")
            #dbg_novel(i8 %x, !0)
          ret i8 %x
        }
        attributes #0 = { novel memory(novel) novel=3 novel(x) cold }
        !novel = !{!0}
        !0 = distinct !DINovel(a: 1)
        ^0 = module: (path: "a", hash: (0, 0))"#;
    let plain = "@g = global i8 0, align 2
        define signext i8 @f(ptr %p) nounwind cold { %x = call signext i8 @f(ptr null) ret i8 %x }";
    assert_eq!(printed(new), printed(plain));
}

#[test]
fn intrinsics_need_no_declaration() {
    let module =
        Module::read("define i8 @f(i8 %x) { %y = call i8 @llvm.ctpop(i8 %x) ret i8 %y }").unwrap();
    let body = body_of(&module, "f");
    let call = body.call(body.all_insts().next().unwrap()).unwrap();
    assert_eq!(call.intrinsic(&module), Some(dagsmith_ir::Intrinsic::CtPop));
}

#[test]
fn intrinsics_keep_their_old_names_and_forms() {
    let source = "define i8 @f(<2 x i8> %v, i8* %p) {
        %size = call i64 @llvm.objectsize.i64.p0i8(i8* %p, i1 false)
        %sum = call i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8> %v)
        ret i8 %sum }";
    let module = Module::read(source).unwrap();
    let body = body_of(&module, "f");
    let called = body.all_insts().filter_map(|inst| body.call(inst)?.intrinsic(&module));
    assert!(called.map(|it| it.name()).eq(["objectsize", "vector.reduce.add"]));
}

#[test]
fn ranges_that_are_out_of_order_promise_nothing() {
    let source = "define void @f(ptr %p) {
        load i8, ptr %p, !range !{i8 0, i8 1, i8 10, i8 11, i8 5, i8 6} ret void }";
    assert!(!printed(source).contains("range"));
}

#[test]
fn one_unclear_lifetime_marker_drops_them_all() {
    let source = "define void @f(i1 %c) {
        %a = alloca i8
        %p = select i1 %c, i8* %a, i8* null
        call void @llvm.lifetime.start.p0i8(i64 1, i8* %p)
        call void @llvm.lifetime.end.p0i8(i64 1, i8* %a)
        ret void }";
    assert!(!printed(source).contains("lifetime"));
}

#[test]
fn literals_have_their_exact_bits() {
    let cases: [(&str, &[u64]); 14] = [
        ("i8 -1", &[0xff]),
        ("i8 300", &[44]),
        ("i16 s0xF", &[0xffff]),
        ("i64 18446744073709551615", &[u64::MAX]),
        ("i65 -18446744073709551616", &[0, 1]),
        ("i128 -0", &[0, 0]),
        ("i128 u0x123456789abcdef01", &[0x2345_6789_abcd_ef01, 1]),
        ("float 0.1", &[0x3dcc_cccd]),
        ("float 0xFFF0000020000000", &[0xff80_0001]),
        ("float -inf", &[0xff80_0000]),
        ("half 1.0e+00", &[0x3c00]),
        ("double -0.0", &[1 << 63]),
        ("x86_fp80 0xK3FFF8000000000000000", &[1 << 63, 0x3fff]),
        ("fp128 0xL00000000000000013FFF000000000000", &[1, 0x3fff << 48]),
    ];
    for (literal, words) in cases {
        let module = Module::read(format!("@g = global {literal}")).unwrap();
        let (_, global) = module.globals().next().unwrap();
        match &global.variable().unwrap().initializer.as_ref().unwrap().kind {
            &ConstantKind::Bits(bits) => assert_eq!([bits], words, "{literal}"),
            ConstantKind::WideBits(bits) => assert_eq!(&**bits, words, "{literal}"),
            other => panic!("{literal} is {other:?}"),
        }
    }
}

/// Checks what code generation asks of `current.ll`, in either form.
pub fn check_queries(module: &Module) {
    assert_eq!(module.int_flag("PIC Level"), Some(2));
    assert!(matches!(module.flag("riscv-isa"), Some(FlagValue::Strings(list)) if list.len() == 2));
    assert_eq!(module.constructors().map(|it| it.priority).collect::<Vec<_>>(), [101]);
    assert!(
        module.attrs(module.function(module.find("nothing").unwrap()).attrs).has(FnFlags::COLD)
    );

    let control = body_of(module, "control");
    let switch = control.terminator(dagsmith_ir::Block::ENTRY);
    assert_eq!(control.branch_weights(switch), Some(&[1, 2, 3, 4][..]));
    let mut taken: Vec<usize> = control.address_taken().iter().map(|it| it.1.index()).collect();
    taken.sort_unstable();
    assert_eq!(taken, [4, 6]);

    let memory = body_of(module, "memory");
    assert_eq!(
        memory.all_insts().find_map(|it| memory.range(it)),
        Some(IntRange { start: 0, end: 9 })
    );
    let store = memory.all_insts().find(|&it| matches!(memory.op(it), Some(Op::Store(_)))).unwrap();
    let table = module.find("table").unwrap();
    assert_eq!(memory.kind(memory.operands(store)[1]), ValueKind::Global { id: table, offset: 4 });

    let debugged = body_of(module, "debugged");
    let insts: Vec<_> = debugged.all_insts().collect();
    let slot = module.declared_variables(&debugged)[&insts[0]];
    assert_eq!(module.local_variable(slot).unwrap().name, b"slot");
    let inner = module.location(&debugged, debugged.debug_loc(insts[2]).unwrap()).unwrap();
    let outer = module.location(&debugged, inner.inlined_at.unwrap()).unwrap();
    assert_eq!([inner.line, inner.column, outer.line], [3, 12, 13]);
    assert_eq!(module.source_file(inner.file.unwrap()).unwrap().name, b"twice.h");
    assert_eq!(outer.subprogram, module.function(debugged.function()).subprogram);
    assert_eq!(module.subprogram(outer.subprogram.unwrap()).unwrap().scope_line, 11);
    assert_eq!(module.compile_unit(module.compile_units()[0]).unwrap().language, 0x1d);
}

#[test]
fn queries_answer_from_text() {
    check_queries(&Module::read(CURRENT).unwrap());
}

#[test]
fn instructions_know_their_lines() {
    let module = Module::read(CURRENT).unwrap();
    let lines: Vec<&str> = CURRENT.lines().collect();
    for name in ["integers", "control", "debugged"] {
        let body = body_of(&module, name);
        assert!(lines[module.global(body.function()).line as usize - 1].contains(name));
        for inst in body.all_insts() {
            let keyword = body.op(inst).unwrap().name().replace("ptrtoint", "ptrto");
            assert!(lines[body.line(inst) as usize - 1].contains(&keyword), "{keyword}");
        }
    }
}

#[test]
fn threads_read_bodies_at_once() {
    let module = Module::read(CURRENT).unwrap();
    let all = || -> Vec<String> {
        let print = |id| module.print_body(&body_of(&module, &module.global(id).display_name()));
        module.definitions().map(print).collect()
    };
    let results =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(all)).map(|it| it.join().unwrap()));
    assert!(results.iter().all(|result| *result == all()));
}

/// Lines as LLVM prints them take a short cut, which doubled blanks bar.
#[test]
fn printed_lines_mean_what_the_full_grammar_says() {
    const LINES: &str = "%5 = load i32, ptr %p, align 4, !tbaa !0
        %5 = load i16, ptr null, align 16, !tbaa !0, !nontemporal !0
        %5 = load i32, ptr %p, align 3
        %5 = load i32, ptr %p, align 4, !tbaa !9
        %5 = load i160, ptr %p, align 4
        %5 = load i8, ptr %0, align 1
        store i8 -129, ptr %p, align 1
        store i64 12345678, ptr %px, align 8
        store ptr nullx, ptr %p, align 8
        store i32 1.5, ptr %p, align 4
        %5 = getelementptr inbounds nuw i8, ptr %p, i64 -8
        %5 = getelementptr nuw inbounds i8, ptr %p, i32 %0
        %5 = getelementptr i8, ptr %p, i32 %0\\n  , i32 1
        %5 = getelementptr i8, ptr %p, ptr %p
        %5 = icmp eq ptr %p, null
        %5 = icmp ugt i32 %0, %00
        %5 = icmp ugte i32 %0, 1
        %5 = icmp samesign ult i32 %0, 1
        %5 = add nuw nsw i32 %0, 1
        %5 = add nsw nuw i32 %0, %5
        %5 = and nuw i32 %0, 1
        %5 = shl i32 %0, %0x
        %5 = add ptr %p, 1
        %5 = zext nneg i32 %0 to i64
        %5 = sext nneg i32 %0 to i64
        %5 = zext i32 %0 to i64\\n  addrspace(1)*
        %5 = zext i32 %0 to i8
        %3 = add i32 %0, 1
        %5 = store i32 0, ptr %p, align 4
        %sum.1 = phi i32 [ %0, %1 ], [ %9, %4 ]
        %5 = phi i32 [ 1, %1 ], [ %4, %4 ]
        %5 = phi i32 [ 1, %1 ]\\n  , [ 2, %4 ]
        %5 = phi i32 [ 1, %1 ], [ 2, %0 ]
        br label %4x
        br i1 %0, label %4, label %4
        br i1 1, label %4, label %4, !unpredictable !0\\n\\n6:";
    let mut accepted = 0;
    for line in LINES.lines().map(|line| line.trim().replace("\\n", "\n")) {
        let text = format!(
            "define void @f(i32 %0, ptr %p) {{\n  br label %4\n\n{:50}; preds = %1, %4\n  {line}
  %9 = sub i32 %0, 1\n  br label %4\n}}\n!0 = !{{i32 1}}\n",
            "4:"
        );
        let [printed, spread] = [text.clone(), text.replace(' ', "  ")]
            .map(|text| reprint(text).map_err(|error| (error.message().to_owned(), error.line())));
        assert_eq!(printed, spread, "{line}");
        accepted += usize::from(printed.is_ok());
    }
    assert_eq!(accepted, 14);
}
