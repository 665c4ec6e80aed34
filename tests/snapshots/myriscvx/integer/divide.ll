; Quotients and remainders.
; flags: -mattr=+m

define i64 @sdiv(i64 %x, i64 %y) {
  %r = sdiv i64 %x, %y
  ret i64 %r
}

define i64 @udiv(i64 %x, i64 %y) {
  %r = udiv i64 %x, %y
  ret i64 %r
}

define i64 @srem(i64 %x, i64 %y) {
  %r = srem i64 %x, %y
  ret i64 %r
}

define i64 @urem(i64 %x, i64 %y) {
  %r = urem i64 %x, %y
  ret i64 %r
}
