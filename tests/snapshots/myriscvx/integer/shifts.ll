; Shifts by a register.

define i64 @shl(i64 %x, i64 %y) {
  %r = shl i64 %x, %y
  ret i64 %r
}

define i64 @lshr(i64 %x, i64 %y) {
  %r = lshr i64 %x, %y
  ret i64 %r
}

define i64 @ashr(i64 %x, i64 %y) {
  %r = ashr i64 %x, %y
  ret i64 %r
}
