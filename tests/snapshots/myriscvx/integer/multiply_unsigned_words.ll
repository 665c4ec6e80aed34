; Two unsigned words are shifted up, and need no mask.
; flags: -mattr=+m
; has: mulhu

define i64 @both(i64 %x, i64 %y) {
  %a = and i64 %x, 4294967295
  %b = and i64 %y, 4294967295
  %r = mul i64 %a, %b
  ret i64 %r
}

define i64 @by_constant(i64 %x) {
  %a = and i64 %x, 4294967295
  %r = mul i64 %a, 3435973837
  ret i64 %r
}
