use super::*;
use crate::interp;

/// A module whose `main` sums `@table` at `address`, for a counter `%i` from `start` to `limit`.
fn module(start: i64, step: i64, limit: i64, address: &str, after: &str) -> Module {
    let entries: Vec<String> =
        (0..256).map(|index| format!("i32 {}", index * index % 251)).collect();
    let text = format!(
        "@table = global [256 x i32] [{}]
        define i32 @sum(ptr %base, i64 %row, i64 %limit) {{
        entry:
          br label %loop
        loop:
          %i = phi i64 [ {start}, %entry ], [ %next, %latch ]
          %sum = phi i32 [ 0, %entry ], [ %more, %latch ]
          {address}
          %item = load i32, ptr %p
          %triple = mul i32 %sum, 3
          %more = add i32 %triple, %item
          {after}
        latch:
          %next = add i64 %i, {step}
          %done = icmp eq i64 %next, %limit
          br i1 %done, label %end, label %loop
        end:
          ret i32 %more
        }}
        define i32 @main() {{
          %sum = call i32 @sum(ptr @table, i64 5, i64 {limit})
          ret i32 %sum
        }}",
        entries.join(", ")
    );
    Module::read(text).unwrap()
}

/// The text of `@sum` after the pass, which must not have changed what the program does.
fn reduced(mut module: Module, scaled_index: bool) -> String {
    let before = interp::run(&module, 100_000).unwrap().status;
    let mut body = Body::new();
    module.read_body(module.find("sum").unwrap(), &mut body).unwrap();
    LoopReducer::default().run(&module, &mut body, Addressing { scaled_index });
    module.verify_body(&body).unwrap();
    let text = module.print_body(&body);
    module.set_body(body);
    assert_eq!(interp::run(&module, 100_000).unwrap().status, before, "{text}");
    text
}

const ELEMENT: &str = "%p = getelementptr inbounds i32, ptr %base, i64 %i";
const GO_ON: &str = "br label %latch";

#[test]
fn a_pointer_replaces_the_counter() {
    for (start, step, limit) in [(0, 1, 20), (7, 1, 8), (40, -1, 3)] {
        let text = reduced(module(start, step, limit, ELEMENT, GO_ON), false);
        assert!(text.contains("phi ptr") && !text.contains("phi i64"), "{text}");
    }
}

#[test]
fn a_product_becomes_a_step() {
    let column = "%a = mul i64 %i, %row\n%b = add i64 %a, 3\n%c = sub i64 %b, %row\n%p = getelementptr i32, ptr %base, i64 %c";
    let text = reduced(module(1, 2, 21, column, GO_ON), true);
    assert!(
        text.contains("phi ptr") && !text.split("loop:").nth(1).unwrap().contains("mul i64"),
        "{text}"
    );
}

#[test]
fn the_counter_stays_where_a_pointer_would_arrive_too_early() {
    let search = "%found = icmp eq i64 %i, 30\nbr i1 %found, label %end, label %latch";
    assert!(reduced(module(0, 1, (1 << 62) + 5, ELEMENT, search), false).contains("phi i64"));
    let search = "%found = icmp eq i32 %item, 147\nbr i1 %found, label %end, label %latch";
    assert!(reduced(module(0, 1, (1 << 62) + 5, ELEMENT, search), false).contains("phi i64"));
}

#[test]
fn a_scaled_index_is_left_to_a_machine_that_has_one() {
    assert!(!reduced(module(0, 1, 20, ELEMENT, GO_ON), true).contains("phi ptr"));
}
