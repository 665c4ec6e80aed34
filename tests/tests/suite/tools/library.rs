//! The `dagsmith` crate as a front end uses it.

#[path = "../../../../docs/examples/front_end.rs"]
mod front_end;

use dagsmith::ir::{Align, BinaryOp, Builder, Flags, Module, TailKind, Type};
use dagsmith::sim::{Input, Layout, Simulator, link};
use dagsmith::{Compiler, FileType, Observer, Options, TARGETS};

#[test]
fn the_manual_shows_a_front_end_that_works() {
    let code = include_str!("../../../../docs/examples/front_end.rs");
    assert!(include_str!("../../../../docs/library.md").contains(code));
    front_end::main().unwrap();
}

#[test]
fn built_aggregates_vectors_and_frames_run() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::new();
    let types = module.types();
    let pair = types.tuple(&[Type::I32, Type::I32]);
    let lanes = types.vector(Type::I32, 4);
    let unary = types.function(Type::I32, &[Type::I32]);
    let nullary = types.function(Type::I32, &[]);
    let twice = module.add_function("twice", unary)?;
    let main = module.add_function("main", nullary)?;

    let mut b = Builder::new(&module, twice);
    let x = b.arg(0);
    let two = b.int(Type::I32, 2);
    let room = b.dynamic_alloca(Type::I32, x, Align::new(4).unwrap());
    let no_pair = b.zero(pair);
    let no_lanes = b.zero(lanes);
    let filled = b.insert_value(no_pair, x, &[1]);
    b.store(filled, room);
    let second = b.field_address(pair, room, 1);
    let loaded = b.load(Type::I32, second);
    let vector = b.insert_element(no_lanes, loaded, two);
    let lane = b.extract_element(vector, two);
    let sum = b.binary(BinaryOp::Add, lane, x);
    b.body_mut().set_flags(sum, Flags::NSW);
    b.ret(Some(sum));
    let first = b.finish()?;

    let mut b = Builder::new(&module, main);
    let half = b.int(Type::I32, 21);
    let result = b.call(twice, &[half]);
    b.body_mut().call_info_mut(result).tail = TailKind::Tail;
    b.ret(Some(result));
    for body in [first, b.finish()?] {
        module.set_body(body);
    }
    let text = module.print()?;
    assert!(text.contains("add nsw") && text.contains("tail call"), "{text}");

    let mut options = Options::default();
    options.output.file_type = FileType::Object;
    options.verify = true;
    let object = Compiler::new(TARGETS, options)?.compile_module(module, &mut ())?;
    let input = Input { name: "a.o".into(), bytes: object.to_vec() };
    let image = link(object.machine(), &[input], &Layout::default())?;
    assert_eq!(Simulator::new(object.machine(), &image).run(1_000, &mut Vec::new())?, 42);
    Ok(())
}

#[test]
fn threads_share_a_compiler_and_each_hears_its_own_warnings() {
    struct Warnings(Vec<String>);
    impl Observer for Warnings {
        fn warning(&mut self, message: &str) {
            self.0.push(message.into());
        }
    }
    let mut options = Options::default();
    options.target.march = Some("myriscvx64".into());
    let compiler = &Compiler::new(TARGETS, options).unwrap();
    std::thread::scope(|scope| {
        for triple in ["mips-linux-gnu", "sparc-linux-gnu"] {
            scope.spawn(move || {
                let mut heard = Warnings(Vec::new());
                compiler.compile(format!("target triple = \"{triple}\""), &mut heard).unwrap();
                assert!(matches!(&heard.0[..], [only] if only.contains(triple)), "{:?}", heard.0);
            });
        }
    });
}
