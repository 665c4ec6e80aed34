; Shifts of 32 bits by a constant, of a value that is not extended.

define signext i32 @shl(i32 %x) {
  %r = shl i32 %x, 5
  ret i32 %r
}

define signext i32 @lshr(i32 %x) {
  %r = lshr i32 %x, 5
  ret i32 %r
}

define signext i32 @ashr(i32 %x) {
  %r = ashr i32 %x, 5
  ret i32 %r
}
