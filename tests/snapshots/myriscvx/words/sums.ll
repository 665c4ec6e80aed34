; A sum of 32 bits extends its own result.
; lacks: sext.w

define signext i32 @add(i32 signext %x, i32 signext %y) {
  %r = add i32 %x, %y
  ret i32 %r
}

define signext i32 @sub(i32 signext %x, i32 signext %y) {
  %r = sub i32 %x, %y
  ret i32 %r
}

define signext i32 @add_constant(i32 signext %x) {
  %r = add i32 %x, 5
  ret i32 %r
}
