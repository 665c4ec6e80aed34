//! Metadata that is malformed, cyclic or very deep gives an error with its place, or is compiled.

use std::fmt::Write;

const MODULE: &str = r#"@g = global i32 0, !dbg !10
define i32 @f(i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !6, !DIExpression(), !8)
  ret i32 %x, !dbg !8
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!10})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!3 = distinct !DISubprogram(name: "f", scope: !9, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{!2, !7})
!5 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)
!6 = !DILocalVariable(name: "x", scope: !5, type: !7)
!7 = !DIDerivedType(tag: DW_TAG_typedef, name: "t", baseType: !2)
!8 = !DILocation(line: 2, scope: !5)
!9 = !DINamespace(name: "n", scope: null)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "g", scope: !0, type: !2)
"#;

fn compile(module: &str) -> dagsmith_tests::workdir::Outcome {
    crate::workdir().with("a.ll", module).run("-march=myriscvx32 -filetype=obj a.ll -o a.o")
}

#[test]
fn malformed_metadata_is_an_error_at_its_line() {
    compile(MODULE).quiet();
    for (right, wrong, line, message) in [
        ("Block(scope: !3", "Block(scope: !5", 12, "a scope lies inside itself"),
        ("2, scope: !5)", "2, scope: !5, inlinedAt: !8)", 12, "a scope lies inside itself"),
        ("\"n\", scope: null", "\"n\", scope: !9", 16, "a scope lies inside itself"),
        ("baseType: !2", "baseType: !7", 14, "a type is its own base type"),
        (
            "baseType: !2",
            "baseType: !8",
            15,
            "expected a type or a declaration, found `!DILocation`",
        ),
        ("baseType: !2", "baseType: !99", 14, "`!99` is not defined"),
        ("tag: DW_TAG_typedef, ", "", 14, "its `tag` is missing"),
        ("DW_ATE_signed", "DW_ATE_novel", 9, "expected a number or a keyword"),
        ("size: 32", "size: 32, size: 8", 9, "`size` is given twice"),
        ("line: 2, scope: !5", "line: -2, scope: !5", 15, "expected a number"),
        ("line: 2, scope: !5", "line: 2, scope: !2", 9, "expected a function or a lexical block"),
        ("%x, !dbg !8", "%x, !dbg !1", 8, "expected `!DILocation`, found `!DIFile`"),
        ("%x, !6", "%x, !2", 9, "expected a local variable or a label"),
        ("value(i32 %x", "value(i32 %y", 3, "`%y` is not defined"),
        ("!DIExpression(), !8", "!DIExpression(DW_OP_constu), !8", 3, "lacks an operand"),
        ("!DIExpression(), !8", "!DIExpression(DW_OP_LLVM_fragment, 0, 8, 6), !8", 3, "must end"),
        ("!DIExpression(), !8", "!DIExpression()", 3, "expected `,`"),
        ("types: !{!2, !7}", "types: !{i32 1}", 11, "this list may hold only nodes"),
        ("var: !11", "var: !2", 9, "expected `!DIGlobalVariable`"),
        ("0, !dbg !10", "0, !dbg !11", 18, "expected `!DIGlobalVariableExpression`"),
        ("unit: !0", "unit: !1", 8, "expected `!DICompileUnit`"),
    ] {
        assert!(MODULE.contains(right), "{right}");
        compile(&MODULE.replacen(right, wrong, 1)).fails(&[&format!("a.ll:{line}:"), message]);
    }
}

#[test]
fn any_node_in_the_place_of_any_other_is_compiled_or_refused() {
    let is_mention = |&(at, _): &(usize, &str)| {
        MODULE[at + 1..].starts_with(|c: char| c.is_ascii_digit()) && !MODULE[..at].ends_with('\n')
    };
    let compiler = dagsmith::Compiler::new(dagsmith::TARGETS, Default::default()).unwrap();
    let mut outcomes = [0; 2];
    for (at, _) in MODULE.match_indices('!').filter(is_mention) {
        let rest = MODULE[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
        for other in 0..12 {
            let module = format!("{}!{other}{rest}", &MODULE[..at]);
            outcomes[usize::from(compiler.compile(module, &mut ()).is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn long_chains_of_types_and_blocks_are_compiled() {
    const LENGTH: usize = 20_000;
    let mut chains = String::new();
    let mut records = String::new();
    for link in 0..LENGTH {
        let [ty, block, variable] = [0, 1, 2].map(|part| 100 + 3 * link + part);
        let [base, outer] = if link == 0 { [2, 3] } else { [ty - 3, block - 3] };
        writeln!(chains, "!{ty} = !DIDerivedType(tag: DW_TAG_const_type, baseType: !{base})")
            .unwrap();
        writeln!(chains, "!{block} = distinct !DILexicalBlock(scope: !{outer})").unwrap();
        if link % 10 == 0 {
            writeln!(chains, "!{variable} = !DILocalVariable(name: \"v\", scope: !{block})")
                .unwrap();
            writeln!(records, "#dbg_value(i32 1, !{variable}, !DIExpression(), !8)").unwrap();
        }
    }
    let last = 100 + 3 * (LENGTH - 1);
    let module = MODULE
        .replace("baseType: !2", &format!("baseType: !{last}"))
        .replace("Block(scope: !3", &format!("Block(scope: !{}", last + 1))
        .replace("  ret", &format!("{records}  ret"));
    compile(&(module + &chains)).quiet();
}
