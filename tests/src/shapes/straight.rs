//! Shapes with little or no control flow.

use super::{list, load_values, scramble};

/// One block of `n` loads and `n` stores that may alias.
pub fn huge_block(out: &mut String, n: usize) {
    put!(out, "define void @f(ptr %p, ptr %q, i32 %x) {{");
    for i in 0..n {
        put!(out, "%from{i} = getelementptr i32, ptr %p, i32 {}", scramble(i) % n);
        put!(out, "%v{i} = load i32, ptr %from{i}");
        put!(out, "%w{i} = add i32 %v{i}, %x");
        put!(out, "%to{i} = getelementptr i32, ptr %q, i32 {i}");
        put!(out, "store i32 %w{i}, ptr %to{i}");
    }
    put!(out, "ret void\n}}");
}

/// An expression `n` operations deep.
pub fn dependent_chain(out: &mut String, n: usize) {
    put!(out, "define i32 @f(i32 %v0, i32 %a, i32 %b, i32 %c) {{");
    for i in 0..n {
        let (opcode, operand) = [("add", "a"), ("xor", "b"), ("mul", "c")][i % 3];
        put!(out, "%v{} = {opcode} i32 %v{i}, %{operand}", i + 1);
    }
    put!(out, "ret i32 %v{n}\n}}");
}

/// One shuffle of two vectors of `n` lanes.
pub fn wide_shuffle(out: &mut String, n: usize) {
    let mask = list(n, |i| format!("i32 {}", scramble(i) % (2 * n)));
    put!(out, "define void @f(ptr %p, ptr %q) {{");
    put!(out, "%a = load <{n} x i32>, ptr %p, align 16");
    put!(out, "%b = load <{n} x i32>, ptr %q, align 16");
    put!(out, "%c = shufflevector <{n} x i32> %a, <{n} x i32> %b, <{n} x i32> <{mask}>");
    put!(out, "store <{n} x i32> %c, ptr %p, align 16");
    put!(out, "ret void\n}}");
}

/// A function of `n` parameters, and a call of it.
pub fn many_arguments(out: &mut String, n: usize) {
    let values = list(n, |i| format!("i32 %v{i}"));
    put!(out, "define i32 @callee({values}) noinline {{");
    put!(out, "%sum0 = add i32 %v0, 1");
    for i in 0..n {
        put!(out, "%sum{} = add i32 %sum{i}, %v{i}", i + 1);
    }
    put!(out, "ret i32 %sum{n}\n}}");
    put!(out, "define i32 @f(ptr %p) {{");
    load_values(out, n);
    put!(out, "%result = call i32 @callee({values})");
    put!(out, "ret i32 %result\n}}");
}

/// `n` stack objects of mixed sizes, of which half are live at once.
pub fn many_allocas(out: &mut String, n: usize) {
    put!(out, "declare void @escape(ptr)");
    put!(out, "define void @f() {{");
    for i in 0..n {
        put!(out, "%s{i} = alloca [{} x i8], align {}", 1 + scramble(i) % 64, 1 << (i % 4));
    }
    for i in 0..n + n / 2 {
        if i < n {
            put!(out, "call void @llvm.lifetime.start.p0(ptr %s{i})");
            put!(out, "call void @escape(ptr %s{i})");
        }
        if i >= n / 2 {
            put!(out, "call void @llvm.lifetime.end.p0(ptr %s{})", i - n / 2);
        }
    }
    put!(out, "ret void\n}}");
    put!(out, "declare void @llvm.lifetime.start.p0(ptr)");
    put!(out, "declare void @llvm.lifetime.end.p0(ptr)");
}

/// A loop that uses `n` different floating-point constants and `n` different globals.
pub fn many_constants(out: &mut String, n: usize) {
    for i in 0..n {
        put!(out, "@g{i} = external global double");
    }
    put!(out, "define void @f(ptr %p, double %x) {{\nentry:\nbr label %loop\nloop:");
    for i in 0..n {
        put!(out, "%v{i} = fmul double %x, {}.5", scramble(i));
        put!(out, "store volatile double %v{i}, ptr @g{i}");
    }
    super::branch(out, "again", "loop", "exit");
    put!(out, "exit:\nret void\n}}");
}

/// `n` functions, each of which calls the one before.
pub fn tiny_functions(out: &mut String, n: usize) {
    put!(out, "declare i32 @f0(i32)");
    for i in 0..n {
        put!(out, "define i32 @f{}(i32 %x) {{", i + 1);
        put!(out, "%y = call i32 @f{i}(i32 %x)");
        put!(out, "%z = add i32 %y, {}", i % 1000 + 1);
        put!(out, "ret i32 %z\n}}");
    }
}

/// `n` statements of inline assembly, each with a tied operand, with calls between them.
pub fn inline_assembly(out: &mut String, n: usize) {
    put!(out, "declare void @work()");
    put!(out, "define i32 @f(i32 %v0) {{");
    for i in 0..n {
        put!(
            out,
            r#"%v{} = call i32 asm sideeffect "/* {i} */", "=r,0,~{{memory}}"(i32 %v{i})"#,
            i + 1
        );
        put!(out, "call void @work()");
    }
    put!(out, "ret i32 %v{n}\n}}");
}

/// An array of `n` elements, each of which is replaced in turn.
pub fn inserted_values(out: &mut String, n: usize) {
    put!(out, "define void @f(ptr %p, i32 %x) {{\n%v0 = load [{n} x i32], ptr %p");
    for i in 0..n {
        put!(out, "%v{} = insertvalue [{n} x i32] %v{i}, i32 %x, {i}", i + 1);
    }
    put!(out, "store [{n} x i32] %v{n}, ptr %p\nret void\n}}");
}

/// A vector of `n` lanes, each of which is replaced in turn.
pub fn inserted_lanes(out: &mut String, n: usize) {
    put!(out, "define void @f(ptr %p, i32 %x) {{\n%v0 = load <{n} x i32>, ptr %p, align 4");
    for i in 0..n {
        put!(out, "%v{} = insertelement <{n} x i32> %v{i}, i32 %x, i32 {i}", i + 1);
    }
    put!(out, "store <{n} x i32> %v{n}, ptr %p, align 4\nret void\n}}");
}

/// `n` atomic operations, each of which becomes a loop.
pub fn atomic_loops(out: &mut String, n: usize) {
    put!(out, "define void @f(ptr %p) {{");
    for i in 0..n {
        put!(out, "%v{i} = atomicrmw nand ptr %p, i32 {i} seq_cst");
    }
    put!(out, "ret void\n}}");
}

/// `n` selects of floats in one block. On some targets each becomes a branch.
pub fn selects(out: &mut String, n: usize) {
    put!(out, "define double @f(ptr %p, double %v0, i32 %x) {{");
    for i in 0..n {
        put!(out, "%c{i} = icmp slt i32 %x, {i}\n%w{i} = load volatile double, ptr %p");
        put!(out, "%v{} = select i1 %c{i}, double %v{i}, double %w{i}", i + 1);
    }
    put!(out, "ret double %v{n}\n}}");
}
