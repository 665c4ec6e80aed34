//! The builder makes the bodies that the same text makes.

use crate::printed;
use dagsmith_ir::{
    BinaryOp, Builder, CastOp, Constant, IntPredicate, Module, Ordering, RmwOp, Type,
};

#[test]
fn a_loop_with_memory_and_calls() {
    let mut module = Module::new();
    let pair = module.types().tuple(&[Type::I8, Type::I32]);
    let total = module.add_variable("total", Constant::int(Type::I32, 0)).unwrap();
    let ty = module.types().function(Type::I32, &[Type::I32]);
    let function = module.add_function("f", ty).unwrap();

    let mut builder = Builder::new(&module, function);
    let entry = builder.current_block();
    let again = builder.add_block("step");
    let done = builder.add_block("step");
    builder.br(again);
    builder.switch_to(again);
    let count = builder.phi(Type::I32);
    let slot = builder.alloca(pair);
    let field = builder.field_address(pair, slot, 1);
    let result = builder.call(function, &[count]);
    builder.store(result, field);
    let one = builder.int(Type::I32, 1);
    let next = builder.binary(BinaryOp::Sub, count, one);
    builder.named("next", next);
    builder.set_incoming(count, &[(builder.arg(0), entry), (next, again)]);
    builder.switch(next, again, &[(0, done), (-1, done)]);
    builder.switch_to(done);
    let whole = builder.load(pair, slot);
    let part = builder.extract_value(whole, &[1]);
    let address = builder.global(total);
    let old = builder.atomic_rmw(RmwOp::Add, address, part, Ordering::SeqCst);
    let is_less = builder.icmp(IntPredicate::Slt, old, one);
    let answer = builder.cast(CastOp::ZExt, is_less, Type::I32);
    builder.ret(Some(answer));
    let body = builder.finish().unwrap();
    module.set_body(body);

    let text = "@total = global i32 0
        define i32 @f(i32) {
          %2 = alloca { i8, i32 }
          br label %step
        step:
          %3 = phi i32 [ %0, %1 ], [ %next, %step ]
          %4 = getelementptr { i8, i32 }, ptr %2, i32 0, i32 1
          %5 = call i32 @f(i32 %3)
          store i32 %5, ptr %4
          %next = sub i32 %3, 1
          switch i32 %next, label %step [ i32 0, label %step.1 i32 -1, label %step.1 ]
        step.1:
          %6 = load { i8, i32 }, ptr %2
          %7 = extractvalue { i8, i32 } %6, 1
          %8 = atomicrmw add ptr @total, i32 %7 seq_cst
          %9 = icmp slt i32 %8, 1
          %10 = zext i1 %9 to i32
          ret i32 %10
        }";
    module.verify().unwrap();
    assert_eq!(module.print().unwrap(), printed(text));
}

#[test]
fn exceptions_and_vectors() {
    let mut module = Module::new();
    let vector = module.types().vector(Type::FLOAT, 2);
    let ty = module.types().function(vector, &[vector]);
    let function = module.add_function("f", ty).unwrap();
    module.function_mut(function).personality = Some(function);

    let mut builder = Builder::new(&module, function);
    let normal = builder.add_block("normal");
    let unwind = builder.add_block("unwind");
    let result = builder.invoke(function, &[builder.arg(0)], normal, unwind);
    builder.switch_to(unwind);
    let exception = builder.landing_pad(&[]);
    builder.resume(exception);
    builder.switch_to(normal);
    let half = builder.float(0.5);
    let lane = builder.int(Type::I32, 1);
    let changed = builder.insert_element(result, half, lane);
    let swapped = builder.shuffle_vector(changed, result, &[1, u32::MAX]);
    builder.ret(Some(swapped));

    let expected = [
        "invoke <2 x float> @f(<2 x float> %0) to label %normal unwind label %unwind",
        "insertelement <2 x float> %2, float 0.5, i32 1",
        "<2 x i32> <i32 1, i32 poison>",
        "landingpad { ptr, i32 } cleanup",
    ];
    crate::assert_holds(&module.print_body(&builder.finish().unwrap()), &expected);
}

#[test]
fn mistakes_are_reported_at_the_end_with_their_line() {
    let mut module = Module::new();
    let function =
        module.add_function("f", module.types().function(Type::VOID, &[Type::PTR])).unwrap();
    let mistake = |make: fn(&mut Builder<'_>) -> dagsmith_ir::Value| {
        let mut builder = Builder::new(&module, function);
        builder.set_line(7);
        make(&mut builder);
        builder.ret(None);
        builder.finish().unwrap_err().to_string()
    };
    let errors = [
        (mistake(|it| it.fneg(it.arg(0))), "`fneg` cannot take `ptr`"),
        (mistake(|it| it.extract_value(it.arg(0), &[0])), "the indices select no member of `ptr`"),
        (mistake(|it| it.int(Type::PTR, 1)), "an integer constant needs an integer type"),
        (mistake(|it| it.unreachable()), "a terminator must end its block"),
    ];
    for (error, cause) in errors {
        assert_eq!(error, format!("line 7: in function `f`: {cause}"));
    }
}
