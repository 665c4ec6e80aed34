//! Valid IR that no front end would leave as it is: every target compiles it, at every level.

use dagsmith_tests::workdir::Outcome;

#[track_caller]
fn compiles(ir: &str) {
    for target in dagsmith::TARGETS {
        for level in ["-O0", "-O2"] {
            let flags = format!(
                "-march={} {level} -verify-machineinstrs -filetype=obj -o a.o",
                target.name
            );
            Outcome::of(&mut crate::workdir().command(&flags), ir).quiet();
        }
    }
}

#[test]
fn a_shift_by_more_than_the_width() {
    for (ty, amount) in [("i8", 63), ("i16", 17), ("i32", 40), ("i64", 64)] {
        for op in ["shl", "lshr", "ashr"] {
            compiles(&format!(
                "define {ty} @f({ty} %x) {{ %y = {op} {ty} %x, {amount}  ret {ty} %y }}"
            ));
        }
    }
}

#[test]
fn a_comparison_of_vectors_that_only_another_block_selects_on() {
    compiles(
        "define <4 x i8> @f(<4 x i8> %x, <4 x i8> %y) {
                  %less = icmp slt <4 x i8> %x, %y
                  br label %next
         next:    %least = select <4 x i1> %less, <4 x i8> %x, <4 x i8> %y
                  ret <4 x i8> %least }",
    );
}

#[test]
fn an_access_as_far_from_a_local_as_an_offset_reaches() {
    for offset in [i64::MAX, i64::MIN, i32::MAX.into(), i32::MIN.into()] {
        compiles(&format!(
            "define void @f() {{ %local = alloca i32
                                 %far = getelementptr i8, ptr %local, i64 {offset}
                                 store volatile i8 0, ptr %far
                                 ret void }}"
        ));
    }
}
