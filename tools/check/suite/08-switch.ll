; A switch that is dense enough for a jump table, tried from below its range to above it.
declare i32 @putchar(i32)

define i32 @main() {
entry:
  br label %loop
loop:
  %key = phi i16 [ -2, %entry ], [ %next, %join ]
  switch i16 %key, label %join [
    i16 0, label %a  i16 1, label %b  i16 2, label %c  i16 3, label %d
    i16 5, label %e  i16 6, label %a  i16 7, label %d  i16 8, label %b
  ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
e:
  br label %join
join:
  %letter = phi i32 [ 46, %loop ], [ 97, %a ], [ 98, %b ], [ 99, %c ], [ 100, %d ], [ 101, %e ]
  call i32 @putchar(i32 %letter)
  %next = add i16 %key, 1
  %more = icmp slt i16 %next, 11
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
