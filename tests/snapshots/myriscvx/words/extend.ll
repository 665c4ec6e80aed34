; Sign extension of the low and of the high word.
; flags: -O2
; flags: -O0

define i64 @low(i64 %x) {
  %a = trunc i64 %x to i32
  %r = sext i32 %a to i64
  ret i64 %r
}

define i64 @high(i64 %x) {
  %a = lshr i64 %x, 32
  %b = trunc i64 %a to i32
  %r = sext i32 %b to i64
  ret i64 %r
}
