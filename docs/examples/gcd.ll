; Euclid's algorithm, and a program that prints gcd(1071, 462).

@format = private constant [4 x i8] c"%d\0A\00"

define i64 @gcd(i64 %x, i64 %y) nounwind {
entry:
  br label %loop
loop:
  %a = phi i64 [ %x, %entry ], [ %b, %loop ]
  %b = phi i64 [ %y, %entry ], [ %rest, %loop ]
  %rest = urem i64 %a, %b
  %divides = icmp eq i64 %rest, 0
  br i1 %divides, label %done, label %loop
done:
  ret i64 %b
}

define i32 @main() nounwind {
  %result = call i64 @gcd(i64 1071, i64 462)
  %narrow = trunc i64 %result to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %narrow)
  ret i32 0
}

declare i32 @printf(ptr, ...)
