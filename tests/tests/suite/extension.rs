//! The tutorial's extension, built as a crate outside dagsmith builds it.

#[rustfmt::skip]
#[allow(dead_code, reason = "its `main` is not this binary's")]
#[path = "../../../docs/examples/mac.rs"]
mod mac;

use dagsmith::sim::{Input, Layout, Simulator, disassemble, link};
use dagsmith::{Compiler, FileType, Options, Output};

fn compile(features: &[&str]) -> Result<Output, dagsmith::Error> {
    let mut options = Options::default();
    options.target.features = features.iter().map(|&feature| feature.into()).collect();
    (options.output.file_type, options.verify) = (FileType::Object, true);
    Compiler::new(&[&mac::MY_CORE], options)?.compile(include_str!("../../../docs/examples/mac.ll"), &mut ())
}

#[test]
fn the_tutorial_shows_the_code_that_is_tested() {
    let code = include_str!("../../../docs/examples/mac.rs");
    assert!(include_str!("../../../docs/custom-instruction.md").contains(code));
    assert!(code.lines().count() < 30);
}

#[test]
fn plain_code_an_intrinsic_and_assembly_reach_the_instruction() {
    let output = compile(&["+m", "+xmac"]).unwrap();
    let (machine, bytes) = (output.machine(), output.to_vec());
    let listing = disassemble(machine, &bytes, Default::default()).unwrap();
    assert_eq!(listing.matches("\tmac\t").count(), 3, "{listing}");
    let image = link(machine, &[Input { name: "mac.o".into(), bytes }], &Layout::default()).unwrap();
    assert_eq!(Simulator::new(machine, &image).run(10_000, &mut Vec::new()), Ok(42));
}

#[test]
fn without_the_feature_the_intrinsic_is_an_error_that_names_it() {
    let error = compile(&["+m"]).err().unwrap();
    assert!(format!("{error} {:?}", error.notes()).contains("xmac"), "{error}");
}
