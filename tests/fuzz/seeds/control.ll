@table = internal global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4

define i32 @walk(i64 %n, i32 %key) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %step ]
  %sum = phi i32 [ 0, %entry ], [ %new, %step ]
  %at = getelementptr inbounds [4 x i32], ptr @table, i64 0, i64 %i
  %item = load i32, ptr %at
  switch i32 %item, label %step [
    i32 1, label %one
    i32 2, label %two
    i32 3, label %done
    i32 4, label %one
    i32 6, label %two
  ]
one:
  %inner = call i32 @walk(i64 %i, i32 %sum)
  br label %step
two:
  store i32 %key, ptr %at
  br label %step
step:
  %new = phi i32 [ %sum, %loop ], [ %inner, %one ], [ %item, %two ]
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}
