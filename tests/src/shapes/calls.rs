//! Call graphs and locals, as a front end leaves them for the optimiser.

use super::branch;

/// Defines the internal function `@f{index}`, which has a local and calls each of `callees`.
fn function(out: &mut String, index: usize, callees: &[usize]) {
    put!(out, "define internal i32 @f{index}(ptr %p, i32 %x) {{");
    put!(out, "%local = alloca i32\nstore i32 %x, ptr %local");
    branch(out, "guard", "calls", "end");
    put!(out, "calls:");
    for (at, callee) in callees.iter().enumerate() {
        put!(out, "%in{at} = load i32, ptr %local");
        put!(out, "%out{at} = call i32 @f{callee}(ptr %p, i32 %in{at})");
        put!(out, "%sum{at} = add i32 %out{at}, {index}\nstore i32 %sum{at}, ptr %local");
    }
    put!(out, "br label %end\nend:\n%result = load i32, ptr %local\nret i32 %result\n}}");
}

/// Defines `n` such functions, and one that calls the first.
fn graph(out: &mut String, n: usize, callees: impl Fn(usize) -> Vec<usize>) {
    for index in 0..n {
        let mut callees = callees(index);
        callees.retain(|&callee| callee < n);
        function(out, index, &callees);
    }
    put!(out, "define i32 @root(ptr %p, i32 %x) {{");
    put!(out, "%result = call i32 @f0(ptr %p, i32 %x)\nret i32 %result\n}}");
}

/// Each function has the only call of the next.
pub fn call_chain(out: &mut String, n: usize) {
    graph(out, n, |index| vec![index + 1]);
}

/// One component of the call graph, with cycles of many lengths.
pub fn call_cycle(out: &mut String, n: usize) {
    graph(out, n, |index| vec![(index + 1) % n, index / 2]);
}

pub fn call_tree(out: &mut String, n: usize) {
    graph(out, n, |index| vec![2 * index + 1, 2 * index + 2]);
}

/// Each function calls the next twice, so inlining them all would take exponential room.
pub fn doubling_calls(out: &mut String, n: usize) {
    graph(out, n, |index| vec![index + 1; 2]);
}

/// One block with `n` calls of a small function.
pub fn many_calls(out: &mut String, n: usize) {
    graph(out, 2, |index| if index == 0 { vec![1; n] } else { Vec::new() });
}

/// `n` locals, each assigned on one side of a branch of its own and read after it.
pub fn many_locals(out: &mut String, n: usize) {
    put!(out, "define void @f(ptr %p) {{");
    for i in 0..n {
        put!(out, "%local{i} = alloca i32");
    }
    for i in 0..n {
        put!(out, "store i32 {i}, ptr %local{i}");
        branch(out, &format!("if{i}"), &format!("then{i}"), &format!("join{i}"));
        put!(out, "then{i}:\n%new{i} = load volatile i32, ptr %p");
        put!(out, "store i32 %new{i}, ptr %local{i}\nbr label %join{i}\njoin{i}:");
        put!(out, "%value{i} = load i32, ptr %local{i}\nstore volatile i32 %value{i}, ptr %p");
    }
    put!(out, "ret void\n}}");
}
