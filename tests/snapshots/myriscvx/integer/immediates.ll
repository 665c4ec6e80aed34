; A constant of twelve bits is an immediate.
; lacks: li

define i64 @add(i64 %x) {
  %r = add i64 %x, 1234
  ret i64 %r
}

define i64 @and(i64 %x) {
  %r = and i64 %x, 1234
  ret i64 %r
}

define i64 @or(i64 %x) {
  %r = or i64 %x, 1234
  ret i64 %r
}

define i64 @xor(i64 %x) {
  %r = xor i64 %x, 1234
  ret i64 %r
}
