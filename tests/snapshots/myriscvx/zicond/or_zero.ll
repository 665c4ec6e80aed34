; A value or zero.
; flags: -mattr=+zicond

define i64 @if_true(i1 zeroext %c, i64 %x) {
  %r = select i1 %c, i64 %x, i64 0
  ret i64 %r
}

define i64 @if_false(i1 zeroext %c, i64 %x) {
  %r = select i1 %c, i64 0, i64 %x
  ret i64 %r
}
