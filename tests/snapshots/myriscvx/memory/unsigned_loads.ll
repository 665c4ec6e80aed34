; Loads that extend with zeros.

define i64 @load_i8(ptr %p) {
  %a = load i8, ptr %p
  %r = zext i8 %a to i64
  ret i64 %r
}

define i64 @load_i16(ptr %p) {
  %a = load i16, ptr %p
  %r = zext i16 %a to i64
  ret i64 %r
}

define i64 @load_i32(ptr %p) {
  %a = load i32, ptr %p
  %r = zext i32 %a to i64
  ret i64 %r
}
