; Without M, a division is a library call.
; lacks: div

define i64 @sdiv(i64 %x, i64 %y) {
  %r = sdiv i64 %x, %y
  ret i64 %r
}
