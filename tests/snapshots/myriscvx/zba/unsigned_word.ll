; Zero extension of a word, alone and with a shift.
; flags: -mattr=+zba

define i64 @extend(i64 %x) {
  %r = and i64 %x, 4294967295
  ret i64 %r
}

define i64 @shift(i64 %x) {
  %a = and i64 %x, 4294967295
  %r = shl i64 %a, 7
  ret i64 %r
}
