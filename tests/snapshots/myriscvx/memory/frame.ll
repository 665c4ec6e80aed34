; A place in a local is addressed from the frame.

declare void @use(ptr)

define void @local() {
  %array = alloca [8 x i64]
  %third = getelementptr i64, ptr %array, i64 2
  store i64 0, ptr %third
  call void @use(ptr %third)
  ret void
}
