; Extensions of a byte and of a halfword.
; flags: -mattr=+zbb
; flags: -march=myriscvx32 -mattr=+zbb
; lacks: slli

define i32 @sext_i8(i8 %x) {
  %r = sext i8 %x to i32
  ret i32 %r
}

define i32 @sext_i16(i16 %x) {
  %r = sext i16 %x to i32
  ret i32 %r
}

define i32 @zext_i16(i16 %x) {
  %r = zext i16 %x to i32
  ret i32 %r
}
