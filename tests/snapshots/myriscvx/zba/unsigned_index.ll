; An unsigned index is extended and scaled in the sum.
; flags: -mattr=+zba
; lacks: slli

define i64 @by_1(i64 %x, i64 %y) {
  %a = and i64 %x, 4294967295
  %r = add i64 %a, %y
  ret i64 %r
}

define i64 @by_2(i64 %x, i64 %y) {
  %a = and i64 %x, 4294967295
  %b = shl i64 %a, 1
  %r = add i64 %b, %y
  ret i64 %r
}

define i64 @by_4(i64 %x, i64 %y) {
  %a = and i64 %x, 4294967295
  %b = shl i64 %a, 2
  %r = add i64 %b, %y
  ret i64 %r
}

define i64 @by_8(i64 %x, i64 %y) {
  %a = and i64 %x, 4294967295
  %b = shl i64 %a, 3
  %r = add i64 %b, %y
  ret i64 %r
}
