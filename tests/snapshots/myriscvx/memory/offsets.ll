; The low twelve bits of an offset go into the access.

define i64 @near(ptr %p) {
  %a = getelementptr i8, ptr %p, i64 2040
  %r = load i64, ptr %a
  ret i64 %r
}

define i64 @two_steps(ptr %p) {
  %a = getelementptr i8, ptr %p, i64 3000
  %r = load i64, ptr %a
  ret i64 %r
}

define i64 @far(ptr %p) {
  %a = getelementptr i8, ptr %p, i64 100000
  %r = load i64, ptr %a
  ret i64 %r
}
