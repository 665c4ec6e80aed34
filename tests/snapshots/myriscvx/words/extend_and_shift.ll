; An extension beside a shift takes no instruction of its own, with or without the combiner.
; flags: -O2
; flags: -O0
; lacks: sext.w, and

define i64 @signed(i64 %x) {
  %a = trunc i64 %x to i32
  %b = sext i32 %a to i64
  %r = ashr i64 %b, 3
  ret i64 %r
}

define i64 @unsigned(i64 %x) {
  %a = and i64 %x, 4294967295
  %r = lshr i64 %a, 3
  ret i64 %r
}

define i64 @masked_after(i64 %x) {
  %a = lshr i64 %x, 3
  %r = and i64 %a, 536870911
  ret i64 %r
}

define i64 @left(i64 %x) {
  %a = shl i64 %x, 3
  %b = trunc i64 %a to i32
  %r = sext i32 %b to i64
  ret i64 %r
}
