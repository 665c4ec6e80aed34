; An unsigned index is extended and scaled by two shifts.
; lacks: and

define i64 @mask_then_scale(i64 %x) {
  %a = and i64 %x, 4294967295
  %r = shl i64 %a, 3
  ret i64 %r
}

define i64 @scale_then_mask(i64 %x) {
  %a = shl i64 %x, 3
  %r = and i64 %a, 524280
  ret i64 %r
}
