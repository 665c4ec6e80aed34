; One bit that is too high for an immediate.
; flags: -mattr=+zbs
; lacks: lui

define i64 @set(i64 %x) {
  %r = or i64 %x, 1048576
  ret i64 %r
}

define i64 @clear(i64 %x) {
  %r = and i64 %x, -1048577
  ret i64 %r
}

define i64 @flip(i64 %x) {
  %r = xor i64 %x, 1048576
  ret i64 %r
}

define i64 @read(i64 %x) {
  %a = lshr i64 %x, 20
  %r = and i64 %a, 1
  ret i64 %r
}
