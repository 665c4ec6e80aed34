; Quotients and remainders of 32 bits.
; flags: -mattr=+m

define signext i32 @sdiv(i32 signext %x, i32 signext %y) {
  %r = sdiv i32 %x, %y
  ret i32 %r
}

define signext i32 @udiv(i32 signext %x, i32 signext %y) {
  %r = udiv i32 %x, %y
  ret i32 %r
}

define signext i32 @srem(i32 signext %x, i32 signext %y) {
  %r = srem i32 %x, %y
  ret i32 %r
}

define signext i32 @urem(i32 signext %x, i32 signext %y) {
  %r = urem i32 %x, %y
  ret i32 %r
}
