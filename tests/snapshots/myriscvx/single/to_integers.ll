; Conversions to integers round towards zero.
; flags: -mattr=+f,+d

define i32 @to_s32(float %x) {
  %r = fptosi float %x to i32
  ret i32 %r
}

define i32 @to_u32(float %x) {
  %r = fptoui float %x to i32
  ret i32 %r
}

define i64 @to_s64(float %x) {
  %r = fptosi float %x to i64
  ret i64 %r
}

define i64 @to_u64(float %x) {
  %r = fptoui float %x to i64
  ret i64 %r
}
