; Shifts by a constant.

define i64 @shl(i64 %x) {
  %r = shl i64 %x, 37
  ret i64 %r
}

define i64 @lshr(i64 %x) {
  %r = lshr i64 %x, 37
  ret i64 %r
}

define i64 @ashr(i64 %x) {
  %r = ashr i64 %x, 37
  ret i64 %r
}
