; A call through a pointer.
; stages: dag, selected
; has: jalr

define signext i32 @caller(ptr %callee, i32 signext %x) {
  %r = call signext i32 %callee(i32 signext %x, i32 signext 7)
  %sum = add i32 %r, 1
  ret i32 %sum
}
