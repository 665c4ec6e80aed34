; A constant just out of reach is added in two steps.
; lacks: lui

define i64 @wide(i64 %x) {
  %r = add i64 %x, 3000
  ret i64 %r
}

define signext i32 @word(i32 signext %x) {
  %r = add i32 %x, -3000
  ret i32 %r
}
