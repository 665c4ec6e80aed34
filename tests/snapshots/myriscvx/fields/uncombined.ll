; Without the combiner, a mask may come before its shift.
; flags: -O0
; lacks: and

define i64 @mask_then_shift(i64 %x) {
  %a = and i64 %x, 16777215
  %r = lshr i64 %a, 8
  ret i64 %r
}
