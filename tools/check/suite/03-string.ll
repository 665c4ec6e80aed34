; A loop over a string: the address of a global, a byte load and a branch.
@text = private constant [7 x i8] c"hello\0A\00"
declare i32 @putchar(i32)

define i32 @main() {
entry:
  br label %test
test:
  %at = phi ptr [ @text, %entry ], [ %next, %print ]
  %byte = load i8, ptr %at
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %done, label %print
print:
  %wide = zext i8 %byte to i32
  call i32 @putchar(i32 %wide)
  %next = getelementptr i8, ptr %at, i16 1
  br label %test
done:
  ret i32 0
}
