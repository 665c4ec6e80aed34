; Addresses in data: a table of functions, one of which is reached by a tail call, and a computed goto.
@functions = global [2 x ptr] [ptr @double, ptr @forward]
@place = global ptr blockaddress(@main, %right)

define internal i32 @double(i32 %x) {
  %result = add i32 %x, %x
  ret i32 %result
}

define internal i32 @forward(i32 %x) {
  %callee = load volatile ptr, ptr @functions
  %more = add i32 %x, 1
  %result = tail call i32 %callee(i32 %more)
  ret i32 %result
}

define i32 @main() {
  %callee = load volatile ptr, ptr getelementptr (ptr, ptr @functions, i16 1)
  %result = call i32 %callee(i32 20)
  %target = load volatile ptr, ptr @place
  indirectbr ptr %target, [label %wrong, label %right]
wrong:
  ret i32 1
right:
  ret i32 %result
}
