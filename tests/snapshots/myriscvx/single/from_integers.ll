; Conversions from integers.
; flags: -mattr=+f,+d

define float @from_s32(i32 %x) {
  %r = sitofp i32 %x to float
  ret float %r
}

define float @from_u32(i32 %x) {
  %r = uitofp i32 %x to float
  ret float %r
}

define float @from_s64(i64 %x) {
  %r = sitofp i64 %x to float
  ret float %r
}

define float @from_u64(i64 %x) {
  %r = uitofp i64 %x to float
  ret float %r
}
