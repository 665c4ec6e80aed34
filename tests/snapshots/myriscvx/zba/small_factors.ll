; Three, five and nine times a number.
; flags: -mattr=+m,+zba
; lacks: mul

define i64 @times_3(i64 %x) {
  %r = mul i64 %x, 3
  ret i64 %r
}

define i64 @times_5(i64 %x) {
  %r = mul i64 %x, 5
  ret i64 %r
}

define i64 @times_9(i64 %x) {
  %r = mul i64 %x, 9
  ret i64 %r
}
