; A long run of ones at either end is cut out by two shifts.
; lacks: and

define i64 @low(i64 %x) {
  %r = and i64 %x, 1048575
  ret i64 %r
}

define i64 @high(i64 %x) {
  %r = and i64 %x, -4294967296
  ret i64 %r
}
