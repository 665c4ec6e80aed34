; A sibling call is a jump.
; lacks: call, ret

declare i64 @callee(i64)

define i64 @direct(i64 %x) {
  %r = tail call i64 @callee(i64 %x)
  ret i64 %r
}

define i64 @indirect(i64 %x, ptr %callee) {
  %r = tail call i64 %callee(i64 %x)
  ret i64 %r
}
