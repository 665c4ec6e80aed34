; A field that ends at bit 31.
; lacks: and

define i64 @in_place(i64 %x) {
  %r = and i64 %x, 4294967040
  ret i64 %r
}

define i64 @moved(i64 %x) {
  %a = lshr i64 %x, 4
  %r = and i64 %a, 268435440
  ret i64 %r
}
