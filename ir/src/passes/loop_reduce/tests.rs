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

/// A loop that sums `@table` through a pointer, while a counter of type `ty` goes to its limit.
fn counted(ty: &str, [start, step, limit]: [i64; 3], tested: &str, constant: bool) -> Module {
    let entries: Vec<String> = (0..300).map(|index| format!("i16 {}", index * 7 % 251)).collect();
    let (from, to) = match constant {
        true => (start.to_string(), limit.to_string()),
        false => ("%start".into(), "%limit".into()),
    };
    let text = format!(
        "@table = global [300 x i16] [{}]
        define i16 @sum(ptr %base, {ty} %start, {ty} %limit) {{
        entry:
          br label %loop
        loop:
          %i = phi {ty} [ {from}, %entry ], [ %next, %loop ]
          %p = phi ptr [ %base, %entry ], [ %q, %loop ]
          %sum = phi i16 [ 0, %entry ], [ %more, %loop ]
          %q = getelementptr inbounds i8, ptr %p, i64 2
          %item = load i16, ptr %p
          %more = add i16 %sum, %item
          %next = add {ty} %i, {step}
          %done = icmp eq {ty} {tested}, {to}
          br i1 %done, label %end, label %loop
        end:
          ret i16 %more
        }}
        define i32 @main() {{
          %sum = call i16 @sum(ptr @table, {ty} {start}, {ty} {limit})
          %wide = zext i16 %sum to i32
          ret i32 %wide
        }}",
        entries.join(", ")
    );
    Module::read(text).unwrap()
}

#[test]
fn a_pointer_takes_over_the_test_of_a_counter_of_any_width() {
    let walks = [[0, 1, 9], [9, -1, 0], [-3, 1, 4], [20, -2, 4], [-6, 2, 6], [4, 1, 5]];
    let round_the_end = [[120, 1, -120], [-120, -1, 120], [5, 1, 4]];
    let any = walks.into_iter().flat_map(|walk| ["i8", "i32", "i64"].map(|ty| (ty, walk)));
    for (ty, walk) in any.chain(round_the_end.map(|walk| ("i8", walk))) {
        for (tested, constant) in [("%i", false), ("%i", true), ("%next", false), ("%next", true)] {
            let text = reduced(counted(ty, walk, tested, constant), false);
            assert!(!text.contains(&format!("phi {ty}")), "{text}");
        }
    }
    let whole_turn = reduced(counted("i8", [7, 1, 7], "%next", false), false);
    assert!(!whole_turn.contains("phi i8"), "{whole_turn}");
}

#[test]
fn a_step_follows_the_last_use_of_its_variable() {
    let text = reduced(counted("i64", [0, 1, 9], "%next", true), false);
    assert!(text.find("%item =") < text.find("%q ="), "{text}");
}

/// A loop that mixes `step` into a number while `%next`, of type `ty`, is in `order` with `bound`.
fn ordered(ty: &str, [start, step, bound]: [i64; 3], order: &str, term: &str) -> Module {
    let text = format!(
        "define i32 @sum(i32 %a, i32 %b) {{
        entry:
          br label %loop
        loop:
          %i = phi {ty} [ {start}, %entry ], [ %next, %loop ]
          %sum = phi i32 [ 1, %entry ], [ %more, %loop ]
          {term}
          %twisted = mul i32 %sum, %sum
          %more = add i32 %twisted, %term
          %next = add {ty} %i, {step}
          %again = icmp {order} {ty} %next, {bound}
          br i1 %again, label %loop, label %end
        end:
          ret i32 %more
        }}
        define i32 @main() {{
          %sum = call i32 @sum(i32 1234567, i32 -89)
          %status = urem i32 %sum, 251
          ret i32 %status
        }}"
    );
    Module::read(text).unwrap()
}

#[test]
fn a_narrow_counter_with_a_constant_bound_becomes_a_countdown() {
    let term = "%term = xor i32 %sum, %a";
    let reached = [
        ([0, 1, 8], "ult"),
        ([0, 3, 10], "ule"),
        ([-9, 2, 4], "slt"),
        ([-9, 2, 5], "sle"),
        ([50, 1, 7], "slt"),
        ([-56, -7, 20], "ugt"),
        ([9, -4, -7], "sge"),
    ];
    for (walk, order) in reached {
        let text = reduced(ordered("i8", walk, order, term), false);
        assert!(!text.contains("phi i8"), "{text}");
    }
    for (walk, order) in [([0, 100, -6], "ult"), ([10, -3, 0], "ugt"), ([100, 5, 0], "sgt")] {
        let wraps = reduced(ordered("i8", walk, order, term), false);
        assert!(wraps.contains("phi i8"), "{wraps}");
    }
}

#[test]
fn a_product_of_the_counter_is_stepped() {
    let term = "%t = trunc i64 %i to i32\n%u = sub i32 %t, %b\n%v = mul i32 %a, %u\n%term = add i32 %b, %v";
    for walk in [[0, 1, 9], [-20, 3, 11]] {
        let text = reduced(ordered("i64", walk, "slt", term), false);
        assert_eq!(text.split("loop:").nth(1).unwrap().matches("mul").count(), 1, "{text}");
    }
}

#[test]
fn rows_of_one_array_share_a_pointer() {
    let text = "@table = global [64 x i8] c\"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/\"
        define i32 @sum(ptr %base, i64 %row) {
        entry:
          %above = add i64 %row, -1
          %upper = getelementptr [8 x i16], ptr %base, i64 %above
          %lower = getelementptr [8 x i16], ptr %base, i64 %row
          br label %loop
        loop:
          %i = phi i64 [ 0, %entry ], [ %next, %loop ]
          %p = getelementptr i16, ptr %upper, i64 %i
          %q = getelementptr i16, ptr %lower, i64 %i
          %x = load i8, ptr %p
          store i8 %x, ptr %q
          %next = add i64 %i, 1
          %done = icmp eq i64 %next, 8
          br i1 %done, label %end, label %loop
        end:
          %last = load i8, ptr getelementptr (i8, ptr @table, i64 46)
          %status = zext i8 %last to i32
          ret i32 %status
        }
        define i32 @main() {
          %sum = call i32 @sum(ptr @table, i64 2)
          ret i32 %sum
        }";
    let text = reduced(Module::read(text).unwrap(), false);
    assert_eq!(text.matches("phi").count(), 1, "{text}");
}
