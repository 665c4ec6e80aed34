; Shifts of 32 bits by a register.

define signext i32 @shl(i32 signext %x, i32 signext %y) {
  %r = shl i32 %x, %y
  ret i32 %r
}

define signext i32 @lshr(i32 signext %x, i32 signext %y) {
  %r = lshr i32 %x, %y
  ret i32 %r
}

define signext i32 @ashr(i32 signext %x, i32 signext %y) {
  %r = ashr i32 %x, %y
  ret i32 %r
}
