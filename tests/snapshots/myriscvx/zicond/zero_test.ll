; The instruction makes the test for zero itself.
; flags: -mattr=+zicond
; lacks: seqz, snez

define i64 @kept_if_zero(i64 %n, i64 %x) {
  %a = icmp eq i64 %n, 0
  %r = select i1 %a, i64 %x, i64 0
  ret i64 %r
}

define i64 @cleared_if_zero(i64 %n, i64 %x) {
  %a = icmp eq i64 %n, 0
  %r = select i1 %a, i64 0, i64 %x
  ret i64 %r
}

define i64 @kept_if_nonzero(i64 %n, i64 %x) {
  %a = icmp ne i64 %n, 0
  %r = select i1 %a, i64 %x, i64 0
  ret i64 %r
}

define i64 @cleared_if_nonzero(i64 %n, i64 %x) {
  %a = icmp ne i64 %n, 0
  %r = select i1 %a, i64 0, i64 %x
  ret i64 %r
}
