; One bit, by its number in a register.
; flags: -mattr=+zbs
; lacks: sll

define i64 @set(i64 %x, i64 %y) {
  %a = shl i64 1, %y
  %r = or i64 %x, %a
  ret i64 %r
}

define i64 @clear(i64 %x, i64 %y) {
  %a = shl i64 1, %y
  %b = xor i64 %a, -1
  %r = and i64 %x, %b
  ret i64 %r
}

define i64 @flip(i64 %x, i64 %y) {
  %a = shl i64 1, %y
  %r = xor i64 %x, %a
  ret i64 %r
}

define i64 @read(i64 %x, i64 %y) {
  %a = lshr i64 %x, %y
  %r = and i64 %a, 1
  ret i64 %r
}

define i64 @mask(i64 %y) {
  %r = shl i64 1, %y
  ret i64 %r
}
