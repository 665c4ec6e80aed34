//! Modules in shapes that strain a compiler's time or memory.
//!
//! Each shape is a function of a size `n`, and writes IR whose length is proportional to `n`. The
//! modules name no target and have no `main`: they are compiled, not run.

/// Appends one formatted line to the `String` `$out`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        $out.push_str(&format!($($format)*));
        $out.push('\n');
    }};
}

mod calls;
mod control;
mod live;
mod straight;

/// A family of modules, one for each size.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The name of the function that writes it.
    pub name: &'static str,
    write: fn(&mut String, usize),
}

impl Shape {
    /// The text of the module of size `n`.
    pub fn module(&self, n: usize) -> String {
        let mut text = String::new();
        (self.write)(&mut text, n);
        text
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

macro_rules! shapes {
    ($($module:ident: $($name:ident)*;)*) => {
        /// Every shape.
        pub const SHAPES: &[Shape] = &[$($(Shape { name: stringify!($name), write: $module::$name },)*)*];
    };
}

shapes! {
    calls: call_chain call_cycle call_tree doubling_calls many_calls many_locals;
    straight: huge_block dependent_chain wide_shuffle many_arguments many_allocas many_constants
        tiny_functions inline_assembly inserted_values inserted_lanes atomic_loops selects;
    control: huge_switch diamonds loop_nest loop_row interpreter ladder shared_landing_pad
        returns catches;
    live: across_calls across_blocks across_diamonds across_early_exits across_loops
        across_switch chained_cleanups cleanups_with_phis rotating_phis tied_chain
        nested_lifetimes into_loop_nest sliding_window;
}

/// Maps the numbers below 2^31 onto themselves, one to one and with no easy pattern.
fn scramble(i: usize) -> usize {
    let product = (i + 1).wrapping_mul(0x2545_f491) % (1 << 31);
    product ^ (product >> 15)
}

/// `item(0), item(1), ...`, with `n` items.
fn list(n: usize, item: impl Fn(usize) -> String) -> String {
    (0..n).map(item).collect::<Vec<_>>().join(", ")
}

/// Defines `%v0` to `%v{n-1}` by loads through `%p`.
fn load_values(out: &mut String, n: usize) {
    for i in 0..n {
        put!(out, "%v{i} = load volatile i32, ptr %p");
    }
}

/// Stores `%v0` to `%v{n-1}` through `%p`, and ends the function.
fn store_values_and_return(out: &mut String, n: usize) {
    for i in 0..n {
        put!(out, "store volatile i32 %v{i}, ptr %p");
    }
    put!(out, "ret void\n}}");
}

/// Ends a block with a branch that no optimiser can predict. `name` must be unique.
fn branch(out: &mut String, name: &str, taken: &str, other: &str) {
    put!(out, "%{name}.flag = load volatile i32, ptr %p");
    put!(out, "%{name}.test = icmp eq i32 %{name}.flag, 7");
    put!(out, "br i1 %{name}.test, label %{taken}, label %{other}");
}

/// What the shapes with exceptions call.
const EXCEPTION_DECLARATIONS: &str = "declare i32 @__gxx_personality_v0(...)
declare ptr @make()
declare void @destroy(ptr)";
