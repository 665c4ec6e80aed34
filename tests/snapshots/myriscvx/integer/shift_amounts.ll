; A shift reads only the low six bits of its amount.
; lacks: andi, li

define i64 @masked(i64 %x, i64 %y) {
  %a = and i64 %y, 63
  %r = shl i64 %x, %a
  ret i64 %r
}

define i64 @left_by_rest(i64 %x, i64 %y) {
  %a = sub i64 64, %y
  %r = shl i64 %x, %a
  ret i64 %r
}

define i64 @right_by_rest(i64 %x, i64 %y) {
  %a = sub i64 64, %y
  %r = lshr i64 %x, %a
  ret i64 %r
}
