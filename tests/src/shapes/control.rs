//! Shapes with large control-flow graphs, and few values live at once.

use super::{EXCEPTION_DECLARATIONS, branch, list, scramble};

/// A switch of `n` cases, half dense and half sparse, that meet in one phi.
pub fn huge_switch(out: &mut String, n: usize) {
    put!(out, "define i32 @f(i32 %key, i32 %x) {{\nentry:\nswitch i32 %key, label %join [");
    for i in 0..n {
        let key = if i < n / 2 { i as i64 } else { -1 - scramble(i) as i64 };
        put!(out, "i32 {key}, label %case{i}");
    }
    put!(out, "]");
    for i in 0..n {
        put!(out, "case{i}:\n%v{i} = xor i32 %x, {}\nbr label %join", scramble(i));
    }
    let inputs = list(n, |i| format!("[%v{i}, %case{i}]"));
    put!(out, "join:\n%result = phi i32 [0, %entry], {inputs}\nret i32 %result\n}}");
}

/// `n` if-then-else statements in a row, which all change one variable.
pub fn diamonds(out: &mut String, n: usize) {
    put!(out, "define i32 @f(i32 %v0, ptr %p) {{");
    for i in 0..n {
        put!(out, "%c{i} = icmp ult i32 %v{i}, {}", scramble(i));
        put!(out, "br i1 %c{i}, label %then{i}, label %else{i}");
        put!(out, "then{i}:\n%t{i} = load volatile i32, ptr %p\nbr label %join{i}");
        put!(out, "else{i}:\n%e{i} = add i32 %v{i}, {}", i % 1000 + 1);
        put!(out, "store volatile i32 %e{i}, ptr %p\nbr label %join{i}");
        put!(out, "join{i}:\n%v{} = phi i32 [%t{i}, %then{i}], [%e{i}, %else{i}]", i + 1);
    }
    put!(out, "ret i32 %v{n}\n}}");
}

/// Counted loops nested `n` deep.
pub fn loop_nest(out: &mut String, n: usize) {
    put!(out, "define void @f(i32 %limit, ptr %p) {{\nhead0:\nbr label %head1");
    for i in 1..=n {
        put!(out, "head{i}:\n%i{i} = phi i32 [0, %head{}], [%next{i}, %latch{i}]", i - 1);
        put!(out, "store volatile i32 %i{i}, ptr %p\nbr label %head{}", i + 1);
    }
    put!(out, "head{}:\nbr label %latch{n}", n + 1);
    for i in (1..=n).rev() {
        put!(out, "latch{i}:\n%next{i} = add i32 %i{i}, 1");
        put!(out, "%more{i} = icmp ult i32 %next{i}, %limit");
        put!(out, "br i1 %more{i}, label %head{i}, label %latch{}", i - 1);
    }
    put!(out, "latch0:\nret void\n}}");
}

/// `n` counted loops over an array, one after another.
pub fn loop_row(out: &mut String, n: usize) {
    put!(out, "define void @f(i32 %limit, ptr %p) {{\nloop0:\nbr label %loop1");
    for i in 1..=n {
        put!(out, "loop{i}:\n%i{i} = phi i32 [0, %loop{}], [%next{i}, %loop{i}]", i - 1);
        put!(out, "%at{i} = getelementptr inbounds i32, ptr %p, i32 %i{i}");
        put!(out, "store i32 {}, ptr %at{i}", scramble(i));
        put!(out, "%next{i} = add nuw nsw i32 %i{i}, 1");
        put!(out, "%more{i} = icmp slt i32 %next{i}, %limit");
        put!(out, "br i1 %more{i}, label %loop{i}, label %loop{}", i + 1);
    }
    put!(out, "loop{}:\nret void\n}}", n + 1);
}

/// `n` handlers behind one computed goto.
pub fn interpreter(out: &mut String, n: usize) {
    let addresses = list(n, |i| format!("ptr blockaddress(@f, %op{i})"));
    put!(out, "@handlers = internal constant [{n} x ptr] [{addresses}]");
    put!(out, "define i32 @f(ptr %code) {{\nentry:\nbr label %dispatch\ndispatch:");
    put!(out, "%pc = phi ptr [%code, %entry], {}", list(n, |i| format!("[%pc{i}, %op{i}]")));
    put!(out, "%acc = phi i32 [0, %entry], {}", list(n, |i| format!("[%acc{i}, %op{i}]")));
    put!(out, "%opcode = load i32, ptr %pc");
    put!(out, "%slot = getelementptr ptr, ptr @handlers, i32 %opcode");
    put!(out, "%target = load ptr, ptr %slot");
    put!(out, "indirectbr ptr %target, [label %halt, {}]", list(n, |i| format!("label %op{i}")));
    for i in 0..n {
        put!(out, "op{i}:\n%acc{i} = xor i32 %acc, {}", scramble(i));
        put!(out, "%pc{i} = getelementptr i32, ptr %pc, i32 {}\nbr label %dispatch", 1 + i % 3);
    }
    put!(out, "halt:\nret i32 %acc\n}}");
}

/// `n` blocks, each of which goes on to the next or jumps to any other: irreducible control flow.
pub fn ladder(out: &mut String, n: usize) {
    put!(out, "define void @f(ptr %p) {{\nentry:\nbr label %b0");
    for i in 0..n {
        put!(out, "b{i}:");
        branch(out, &format!("b{i}"), &format!("b{}", scramble(i) % n), &format!("b{}", i + 1));
    }
    put!(out, "b{n}:\nret void\n}}");
}

/// `n` invokes with one landing pad, whose phi takes the result of the invoke before.
pub fn shared_landing_pad(out: &mut String, n: usize) {
    put!(out, "{EXCEPTION_DECLARATIONS}");
    put!(out, "define void @f(ptr %v0) personality ptr @__gxx_personality_v0 {{");
    for i in 0..n {
        put!(out, "b{i}:\n%v{0} = invoke ptr @make() to label %b{0} unwind label %pad", i + 1);
    }
    put!(out, "b{n}:\ncall void @destroy(ptr %v0)\nret void");
    put!(out, "pad:\n%last = phi ptr {}", list(n, |i| format!("[%v{i}, %b{i}]")));
    put!(out, "%thrown = landingpad {{ptr, i32}} cleanup\ncall void @destroy(ptr %last)");
    put!(out, "resume {{ptr, i32}} %thrown\n}}");
}

/// `n` tests, each of which may call a function and return. The returns have the same tail.
pub fn returns(out: &mut String, n: usize) {
    put!(out, "declare i32 @fail(i32)\ndefine i32 @f(ptr %p) {{");
    for i in 0..n {
        put!(out, "b{i}:");
        branch(out, &format!("b{i}"), &format!("out{i}"), &format!("b{}", i + 1));
        put!(out, "out{i}:\n%r{i} = call i32 @fail(i32 {i})");
        put!(out, "store volatile i32 %r{i}, ptr %p\nret i32 1");
    }
    put!(out, "b{n}:\nret i32 0\n}}");
}

/// `n` invokes, each with a landing pad that catches a type of its own.
pub fn catches(out: &mut String, n: usize) {
    put!(out, "{EXCEPTION_DECLARATIONS}");
    for i in 0..n {
        put!(out, "@type{i} = external constant ptr");
    }
    put!(out, "define void @f() personality ptr @__gxx_personality_v0 {{");
    for i in 0..n {
        put!(out, "b{i}:\n%v{i} = invoke ptr @make() to label %b{} unwind label %pad{i}", i + 1);
        put!(out, "pad{i}:\n%thrown{i} = landingpad {{ptr, i32}} catch ptr @type{i}");
        put!(out, "br label %b{}", i + 1);
    }
    put!(out, "b{n}:\nret void\n}}");
}
