; Loads that extend the sign.

define i64 @load_i8(ptr %p) {
  %a = load i8, ptr %p
  %r = sext i8 %a to i64
  ret i64 %r
}

define i64 @load_i16(ptr %p) {
  %a = load i16, ptr %p
  %r = sext i16 %a to i64
  ret i64 %r
}

define i64 @load_i32(ptr %p) {
  %a = load i32, ptr %p
  %r = sext i32 %a to i64
  ret i64 %r
}

define i64 @load_i64(ptr %p) {
  %r = load i64, ptr %p
  ret i64 %r
}
