; Equality is a difference that is compared with zero.
; has: seqz, snez

define i64 @eq(i64 %x, i64 %y) {
  %a = icmp eq i64 %x, %y
  %r = zext i1 %a to i64
  ret i64 %r
}

define i64 @ne(i64 %x, i64 %y) {
  %a = icmp ne i64 %x, %y
  %r = zext i1 %a to i64
  ret i64 %r
}
