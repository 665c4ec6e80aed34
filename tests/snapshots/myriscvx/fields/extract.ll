; A field is moved down by two shifts.
; lacks: and

define i64 @shift_then_mask(i64 %x) {
  %a = lshr i64 %x, 8
  %r = and i64 %a, 65535
  ret i64 %r
}

define i64 @mask_then_shift(i64 %x) {
  %a = and i64 %x, 16777215
  %r = lshr i64 %a, 8
  ret i64 %r
}

define i64 @top(i64 %x) {
  %a = lshr i64 %x, 8
  %r = and i64 %a, 72057594037862400
  ret i64 %r
}
