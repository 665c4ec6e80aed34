; Products, in the word and in 32 bits.
; flags: -mattr=+m

define i64 @mul(i64 %x, i64 %y) {
  %r = mul i64 %x, %y
  ret i64 %r
}

define signext i32 @mul32(i32 signext %x, i32 signext %y) {
  %r = mul i32 %x, %y
  ret i32 %r
}
