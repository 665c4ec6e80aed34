; The high half of a product.
; flags: -mattr=+m
; has: mulh, mulhu, mulhsu
; lacks: mul

define i64 @signed(i64 %x, i64 %y) {
  %a = sext i64 %x to i128
  %b = sext i64 %y to i128
  %c = mul i128 %a, %b
  %d = lshr i128 %c, 64
  %r = trunc i128 %d to i64
  ret i64 %r
}

define i64 @unsigned(i64 %x, i64 %y) {
  %a = zext i64 %x to i128
  %b = zext i64 %y to i128
  %c = mul i128 %a, %b
  %d = lshr i128 %c, 64
  %r = trunc i128 %d to i64
  ret i64 %r
}

define i64 @mixed(i64 %x, i64 %y) {
  %a = sext i64 %x to i128
  %b = zext i64 %y to i128
  %c = mul i128 %a, %b
  %d = lshr i128 %c, 64
  %r = trunc i128 %d to i64
  ret i64 %r
}
