; Recursion: values that live across calls, in saved registers and on the stack.
define internal i16 @fibonacci(i16 %n) {
  %small = icmp slt i16 %n, 2
  br i1 %small, label %base, label %sum
base:
  ret i16 %n
sum:
  %one = sub i16 %n, 1
  %two = sub i16 %n, 2
  %a = call i16 @fibonacci(i16 %one)
  %b = call i16 @fibonacci(i16 %two)
  %result = add i16 %a, %b
  ret i16 %result
}

define i32 @main() {
  %result = call i16 @fibonacci(i16 12)
  %status = zext i16 %result to i32
  ret i32 %status
}
