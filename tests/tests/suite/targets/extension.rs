//! Adding to MYRISCVX and taking from it. The tutorial's extension is built as an outside crate builds it.

#[rustfmt::skip]
#[allow(dead_code, reason = "its `main` is not this binary's")]
#[path = "../../../../docs/examples/mac.rs"]
mod mac;

use dagsmith::sim::{Input, Layout, Simulator, disassemble, link};
use dagsmith::{Compiler, FileType, Options, Output};

fn compile(features: &[&str]) -> Result<Output, dagsmith::Error> {
    let mut options = Options::default();
    options.target.features = features.iter().map(|&feature| feature.into()).collect();
    options.output.file_type = FileType::Object;
    options.verify = true;
    Compiler::new(&[&mac::MY_CORE], options)?
        .compile(include_str!("../../../../docs/examples/mac.ll"), &mut ())
}

#[test]
fn the_tutorial_shows_the_code_that_is_tested() {
    let code = include_str!("../../../../docs/examples/mac.rs");
    assert!(include_str!("../../../../docs/custom-instruction.md").contains(code));
    assert!(code.lines().count() < 30);
}

#[test]
fn plain_code_an_intrinsic_and_assembly_reach_the_instruction() {
    let output = compile(&["+m", "+xmac"]).unwrap();
    let machine = output.machine();
    let bytes = output.to_vec();
    let listing = disassemble(machine, &bytes, Default::default()).unwrap();
    assert_eq!(listing.matches("\tmac\t").count(), 3, "{listing}");
    let image =
        link(machine, &[Input { name: "mac.o".into(), bytes }], &Layout::default()).unwrap();
    assert_eq!(Simulator::new(machine, &image).run(10_000, &mut Vec::new()), Ok(42));
}

#[test]
fn without_the_feature_the_intrinsic_is_an_error_that_names_it() {
    let error = compile(&["+m"]).err().unwrap();
    assert!(format!("{error} {:?}", error.notes()).contains("xmac"), "{error}");
}

#[test]
fn the_compiler_does_without_a_disabled_instruction() {
    let workdir = crate::workdir()
        .with("a.ll", "define i64 @f(i64 %x, i64 %y) {\n  %q = sdiv i64 %x, %y\n  ret i64 %q\n}");
    assert!(workdir.run("-mattr=+m a.ll -o -").quiet().contains("\tdiv\t"));
    assert!(workdir.run("-mattr=+m -disable-insts=div,rem a.ll -o -").quiet().contains("__divdi3"));
    workdir.run("-disable-insts=dvi a.ll").fails(&["no instruction `dvi` to disable"]);
    workdir.run("-disable-insts=addi a.ll").fails(&["`addi` cannot be disabled"]);
}

#[test]
fn a_reserved_register_is_left_alone() {
    let ir = "declare void @g(i64, i64, i64)\ndefine void @f(i64 %x, i64 %y, i64 %z) {
        call void @g(i64 %x, i64 %y, i64 %z)\n  call void @g(i64 %z, i64 %y, i64 %x)\n  ret void\n}";
    let workdir = crate::workdir().with("a.ll", ir);
    assert!(workdir.run("a.ll -o -").quiet().contains("s2"));
    assert!(!workdir.run("-mattr=+reserve-x18 a.ll -o -").quiet().contains("s2"));
    workdir.run("-mattr=+reserve-a0 a.ll").fails(&["needs `a0`, which is reserved"]);
}

#[test]
fn bit_manipulation_takes_one_instruction() {
    for (feature, body, instruction) in [
        ("zba", "%s = shl i64 %x, 3\n%r = add i64 %s, %y", "sh3add\ta0, a0, a1"),
        ("zba", "%r = and i64 %x, 4294967295", "zext.w\ta0, a0"),
        ("zba", "%r = mul i64 %x, 5", "sh2add\ta0, a0, a0"),
        ("zbb", "%n = xor i64 %y, -1\n%r = and i64 %x, %n", "andn\ta0, a0, a1"),
        ("zbb", "%r = call i64 @llvm.ctpop.i64(i64 %x)", "cpop\ta0, a0"),
        ("zbb", "%r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 7)", "rori\ta0, a0, 57"),
        ("zbb", "%r = call i64 @llvm.umin.i64(i64 %x, i64 %y)", "minu\ta0, a0, a1"),
        ("zbs", "%b = shl i64 1, %y\n%r = or i64 %x, %b", "bset\ta0, a0, a1"),
        ("zbs", "%r = and i64 %x, -1099511627777", "bclri\ta0, a0, 40"),
        (
            "zicond",
            "%c = icmp eq i64 %y, 0\n%r = select i1 %c, i64 0, i64 %x",
            "czero.eqz\ta0, a0, a1",
        ),
    ] {
        let ir = format!("define i64 @f(i64 %x, i64 %y) nounwind {{\n{body}\nret i64 %r\n}}");
        let assembly =
            crate::workdir().with("a.ll", ir).run(&format!("-mattr=+{feature} a.ll -o -")).quiet();
        let code: Vec<&str> = assembly
            .lines()
            .filter_map(|line| line.strip_prefix('\t'))
            .filter(|line| !line.starts_with('.'))
            .collect();
        assert_eq!(code, [instruction, "ret"]);
    }
}
