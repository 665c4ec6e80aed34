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

define i64 @if_nonzero(i64 %n, i64 %x) {
  %a = icmp eq i64 %n, 0
  %r = select i1 %a, i64 0, i64 %x
  ret i64 %r
}

define i64 @if_zero(i64 %n, i64 %x) {
  %a = icmp eq i64 %n, 0
  %r = select i1 %a, i64 %x, i64 0
  ret i64 %r
}
