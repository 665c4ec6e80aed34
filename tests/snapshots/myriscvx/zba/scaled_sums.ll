; An index is scaled in the sum.
; flags: -mattr=+zba
; lacks: slli

define i64 @by_2(i64 %x, i64 %y) {
  %a = shl i64 %x, 1
  %r = add i64 %a, %y
  ret i64 %r
}

define i64 @by_4(i64 %x, i64 %y) {
  %a = shl i64 %x, 2
  %r = add i64 %a, %y
  ret i64 %r
}

define i64 @by_8(i64 %x, i64 %y) {
  %a = shl i64 %x, 3
  %r = add i64 %a, %y
  ret i64 %r
}
