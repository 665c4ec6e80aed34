; Shifts, extensions and products fold into the operand of a sum.
; flags: -march=aarch64
; has: add sub bic madd smull
; lacks: lsl lsr sxtw

define i64 @shifted(i64 %x, i64 %y) {
  %s = lshr i64 %y, 7
  %r = sub i64 %x, %s
  ret i64 %r
}

define i64 @extended(i64 %x, i32 %y) {
  %e = sext i32 %y to i64
  %s = shl i64 %e, 2
  %r = add i64 %x, %s
  ret i64 %r
}

define i32 @inverted(i32 %x, i32 %y) {
  %n = xor i32 %y, -1
  %r = and i32 %x, %n
  ret i32 %r
}

define i32 @accumulated(i32 %x, i32 %y, i32 %z) {
  %p = mul i32 %y, %z
  %r = add i32 %x, %p
  ret i32 %r
}

define i64 @long(i32 %x, i32 %y) {
  %a = sext i32 %x to i64
  %b = sext i32 %y to i64
  %r = mul i64 %a, %b
  ret i64 %r
}

define i64 @negative(i64 %x) {
  %r = add i64 %x, -8192
  ret i64 %r
}
