use dagsmith::ir::{BinaryOp, Builder, IntPredicate, Module, Type};
use dagsmith::sim::{Input, Layout, Simulator, link};
use dagsmith::{Compiler, FileType, Options, TARGETS};

/// A `main` that returns the sum of the numbers from 1 to `last`.
fn sum_to(last: i64) -> Result<Module, dagsmith::Error> {
    let mut module = Module::new();
    let main = module.add_function("main", module.types().function(Type::I32, &[]))?;

    let mut b = Builder::new(&module, main);
    let (entry, again, done) = (b.current_block(), b.add_block("again"), b.add_block("done"));
    let [zero, one, last] = [0, 1, last].map(|number| b.int(Type::I32, number));
    b.br(again);

    b.switch_to(again);
    let (count, sum) = (b.phi(Type::I32), b.phi(Type::I32));
    let next_count = b.binary(BinaryOp::Add, count, one);
    let next_sum = b.binary(BinaryOp::Add, sum, next_count);
    b.set_incoming(count, &[(zero, entry), (next_count, again)]);
    b.set_incoming(sum, &[(zero, entry), (next_sum, again)]);
    let more = b.icmp(IntPredicate::Slt, next_count, last);
    b.cond_br(more, again, done);

    b.switch_to(done);
    b.ret(Some(next_sum));
    let body = b.finish()?;
    module.set_body(body);
    Ok(module)
}

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.target.march = Some("myriscvx32".into());
    options.output.file_type = FileType::Object;
    let object = Compiler::new(TARGETS, options)?.compile_module(sum_to(10)?, &mut ())?;

    let input = Input { name: "sum.o".into(), bytes: object.to_vec() };
    let image = link(object.machine(), &[input], &Layout::default())?;
    assert_eq!(Simulator::new(object.machine(), &image).run(1_000, &mut Vec::new())?, 55);
    Ok(())
}
