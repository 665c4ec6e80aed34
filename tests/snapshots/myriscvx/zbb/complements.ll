; Logic with a complement.
; flags: -mattr=+zbb
; lacks: not

define i64 @and_not(i64 %x, i64 %y) {
  %a = xor i64 %y, -1
  %r = and i64 %x, %a
  ret i64 %r
}

define i64 @or_not(i64 %x, i64 %y) {
  %a = xor i64 %y, -1
  %r = or i64 %x, %a
  ret i64 %r
}

define i64 @xor_not(i64 %x, i64 %y) {
  %a = xor i64 %x, %y
  %r = xor i64 %a, -1
  ret i64 %r
}
