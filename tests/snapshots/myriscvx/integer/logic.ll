; Logic on registers.

define i64 @and(i64 %x, i64 %y) {
  %r = and i64 %x, %y
  ret i64 %r
}

define i64 @or(i64 %x, i64 %y) {
  %r = or i64 %x, %y
  ret i64 %r
}

define i64 @xor(i64 %x, i64 %y) {
  %r = xor i64 %x, %y
  ret i64 %r
}
