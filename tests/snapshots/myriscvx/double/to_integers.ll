; Conversions to integers round towards zero.
; flags: -mattr=+f,+d

define i32 @to_s32(double %x) {
  %r = fptosi double %x to i32
  ret i32 %r
}

define i32 @to_u32(double %x) {
  %r = fptoui double %x to i32
  ret i32 %r
}

define i64 @to_s64(double %x) {
  %r = fptosi double %x to i64
  ret i64 %r
}

define i64 @to_u64(double %x) {
  %r = fptoui double %x to i64
  ret i64 %r
}
