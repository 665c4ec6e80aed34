//! A module that asks for a refused name gets an error that names it, whatever form it comes in, and
//! one that asks for a harmless name compiles.

use std::fs;
use std::process::Command;

use dagsmith::ir::support::{Class, Kind, Row, Scope};
use dagsmith::ir::{AttrSet, Builder, FlagValue, FnFlags, Module, ModuleFlag, Type};
use dagsmith::{TARGETS, Target};
use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all};

use super::{LINUX_TARGETS, compile, compiler, rows_of};

/// A module that asks for `name` in the way of `row`.
fn probe(target: &Target, row: &Row, name: &str) -> String {
    let (key, value) = name.split_once('=').unwrap_or((name, ""));
    let value_or = |default| if value.is_empty() { default } else { value };
    let function = |head: &str, tail: &str, body: &str| {
        format!("define {head} void @f(ptr %p) {tail} {{\n  {body}\n  ret void\n}}\n")
    };
    let with = if let Scope::With(attribute) = row.scope {
        format!("\"{attribute}\"")
    } else {
        String::new()
    };
    let architecture = target.aliases.first().unwrap_or(&target.name);
    match row.kind {
        Kind::FunctionAttribute => function("", key, ""),
        Kind::ParameterAttribute if key.starts_with("swift") => {
            format!("declare void @f(ptr {key})")
        }
        Kind::ParameterAttribute => format!("declare void @f(ptr {key}(i8))"),
        Kind::StringAttribute => function("", &format!("\"{key}\"=\"{}\"", value_or("1")), ""),
        Kind::Feature => function("", &format!("{with} \"target-features\"=\"{key}\""), ""),
        Kind::GlobalProperty if key == "gc" => function("", "gc \"shadow-stack\"", ""),
        Kind::GlobalProperty if key.contains("sanitize") => format!("@g = global i8 0, {key}"),
        Kind::GlobalProperty => format!("@g = global i8 0, {key} \"{}\"", value_or("large")),
        Kind::Convention if key == "riscv_vls_cc" => function("riscv_vls_cc(32)", "", ""),
        Kind::Convention => function(key, "", ""),
        Kind::Bundle => function("", "", &format!("call void %p() [ \"{key}\"(i32 1) ]")),
        Kind::Metadata => function("", "", &format!("call void %p(), !{key} !{{}}")),
        Kind::NamedMetadata => format!("!{key} = !{{!0}}\n!0 = !{{}}"),
        Kind::ModuleFlag => {
            format!(
                "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{key}\", i32 {}}}",
                value_or("1")
            )
        }
        Kind::TriplePart => format!("target triple = \"{architecture}-unknown-{key}\""),
        Kind::LayoutItem => {
            let item = if key.len() == 1 { "3" } else { "1:64:64" };
            format!("target datalayout = \"{}-{key}{item}\"", target.data_layout)
        }
        Kind::AddressSpace => format!(
            "define i8 @f(ptr addrspace({0}) %p) {{\n  %x = load i8, ptr addrspace({0}) %p\n  ret i8 %x\n}}",
            first_number(key)
        ),
        Kind::Clobber => {
            function("", "", &format!("call void asm sideeffect \"\", \"~{{{key}}}\"()"))
        }
        kind => panic!("{kind:?} needs a probe"),
    }
}

fn first_number(range: &str) -> &str {
    range.split(' ').next().unwrap_or(range)
}

/// Each name of `class` for `target`, except where the target's own row wins over a general one.
fn names(target: &'static Target, class: Class) -> Vec<(&'static Row, &'static str)> {
    let table = target.support();
    let has_own_spaces = target.support_rows().any(|row| row.kind == Kind::AddressSpace);
    let rows = rows_of(target).filter(|row| row.class == class);
    let is_in_force = |&(row, name): &(&'static Row, &str)| {
        let (key, value) = name.split_once('=').unwrap_or((name, ""));
        let is_general = target.support_rows().all(|own| !std::ptr::eq(own, row));
        let is_found =
            table.find(row.kind, key, value).is_some_and(|found| std::ptr::eq(found, row));
        let is_replaced = row.kind == Kind::AddressSpace && is_general && has_own_spaces;
        (is_found || matches!(row.scope, Scope::With(_))) && !is_replaced
    };
    rows.flat_map(|row| row.names().map(move |name| (row, name))).filter(is_in_force).collect()
}

fn refusal(target: &Target, input: impl Into<Vec<u8>>, name: &str) -> Result<Verdict> {
    match compile(target, input) {
        Err(error) if error.message().contains(name) => Ok(Verdict::Passed),
        Err(error) => Err(Failure(format!("the error does not name it: {error}"))),
        Ok(_) => Err(Failure("it compiles".into())),
    }
}

#[test]
fn each_refused_name_is_an_error_in_text() -> Result {
    TARGETS.iter().try_for_each(|target| {
        check_all(
            names(target, Class::Refused).into_iter().map(|(row, name)| (name, target.name, row)),
            |&(name, _, row)| {
                let shown = if row.kind == Kind::AddressSpace { first_number(name) } else { name };
                refusal(target, probe(target, row, name), shown)
            },
        )
    })
}

#[test]
#[ignore = "needs llvm-as-22"]
fn each_refused_name_is_an_error_in_bitcode() -> Result {
    // These are the kinds that the two readers take in different ways.
    let is_read_apart = |kind| {
        use Kind::*;
        matches!(kind, FunctionAttribute | ParameterAttribute | GlobalProperty | Bundle)
            || matches!(kind, Metadata | NamedMetadata | AddressSpace | Convention)
    };
    let (target, _) = LINUX_TARGETS[1];
    let cases =
        names(target, Class::Refused).into_iter().filter(|(row, _)| is_read_apart(row.kind));
    check_all(cases.map(|(row, name)| (name, row)), |&(name, row)| {
        let folder = scratch()?;
        fs::write(folder.path().join("probe.ll"), probe(target, row, name))?;
        let mut assemble = Command::new("llvm-as-22");
        let bitcode =
            assemble.args(["-disable-verify", "probe.ll", "-o", "-"]).current_dir(&folder).run()?;
        let shown = match row.kind {
            Kind::AddressSpace => first_number(name),
            // Bitcode has only a number for it.
            Kind::Convention => "convention",
            _ => name,
        };
        refusal(target, bitcode.stdout, shown)
    })
}

#[test]
fn what_is_not_refused_compiles() -> Result {
    for (target, _) in LINUX_TARGETS {
        let harmless = names(target, Class::Harmless);
        let implemented = names(target, Class::Implemented);
        let of_kind =
            |kind| harmless.iter().filter(move |(row, _)| row.kind == kind).map(|case| case.1);
        let features = of_kind(Kind::Feature).collect::<Vec<_>>().join(",");
        let strings = of_kind(Kind::StringAttribute)
            .map(|name| format!("\"{}\" ", name.replace('=', "\"=\"")));
        let keywords = of_kind(Kind::FunctionAttribute).filter(|&name| name != "memory");
        let attrs: String = keywords.map(|name| format!("{name} ")).chain(strings).collect();
        let ir =
            format!("define void @f() {attrs} \"target-features\"=\"{features}\" {{ ret void }}");
        compile(target, ir).map_err(|error| Failure(error.to_string()))?;

        let is_simple =
            |kind| matches!(kind, Kind::Convention | Kind::AddressSpace | Kind::Clobber);
        let cases = harmless.iter().chain(&implemented).filter(|(row, _)| is_simple(row.kind));
        check_all(cases.map(|&(row, name)| (name, target.name, row)), |&(name, _, row)| {
            let object = compile(target, probe(target, row, name));
            object.map(|_| Verdict::Passed).map_err(|error| Failure(error.to_string()))
        })?;
    }
    Ok(())
}

#[test]
fn a_built_module_is_checked_too() {
    let error = |target, parameter: Type, edit: &dyn Fn(&mut Module, &mut AttrSet)| {
        let mut module = Module::new();
        let mut attrs = AttrSet::default();
        edit(&mut module, &mut attrs);
        let function =
            module.add_function("f", module.types().function(Type::VOID, &[parameter])).unwrap();
        module.function_mut(function).attrs = module.intern_attrs(attrs);
        let mut builder = Builder::new(&module, function);
        builder.ret(None);
        let body = builder.finish().unwrap();
        module.set_body(body);
        compiler(target)
            .compile_module(module, &mut ())
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default()
    };
    let x86 = &dagsmith::x86_64::X86_64;
    let tiny = &dagsmith::tiny16::TINY16;
    assert_eq!(error(x86, Type::PTR, &|_, _| {}), "");
    assert!(error(tiny, Type::pointer(1), &|_, _| {}).contains("address space 1"));
    assert!(
        error(x86, Type::PTR, &|_, attrs| attrs.flags = FnFlags::SAFESTACK).contains("`safestack`")
    );
    let retpoline =
        error(x86, Type::PTR, &|_, attrs| attrs.set_string("target-features", "+retpoline"));
    assert!(retpoline.contains("`+retpoline`") && retpoline.contains("`f`"), "{retpoline}");
    let kcfi = ModuleFlag { behavior: 4, key: "kcfi".into(), value: FlagValue::Int(1) };
    assert!(error(x86, Type::PTR, &|module, _| module.flags.push(kcfi.clone())).contains("`kcfi`"));
}

#[test]
fn what_no_llvm_defines_is_skipped() {
    let ir = "target triple = \"x86_64-acme-plan10-newlibc\"
        define void @f(ptr sparkly %p) glittering \"a-later-idea\" \"target-features\"=\"+avx99\" {
          ret void, !a.later.kind !{}
        }
        !a.later.list = !{!0}
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !\"a later flag\", i32 1}";
    compile(&dagsmith::x86_64::X86_64, ir).unwrap();
}
