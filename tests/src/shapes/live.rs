//! Shapes in which `n` values are live at once, most of them across `n` blocks. Whatever visits
//! each block of each value's life takes quadratic time on these.

use super::{EXCEPTION_DECLARATIONS, branch, list, load_values, store_values_and_return};

const START: &str = "declare void @consume(i32)\ndefine void @f(ptr %p) {\nentry:";

/// The values are consumed one at a time by `n` calls.
pub fn across_calls(out: &mut String, n: usize) {
    put!(out, "{START}");
    load_values(out, n);
    for i in 0..n {
        put!(out, "call void @consume(i32 %v{i})");
    }
    put!(out, "ret void\n}}");
}

/// Each value is defined in a block of its own, which may skip a call, and all are used at the end.
pub fn across_blocks(out: &mut String, n: usize) {
    put!(out, "{START}\nbr label %b0");
    for i in 0..n {
        put!(out, "b{i}:\n%v{i} = load volatile i32, ptr %p");
        branch(out, &format!("b{i}"), &format!("call{i}"), &format!("b{}", i + 1));
        put!(out, "call{i}:\ncall void @consume(i32 %v{i})\nbr label %b{}", i + 1);
    }
    put!(out, "b{n}:");
    store_values_and_return(out, n);
}

/// Each value is used in one arm of one of `n` if-then-else statements, and dies there.
pub fn across_diamonds(out: &mut String, n: usize) {
    put!(out, "{START}");
    load_values(out, n);
    put!(out, "br label %b0");
    for i in 0..n {
        put!(out, "b{i}:");
        branch(out, &format!("b{i}"), &format!("then{i}"), &format!("else{i}"));
        put!(out, "then{i}:\nstore volatile i32 %v{i}, ptr %p\nbr label %b{}", i + 1);
        put!(out, "else{i}:\ncall void @consume(i32 {i})\nbr label %b{}", i + 1);
    }
    put!(out, "b{n}:\nret void\n}}");
}

/// The values pass `n` exits, in which they are dead. The branches have both senses, so that
/// the exits lie between the other blocks in any depth-first order.
pub fn across_early_exits(out: &mut String, n: usize) {
    put!(out, "{START}");
    load_values(out, n);
    put!(out, "br label %b0");
    for i in 0..n {
        let mut targets = [format!("out{i}"), format!("b{}", i + 1)];
        targets.rotate_left(i % 2);
        put!(out, "b{i}:");
        branch(out, &format!("b{i}"), &targets[0], &targets[1]);
        put!(out, "out{i}:\ncall void @consume(i32 %v{i})\nret void");
    }
    put!(out, "b{n}:");
    store_values_and_return(out, n);
}

/// Each value is used in one of `n` loops, and again at the end.
pub fn across_loops(out: &mut String, n: usize) {
    put!(out, "{START}");
    load_values(out, n);
    put!(out, "br label %b0");
    for i in 0..n {
        put!(out, "b{i}:\nstore volatile i32 %v{i}, ptr %p");
        branch(out, &format!("b{i}"), &format!("b{i}"), &format!("b{}", i + 1));
    }
    put!(out, "b{n}:");
    store_values_and_return(out, n);
}

/// Each value is used in one of the `n` cases of a switch, and every other value after it.
pub fn across_switch(out: &mut String, n: usize) {
    put!(out, "{START}");
    load_values(out, n);
    put!(out, "%key = load volatile i32, ptr %p\nswitch i32 %key, label %join [");
    for i in 0..n {
        put!(out, "i32 {i}, label %case{i}");
    }
    put!(out, "]");
    for i in 0..n {
        put!(out, "case{i}:\ncall void @consume(i32 %v{i})\nbr label %join");
    }
    put!(out, "join:");
    store_values_and_return(out, n / 2);
}

/// `n` objects, each made by an invoke whose landing pad destroys the objects before it.
pub fn chained_cleanups(out: &mut String, n: usize) {
    cleanups(out, n, false);
}

/// Chained cleanups that pass the exception down the chain in phis, as clang's do.
pub fn cleanups_with_phis(out: &mut String, n: usize) {
    cleanups(out, n, true);
}

fn cleanups(out: &mut String, n: usize, with_phis: bool) {
    put!(out, "{EXCEPTION_DECLARATIONS}");
    put!(out, "define void @f(ptr %v0) personality ptr @__gxx_personality_v0 {{");
    for i in 0..n {
        put!(out, "b{i}:\n%v{0} = invoke ptr @make() to label %b{0} unwind label %pad{i}", i + 1);
    }
    put!(out, "b{n}:");
    for i in (0..=n).rev() {
        put!(out, "call void @destroy(ptr %v{i})");
    }
    put!(out, "ret void");
    for i in (0..n).rev() {
        put!(out, "pad{i}:\n%thrown{i} = landingpad {{ptr, i32}} cleanup\nbr label %clean{i}");
        put!(out, "clean{i}:");
        if with_phis {
            let inner =
                if i + 1 < n { format!(", [%e{0}, %clean{0}]", i + 1) } else { String::new() };
            put!(out, "%e{i} = phi {{ptr, i32}} [%thrown{i}, %pad{i}]{inner}");
        }
        put!(out, "call void @destroy(ptr %v{i})");
        match i {
            0 if with_phis => put!(out, "resume {{ptr, i32}} %e0\n}}"),
            0 => put!(out, "resume {{ptr, i32}} zeroinitializer\n}}"),
            _ => put!(out, "br label %clean{}", i - 1),
        }
    }
}

/// A loop whose `n` phis rotate: one parallel copy with a cycle of length `n`.
pub fn rotating_phis(out: &mut String, n: usize) {
    put!(out, "{START}");
    for i in 0..n {
        put!(out, "%first{i} = load volatile i32, ptr %p");
    }
    put!(out, "br label %loop\nloop:");
    for i in 0..n {
        put!(out, "%v{i} = phi i32 [%first{i}, %entry], [%v{}, %loop]", (i + 1) % n);
    }
    branch(out, "again", "loop", "exit");
    put!(out, "exit:");
    store_values_and_return(out, n);
}

/// Forty variables, more than any target has registers, each updated in place again and again in
/// blocks that may be skipped. Each is coalesced from many short pieces.
pub fn tied_chain(out: &mut String, n: usize) {
    const VARIABLES: usize = 40;
    put!(out, "{START}");
    load_values(out, VARIABLES);
    put!(out, "br label %b0\nb0:");
    for i in 0..n {
        branch(out, &format!("b{i}"), &format!("then{i}"), &format!("b{}", i + 1));
        put!(out, "then{i}:\n%w{i} = mul i32 %v{i}, %v{}", i + 1);
        put!(out, "store volatile i32 %w{i}, ptr %p\nbr label %b{}", i + 1);
        put!(out, "b{}:\n%v{} = phi i32 [%v{i}, %b{i}], [%w{i}, %then{i}]", i + 1, i + VARIABLES);
    }
    let last = list(VARIABLES, |i| format!("i32 %v{}", n + i));
    put!(out, "call void @consume({last})\nret void\n}}");
}

/// If statements nested `n` deep, each with a value and a stack object that outlive the inner ones.
pub fn nested_lifetimes(out: &mut String, n: usize) {
    put!(out, "declare void @escape(ptr, i32)");
    put!(out, "declare void @llvm.lifetime.start.p0(ptr)");
    put!(out, "declare void @llvm.lifetime.end.p0(ptr)\n{START}");
    for i in 0..n {
        put!(out, "%s{i} = alloca i32");
    }
    put!(out, "br label %b0");
    for i in 0..n {
        put!(out, "b{i}:\ncall void @llvm.lifetime.start.p0(ptr %s{i})");
        put!(out, "%v{i} = load volatile i32, ptr %p");
        branch(out, &format!("b{i}"), &format!("b{}", i + 1), &format!("end{i}"));
    }
    put!(out, "b{n}:");
    for i in (0..n).rev() {
        put!(out, "br label %end{i}\nend{i}:\ncall void @escape(ptr %s{i}, i32 %v{i})");
        put!(out, "call void @llvm.lifetime.end.p0(ptr %s{i})");
    }
    put!(out, "ret void\n}}");
}

/// The values are defined outside loops nested `n` deep, and used in the innermost.
pub fn into_loop_nest(out: &mut String, n: usize) {
    put!(out, "{START}");
    load_values(out, n);
    for i in 0..n {
        put!(out, "br label %head{i}\nhead{i}:\nstore volatile i32 {i}, ptr %p");
    }
    for i in 0..n {
        put!(out, "store volatile i32 %v{i}, ptr %p");
    }
    for i in (0..n).rev() {
        branch(out, &format!("after{i}"), &format!("head{i}"), &format!("after{i}"));
        put!(out, "after{i}:");
    }
    put!(out, "ret void\n}}");
}

/// In one block, each value dies a third of the way to the end, so all are as long and as heavy.
pub fn sliding_window(out: &mut String, n: usize) {
    put!(out, "{START}");
    for i in 0..n + n / 3 {
        if i < n {
            put!(out, "%v{i} = load volatile i32, ptr %p");
        }
        if i >= n / 3 {
            put!(out, "store volatile i32 %v{}, ptr %p", i - n / 3);
        }
    }
    put!(out, "ret void\n}}");
}
