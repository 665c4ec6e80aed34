; 64-bit arithmetic: twenty factorial, in decimal.
declare i32 @putchar(i32)

define internal void @print(i64 %number) {
  %rest = udiv i64 %number, 10
  %digit = urem i64 %number, 10
  %last = icmp eq i64 %rest, 0
  br i1 %last, label %own, label %before
before:
  call void @print(i64 %rest)
  br label %own
own:
  %small = trunc i64 %digit to i32
  %character = add i32 %small, 48
  call i32 @putchar(i32 %character)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %factor = phi i64 [ 20, %entry ], [ %less, %loop ]
  %product = phi i64 [ 1, %entry ], [ %greater, %loop ]
  %greater = mul i64 %product, %factor
  %less = sub i64 %factor, 1
  %more = icmp sgt i64 %less, 1
  br i1 %more, label %loop, label %done
done:
  call void @print(i64 %greater)
  ret i32 0
}
