; A multiplication by eight is a shift.
; flags: -mattr=+m
; has: slli
; lacks: mul

define i64 @times_eight(i64 %x) {
  %r = mul i64 %x, 8
  ret i64 %r
}
