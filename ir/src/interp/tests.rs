use super::*;

const DECLARATIONS: &str = "declare i32 @putchar(i32)\ndeclare void @exit(i32)\n";

fn outcome(layout: &str, rest: &str, main: &str) -> Result<Outcome> {
    let text = format!(
        "target datalayout = \"{layout}\"\n{DECLARATIONS}{rest}\ndefine i8 @main() {{\n{main}\n}}"
    );
    run(&Module::read(text)?, 10_000)
}

fn status(main: &str) -> u8 {
    outcome("e", "", main).unwrap().status
}

fn fault(main: &str) -> String {
    outcome("e", "", main).unwrap_err().message().into()
}

#[test]
fn arithmetic_wraps_at_any_width() {
    assert_eq!(status("%a = mul i5 7, 9\n%b = sext i5 %a to i8\nret i8 %b"), 255);
    assert_eq!(status("%a = sdiv i8 -7, 2\nret i8 %a"), 253);
    assert_eq!(status("%a = call i8 @llvm.fshl.i8(i8 1, i8 128, i8 9)\nret i8 %a"), 3);
    assert_eq!(status("%a = call i8 @llvm.ssub.sat.i8(i8 -100, i8 100)\nret i8 %a"), 128);
    assert_eq!(
        status(
            "%a = ashr i128 -170141183460469231731687303715884105728, 126\n%b = trunc i128 %a to i8\nret i8 %b"
        ),
        254
    );
    assert_eq!(status("%a = fdiv float 7.0, 2.0\n%b = fptoui float %a to i8\nret i8 %b"), 3);
}

#[test]
fn poison_matters_only_where_it_decides() {
    assert_eq!(status("%p = add nsw i8 127, 1\n%a = select i1 true, i8 4, i8 %p\nret i8 %a"), 4);
    assert!(fault("%p = add nsw i8 127, 1\nret i8 %p").contains("poison"));
    assert!(fault("%p = shl i8 1, 8\nret i8 %p").contains("poison"));
    assert!(fault("%m = alloca i8\n%p = load i8, ptr %m\nret i8 %p").contains("poison"));
    assert!(outcome("e", "", "%a = freeze i8 poison\nret i8 %a").unwrap().chose_freely);
}

#[test]
fn undefined_behaviour_is_an_error() {
    assert!(fault("%a = udiv i8 1, 0\nret i8 0").contains("divisor"));
    assert!(fault("%a = srem i8 -128, -1\nret i8 0").contains("overflows"));
    assert!(
        fault(
            "%m = alloca i16\n%p = getelementptr i8, ptr %m, i32 2\nstore i8 0, ptr %p\nret i8 0"
        )
        .contains("no object")
    );
    assert!(fault("br label %again\nagain:\nbr label %again").contains("has not ended"));
}

#[test]
fn memory_follows_the_byte_order() {
    let main = "%a = load i8, ptr @word\n%v = bitcast i16 772 to <2 x i8>\n%b = extractelement <2 x i8> %v, i32 0\n%c = mul i8 %a, %b\nret i8 %c";
    assert_eq!(outcome("e", "@word = global [1 x i16] [i16 258]", main).unwrap().status, 8);
    assert_eq!(outcome("E", "@word = global [1 x i16] [i16 258]", main).unwrap().status, 3);
}

#[test]
fn calls_recurse_print_and_exit() {
    let count = "define void @count(i32 %n, ...) {
        %list = alloca ptr
        call void @llvm.va_start(ptr %list)
        %base = va_arg ptr %list, i32
        %digit = add i32 %n, %base
        call i32 @putchar(i32 %digit)
        %last = icmp eq i32 %n, 0
        br i1 %last, label %end, label %more
    more:
        %less = sub i32 %n, 1
        call void (i32, ...) @count(i32 %less, i32 %base)
        ret void
    end:
        call void @exit(i32 7)
        unreachable
    }";
    let done = outcome("e", count, "call void (i32, ...) @count(i32 3, i32 48)\nret i8 0").unwrap();
    assert_eq!((done.status, &done.output[..]), (7, &b"3210"[..]));
}
